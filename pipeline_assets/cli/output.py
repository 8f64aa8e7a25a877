"""What the commands print: lines, tables and a progress bar."""

import io
import multiprocessing
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal

from pipeline_assets.project.formatting import cell_text, harmless
from pipeline_assets.project.progress import Progress, logged_progress, no_progress

# A digest fits.
_CELL_WIDTH = 72


def say(text: str = "") -> None:
    print(harmless(text), flush=True)


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def print_utf8(lines: Iterable[str]) -> None:
    """For JSON and HTML, which are UTF-8 in any locale."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.writelines(f"{line}\n" for line in lines)


def clipped(value: object) -> object:
    text = cell_text(value)
    return value if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 1]}…"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    listed = list(rows)
    numeric = [
        any(type(row[index]) in (int, float, Decimal) for row in listed)
        for index in range(len(header))
    ]
    columns = (
        Column(Text(harmless(name)), justify="right" if is_number else "left", overflow="fold")
        for name, is_number in zip(header, numeric, strict=True)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in listed:
        # Text, so that nothing scraped is read as markup.
        table.add_row(*(Text(cell_text(cell)) for cell in row))
    # Into a pipe, a row stays on one line.
    Console(width=None if sys.stdout.isatty() else 100_000).print(table)


@contextmanager
def progress_bar(name: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    if multiprocessing.parent_process():
        # Sources that run side by side share the terminal.
        yield logged_progress(lambda line: warn(f"{name}: {line.lower()}"))
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(name, total=None)
        yield lambda label, done, total: bar.update(
            task, description=f"{name}: {label}", completed=done, total=max(total, done + 1)
        )
