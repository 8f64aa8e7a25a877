"""A workbook's sheets as grids: xlsx, xlsm, xlsb, xls and ods."""

import io
import zipfile
from datetime import datetime, time
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import Any
from unicodedata import normalize

from pipeline_assets.extract.tables.capped import run_capped
from pipeline_assets.extract.tables.grid import (
    MAX_CELLS,
    BadTable,
    Grid,
    Merge,
    NumberCell,
    merged_rows,
    too_many_cells,
)

MAX_UNPACKED_BYTES = 500 * 2**20


def sheet_grids(content: bytes, pattern: str = "*") -> list[Grid]:
    """The sheet of that name, or the visible ones that match it."""
    return run_capped(_decode, content, pattern)


def _decode(content: bytes, pattern: str) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    if content.startswith(b"PK"):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise BadTable(f"unpacks to over {MAX_UNPACKED_BYTES >> 20} MB")
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets, asked = workbook.sheets_metadata, pattern.strip().casefold()
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == asked] or [
            sheet.name
            for sheet in sheets
            if sheet.visible == SheetVisibleEnum.Visible
            and fnmatchcase(sheet.name.strip().casefold(), asked)
        ]
        if not names:
            raise BadTable(f"has no sheet `{pattern}`; it has: {', '.join(workbook.sheet_names)}")
        return [_grid(workbook.get_sheet_by_name(name), name) for name in names]
    except PasswordError:
        raise BadTable("is protected by a password") from None
    except CalamineError as error:
        raise BadTable(f"is not a readable workbook: {error}") from None


def _grid(sheet: Any, name: str) -> Grid:
    from python_calamine import MergedCellsNotSupported

    rows: dict[int, list[str]] = {}
    for number, values in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        if values.count("") < len(values):
            rows[number] = [*map(_cell_text, values)]
            if len(rows) * len(values) > MAX_CELLS:
                raise too_many_cells()
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return Grid(merged_rows(rows, ()), name, hides_merges=True)
    merges = (Merge(top + 1, left, bottom + 1, right) for (top, left), (bottom, right) in ranges)
    return Grid(merged_rows(rows, merges), name)


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return normalize("NFC", value.strip())
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, which hides the error of a binary fraction.
        text = f"{Decimal(f'{value:.15g}'):f}" if abs(value) < 1e15 else f"{value:.0f}"
        return NumberCell(text) if "." in text else text
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
