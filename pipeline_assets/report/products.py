"""A source's keys as a reader knows them: by name, with a link, a price and their stock."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Self

from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema, sql_date

_SOLD_OUT = "out.?of.?stock|sold.?out|unavailable"
_STOCK_FIELD = re.compile("stock|availab|sold.?out", re.I)


@dataclass(frozen=True)
class Products:
    schema: Schema
    layout: Layout
    first_day: date
    last_day: date

    @classmethod
    def of(cls, schema: Schema) -> Self | None:
        """None if the source has no loaded day."""
        layout = tables.find_layout(schema)
        days = list(tables.loaded_days(schema)) if layout else []
        return cls(schema, layout, days[0], days[-1]) if layout and days else None

    @property
    def price_fields(self) -> list[str]:
        """The one called `price` comes first."""
        columns = self.layout.columns
        names = (n for n in columns if columns[n] == Column("price") and f"{n}_currency" in columns)
        return sorted(names, key=lambda name: name != "price")

    @property
    def stock_field(self) -> str | None:
        """By its name. One that is true or false outranks a count or a text."""
        kinds = [Column("bool"), Column("int"), Column("text")]
        columns = self.layout.columns
        names = (name for name in columns if _STOCK_FIELD.search(name) and columns[name] in kinds)
        return min(names, key=lambda name: kinds.index(columns[name]), default=None)

    @property
    def link_field(self) -> str:
        """A row that was read from a list may link to its own page."""
        columns = self.layout.columns
        names = (name for name in ("url", "link") if columns.get(name) == Column("text"))
        return next(names, "_url")

    def render(self, file: str, **values: object) -> str:
        """Such a query can begin with `_products`, which `products.sql` defines."""
        is_negated = re.search(_SOLD_OUT, self.stock_field or "", re.I)
        latest = self.schema.connection.table(f"{self.schema.name}.latest")
        return self.schema.render(
            file,
            self.layout,
            first_day=sql_date(self.first_day),
            last_day=sql_date(self.last_day),
            prices=self.price_fields,
            link=self.link_field,
            stock=self.stock_field,
            sold_out=f"(?i)^({'true' if is_negated else 'false|0'})$|{_SOLD_OUT}",
            # Tables in format 1 gain it with their next load.
            has_status="_status" in latest.columns,
            **values,
        )
