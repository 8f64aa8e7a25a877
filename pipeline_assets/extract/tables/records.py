"""From grids to records: each item's cells by column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from pipeline_assets.extract.tables.grid import MAX_CELLS, BadTable, Grid, GridRow, too_many_cells
from pipeline_assets.extract.tables.groups import filled_down
from pipeline_assets.extract.tables.headers import (
    HEADER_WITHIN_ROWS,
    Header,
    NoHeader,
    find_header,
)
from pipeline_assets.extract.tables.names import SECTION, SHEET, Wanted, column_id
from pipeline_assets.extract.tables.notes import begins_with_units, has_one_cell, mark_notes
from pipeline_assets.extract.tables.totals import without_totals

Record = dict[str, str]


class TableRow(NamedTuple):
    number: int
    record: Record
    # Its `tr`, in an HTML table.
    element: Any


class Table(NamedTuple):
    sheet: str
    names: list[str]
    rows: list[TableRow]


def read_tables(grids: Iterable[Grid], wanted: Wanted) -> list[Table]:
    """The grids that have the wanted columns. If there are grids, one must have them."""
    tables: list[Table] = []
    lacking: list[NoHeader] = []
    unused: Header | None = None
    for grid in grids:
        rows = iter(grid.rows)
        top = list(islice(rows, HEADER_WITHIN_ROWS))
        try:
            header = find_header(top, wanted)
            start = top.index(header.rows[-1]) + 1 if header.rows else len(top)
        except NoHeader as error:
            if not (unused and _is_body_of(unused, top) and not grid.sheet):
                lacking.append(NoHeader(_placed(str(error), grid), error.found))
                continue
            header, start = unused, 0
        titles = [row for row in top[:start] if row.role == "banner" or has_one_cell(row)]
        section = next((max(row.cells) for row in reversed(titles) if row not in header.rows), "")
        found = list(_rows(grid, header, chain(top[start:], rows), wanted, section))
        tables.append(Table(grid.sheet, header.names, found))
        unused = None if found else header
    # One that has most of the columns is no other table: it has lost or renamed the rest.
    nearest = max(lacking, key=lambda error: error.found, default=None)
    if nearest and (not tables or nearest.found > len(wanted.required) / 2):
        raise nearest
    return tables


def _is_body_of(header: Header, top: Sequence[GridRow]) -> bool:
    """A table that scrolls has its header and its rows in two elements."""
    return bool(top) and not top[0].role and len(top[0].cells) == len(header.names)


def _placed(message: str, grid: Grid) -> str:
    return (
        message.replace("; it has", f"; the sheet {grid.sheet} has", 1) if grid.sheet else message
    )


def _rows(
    grid: Grid, header: Header, below: Iterable[GridRow], wanted: Wanted, section: str
) -> Iterator[TableRow]:
    for heading, rows in _parts(grid, header, below, wanted):
        mark_notes(rows)
        rows = without_totals(rows[1:] if begins_with_units(rows) else rows)
        keys = [column_id(name) for name in heading.names]
        aliases = [
            (column_id(n), at) for n, at in heading.places.items() if column_id(n) != keys[at]
        ]
        asked = [name for name in (SHEET, SECTION) if name in wanted.names and name not in keys]
        filled, above = filled_down(grid, heading, rows, wanted), [""] * len(keys)
        for number, cells, role, element in rows:
            if role == "banner":
                section, above = max(cells), [""] * len(keys)
                continue
            for place in filled:
                cells[place] = cells[place] or above[place]
            above = cells
            record = dict(zip(keys, cells, strict=True))
            for key, place in aliases:
                record[key] = cells[place]
            for name in asked:
                record[name] = section if name == SECTION else grid.sheet
            yield TableRow(number, record, element)


def _parts(
    grid: Grid, header: Header, below: Iterable[GridRow], wanted: Wanted
) -> Iterator[tuple[Header, list[GridRow]]]:
    """The rows below each header, cut to its width. It may come again, also in another order."""
    rows: list[GridRow] = []
    width, labels, padding = len(header.names), _labels(header), 0
    for row in below:
        cells = row.cells
        if not labels.isdisjoint(cells) and row.role != "banner":
            if any(_trimmed(cells) == _trimmed(level.cells) for level in header.rows):
                continue
            if again := _header_again(row, header, wanted):
                yield header, rows
                header, rows, width, labels = again, [], len(again.names), _labels(again)
                continue
        if len(cells) != width:
            if grid.is_delimited and any(cells[width:]):
                raise BadTable(
                    f"has more cells in row {row.number} than in its header; "
                    "put quotes round a value that holds the separator"
                )
            if (padding := padding + max(width - len(cells), 0)) > MAX_CELLS:
                raise too_many_cells()
            row = row._replace(cells=cells[:width] + [""] * (width - len(cells)))
            if not (any(row.cells) or row.element is not None):
                continue
        rows.append(row)
    yield header, rows


def _labels(header: Header) -> set[str]:
    return {cell for row in header.rows for cell in row.cells if cell}


def _trimmed(cells: Sequence[str]) -> str:
    return "\t".join(cells).rstrip("\t").casefold()


def _header_again(row: GridRow, header: Header, wanted: Wanted) -> Header | None:
    if not 1 < len(header.places) <= wanted.count_in(row.cells):
        return None
    try:
        return find_header([row], wanted)
    except NoHeader:
        return None
