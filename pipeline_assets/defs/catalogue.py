"""Everything that Dagster shows for a project folder."""

from collections.abc import Mapping, Sequence

import dagster as dg

from pipeline_assets.defs.assets import job_name, source_assets
from pipeline_assets.defs.deliveries import delivery_definitions
from pipeline_assets.defs.liveness import SOURCE_TAG, run_lock_resource
from pipeline_assets.defs.resources import warehouse_resource
from pipeline_assets.defs.schedules import source_schedule
from pipeline_assets.defs.sensors import project_sensors
from pipeline_assets.project.errors import SourceError, required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import identifier, load_catalogue
from pipeline_assets.sources.source import Source


def project_definitions(project: Project) -> dg.Definitions:
    catalogue = load_catalogue(project)
    pipelines = _pipelines(project, catalogue.sources)
    return dg.Definitions.merge(
        pipelines,
        delivery_definitions(catalogue.sources),
        dg.Definitions(
            assets=_broken_sources(catalogue.broken),
            schedules=[source_schedule(source, job_name(source)) for source in catalogue.sources],
            sensors=project_sensors(project, catalogue.sources, list(pipelines.jobs or ())),
        ),
    )


def _pipelines(project: Project, sources: list[Source]) -> dg.Definitions:
    if not project.servers.redis:
        return runnable(project, [(source, source_assets(source)) for source in sources])
    with required_extra("cluster", "PIPELINE_REDIS"):
        from pipeline_assets.defs.workers.catalogue import on_workers
        from pipeline_assets.defs.workers.steps import spread_assets
    engine = on_workers(project, sources, holds_lock=False)
    return runnable(project, [(source, spread_assets(source)) for source in sources], engine)


def runnable(
    project: Project,
    pairs: Sequence[tuple[Source, dg.AssetsDefinition]],
    engine: dg.Definitions | None = None,
) -> dg.Definitions:
    engine = engine or dg.Definitions(
        resources={"io_manager": dg.mem_io_manager, "run_lock": run_lock_resource(project)},
        # A process per step would cost seconds, and the parser starts its own workers.
        executor=dg.in_process_executor,
    )
    pipelines = dg.Definitions(
        assets=[assets for _, assets in pairs],
        jobs=[
            dg.define_asset_job(job_name(source), [assets], run_tags={SOURCE_TAG: source.name})
            for source, assets in pairs
        ],
        resources={"duckdb": warehouse_resource(project)},
    )
    return dg.Definitions.merge(pipelines, engine)


def _broken_sources(errors: Mapping[str, SourceError]) -> list[dg.AssetSpec]:
    """A source file with a mistake stays visible, with the mistake as its description."""
    by_name = {identifier(name): error for name, error in errors.items()}
    return [
        dg.AssetSpec([name, "source_file"], description=str(error), group_name="broken_sources")
        for name, error in by_name.items()
    ]
