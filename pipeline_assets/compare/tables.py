"""A comparison's tables in the warehouse: `matches`, `offers` and `positions`."""

from datetime import date
from pathlib import Path

import polars as pl

from pipeline_assets.compare.matches import Matched
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_parquet

_SHARED = ("product", "source", "key", "title", "price", "our_price", "url")
_OFFER = ("shown_price", "shown_currency", "unit_price", "unit", "in_stock", "age_days", "stale")


def compared_days(schema: Schema) -> list[date]:
    exists = "FROM duckdb_tables() WHERE lower(schema_name) = lower(?) AND table_name = 'positions'"
    if not schema.connection.execute(exists, [schema.source]).fetchall():
        return []
    query = f"SELECT DISTINCT _day FROM {schema.name}.positions ORDER BY _day"
    return [day for (day,) in schema.connection.execute(query).fetchall()]


def matched_pairs(schema: Schema, day: date) -> pl.DataFrame:
    query = f"SELECT product, source, key FROM {schema.name}.offers WHERE _day = {sql_date(day)}"
    return pl.DataFrame(schema.connection.sql(query))


def write_day(
    schema: Schema,
    day: date,
    matched: Matched,
    offers: pl.DataFrame,
    currency: str | None,
    scratch: Path,
) -> bool:
    """Whether it is the newest day, which `matches` shows."""
    is_newest = day >= max(compared_days(schema), default=day)
    code = pl.lit(currency, pl.String).alias("currency")
    frames = {
        "products": matched.products.select(
            "product", "title", code, our_price="price", our_url="url"
        ),
        "offers": offers.select(*_SHARED, *_OFFER, "counted", code),
    }
    if is_newest:
        frames["matches"] = matched.matches.select(
            *_SHARED, "method", "score", "status", "reason", "our_title"
        )
    files = {"matches": ""}
    for name, frame in frames.items():
        frame.write_parquet(path := scratch / f"{name}.parquet", compression="uncompressed")
        files[name] = sql_parquet(path)
    schema.run("comparison_tables.sql")
    schema.run("comparison_day.sql", None, day=sql_date(day), **files)
    return is_newest
