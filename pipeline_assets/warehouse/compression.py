"""Telling DuckDB which text columns a dictionary cannot shrink.

Left to itself, it builds a dictionary of every text column of every row group just to learn its
size. For keys, titles and URLs that is a quarter of the time of a large insert.
"""

from collections.abc import Iterable

import polars as pl

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.warehouse.load_gate import DayStatus

# DuckDB compresses this many rows at a time.
_ROW_GROUP_SIZE = 122_880


def unrepeated_texts(ledger: Ledger, statuses: Iterable[DayStatus]) -> frozenset[str]:
    """Going by the first of these days. A small source has none: its days share a row group."""
    if not (crawl := next((own.loadable[0] for own in statuses if own.loadable), None)):
        return frozenset()
    rows = pl.scan_parquet(ledger.parsed(crawl).rows, glob=False).head(_ROW_GROUP_SIZE)
    counts = rows.select(pl.col(pl.String).n_unique()).collect().row(0, named=True)
    return frozenset(name for name, count in counts.items() if count >= _ROW_GROUP_SIZE / 2)
