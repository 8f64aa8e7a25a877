"""Everything that Dagster shows for a project folder."""

import re
from collections.abc import Sequence
from os import PathLike

import dagster as dg
from dagster_duckdb import DuckDBResource

from pipeline_assets.defs.assets import source_assets
from pipeline_assets.defs.broken_sources import broken_source_definitions
from pipeline_assets.defs.deliveries import delivery_definitions
from pipeline_assets.defs.derived_assets import Upstream, derived_definitions
from pipeline_assets.defs.jobs import accept_job, daily_job, rebuild_job
from pipeline_assets.defs.liveness import run_lock_resource
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.schedules import source_schedule
from pipeline_assets.defs.scope import RECORDS, Scope
from pipeline_assets.defs.sensors import project_sensors
from pipeline_assets.defs.specs import partitions
from pipeline_assets.defs.warehouse import warehouse_resource
from pipeline_assets.derived import load_derived
from pipeline_assets.project.errors import SourceError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_catalogue, no_sources, source_files
from pipeline_assets.sources.source import Source


def build_definitions(
    folder: str | PathLike[str] | None = None,
    key_prefix: str | Sequence[str] | None = None,
    *,
    duckdb: DuckDBResource | None = None,
) -> dg.Definitions:
    """A project's assets, checks, jobs, schedules and sensors, to merge with your own.

    `folder` holds `sources/`; it defaults to $PIPELINE_HOME, or else the current one. `key_prefix`
    goes before every asset key and name. No executor or IO manager is set, and the one resource is
    `PREFIX_duckdb`, or `pipeline_duckdb` without a prefix, for which `duckdb` can stand in.
    """
    project = Project.at(folder)
    if not source_files(project):
        raise no_sources(project)
    prefix = tuple(key_prefix.split("/") if isinstance(key_prefix, str) else key_prefix or ())
    if key_prefix and not all(re.fullmatch(r"[\w-]+", part, re.ASCII) for part in prefix):
        raise UsageError(f"key_prefix is {key_prefix!r}. Use only a-z, digits, `_` and `-`.")
    return _definitions(Scope(project, tuple(filter(None, prefix)), is_merged=True), duckdb)


def project_definitions(project: Project) -> dg.Definitions:
    """For a code location that holds nothing else."""
    return _definitions(Scope(project))


def runtime(scope: Scope, duckdb: DuckDBResource | None = None) -> dg.Definitions:
    """The resources, and the executor."""
    resources = {scope.duckdb_key: duckdb or warehouse_resource(scope.project)}
    if scope.is_merged:
        return dg.Definitions(resources=resources)
    return dg.Definitions(
        resources={**resources, "run_lock": run_lock_resource(scope.project)},
        # A process per step would cost seconds, and the parser starts its own workers.
        executor=dg.in_process_executor,
    )


def _definitions(scope: Scope, duckdb: DuckDBResource | None = None) -> dg.Definitions:
    catalogue = load_catalogue(scope.project)
    sources: list[tuple[Outline, Source | SourceError]] = []
    for source in catalogue.sources:
        (outline := Outline.of(source)).save(scope.project)
        sources.append((outline, source))
    for name, error in catalogue.broken.items():
        if last_valid := Outline.last_valid(scope.project, name):
            sources.append((last_valid, error))
    first_days = {outline.name: partitions(scope, outline).start.date() for outline, _ in sources}
    daily_jobs = [daily_job(scope, name) for name in first_days]
    derived = load_derived(scope.project)
    upstream = {o.name: Upstream(scope.key(o.name, RECORDS), o.timezone) for o, _ in sources}
    upstream |= {n: Upstream(scope.key(n, d.asset), d.timezone) for n, d in derived.items.items()}
    return dg.Definitions.merge(
        *(_source_definitions(scope, outline, source) for outline, source in sources),
        *(derived_definitions(scope, item, upstream) for item in derived.items.values()),
        broken_source_definitions(scope, catalogue.broken | derived.broken),
        dg.Definitions(jobs=daily_jobs, sensors=project_sensors(scope, first_days, daily_jobs)),
        runtime(scope, duckdb),
    )


def _source_definitions(
    scope: Scope, outline: Outline, source: Source | SourceError
) -> dg.Definitions:
    return dg.Definitions.merge(
        dg.Definitions(
            assets=source_assets(scope, outline, source),
            jobs=[accept_job(scope, outline.name), rebuild_job(scope, outline, source)],
            schedules=[source_schedule(scope, outline)],
        ),
        *(delivery_definitions(scope, outline, source, target) for target in outline.targets),
    )
