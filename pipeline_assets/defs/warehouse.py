"""The warehouse as a dagster-duckdb resource."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
from dagster_duckdb import DuckDBResource

from pipeline_assets.project.folder import Project
from pipeline_assets.warehouse.connection import SETTINGS, Connect


def warehouse_resource(project: Project) -> DuckDBResource:
    return DuckDBResource(database=str(project.warehouse), connection_config=SETTINGS)


def connector(resource: DuckDBResource) -> Connect:
    config = SETTINGS | resource.connection_config

    @contextmanager
    def connect(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
        # The path is the resource's `database`, or a copy that will replace it.
        at_path = resource.model_copy(update={"database": str(path), "connection_config": config})
        # Opened first, since the resource would retry a damaged file for 100 s as if it were
        # locked. It also leaves its connection open after an error.
        with (
            closing(duckdb.connect(path, config={**config})),
            at_path.get_connection() as connection,
            closing(connection),
        ):
            yield connection

    return connect
