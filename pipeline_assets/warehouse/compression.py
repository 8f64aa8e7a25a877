"""Finds the text columns that dictionary compression cannot shrink.

By default, DuckDB builds a dictionary of every text column of every row group just to learn its
size. For keys, titles and URLs that is a quarter of the time of a large insert.
"""

from collections.abc import Iterable

import polars as pl

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.warehouse.load_gate import DayStatus

# DuckDB compresses this many rows at a time.
_ROW_GROUP_SIZE = 122_880


def high_cardinality_columns(ledger: Ledger, statuses: Iterable[DayStatus]) -> frozenset[str]:
    """The first day's mostly unique text columns. Empty for a small source."""
    if not (crawl := next((status.loadable[0] for status in statuses if status.loadable), None)):
        return frozenset()
    rows = pl.scan_parquet(ledger.parsed(crawl).rows, glob=False).head(_ROW_GROUP_SIZE)
    counts = rows.select(pl.col(pl.String).n_unique()).collect().row(0, named=True)
    return frozenset(name for name, count in counts.items() if count >= _ROW_GROUP_SIZE / 2)
