"""A watchlist: one of the user's own tables, with a `url` column."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from pipeline_assets.extract.tables.records import Record
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.local_tables import read_table, table_error

_CALLED = "The watchlist"
_BARE_ADDRESS = re.compile(r"[\w-]+(\.[\w-]+)*\.[^\W\d_]{2,}(:\d+)?([/?].*)?")


def read_watchlist(path: Path, columns: Collection[str]) -> Iterator[tuple[str, Record]]:
    """Each row with its URL. `columns` are the others that the source reads."""
    rows = read_table(path, ["url", *columns], called=_CALLED)
    if not rows:
        raise table_error(path, _CALLED, "has no rows below its header")
    for number, record in rows:
        cell = record["url"]
        if not (url := _address(cell)):
            found = f"`{cell[:80]}`, which is not one web address," if cell else "no URL"
            raise table_error(path, _CALLED, f"has {found} in row {number}")
        yield url, record


def _address(cell: str) -> str | None:
    written = f"https://{cell}" if _BARE_ADDRESS.fullmatch(cell) else cell
    return None if re.search(r"\s+https?://", cell) else Masks().page(written, written)
