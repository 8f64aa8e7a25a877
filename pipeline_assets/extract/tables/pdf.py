"""A PDF's tables as grids. A table may run over pages, with or without its header on each."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from pipeline_assets.extract.tables.grid import BadTable, Grid, GridRow
from pipeline_assets.extract.tables.headers import HEADER_WITHIN_ROWS, NoHeader, find_header
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.pdf_columns import aligned_grids, is_numeric
from pipeline_assets.extract.tables.pdf_pages import PdfPage, RuledTable


def pdf_grids(pages: Sequence[PdfPage], wanted: Wanted) -> list[Grid]:
    """By the lines that are drawn round the cells, or else by how the text is aligned."""
    ruled = [Grid(rows) for rows in _joined(pages)]
    found = [list(grid.rows) for grid in ruled if _has_header(list(grid.rows), wanted)]
    if found and all(_is_fully_ruled(page, len(found[0][0].cells)) for page in pages):
        return ruled
    if grids := aligned_grids(pages, wanted) or ruled:
        return grids
    raise BadTable("is a PDF without a table")


def _has_header(rows: list[GridRow], wanted: Wanted) -> bool:
    try:
        find_header(rows[:HEADER_WITHIN_ROWS], wanted)
    except NoHeader:
        return False
    return True


def _is_fully_ruled(page: PdfPage, width: int) -> bool:
    """False if rows lie between the rules or beyond them, as where only the header has a box."""
    for table in page.tables:
        if len(table.rows[0].cells) != width:
            continue
        rows = [line for line in page.lines if len(line.phrases) >= max(2, width - 1)]
        inside = [line for line in rows if table.top <= line.top + line.height / 2 <= table.bottom]
        with_numbers = [line for line in inside if any(is_numeric(p.text) for p in line.phrases)]
        is_below = (
            0 <= line.top - table.bottom + 2 < line.height for line in rows if not line.is_ruled
        )
        if len(with_numbers) > 2 * len(table.rows) - 1 or any(is_below):
            return False
    return True


def _joined(pages: Sequence[PdfPage]) -> Iterator[list[GridRow]]:
    rows: list[GridRow] = []
    grouped: set[int] = set()
    for page in pages:
        for table in page.tables:
            more = table.rows
            if rows and table is page.tables[0] and _continues(rows, table):
                more = _after_header(rows, table, grouped | table.grouped)
            else:
                if rows:
                    yield rows
                rows, grouped = [], set()
            grouped |= table.grouped
            rows += [row._replace(number=len(rows) + at) for at, row in enumerate(more, start=1)]
    if rows:
        yield rows


def _continues(rows: list[GridRow], table: RuledTable) -> bool:
    """Whether a page's first table goes on from the last one, and is not one with a new header."""
    first, last = table.rows[0], rows[-1]
    if len(first.cells) != len(last.cells):
        return False
    if first.role or any(first.cells == row.cells for row in rows[:4]):
        return True
    numeric = [place for place, cell in enumerate(last.cells) if is_numeric(cell)]
    is_new_header = not any(map(is_numeric, first.cells)) and all(first.cells[p] for p in numeric)
    return not (numeric and is_new_header and _is_other_header(first, table))


def _is_other_header(first: GridRow, table: RuledTable) -> bool:
    """A first item may have words for its numbers too, but then one phrase such as "on request"."""
    below = table.rows[1].cells if len(table.rows) > 1 else first.cells
    words = [cell for cell, other in zip(first.cells, below, strict=True) if is_numeric(other)]
    return len(set(words)) == len(words)


def _after_header(rows: list[GridRow], table: RuledTable, grouped: set[int]) -> list[GridRow]:
    """The next page's rows. A merged cell that the page's end cut has its text only before it."""
    repeated = [row.cells for row in rows[:5]]
    more = list(dropwhile(lambda row: row.cells in repeated[: len(table.rows)], table.rows))
    for place in grouped:
        for row in takewhile(lambda row, at=place: not row.cells[at], more):
            row.cells[place] = rows[-1].cells[place]
    return more
