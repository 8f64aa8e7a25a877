"""A source's Pandera schema, built from its fields and rules."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import pandera.polars as pa
import polars as pl

from pipeline_assets.extract.columns import Column
from pipeline_assets.parse.row_writer import dtype_of
from pipeline_assets.parse.stock import Stock
from pipeline_assets.sources.conditions import scratch_database
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.spec import Spec

# A check's `title` names the gate's check that counts its failures, and its `description` is the
# reason in the quarantine. Pandera's own report of a failure needs no more than one example.
_REPORT: dict[str, Any] = {"n_failure_cases": 1}


def row_schema(spec: Spec, columns: Mapping[str, Column]) -> pa.DataFrameSchema:
    may_lack_price = Stock(spec).is_known
    declared = {}
    for name, column in columns.items():
        # `sites` may loosen a field for one host.
        field_sets = (spec.all_fields, *(site.fields for site in spec.sites.values()))
        variants = [fields[name] for fields in field_sets if name in fields]
        is_required = bool(variants) and all(field.required for field in variants)
        is_required &= not (column.storage == "price" and may_lack_price)
        declared[name] = pa.Column(
            dtype_of(column),
            list(_value_checks(name, column, variants)) if variants else None,
            nullable=not (is_required or name in spec.key_columns),
        )
    rules = [
        pa.Check(
            partial(_meets, sql),
            name=name,
            title=name,
            description=f"breaks the rule `{name}`",
            **_REPORT,
        )
        for name, sql in spec.rules.items()
    ]
    return pa.DataFrameSchema(declared, rules, unique=list(spec.key_columns))


def _value_checks(name: str, column: Column, variants: list[FieldSpec]) -> Iterator[pa.Check]:
    def check(title: str, reason: str, test: Any, *bounds: object) -> pa.Check:
        about: dict[str, Any] = {"title": title, "description": f"{name} {reason}"} | _REPORT
        if not column.many:
            return getattr(pa.Check, test)(*bounds, **about)  # type: ignore[no-any-return]
        each = getattr(pl.element(), test.replace("isin", "is_in"))(*bounds)
        return pa.Check(
            lambda data: data.lazyframe.select(pl.col(data.key).list.eval(each).list.all()), **about
        )

    is_price = column.storage == "price"
    title = "price_range" if is_price else "rejection_rate"
    lows, highs = ([getattr(field, end) for field in variants] for end in ("min", "max"))
    if is_price and all(low is None for low in lows):
        yield check(title, "is not above 0", "gt", 0)
    elif is_price or None not in lows:
        lowest = min(low or Decimal(0) for low in lows)
        yield check(title, f"is below its min of {lowest}", "ge", lowest)
    if None not in highs:
        yield check(title, f"is above its max of {max(highs)}", "le", max(highs))
    if allowed := variants[0].one_of:
        texts = [str(value) for value in allowed]
        values = pl.Series(texts).cast(dtype_of(Column(column.storage)), strict=False).drop_nulls()
        yield check("one_of", f"is not one of: {', '.join(texts)}"[:200], "isin", values.to_list())


@dataclass(frozen=True)
class _ArrowStream:
    """Hands DuckDB a frame without needing PyArrow."""

    frame: pl.DataFrame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _meets(condition: str, data: pa.PolarsData) -> pl.LazyFrame:
    """Null passes, as in an SQL constraint."""
    import duckdb

    with scratch_database().cursor() as cursor:
        rows = cursor.from_arrow(_ArrowStream(data.lazyframe.collect()))
        expression = duckdb.SQLExpression(condition)
        # Binding it as a filter refuses an aggregate.
        rows.filter(expression)
        if (results := rows.select(expression)).types != ["BOOLEAN"]:
            raise ValueError("it is a value, and not a condition that is true or false")
        return pl.DataFrame(results).lazy()
