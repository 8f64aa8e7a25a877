"""Diffs a target table against `latest`: rows to send and keys to delete, spooled to files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import polars as pl

from pipeline_assets.delivery.snapshots import Snapshot
from pipeline_assets.delivery.table_shape import HASHES, KEY_HASH, Shape
from pipeline_assets.delivery.targets import Target
from pipeline_assets.warehouse.source_schema import sql_parquet

HASH_SCHEMA = pl.Schema(dict.fromkeys(HASHES, pl.Int64))
_HASH_BATCH_SIZE = 100_000
_OUTDATED = "_outdated"


def hash_batches(pairs: Iterator[tuple[int, int]]) -> Iterator[pl.DataFrame]:
    while batch := list(islice(pairs, _HASH_BATCH_SIZE)):
        yield pl.DataFrame(batch, HASH_SCHEMA, orient="row")


@dataclass(frozen=True)
class TargetHashes:
    """The key and row hashes that the target holds."""

    files: list[Path]
    count: int

    @classmethod
    def spooled(cls, batches: Iterable[pl.DataFrame], target: Target) -> Self:
        files, count = [], 0
        for number, batch in enumerate(chain([HASH_SCHEMA.to_frame()], batches)):
            files.append(path := target.scratch / f"hashes-{number}.parquet")
            batch.write_parquet(path, compression="uncompressed", statistics=False, mkdir=True)
            count += batch.height
        return cls(files, count)


@dataclass(frozen=True)
class Differences:
    rows_file: Path
    # The hashes of keys that `latest` does not have.
    strays_file: Path
    rows_in_latest: int
    changed: int
    strays: int

    @classmethod
    def between(cls, warehouse: Snapshot, theirs: TargetHashes, target: Target) -> Self:
        rows, strays = target.scratch / "differences.parquet", target.scratch / "strays.parquet"
        warehouse.copy(
            "warehouse/differences.sql",
            rows,
            shape=Shape.of(warehouse),
            theirs=[*map(sql_parquet, theirs.files)],
        )
        warehouse.copy("warehouse/strays.sql", strays, differences=sql_parquet(rows))
        counts = _scan(rows).select(KEY_HASH, _OUTDATED).count()
        changed, outdated = counts.collect(engine="streaming").row(0)
        return cls(rows, strays, theirs.count - outdated + changed, changed, row_count(strays))

    def changed_rows(self, batch_size: int) -> Iterator[pl.DataFrame]:
        for batch in _batches(self.rows_file, batch_size):
            if len(rows := batch.filter(pl.col(_OUTDATED).is_null()).drop(_OUTDATED)):
                yield rows

    def stray_hashes(self, batch_size: int) -> Iterator[pl.DataFrame]:
        return _batches(self.strays_file, batch_size)


def row_count(path: Path) -> int:
    return int(_scan(path).select(pl.len()).collect().item())


def _batches(path: Path, batch_size: int) -> Iterator[pl.DataFrame]:
    for start in range(0, row_count(path), batch_size):
        yield _scan(path).slice(start, batch_size).collect()


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)
