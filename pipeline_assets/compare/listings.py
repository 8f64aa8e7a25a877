"""A shop's listings as they stood on a day, each with its age."""

from contextlib import suppress
from datetime import date

import polars as pl
from duckdb import DuckDBPyConnection

from pipeline_assets.compare.freshness import due_day
from pipeline_assets.compare.matching.vocabulary import UNITS
from pipeline_assets.compare.roles import shop_roles
from pipeline_assets.compare.spec import ComparisonSpec
from pipeline_assets.extract.values.booleans import read_bool
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.parse.stock import sold_out_test
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema, sql_date
from pipeline_assets.warehouse.verification import days_with_receipts


def open_source_tables(
    connection: DuckDBPyConnection, source: Source
) -> tuple[Schema, Layout | None, list[date]]:
    """With its loaded days. One that the warehouse has lost would be compared as a gap."""
    schema = Schema(connection, source.name)
    layout = tables.find_layout(schema)
    days = [*tables.loaded_days(schema)] if layout else []
    if lost := days_with_receipts(Ledger.of(source)).difference(days):
        raise PipelineError(
            f"The warehouse has lost {min(lost)} of {source.name}. "
            f"Restore it first: pipeline rebuild {source.name}"
        )
    return schema, layout, days


def read_listings(
    connection: DuckDBPyConnection, source: Source, spec: ComparisonSpec, day: date
) -> pl.DataFrame | None:
    """None for a shop that had no loaded day by then."""
    schema, layout, days = open_source_tables(connection, source)
    if not layout or not (newest := max((d for d in days if d <= day), default=None)):
        return None
    roles = shop_roles(source, layout.columns, spec)
    query = schema.render(
        "listings.sql",
        layout,
        roles=roles,
        day=sql_date(day),
        newest=sql_date(newest),
        max_age=spec.max_age if spec.max_age is not None else (day - due_day(source, day)).days,
    )
    listings = pl.DataFrame(connection.sql(query))
    field = source.spec.all_fields.get(roles.get("quantity", ""))
    unit = (field and field.unit) or ""
    dimension, size = UNITS.get(unit, (unit, 1))
    sold_out = [
        text
        for text, value in listings.select("stock_text", "stock").unique().drop_nulls().iter_rows()
        if _is_sold_out(source, roles["in_stock"], value)
    ]
    return listings.with_columns(
        pl.col("shown_currency").fill_null(pl.lit(source.spec.currency, pl.String)),
        pl.col("amount") * size,
        unit=pl.when(pl.col("amount") > 0).then(pl.lit(dimension)),
        in_stock=~pl.col("stock_text").is_in(sold_out).fill_null(False),
    ).drop("stock", "stock_text")


def _is_sold_out(source: Source, name: str, value: object) -> bool:
    field = source.spec.all_fields.get(name) or FieldSpec()
    if isinstance(value, str):
        with suppress(InvalidValue):
            value = int(value) if value.isdecimal() else read_bool(value)
    kind = "bool" if isinstance(value, bool) else "text" if isinstance(value, str) else "int"
    test = sold_out_test(f"stock {name}", field.model_copy(update={"type": kind}))
    return bool(test and test(value))
