"""A table in one of the user's own files, saved as CSV or from a spreadsheet."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.tables.grid import BadTable, NumberCell
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.reader import tables_in
from pipeline_assets.extract.tables.records import Record
from pipeline_assets.project.errors import SourceError

_MAX_BYTES = 500 * 2**20
_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")


def read_table(
    path: Path,
    required: Collection[str] = (),
    optional: Collection[str] = (),
    called: str = "The file",
) -> list[tuple[int, Record]]:
    """Each row's number, and its cells by `column_id`. `called` begins the error's message."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise BadTable(f"is over {_MAX_BYTES >> 20} MB")
        document = Document(path.read_bytes(), "", "", datetime.now(UTC), is_table=True)
        if document.kind == "zip" or (document.kind == "csv" and _is_garbled(document.text)):
            raise BadTable("is not readable text; save it as CSV in UTF-8, or as xlsx")
        tables = tables_in(document, Wanted(tuple(required), tuple(optional)))
    except (BadTable, BadPage) as error:
        raise table_error(path, called, str(error)) from None
    rows = (row for table in tables for row in table.rows)
    return [(row.number, {key: _text(cell) for key, cell in row.record.items()}) for row in rows]


def table_error(path: Path, called: str, fault: str) -> SourceError:
    return SourceError(f"{called} {path.name} {fault}. Correct it and run again.")


def _is_garbled(text: str) -> bool:
    return "\0" in text or "\ufffd" in text


def _text(cell: str) -> str:
    # A fourth decimal keeps a locale from taking the point for a thousands separator.
    return f"{cell}0" if type(cell) is NumberCell and _LIKE_THOUSANDS.fullmatch(cell) else str(cell)
