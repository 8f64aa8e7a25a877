"""A table in PostgreSQL, written with COPY in one transaction."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import polars as pl
import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from pipeline_assets.delivery.diff import HASH_SCHEMA
from pipeline_assets.delivery.results import RowsRefused
from pipeline_assets.delivery.sql_tables import SqlTable
from pipeline_assets.delivery.table_shape import Shape
from pipeline_assets.delivery.targets import Target
from pipeline_assets.extract.columns import Column
from pipeline_assets.project.errors import UsageError
from pipeline_assets.warehouse.source_schema import sql_type

# Unless the URL says otherwise. Without keepalives, a server that vanished is awaited for hours.
_DEFAULTS: dict[str, Any] = {
    "application_name": "pipeline-assets",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
}
# A B-tree entry holds 2,704 bytes, headers included.
_MAX_KEY_BYTES = 2_600
_MAX_NAME_BYTES = 63
# Few enough for the socket to hold, so that the server reads them while the next are written.
_ROWS_PER_MESSAGE = 5_000
_PAGES_PER_READ = 8_192
# PostgreSQL's text cannot hold U+0000.
_ESCAPES = {"\0": "\ufffd", "\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
_ROW_ERRORS = (
    errors.DataError,
    errors.IntegrityError,
    errors.ProgramLimitExceeded,
    errors.RaiseException,
)


@dataclass(frozen=True)
class PostgresTable(SqlTable):
    connection: psycopg.Connection[Any]
    dialect = "postgresql"
    mark = "%s"

    def execute(self, sql: str, parameters: Sequence[object]) -> list[Any]:
        cursor = self.connection.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def type_of(self, column: Column) -> str:
        return sql_type(column).replace("VARCHAR", "TEXT")

    def migrate(self, shape: Shape) -> None:
        # The server would shorten it, and the next delivery would not find it.
        if len((longest := max(self.name, *shape.columns, key=len)).encode()) > _MAX_NAME_BYTES:
            raise UsageError(
                f"`{longest}` is longer than PostgreSQL's {_MAX_NAME_BYTES} bytes. Shorten it."
            )
        # Without one, PostgreSQL refuses to update or delete a published table's rows.
        if self.run("postgresql/lacks_identity.sql", self.name):
            self.run("postgresql/set_identity.sql")
        super().migrate(shape)

    def hashes(self) -> Iterator[pl.DataFrame]:
        [(pages,)] = self.run("postgresql/pages.sql", self.name)
        for first, end in pairwise([0, *range(_PAGES_PER_READ, pages, _PAGES_PER_READ), None]):
            query = self.statement("postgresql/hashes.sql", first=first, end=end)
            [packed] = self.connection.execute(query, binary=True)
            yield pl.DataFrame([*map(_unpacked, packed)], HASH_SCHEMA, orient="col")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        try:
            with self.connection.transaction():
                yield
        except _ROW_ERRORS as error:
            raise RowsRefused(error.diag.message_primary) from None

    def insert(self, rows: pl.DataFrame, shape: Shape, upsert: bool) -> None:
        key_bytes = pl.sum_horizontal(pl.col(shape.key).cast(pl.String).str.len_bytes())
        if rows.select(key_bytes.max()).item() > _MAX_KEY_BYTES:
            raise RowsRefused(f"its key is over {_MAX_KEY_BYTES:,} bytes, too long to index")
        if upsert:
            self.run("postgresql/stage.sql", shape=shape)
        statement = self.statement("postgresql/copy.sql", shape=shape, staged=upsert)
        with self.connection.cursor().copy(statement) as copy:
            for batch in rows.iter_slices(_ROWS_PER_MESSAGE):
                copy.write(_copy_text(batch))
        if upsert:
            self.run("postgresql/upsert.sql", shape=shape)


@contextmanager
def open_table(target: Target, url: str) -> Iterator[PostgresTable]:
    options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "utf8"}
    # Nothing is prepared, so that a pooler such as PgBouncer may sit in between.
    with closing(psycopg.connect(autocommit=True, prepare_threshold=None, **options)) as connection:
        table = PostgresTable(target.source.name, connection)
        # Outside the transaction, or other sources would wait for this one's first delivery.
        table.run("registry/create.sql")
        with connection.transaction():
            table.run("postgresql/settings.sql")
            yield table
            table.index_key()


def _unpacked(packed: bytes | None) -> pl.Series:
    if not packed:
        return pl.Series(dtype=pl.Int64)
    as_numbers = pl.Array(pl.Int64, len(packed) // 8)
    return pl.Series([packed]).bin.reinterpret(dtype=as_numbers, endianness="big").arr.explode()


def _copy_text(rows: pl.DataFrame) -> memoryview:
    """In COPY's text format, which the server reads far faster than CSV."""
    escaped = pl.element().cast(pl.String).str.replace_all(r'["\\]', r"\$0")
    items = ('"' + escaped + '"').fill_null("NULL")
    arrays = (
        ("{" + pl.col(name).list.eval(items).list.join(",") + "}").alias(name)
        for name, kind in rows.schema.items()
        if kind == pl.List
    )
    flat = rows.with_columns(arrays).with_columns(pl.col(pl.String).str.replace_many(_ESCAPES))
    buffer = io.BytesIO()
    flat.write_csv(
        buffer, include_header=False, separator="\t", null_value=r"\N", quote_style="never"
    )
    return buffer.getbuffer()
