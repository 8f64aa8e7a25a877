"""`pipeline diff`, and how it and `pipeline try --day` print differences."""

from collections.abc import Callable, Collection
from datetime import date
from os.path import commonprefix
from pathlib import Path
from typing import Any

from pipeline_assets.cli.arguments import choose_days, choose_source
from pipeline_assets.cli.output import clipped, print_table, print_utf8, say, warn
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import counted
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.differences import Differences, between_days
from pipeline_assets.warehouse.exports import exporter

_ROWS_SHOWN = 20
_CONTEXT = 20


def show_diff(name: str, since: str, until: str, as_json: bool, output: Path | None) -> None:
    source, show = choose_source(name), printer(as_json, output)
    days = choose_days(source, None, since, until)
    first, last = days[0], days[-1]
    with tables.current_tables(source, warn) as (schema, layout):
        loaded = tables.loaded_days(schema)
        for day in (day for day in (first, last) if day not in loaded):
            raise UsageError(f"{source.name} {day} is not loaded. {_nearest(day, loaded)}")
        show(differences := between_days(schema, layout, first, last))
    (warn if as_json else say)(f"{source.name}, from {first} to {last}: {summary(differences)}.")


def printer(as_json: bool, output: Path | None) -> Callable[[Differences], None]:
    if as_json and output:
        raise UsageError("Give either --json or --output.")
    if not output:
        return _print_json if as_json else _print_first_rows
    export = exporter(output)

    def write(differences: Differences) -> None:
        export(differences.rows)
        say(f"Wrote {output}.")

    return write


def _print_json(differences: Differences) -> None:
    lines = differences.rows.project("to_json(struct_pack(*COLUMNS(*)))")
    print_utf8(line for (line,) in lines.fetchall())


def _print_first_rows(differences: Differences) -> None:
    """Of each kind of change and of each field, so that none hides another."""
    rows = differences.rows
    # The URL comes last, and is left out unless it is the key.
    header = rows.columns[: None if "_url" in differences.key else -1]
    kinds = [f"_change = '{kind}'" for kind in differences.changes if kind != "changed"]
    kinds += (f"_field = '{name}'" for name in differences.fields)
    first = (row for kind in kinds for row in rows.filter(kind).limit(_ROWS_SHOWN).fetchall())
    if listed := [_cells(*row)[: len(header)] for row in first]:
        print_table(header, listed)
    if others := len(rows) - len(listed):
        say(f"And {others:,} more. For all of them, use --output FILE.")


def _cells(*row: Any) -> list[object]:
    """Long values are shown from near where they differ."""
    *names, old, new, url = row
    if (alike := len(commonprefix([old or "", new or ""]))) > 3 * _CONTEXT:  # noqa: RUF071
        old, new = (f"…{text[alike - _CONTEXT :]}" for text in (old, new))
    return [*map(clipped, (*names, old, new)), url]


def summary(differences: Differences) -> str:
    fields = ", ".join(f"{name} in {count:,}" for name, count in differences.fields.items())
    kinds = (
        f"{counted(count, 'row')} {kind}" + f" ({fields})" * (kind == "changed")
        for kind, count in differences.changes.items()
    )
    return ", ".join(kinds) or "no row differs"


def _nearest(day: date, loaded: Collection[date]) -> str:
    before = max((other for other in loaded if other < day), default=None)
    after = min((other for other in loaded if other > day), default=None)
    if nearest := " or ".join(map(str, filter(None, (before, after)))):
        return f"Choose one that is, such as {nearest}."
    return "No day is, and `pipeline status` says why."
