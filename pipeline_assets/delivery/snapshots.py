"""Copies rows out of the warehouse to files, so that a slow target never keeps it open."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb

from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.storage.locks import locked
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema
from pipeline_assets.warehouse.sql_templates import render_sql

# DuckDB spills to disk what does not fit. Only very long rows need more than the first.
_MEMORY_LIMITS = [512 * 2**doublings for doublings in range(10)]
# A row group is held in memory whole, both to write it and to read a part of it.
_ROW_GROUP_SIZE = 16_384


@dataclass(frozen=True)
class Snapshot:
    """A source's loaded days in the open warehouse."""

    schema: Schema
    layout: Layout
    days: dict[date, tuple[str, str]]

    def copy(self, file: str, path: Path, **values: object) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        query = render_sql(file, schema=self.schema.name, **values)
        connection = self.schema.connection
        for megabytes in _MEMORY_LIMITS:
            connection.execute(f"SET memory_limit = '{megabytes}MiB'")
            try:
                connection.sql(query).write_parquet(str(path), row_group_size=_ROW_GROUP_SIZE)
                return
            except duckdb.OutOfMemoryException:
                if megabytes == _MEMORY_LIMITS[-1]:
                    raise


@contextmanager
def open_snapshot(target: Target, on_wait: Callable[[str], None]) -> Iterator[Snapshot]:
    name, project = target.source.name, target.source.project
    # Under the lock a load waits a moment. Beside a reader, it would copy the whole file.
    with locked(project.lock("warehouse")), read_only(project, on_wait) as connection:
        schema = Schema(connection, name)
        layout = tables.find_layout(schema)
        if not (layout and (days := tables.loaded_days(schema))):
            raise PipelineError(f"The warehouse has no day of {name}. Run: pipeline rebuild {name}")
        connection.execute("SET temp_directory = ?", [str(target.scratch / "spilled")])
        # Each thread needs memory of its own.
        connection.execute("SET threads = least(current_setting('threads'), 2)")
        yield Snapshot(schema, layout, days)
