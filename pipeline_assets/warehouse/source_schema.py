"""A source's schema in the warehouse, and the SQL that is run on it."""

import glob
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline_assets.extract.columns import DIGITS, Column
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.sql_templates import quoted, render_sql

_SQL_TYPES = {
    "text": "VARCHAR",
    "int": "BIGINT",
    "bool": "BOOLEAN",
    "date": "DATE",
    "datetime": "TIMESTAMP",
    **{storage: f"DECIMAL({digits}, {places})" for storage, (digits, places) in DIGITS.items()},
}


def sql_type(column: Column) -> str:
    return _SQL_TYPES[column.storage] + "[]" * column.many


def sql_date(day: date | None) -> str:
    return f"DATE '{day}'" if day else "CAST(NULL AS DATE)"


def sql_parquet(path: Path) -> str:
    literal = glob.escape(str(path)).replace("'", "''")
    return f"read_parquet('{literal}', hive_partitioning = false)"


@dataclass(frozen=True)
class Schema:
    """One source's schema in an open warehouse."""

    connection: DuckDBPyConnection
    source: str

    @property
    def name(self) -> str:
        return quoted(self.source)

    def insert(self, table: str, *values: object) -> None:
        # Times are stored in UTC without a zone, which every DuckDB client can read.
        plain = [
            v.astimezone(UTC).replace(tzinfo=None) if isinstance(v, datetime) else v for v in values
        ]
        marks = ", ".join("?" * len(values))
        self.connection.execute(f"INSERT INTO {self.name}.{table} VALUES ({marks})", plain)

    def run(self, file: str, layout: Layout | None = None, **values: object) -> None:
        self.connection.execute(self.render(file, layout, **values))

    def render(self, file: str, layout: Layout | None = None, **values: object) -> str:
        names = _names(layout) if layout else {}
        return render_sql(file, schema=self.name, **names, **values)


def _names(layout: Layout) -> dict[str, object]:
    key = [quoted(name) for name in layout.key_columns]
    return {
        "columns": [
            {
                "name": quoted(name),
                "plain_name": name,
                "type": sql_type(column),
                "is_key": name in layout.key_columns,
                "is_tracked": name not in layout.untracked,
                "is_decimal": column.storage in DIGITS and not column.many,
            }
            for name, column in layout.columns.items()
        ],
        "row": ", ".join([*map(quoted, layout.columns), "_day", "_url", "_fetched_at"]),
        "key": ", ".join(key),
        "key_of": lambda alias: ", ".join(f"{alias}.{name}" for name in key),
        "label": quoted(layout.label_column),
        "same_key": lambda a, b: " AND ".join(f"{a}.{name} = {b}.{name}" for name in key),
    }
