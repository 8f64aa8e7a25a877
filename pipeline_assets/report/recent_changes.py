"""Queries the warehouse for a source's last week: changes, quarantine and price moves."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from math import log
from typing import Any

from duckdb import DuckDBPyConnection

from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.source_schema import Schema, sql_date
from pipeline_assets.warehouse.sql_templates import quoted

_RECENT = timedelta(days=6)
_MAX_MOVES = 8
_MAX_REASONS = 8
_SAMPLES = 3


@dataclass(frozen=True)
class QuarantineReason:
    text: str
    rows: int
    last_day: date
    # Each a URL and the raw values.
    samples: list[tuple[str, str]]


@dataclass(frozen=True)
class PriceMove:
    field: str
    label: object
    url: str
    day: date
    was: float
    became: float
    currency: str | None
    history: list[tuple[date, float | None]]

    @property
    def share(self) -> float:
        return self.became / self.was - 1


@dataclass(frozen=True)
class Findings:
    # Keys added, changed and removed on the newest loaded day.
    changes: dict[str, int] = field(default_factory=dict)
    reasons: list[QuarantineReason] = field(default_factory=list)
    moves: list[PriceMove] = field(default_factory=list)
    has_prices: bool = False


def findings_of(
    connection: DuckDBPyConnection, source: str, first_day: date, last_day: date
) -> Findings:
    """The week is the one that ends on `last_day`."""
    schema = Schema(connection, source)
    if not (layout := tables.find_layout(schema)):
        return Findings()

    def rows(file: str, parameters: object = None, **values: object) -> list[Any]:
        query = schema.render(file, layout, since=sql_date(last_day - _RECENT), **values)
        return connection.execute(query, parameters).fetchall()

    prices = [name for name, column in layout.columns.items() if column == Column("price")]
    moves = [
        PriceMove(name, *row)
        for name in prices
        for row in rows(
            "price_moves.sql",
            {"field": name},
            price=quoted(name),
            currency=quoted(f"{name}_currency"),
            first_day=sql_date(first_day),
            limit=_MAX_MOVES,
        )
    ]
    moves.sort(key=lambda move: (-abs(log(move.became / move.was)), move.url))
    reasons = rows("quarantine_reasons.sql", samples=_SAMPLES, limit=_MAX_REASONS)
    newest = max(tables.loaded_days(schema), default=None)
    return Findings(
        changes=dict(rows("change_counts.sql", day=sql_date(newest))),
        reasons=[QuarantineReason(*row) for row in reasons],
        moves=moves[:_MAX_MOVES],
        has_prices=bool(prices),
    )
