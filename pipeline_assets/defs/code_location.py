"""The definitions of a code location that holds one project and nothing else."""

from contextlib import suppress

import dagster as dg

from pipeline_assets.defs.assets import source_assets
from pipeline_assets.defs.build import project_definitions, runtime
from pipeline_assets.defs.compat import forked_runs
from pipeline_assets.defs.jobs import daily_job
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import Scope
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_source, source_files


def location_definitions(project: Project) -> dg.Definitions:
    """A daily run's own process builds only its job, so its cost does not grow with the project."""
    forked_runs.fork_runs()
    scope = Scope(project)
    for name in (path.stem for path in source_files(project)):
        if scope.job_name(name) == forked_runs.launched_job:
            with suppress(SourceError):
                source = load_source(project, name)
                assets = source_assets(scope, Outline.of(source), source)
                job = dg.Definitions(assets, jobs=[daily_job(scope, name)])
                return dg.Definitions.merge(job, runtime(scope))
    return project_definitions(project)
