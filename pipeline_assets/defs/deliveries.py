"""An asset, a job and a sensor for each `deliver` target."""

import dagster as dg

from pipeline_assets.defs.delivery_assets import delivery_asset, delivery_job_name
from pipeline_assets.defs.delivery_sensors import delivery_sensor
from pipeline_assets.defs.in_process import execute
from pipeline_assets.defs.liveness import run_lock_resource
from pipeline_assets.defs.resources import Observer
from pipeline_assets.delivery.deliver import loads_version
from pipeline_assets.delivery.targets import Target, targets_of
from pipeline_assets.sources.source import Source


def delivery_definitions(sources: list[Source]) -> dg.Definitions:
    targets = [target for source in sources for target in targets_of(source)]
    return dg.Definitions.merge(
        *map(_runnable, targets), dg.Definitions(sensors=[*map(delivery_sensor, targets)])
    )


def deliver_now(source: Source, instance: dg.DagsterInstance, observer: Observer) -> None:
    """What the sensors do, for the command line, which has no daemon. A run for each target."""
    for target in filter(loads_version, targets_of(source)):
        resources = {"io_manager": dg.mem_io_manager, "run_lock": run_lock_resource(source.project)}
        definitions = dg.Definitions.merge(
            _runnable(target, observer), dg.Definitions(resources=resources)
        )
        execute(definitions.resolve_job_def(delivery_job_name(target)), instance, observer)


def _runnable(target: Target, observer: Observer | None = None) -> dg.Definitions:
    asset = delivery_asset(target, observer)
    job = dg.define_asset_job(delivery_job_name(target), [asset])
    return dg.Definitions(assets=[asset], jobs=[job])
