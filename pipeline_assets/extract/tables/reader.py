"""Reads the tables of a document, in the format that its bytes have."""

import io
import zipfile
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

from pipeline_assets.extract.document import Document
from pipeline_assets.extract.html.css import compile_css
from pipeline_assets.extract.html.table_grid import html_grids
from pipeline_assets.extract.tables.csv_grid import csv_grid
from pipeline_assets.extract.tables.grid import BadTable, Grid
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.records import Table, read_tables

_ADVICE = {
    "zip": "is a ZIP archive; name the files to read with `unpack`",
    "workbook": "is a workbook; read it with `each: {sheet: NAME}`",
    "pdf": "is a PDF; read its tables with `each: {table: true}`",
}


def tables_in(
    document: Document,
    wanted: Wanted,
    sheet: str | None = None,
    select: Callable[[], list[Any] | None] | None = None,
) -> list[Table]:
    """The tables that have the wanted columns. `select` finds those of an HTML page."""
    tables = read_tables(_grids(document, wanted, sheet, select), wanted)
    filled = [table for table in tables if table.rows] or tables
    if document.kind != "workbook" or sheet or len(filled) < 2:
        return tables
    if not wanted.required:
        return filled[:1]
    raise BadTable(f"has its columns on several sheets ({', '.join(t.sheet for t in filled)})")


def column_names(document: Document, css: str = "table") -> list[tuple[str, list[str]]]:
    """Each table's sheet and header, for a source that names no columns yet."""
    tables = tables_in(document, Wanted(), "*", lambda: compile_css(css, False)(document.tree))
    return [(table.sheet, table.names) for table in tables]


def lines_in(document: Document) -> Iterator[str]:
    """The text of a PDF or a workbook, with tabs between cells."""
    if document.kind == "pdf":
        lines = (line for page in document.pdf_pages for line in page.lines)
        return ("\t".join(phrase.text for phrase in line) for line in lines)
    rows = (row for grid in _grids(document, Wanted(), None, None) for row in grid.rows)
    return ("\t".join(cell for cell, _ in groupby(row.cells)) for row in rows)


def format_advice(document: Document) -> str:
    """How to read a file that is not text."""
    if document.kind == "zip" and not zipfile.is_zipfile(io.BytesIO(document.body)):
        return "is a ZIP archive or workbook that is cut short or damaged"
    return _ADVICE[document.kind]


def _grids(
    document: Document,
    wanted: Wanted,
    sheet: str | None,
    select: Callable[[], list[Any] | None] | None,
) -> list[Grid]:
    # The rarer formats are imported late.
    match document.kind:
        case "workbook":
            from pipeline_assets.extract.tables.sheets import sheet_grids

            return sheet_grids(document.body, sheet or "*")
        case "pdf":
            from pipeline_assets.extract.tables.pdf import pdf_grids

            return pdf_grids(document.pdf_pages, wanted)
        case "zip":
            raise BadTable(format_advice(document))
        case "html" | "xml" if select:
            return html_grids(select() or ())
        # Many an export named .xls is an HTML table.
        case "html" | "xml" if grids := html_grids([document.tree]):
            return grids
    return [csv_grid(document.text, wanted)]
