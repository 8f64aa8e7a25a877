"""The cells of one table, whatever its format."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

MAX_ROWS = 2_000_000
# After spans are expanded.
MAX_CELLS = 10_000_000
# A banner is one cell across the table: a title, a section's heading or a note.
Role = Literal["", "head", "foot", "banner"]


class BadTable(ValueError):
    """The message completes a sentence about the file."""


class NumberCell(str):
    """A spreadsheet's fraction, which follows no locale."""

    __slots__ = ()


class MarkupCell(str):
    """The text of an HTML cell that has more to it, such as a link."""

    __slots__ = ("element",)
    element: Any


class GridRow(NamedTuple):
    """A row that is not empty. A merged cell's text stands in each place that it covers."""

    number: int
    cells: list[str]
    role: Role = ""
    element: Any = None


class Grid(NamedTuple):
    rows: Iterable[GridRow]
    sheet: str = ""
    # A stray separator shifts the rest of its row.
    is_delimited: bool = False
    # Merged cells cannot be told from empty ones, except in the `grouped` columns.
    hides_merges: bool = False
    grouped: frozenset[int] = frozenset()


class Merge(NamedTuple):
    """A merged cell: row numbers and column indexes, all inclusive."""

    top: int
    left: int
    bottom: int
    right: int


def too_many_cells() -> BadTable:
    return BadTable(f"has a table of over {MAX_CELLS:,} cells")


def is_banner(cells: Sequence[str], span: int) -> bool:
    """Whether a row whose widest cell covers `span` columns is that cell alone."""
    is_wide = span == len(cells) > 1 or span > max(2, len(cells) / 2)
    return is_wide and len(set(filter(None, cells))) == 1


def merged_rows(rows: dict[int, list[str]], merges: Iterable[Merge]) -> list[GridRow]:
    """From rows of equal width, by number, with each merged cell's text in its top left corner."""
    spans: dict[int, int] = {}
    covered = 0
    for top, left, bottom, right in merges:
        if top not in rows or not (places := rows[top][left : right + 1]) or not places[0]:
            continue
        if (covered := covered + (bottom - top + 1) * len(places)) > MAX_CELLS:
            raise too_many_cells()
        for number in filter(rows.__contains__, range(top, bottom + 1)):
            rows[number][left : right + 1] = [places[0]] * len(places)
            spans[number] = max(spans.get(number, 1), len(places))
    return [
        GridRow(number, cells, "banner" if is_banner(cells, spans.get(number, 1)) else "")
        for number, cells in rows.items()
        if any(cells)
    ]
