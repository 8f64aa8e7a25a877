"""The common currency, each day's exchange rates, and prices converted by them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

import polars as pl
from duckdb import DuckDBPyConnection

from pipeline_assets.compare.frames import PRICE
from pipeline_assets.compare.freshness import due_day
from pipeline_assets.compare.listings import open_source_tables
from pipeline_assets.compare.roles import rate_roles
from pipeline_assets.compare.spec import ComparisonSpec, Conversion
from pipeline_assets.extract.prices.currencies import decimal_places
from pipeline_assets.project.errors import SourceError
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.source_schema import sql_date

# Banks publish none at weekends and on holidays.
MAX_RATE_AGE = 7


@dataclass(frozen=True)
class Rates:
    # None if no shop says what its prices are in.
    currency: str | None
    # What one unit of each other currency is worth in it.
    worth: Mapping[str, float]
    # The date of each rate that should have a newer one.
    outdated: Mapping[str, date] = field(default_factory=dict)

    def convert(self, items: pl.DataFrame) -> pl.DataFrame:
        """Adds `price`, which is null where there is no rate."""
        shown, currency = pl.col("shown_price"), pl.col("shown_currency")
        worth = currency.replace_strict(dict(self.worth), default=None, return_dtype=pl.Float64)
        exact = shown.cast(pl.Float64) * worth
        places = decimal_places(self.currency) if self.currency else 2
        converted = pl.when(exact < 0.1).then(exact.round(6)).otherwise(exact.round(places))
        is_common = currency.eq_missing(pl.lit(self.currency, pl.String))
        price = pl.when(is_common).then(shown).otherwise(converted.cast(PRICE, strict=False))
        return items.with_columns(price=price)


def read_rates(
    connection: DuckDBPyConnection, source: Source, spec: ComparisonSpec, day: date
) -> Rates:
    conversion = spec.currency
    assert conversion
    schema, layout, days = open_source_tables(connection, source)
    if not layout:
        return Rates(conversion.to, {})
    roles = rate_roles(source, layout.columns, spec)
    query = schema.render("rates.sql", roles=roles, day=sql_date(day), max_age=MAX_RATE_AGE)
    quotes, dates = {}, {}
    for currency, dated, rate, other in connection.execute(query).fetchall():
        if rate != other:
            raise SourceError(
                f"{source.name} has several rates for {currency} on one day. If they are of "
                f"several dates, add `columns: {{{source.name}: {{date: FIELD}}}}`."
            )
        quotes[currency], dates[currency] = rate, dated
    expected, due = max(dates.values(), default=day), due_day(source, day)
    last_weekday = due - timedelta(days=max(0, due.weekday() - 4))
    if not any(last_weekday <= loaded for loaded in days):
        expected = max(expected, last_weekday)
    outdated = {code: dated for code, dated in dates.items() if dated < expected}
    return Rates(conversion.to, _worth(quotes, conversion), outdated)


def _worth(quotes: Mapping[str, float], conversion: Conversion) -> dict[str, float]:
    in_base = {code: rate if conversion.inverse else 1 / rate for code, rate in quotes.items()}
    in_base.setdefault(conversion.base or conversion.to, 1.0)
    common = in_base.get(conversion.to)
    return {code: worth / common for code, worth in in_base.items()} if common else {}


def only_currency(shops: Mapping[str, pl.DataFrame]) -> str | None:
    """For a comparison with no `currency`: the one that most prices of each shop are in."""
    usual = {
        name: codes.mode().min()
        for name, items in shops.items()
        if len(codes := items["shown_currency"].drop_nulls())
    }
    if len(set(usual.values())) > 1:
        found = ", ".join(f"{code!s} in {name}" for name, code in usual.items())
        raise SourceError(
            f"Prices are in several currencies ({found}). Add `currency: {{to: CODE, rates: FX}}`,"
            " where FX is a source with `currency` and `rate` fields."
        )
    return next(map(str, usual.values()), None)
