"""What one project's definitions share: their names, their resources, and who runs them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from pipeline_assets.project.errors import PipelineError, UsageError, explained_os_errors
from pipeline_assets.project.folder import Project
from pipeline_assets.project.progress import Progress, logged_progress
from pipeline_assets.sources.derived import Derived
from pipeline_assets.sources.loader import identifier
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import reporting_to
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.load_gate import DayStatus

RAW_PAGES, PARSED_RECORDS, RECORDS = ASSETS = "raw_pages", "parsed_records", "records"
SOURCE_TAG = "pipeline/source"


@dataclass
class Terminal:
    """The command that started a run. It holds the source's lock, and prints how the run went."""

    say: Callable[[str], None]
    progress: Progress
    statuses: list[DayStatus] = field(default_factory=list)
    summary: str = ""
    error: PipelineError | None = None


@dataclass(frozen=True)
class Scope:
    project: Project
    prefix: tuple[str, ...] = ()
    # The definitions are part of a user's own, whose executor and resources must stay theirs.
    is_merged: bool = False
    terminal: Terminal | None = None

    def key(self, source: str, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, source, asset])

    def name(self, *words: str) -> str:
        """For a job, schedule, sensor or group."""
        return identifier("_".join([*self.prefix, *words]))

    def step_name(self, source: str, asset: str) -> str:
        return "__".join(map(identifier, self.key(source, asset).path))

    def job_name(self, source: str) -> str:
        return self.name(source, "job")

    def run_tags(self, source: str) -> dict[str, str]:
        """By which `dagster.yaml` lets one run of a source go at a time."""
        return {SOURCE_TAG: "/".join([*self.prefix, source])}

    @property
    def duckdb_key(self) -> str:
        if not self.is_merged:
            return "duckdb"
        return self.name("duckdb") if self.prefix else "pipeline_duckdb"

    @property
    def resource_keys(self) -> set[str]:
        """What every step asks for."""
        return {self.duckdb_key} if self.is_merged else {self.duckdb_key, "run_lock"}

    def duckdb(self, context: Any) -> DuckDBResource:
        """From the context of a step or a sensor."""
        resource: DuckDBResource = getattr(context.resources, self.duckdb_key)
        return resource

    def reporters(self, context: Any) -> tuple[Callable[[str], None], Progress]:
        """Where a step's notices and its progress go: to the terminal, or to the run's log."""
        if self.terminal:
            return self.terminal.say, self.terminal.progress
        return context.log.warning, logged_progress(context.log.info)

    @contextmanager
    def working_on(self, source: Source | Derived, say: Callable[[str], None]) -> Iterator[None]:
        """Takes the source's lock and logs damage, unless the terminal already does both."""
        with explained_os_errors(source.project.data), ExitStack() as stack:
            if not self.terminal:
                stack.enter_context(reporting_to(lambda damage: say(str(damage))))
                stack.enter_context(open_source(source.project, source.name, say))
            yield

    def project_in(self, context: Any) -> Project:
        """The project, with the warehouse file that its resource names."""
        database = self.duckdb(context).database
        if not database or database.startswith((":memory:", "md:", "motherduck:")):
            raise UsageError(
                f"The `{self.duckdb_key}` resource's `database` must be a file's path."
            )
        return replace(self.project, database=Path(database).expanduser().absolute())
