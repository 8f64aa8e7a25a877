"""Running a source from the command line, with its steps on the workers."""

import logging
from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from pipeline_assets.defs.assets import job_name
from pipeline_assets.defs.attending import error_in
from pipeline_assets.defs.catalogue import runnable
from pipeline_assets.defs.in_process import run_config
from pipeline_assets.defs.resources import Observer
from pipeline_assets.defs.workers.catalogue import on_workers
from pipeline_assets.defs.workers.steps import spread_assets
from pipeline_assets.project.errors import Blocked
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.load_gate import day_status


def execute_on_workers(
    source: Source,
    days: Sequence[date],
    instance: dg.DagsterInstance,
    observer: Observer,
    step_config: Mapping[str, object],
    tags: Mapping[str, str],
) -> None:
    """How it went is left in `observer`."""
    job = dg.build_reconstructable_job(
        __name__, "command_job", None, {"name": source.name, "first_day": str(days[0])}
    )
    try:
        result = dg.execute_job(job, instance, run_config(step_config), tags, raise_on_error=True)
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    for entry in instance.all_logs(result.run_id):
        if entry.level == logging.WARNING and not entry.is_dagster_event:
            observer.say(entry.user_message)
    if failures := result.get_step_failure_events():
        observer.error = error_in(failures[0])
    if not observer.error or isinstance(observer.error, Blocked):
        observer.statuses = [day_status(Ledger.of(source), day) for day in days]


def command_job(name: str, first_day: str) -> dg.JobDefinition:
    """Each worker calls this too, in its own project folder."""
    source = load_source(Project.current(), name)
    assets = spread_assets(source, [date.fromisoformat(first_day)])
    engine = on_workers(source.project, [source], holds_lock=True)
    return runnable(source.project, [(source, assets)], engine).resolve_job_def(job_name(source))
