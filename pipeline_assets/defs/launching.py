"""Running a source from the command line, as a Dagster run that shows in the UI."""

from collections.abc import Sequence
from datetime import date

from pipeline_assets.defs.assets import job_name, source_assets, step_name
from pipeline_assets.defs.catalogue import runnable
from pipeline_assets.defs.deliveries import deliver_now
from pipeline_assets.defs.in_process import execute, open_instance
from pipeline_assets.defs.resources import Observer
from pipeline_assets.project.errors import required_extra
from pipeline_assets.sources.source import Source


def materialize(
    source: Source, days: Sequence[date], observer: Observer, *, fetch: bool, full: bool
) -> None:
    """How it went is left in `observer`."""
    config = {step_name(source): {"config": {"fetch": fetch, "full": full}}}
    with open_instance(source.project) as instance:
        if fetch and source.project.servers.redis:
            with required_extra("cluster", "PIPELINE_REDIS"):
                from pipeline_assets.defs.workers.launching import execute_on_workers
            execute_on_workers(source, days, instance, observer, config, day_tags(days))
        else:
            pairs = [(source, source_assets(source, days, observer))]
            job = runnable(source.project, pairs).resolve_job_def(job_name(source))
            execute(job, instance, observer, config, day_tags(days))
        deliver_now(source, instance, observer)


def deliver(source: Source, observer: Observer) -> None:
    with open_instance(source.project) as instance:
        deliver_now(source, instance, observer)


def day_tags(days: Sequence[date]) -> dict[str, str]:
    if len(days) == 1:
        return {"dagster/partition": str(days[0])}
    return {
        "dagster/asset_partition_range_start": str(days[0]),
        "dagster/asset_partition_range_end": str(days[-1]),
    }
