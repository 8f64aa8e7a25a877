"""A source's keys as a reader knows them: by name, with a link, a price and their stock."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Self

from pipeline_assets.extract.columns import Column
from pipeline_assets.parse.stock import is_about_stock, sold_out_test
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema, sql_date
from pipeline_assets.warehouse.sql_templates import quoted

# The kinds of field that can tell the stock, the plainest first.
_STOCK_COLUMNS = (Column("bool"), Column("int"), Column("text"))


@dataclass(frozen=True)
class Products:
    source: Source
    schema: Schema
    layout: Layout
    first_day: date
    last_day: date

    @classmethod
    def of(cls, source: Source, schema: Schema) -> Self | None:
        """None if the source has no loaded day."""
        layout = tables.find_layout(schema)
        days = list(tables.loaded_days(schema)) if layout else []
        return cls(source, schema, layout, days[0], days[-1]) if layout and days else None

    @property
    def price_fields(self) -> list[str]:
        """The one called `price` comes first."""
        columns = self.layout.columns
        names = (n for n in columns if columns[n] == Column("price") and f"{n}_currency" in columns)
        return sorted(names, key=lambda name: name != "price")

    @property
    def stock_field(self) -> str | None:
        columns, fields = self.layout.columns, self.source.spec.all_fields
        names = (
            name
            for name, field in fields.items()
            if is_about_stock(name, field) and columns.get(name) in _STOCK_COLUMNS
        )
        return min(names, key=lambda name: _STOCK_COLUMNS.index(columns[name]), default=None)

    @property
    def link_field(self) -> str:
        """A row that was read from a list may link to its own page."""
        columns = self.layout.columns
        names = (name for name in ("url", "link") if columns.get(name) == Column("text"))
        return next(names, "_url")

    def prepare(self) -> None:
        """Makes the tables that the other queries read: `_sold_out` and `_products`."""
        connection, texts = self.schema.connection, []
        if name := self.stock_field:
            is_sold_out = sold_out_test(name, self.source.spec.all_fields[name])
            values = connection.execute(
                f"SELECT DISTINCT {quoted(name)} AS _value, CAST(_value AS VARCHAR) "
                f"FROM {self.schema.name}.records WHERE _value IS NOT NULL"
            ).fetchall()
            texts = [text for value, text in values if is_sold_out and is_sold_out(value)]
        connection.execute(
            "CREATE OR REPLACE TEMP TABLE _sold_out AS SELECT unnest(?::VARCHAR[])", [texts]
        )
        connection.execute(self.render("products.sql"))

    def render(self, file: str, **values: object) -> str:
        return self.schema.render(
            file,
            self.layout,
            first_day=sql_date(self.first_day),
            last_day=sql_date(self.last_day),
            prices=self.price_fields,
            link=self.link_field,
            stock=self.stock_field,
            stored=self._stored,
            **values,
        )

    @cached_property
    def _stored(self) -> set[str]:
        """Every TABLE.COLUMN. Tables in an earlier format gain some with their next load."""
        query = (
            "SELECT table_name || '.' || column_name FROM duckdb_columns() "
            "WHERE lower(schema_name) = lower(?)"
        )
        return {
            name
            for (name,) in self.schema.connection.execute(query, [self.schema.source]).fetchall()
        }
