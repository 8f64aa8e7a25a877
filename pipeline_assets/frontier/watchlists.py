"""A watchlist file: a table with a `url` column, saved as CSV or from Excel."""

import re
import zipfile
from collections.abc import Collection, Iterator
from datetime import datetime, time
from pathlib import Path

from w3lib.encoding import html_to_unicode

from pipeline_assets.extract.csv_tables import BadTable, NoHeader, Record, csv_records, records
from pipeline_assets.extract.urls import Masks
from pipeline_assets.project.errors import SourceError

_MAX_BYTES = 500 * 2**20
_BARE_ADDRESS = re.compile(r"[\w-]+(\.[\w-]+)*\.[^\W\d_]{2,}(:\d+)?([/?].*)?")


def read_watchlist(path: Path, columns: Collection[str]) -> Iterator[tuple[str, Record]]:
    """Each row with its URL. `columns` are the others that the source reads."""
    wanted = ["url", *columns]
    try:
        is_workbook = zipfile.is_zipfile(path)
        if _unpacked_size(path, is_workbook) > _MAX_BYTES:
            raise BadTable(f"is over {_MAX_BYTES >> 20} MB")
        rows = _sheet_records(path, wanted) if is_workbook else _text_records(path, wanted)
        if not rows:
            raise BadTable("has no rows below its header")
        for number, record in rows:
            yield _address(record.get("url", ""), number), record
    except BadTable as error:
        raise SourceError(f"The watchlist {path.name} {error}. Correct it and run again.") from None


def _unpacked_size(path: Path, is_workbook: bool) -> int:
    if not is_workbook:
        return path.stat().st_size
    with zipfile.ZipFile(path) as workbook:
        return sum(member.file_size for member in workbook.infolist())


def _address(cell: str, number: int) -> str:
    written = f"https://{cell}" if _BARE_ADDRESS.fullmatch(cell) else cell
    url = Masks().page(written, written) if not re.search(r"\s+https?://", cell) else None
    if not url:
        found = f"`{cell[:80]}`, which is not one web address," if cell else "no URL"
        raise BadTable(f"has {found} in row {number}")
    return url


def _text_records(path: Path, wanted: list[str]) -> list[tuple[int, Record]]:
    text = html_to_unicode(None, path.read_bytes())[1]
    if "\0" in text or "\ufffd" in text:
        raise BadTable("is not readable text; save it as CSV in UTF-8, or as xlsx")
    return list(csv_records(text, wanted))


def _sheet_records(path: Path, wanted: list[str]) -> list[tuple[int, Record]]:
    from python_calamine import CalamineError, CalamineWorkbook

    found, errors = {}, []
    try:
        workbook = CalamineWorkbook.from_path(path)
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            cells = sheet.to_python(skip_empty_area=False)
            try:
                found[name] = list(records(([*map(_cell_text, row)] for row in cells), wanted))
            except NoHeader as error:
                errors.append(error)
    except CalamineError as error:
        raise BadTable(f"is not a readable workbook: {error}") from None
    if len(found) > 1:
        raise BadTable(f"has URLs on several sheets ({', '.join(found)}), and only one is read")
    if not found:
        raise errors[0]
    return found.popitem()[1]


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        text = f"{cell:.15g}" if abs(cell) < 1e15 else str(int(cell))
        # A fourth decimal keeps a locale from taking the point for a thousands separator.
        return f"{text}0" if re.fullmatch(r"-?\d{1,3}\.\d{3}", text) else text
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
