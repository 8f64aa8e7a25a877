"""A crawl's log of pages and lists, as the tables that the checks read."""

from typing import get_type_hints

import polars as pl

from pipeline_assets.frontier.list_state import ListState
from pipeline_assets.parse.page_log import PageLog

_DTYPES = {str: pl.String, bool: pl.Boolean, int: pl.Int64, int | None: pl.Int64}


def pages_table(log: PageLog) -> pl.DataFrame:
    pages = log.pages
    lastmods = [(page.entry and page.entry.lastmod) or None for page in pages]
    return pl.DataFrame(
        [
            pl.Series("_url", [page.url for page in pages], pl.String),
            pl.Series("failure", [page.failure or None for page in pages], pl.String),
            pl.Series("parent", [page.parent for page in pages], pl.UInt32),
            pl.Series("list", [page.list for page in pages], pl.UInt32),
            pl.Series("is_needed", [page.is_needed for page in pages], pl.Boolean),
            pl.Series("lastmod", lastmods, pl.String),
        ]
    )


def lists_table(log: PageLog) -> pl.DataFrame:
    columns = (
        pl.Series(name, [getattr(state, name) for state in log.lists.values()], _DTYPES[kind])
        for name, kind in get_type_hints(ListState).items()
        if kind in _DTYPES
    )
    return pl.DataFrame([pl.Series("list", list(log.lists), pl.UInt32), *columns])
