"""Creates and alters a source's tables, and derives its changes and views."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.connection import plain_connect, read_only
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_type
from pipeline_assets.warehouse.sql_templates import quoted, render_sql

# What a day's loaded crawl fills, and then what its other crawls do too.
CRAWL_TABLES = ("records", "_failed_urls", "_rejected_keys", "_spared_keys", "_days")
FACT_TABLES = (*CRAWL_TABLES, "_passed_crawls", "_other_rows", "_unsteady_keys")
LOG_TABLES = ("crawls", "quarantine")


def open_schema(connection: DuckDBPyConnection, source: str) -> Schema:
    """Opens a schema for writing: creates its logs, and migrates every source's tables."""
    schema = Schema(connection, source)
    schema.run("logs.sql")
    for name, version in _outdated_schemas(connection).items():
        layout = stored_layout(old := Schema(connection, name))
        if version < 2:
            old.run("format_2.sql", layout, **({} if layout else {"columns": []}))
        if layout:
            old.run("observation_tables.sql", layout)
            define_views(old, layout)
    return schema


@contextmanager
def current_tables(
    source: Source, on_wait: Callable[[str], None]
) -> Iterator[tuple[Schema, Layout]]:
    """For reading. Tables in an earlier format are read from a copy that is brought up to date."""
    with ExitStack() as stack:
        schema = Schema(stack.enter_context(read_only(source.project, on_wait)), source.name)
        if not (layout := find_layout(schema)):
            raise PipelineError(
                f"The warehouse has no tables for {source.name}. Load them with `pipeline run "
                f"{source.name}`, or restore them with `pipeline rebuild {source.name}`."
            )
        if source.name in _outdated_schemas(schema.connection):
            copy = Path(stack.enter_context(TemporaryDirectory()), source.project.warehouse.name)
            shutil.copyfile(source.project.warehouse, copy)
            schema = open_schema(stack.enter_context(plain_connect(copy)), source.name)
        yield schema, layout


def _outdated_schemas(connection: DuckDBPyConnection) -> dict[str, int]:
    """The sources whose tables are in an earlier format, with its version."""
    return dict(connection.execute(render_sql("outdated.sql")).fetchall())


def loaded_days(schema: Schema) -> dict[date, tuple[str, str]]:
    """The crawl and the digest of each loaded day, oldest first."""
    query = f"SELECT _day, crawl, digest FROM {schema.name}._days ORDER BY _day"
    rows = schema.connection.execute(query).fetchall()
    return {day: (crawl, digest) for day, crawl, digest in rows}


def stored_layout(schema: Schema) -> Layout | None:
    found = schema.connection.execute(f"SELECT layout FROM {schema.name}._layout").fetchall()
    return Layout.model_validate_json(found[0][0]) if found else None


def find_layout(schema: Schema) -> Layout | None:
    """Like `stored_layout`, for a source that may have no tables yet."""
    exists = schema.connection.execute(schema.render("has_source.sql"), [schema.source]).fetchall()
    return stored_layout(schema) if exists else None


def create_tables(schema: Schema, layout: Layout, unrepeated: Collection[str] = ()) -> Layout:
    """Replaces any tables with empty ones. See compression.py for `unrepeated`."""
    schema.run("tables.sql", layout, unrepeated=unrepeated)
    _store_layout(schema, layout)
    return layout


def grow_tables(schema: Schema, stored: Layout, wanted: Layout, source: Source) -> Layout:
    layout = stored.grown_to(wanted, source)
    for name, column in layout.columns.items():
        if name not in stored.columns:
            for table in ("records", "_lapses", "_other_rows"):
                schema.connection.execute(
                    f"ALTER TABLE {schema.name}.{table} "
                    f"ADD COLUMN {quoted(name)} {sql_type(column)}{' DEFAULT []' * column.many}"
                )
    if layout != stored:
        _store_layout(schema, layout)
    return layout


def derive(schema: Schema, layout: Layout, since: date) -> None:
    """Work out `changes` from that day on. Going in date order makes load order irrelevant."""
    schema.run("rewind.sql", day=sql_date(since))
    query = f"SELECT _day, can_remove, remove_after, fields FROM {schema.name}._days ORDER BY _day"
    newest, irregular = None, set[str]()
    for day, can_remove, remove_after, fields in schema.connection.execute(query).fetchall():
        irregular |= layout.columns.keys() - fields
        if day >= since:
            schema.run(
                "advance.sql",
                layout,
                day=sql_date(day),
                can_remove=can_remove,
                remove_after=remove_after,
                fields=fields,
                irregular=irregular,
                is_first=newest is None,
                newest=sql_date(newest),
            )
        newest = day
    define_views(schema, layout)


def define_views(schema: Schema, layout: Layout) -> None:
    # With the newest day written into it, `latest` reads that day alone.
    schema.run("views.sql", layout, newest=sql_date(max(loaded_days(schema), default=None)))


def _store_layout(schema: Schema, layout: Layout) -> None:
    schema.connection.execute(f"DELETE FROM {schema.name}._layout")
    schema.insert("_layout", layout.model_dump_json())
