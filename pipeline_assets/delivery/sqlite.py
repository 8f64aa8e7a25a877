"""A table in a SQLite file, written in one transaction."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import orjson
import polars as pl

from pipeline_assets.delivery.diff import hash_batches
from pipeline_assets.delivery.results import RowsRefused
from pipeline_assets.delivery.sql_tables import SqlTable
from pipeline_assets.delivery.table_shape import Shape
from pipeline_assets.delivery.targets import Target
from pipeline_assets.extract.columns import Column
from pipeline_assets.project.formatting import cell_text

_SECONDS_TO_WAIT_FOR_A_LOCK = 60


@dataclass(frozen=True)
class SqliteTable(SqlTable):
    connection: sqlite3.Connection
    dialect = "sqlite"
    mark = "?"

    def execute(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        return self.connection.execute(sql, parameters).fetchall()

    def type_of(self, column: Column) -> str:
        # A NUMERIC column would turn a price into a float.
        return "INTEGER" if column in (Column("int"), Column("bool")) else "TEXT"

    def hashes(self) -> Iterator[pl.DataFrame]:
        return hash_batches(self.connection.execute(self.statement("sqlite/hashes.sql")))

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        self.connection.execute("SAVEPOINT batch")
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.DataError) as error:
            # A trigger's RAISE(ROLLBACK) has undone the earlier batches too.
            if not self.connection.in_transaction:
                raise
            self.connection.execute("ROLLBACK TO batch")
            self.connection.execute("RELEASE batch")
            raise RowsRefused(error) from None
        self.connection.execute("RELEASE batch")

    def insert(self, rows: pl.DataFrame, shape: Shape, upsert: bool) -> None:
        self.connection.executemany(
            self.statement("sqlite/insert.sql", shape=shape, upsert=upsert),
            zip(*map(_storable, rows.iter_columns()), strict=True),
        )


@contextmanager
def open_table(target: Target, url: str) -> Iterator[SqliteTable]:
    path = target.local_path(url.removeprefix("sqlite:///"))
    path.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(path, _SECONDS_TO_WAIT_FOR_A_LOCK, isolation_level=None)
    with closing(connection), connection:
        connection.execute("BEGIN IMMEDIATE")
        table = SqliteTable(target.source.name, connection)
        table.run("registry/create.sql")
        yield table
        table.index_key()


def _storable(column: pl.Series) -> list[Any]:
    if column.dtype == pl.List:
        lists = column.to_list()
        return [v if v is None else orjson.dumps(v, default=cell_text).decode() for v in lists]
    if column.dtype.is_decimal() or column.dtype.is_temporal():
        # Prices and days repeat, so each is spelled once.
        values = column.drop_nulls().unique()
        texts = pl.Series([*map(cell_text, values)], dtype=pl.String)
        column = column.replace_strict(values, texts, default=None, return_dtype=pl.String)
    elif column.dtype == pl.Boolean:
        # The driver looks up an adapter for each bool, but not for an int.
        column = column.cast(pl.Int8)
    return column.to_list()
