"""Writes rows to Parquet in batches, so that memory does not grow with the crawl."""

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import orjson
import polars as pl

from pipeline_assets.extract.columns import DIGITS, Column
from pipeline_assets.extract.rows import EMPTY, OUTLIERS, RAW, UNIT_NOTES, UNPRICED, Row
from pipeline_assets.parse.item_pipeline import REASON, ItemPipeline
from pipeline_assets.parse.parents import PARENT

POSITION = "_position"
_BATCH_BYTES = 16 * 2**20
_NOTES: dict[str, pl.DataType] = {
    **dict.fromkeys(("_url", "_fetched_at", PARENT, REASON, RAW), pl.String()),
    **dict.fromkeys((EMPTY, OUTLIERS, UNIT_NOTES), pl.List(pl.String)),
    UNPRICED: pl.Boolean(),
}


def stage(
    rows: Iterable[Row], item_pipeline: ItemPipeline, folder: Path
) -> tuple[pl.LazyFrame, str]:
    """Every row, finished and typed, and a digest of them all."""
    digest = hashlib.sha256()
    frames: list[pl.LazyFrame] = []

    def write(batch: bytes, schema: dict[str, pl.DataType]) -> None:
        digest.update(batch)
        frame = pl.read_ndjson(batch, schema=schema) if batch else pl.DataFrame(schema=schema)
        path = folder / f"part-{len(frames):06}.parquet"
        frame.write_parquet(path, compression="lz4", statistics=False)
        frames.append(pl.scan_parquet(path, glob=False))

    # One batch is written while the next is filled, since Polars does not hold the GIL.
    with ThreadPoolExecutor(1) as writer:
        writing = None
        for batch in _batches(map(item_pipeline.finish, rows)):
            schema = {name: _staged_type(c, True) for name, c in item_pipeline.declared.items()}
            schema |= {name: _staged_type(c, False) for name, c in item_pipeline.added.items()}
            if writing:
                writing.result()
            writing = writer.submit(write, batch, schema | _NOTES)
    assert writing, "there is always a last batch"
    writing.result()
    columns = item_pipeline.declared | item_pipeline.added
    typed = pl.concat(frames, how="diagonal").with_columns(
        *(_typed(name, column) for name, column in columns.items()),
        pl.col("_fetched_at").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_unit="us"),
    )
    if reasons := item_pipeline.units.reasons():
        typed = _reject_by_unit(typed, reasons, columns)
    return typed.with_row_index(POSITION), digest.hexdigest()


def _batches(rows: Iterable[Row]) -> Iterator[bytes]:
    """As JSON Lines. The last may be empty."""
    batch = bytearray()
    for row in rows:
        batch += orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)
        if len(batch) >= _BATCH_BYTES:
            yield bytes(batch)
            batch.clear()
    yield bytes(batch)


def _reject_by_unit(
    rows: pl.LazyFrame, reasons: dict[str, str], columns: Iterable[str]
) -> pl.LazyFrame:
    each = pl.element().replace_strict(reasons, default=None, return_dtype=pl.String)
    reason = pl.col(UNIT_NOTES).list.eval(each).list.drop_nulls().list.first()
    values = pl.when(reason.is_not_null()).then(pl.struct(*columns).struct.json_encode())
    return rows.with_columns(pl.coalesce(REASON, reason), pl.coalesce(RAW, values))


def dtype_of(column: Column) -> pl.DataType:
    plain = {
        "int": pl.Int64(),
        "bool": pl.Boolean(),
        "date": pl.Date(),
        "datetime": pl.Datetime("us"),
    }
    digits = DIGITS.get(column.storage)
    item = pl.Decimal(*digits) if digits else plain.get(column.storage, pl.String())
    return pl.List(item) if column.many else item


def _staged_type(column: Column, declared: bool) -> pl.DataType:
    native: dict[str, pl.DataType] = {"int": pl.Int64(), "bool": pl.Boolean()} if declared else {}
    item = native.get(column.storage, pl.String())
    return pl.List(item) if column.many else item


def _typed(name: str, column: Column) -> pl.Expr:
    if column.many:
        return pl.col(name).list.eval(_cast(pl.element(), column)).fill_null([])
    return _cast(pl.col(name), column)


def _cast(staged: pl.Expr, column: Column) -> pl.Expr:
    match column.storage:
        case "price" | "decimal":
            return staged.cast(pl.Decimal(*DIGITS[column.storage]))
        case "int":
            return staged.cast(pl.Int64)
        case "bool":
            return staged.cast(pl.String) == "true"
        case "date":
            return staged.str.to_date("%Y-%m-%d")
        case "datetime":
            return staged.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us")
    return staged
