"""The warehouse as a dagster-duckdb resource."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
from dagster_duckdb import DuckDBResource

from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.derived import Derived, derived_files
from pipeline_assets.sources.loader import source_files
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.warehouse.connection import SETTINGS, Connect


def warehouse_resource(project: Project) -> DuckDBResource:
    return DuckDBResource(database=str(project.warehouse), connection_config=SETTINGS)


def claim_schema(source: Source | Derived) -> None:
    """Refuses a warehouse file in which the source's schema would clash with something else."""
    project, warehouse = source.project, source.project.warehouse
    if warehouse.name.partition(".")[0].lower() == source.name.lower():
        raise UsageError(
            f"DuckDB cannot tell {warehouse.name} from the schema `{source.name}`. Rename the file."
        )
    if warehouse.is_relative_to(project.data):
        return
    marker = warehouse.with_name(f".{warehouse.name}.{source.name.lower()}.owner")
    owner = Project(Path(marker.read_text())) if marker.exists() else project
    names = (path.stem.lower() for path in (*source_files(owner), *derived_files(owner)))
    if owner.root != project.root and source.name.lower() in names:
        raise UsageError(
            f"The project in {owner.root} loads its own `{source.name}` into {warehouse}. Rename "
            f"one source, or use another file. If this project has replaced it, delete {marker}."
        )
    write_atomically(marker, str(project.root).encode())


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
