"""What a run needs from outside: the warehouse, and someone to report to."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import dagster as dg
from dagster_duckdb import DuckDBResource
from duckdb import DuckDBPyConnection

from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.progress import Progress, logged_progress
from pipeline_assets.warehouse.connection import SETTINGS, Connect, plain_connect
from pipeline_assets.warehouse.load_gate import DayStatus

WAREHOUSE_QUEUE, WORK_QUEUE = "warehouse", "dagster"
# The tags of a step that, where there are workers, needs the machine with the warehouse.
BESIDE_WAREHOUSE = {"dagster-celery/queue": WAREHOUSE_QUEUE}


def warehouse_resource(project: Project) -> DuckDBResource:
    return DuckDBResource(database=str(project.warehouse), connection_config=SETTINGS)


def connector(resource: DuckDBResource) -> Connect:
    @contextmanager
    def connect(path: Path) -> Iterator[DuckDBPyConnection]:
        # Beside a reader, the load goes into a copy of the file.
        at_path = DuckDBResource(database=str(path), connection_config=resource.connection_config)
        # Opened first, since the resource would retry a damaged file for 100 s as if it were
        # locked. It also leaves its connection open after an error.
        with plain_connect(path), at_path.get_connection() as connection, closing(connection):
            yield connection

    return connect


@dataclass
class Observer:
    """Hears how a run goes. The command line brings its own, and holds the source's lock."""

    say: Callable[[str], None]
    progress: Progress
    holds_lock: bool = False
    # Waits for the run's crawl, if the command line has begun it already.
    head_start: Callable[[Progress], None] | None = None
    statuses: list[DayStatus] = field(default_factory=list)
    error: PipelineError | None = None


def log_observer(log: dg.DagsterLogManager) -> Observer:
    return Observer(log.warning, logged_progress(log.info))
