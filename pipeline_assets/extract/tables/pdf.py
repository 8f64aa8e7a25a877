"""A PDF's tables as grids. A table may run over pages, with or without its header on each."""

from collections.abc import Sequence
from itertools import dropwhile

from pipeline_assets.extract.tables.grid import BadTable, Grid, GridRow
from pipeline_assets.extract.tables.headers import HEADER_WITHIN_ROWS, NoHeader, find_header
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.pdf_columns import aligned_grids
from pipeline_assets.extract.tables.pdf_pages import (
    OVERPRINT,
    Line,
    PdfPage,
    RuledTable,
    is_numeric,
    is_other_header,
    numeric_places,
    without_cut_row,
)


def pdf_grids(pages: Sequence[PdfPage], wanted: Wanted) -> list[Grid]:
    """By the lines that are drawn round the cells, or else by how the text is aligned."""
    ruled = _joined(pages)
    width = next((len(rows[0].cells) for rows in ruled if _has_items(rows, wanted)), 0)
    is_ruled = width and all(_is_fully_ruled(page, width) for page in pages)
    grids = (not is_ruled and aligned_grids(pages, wanted)) or [*map(Grid, ruled)]
    if not grids:
        raise BadTable("is a PDF without a table")
    return [grid._replace(rows=map(_legible, grid.rows)) for grid in grids]


def _legible(row: GridRow) -> GridRow:
    if not row.role and OVERPRINT in (text := " ".join(row.cells)):
        raise BadTable(
            f"has texts that are printed over each other: {text.replace(OVERPRINT, ' ')[:80]}"
        )
    return row


def _has_items(rows: list[GridRow], wanted: Wanted) -> bool:
    """Whether it has the header, and rows below it."""
    try:
        return rows[-1] not in find_header(rows[:HEADER_WITHIN_ROWS], wanted).rows
    except NoHeader:
        return False


def _is_fully_ruled(page: PdfPage, width: int) -> bool:
    """False if rows lie between the rules or beyond them, as where only the header has a box."""
    lines = [line for line in page.lines if len(line) >= max(2, width - 1)]
    for table in (table for table in page.tables if len(table.rows[0].cells) == width):
        inside = [line for line in lines if _holds(table, line)]
        with_numbers = sum(any(is_numeric(phrase.text) for phrase in line) for line in inside)
        below = (line for line in lines if 0 < line[0].bottom - table.bottom < 2 * line[0].height)
        is_open = any(not any(_holds(other, line) for other in page.tables) for line in below)
        if is_open or with_numbers >= 2 * len(table.rows) or len(inside) > 8 * len(table.rows):
            return False
    return True


def _holds(table: RuledTable, line: Line) -> bool:
    return table.top < line[0].top + line[0].height / 2 < table.bottom


def _joined(pages: Sequence[PdfPage]) -> list[list[GridRow]]:
    joined: list[list[GridRow]] = []
    grouped: set[int] = set()
    edges: list[float] = []
    for page in pages:
        for table in page.tables:
            more, is_first = table.rows, table is page.tables[0]
            if len(table.edges) != len(edges) or not _continues(joined[-1], edges, table, is_first):
                joined.append([])
                grouped = set()
            elif is_first:
                more = _after_break(joined[-1], table, grouped | table.grouped)
            rows, edges, grouped = joined[-1], table.edges, grouped | table.grouped
            rows += [row._replace(number=len(rows) + at) for at, row in enumerate(more, start=1)]
    return joined


def _continues(rows: list[GridRow], edges: list[float], table: RuledTable, is_first: bool) -> bool:
    """Whether a table goes on from the last one, which is as wide, and has no header of its own."""
    first = table.rows[0]
    if any(first.cells == row.cells for row in rows[:4]):
        return is_first
    is_in_line = all(abs(a - b) < 3 for a, b in zip(edges, table.edges, strict=True))
    if first.role or not is_in_line:
        return is_in_line or (is_first and bool(numeric_places(first)))
    return not is_other_header(first.cells, numeric_places(rows[-1]), table.has_heading)


def _after_break(rows: list[GridRow], table: RuledTable, grouped: set[int]) -> list[GridRow]:
    """The next page's rows, less the header, and with what the page's end cut put together."""
    repeated = [row.cells for row in rows[:5]]
    more = list(dropwhile(lambda row: row.cells in repeated, table.rows))
    more = without_cut_row(rows, more)
    for place in grouped:
        for row in more:
            if row.cells[place] or row.role:
                break
            row.cells[place] = rows[-1].cells[place]
    return more
