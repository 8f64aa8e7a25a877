"""What a table lacks of `latest`, and which of its keys have to go. The rows wait in a file."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import polars as pl

from pipeline_assets.warehouse.deliveries.shapes import KEY_HASH, Shape
from pipeline_assets.warehouse.deliveries.snapshots import Loaded
from pipeline_assets.warehouse.deliveries.targets import Target
from pipeline_assets.warehouse.statements import sql_parquet

_OUTDATED = "_outdated"
# A row group is held in memory whole, both to write it and to read a part of it.
_ROW_GROUP_SIZE = 16_384


@dataclass(frozen=True)
class Differences:
    spool: pl.LazyFrame
    rows_in_latest: int
    changed: int
    # The hashes of keys that `latest` does not have.
    strays: pl.DataFrame

    @classmethod
    def between(cls, warehouse: Loaded, theirs: pl.DataFrame, target: Target) -> Self:
        hashes, spool = target.scratch / "hashes.parquet", target.scratch / "differences.parquet"
        theirs.write_parquet(hashes, compression="uncompressed", statistics=False, mkdir=True)
        warehouse.copy(
            "warehouse/differences.sql",
            spool,
            row_group_size=_ROW_GROUP_SIZE,
            shape=Shape.of(warehouse.layout),
            theirs=sql_parquet(hashes),
        )

        found = pl.scan_parquet(spool, glob=False, hive_partitioning=False)
        keys = found.select(KEY_HASH, _OUTDATED).collect()
        sent = keys.select(KEY_HASH).drop_nulls()
        outdated = keys.select(pl.col(_OUTDATED).alias(KEY_HASH)).drop_nulls()
        return cls(
            spool=found,
            rows_in_latest=theirs.height - outdated.height + sent.height,
            changed=sent.height,
            strays=outdated.join(sent, on=KEY_HASH, how="anti"),
        )

    def changed_rows(self, at_a_time: int) -> Iterator[pl.DataFrame]:
        for start in range(0, self.spool.select(pl.len()).collect().item(), at_a_time):
            batch = self.spool.slice(start, at_a_time).collect()
            if len(rows := batch.filter(pl.col(_OUTDATED).is_null()).drop(_OUTDATED)):
                yield rows
