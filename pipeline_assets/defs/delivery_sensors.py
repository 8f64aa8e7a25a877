"""Starting a target's delivery after each load, and again until it succeeds."""

import time

import dagster as dg
from dagster._core.definitions.data_version import extract_data_version_from_entry

from pipeline_assets.defs.delivery_assets import delivery_job_name
from pipeline_assets.defs.specs import asset_key
from pipeline_assets.delivery.deliver import is_being_delivered, loads_version
from pipeline_assets.delivery.targets import Target
from pipeline_assets.sources.loader import identifier
from pipeline_assets.storage.json_document import JsonDocument

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 3600


class _Attempt(JsonDocument):
    version: str
    at: float
    pause: float


def delivery_sensor(target: Target) -> dg.SensorDefinition:
    """Watches the load receipts: a run that loads some days and blocks one ends as failed."""
    job_name = delivery_job_name(target)

    def request_if_behind(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        version = loads_version(target)
        if version is None or version == _delivered_version(context.instance, target):
            return dg.SkipReason("Nothing was loaded since the last delivery.")
        queued = dg.RunsFilter(job_name=job_name, statuses=[dg.DagsterRunStatus.QUEUED])
        if is_being_delivered(target) or context.instance.get_runs_count(queued):
            return dg.SkipReason("A delivery is under way.")
        pause: float = _FIRST_PAUSE_SECONDS
        last = _Attempt.model_validate_json(context.cursor) if context.cursor else None
        if last and last.version == version:
            if (left := last.at + last.pause - time.time()) > 0:
                return dg.SkipReason(f"The target is behind. The next try is in {left:.0f} s.")
            pause = min(2 * last.pause, _LONGEST_PAUSE_SECONDS)
        attempt = _Attempt(version=version, at=time.time(), pause=pause)
        context.update_cursor(attempt.model_dump_json())
        return dg.RunRequest()

    return dg.SensorDefinition(
        name=f"{identifier(target.source.name)}__{target.name}_sensor",
        description=f"Delivers to `{target.shown}` after each load.",
        job_name=job_name,
        evaluation_fn=request_if_behind,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )


def _delivered_version(instance: dg.DagsterInstance, target: Target) -> str | None:
    event = instance.get_latest_materialization_event(asset_key(target.source, target.name))
    version = event and extract_data_version_from_entry(event)
    return version.value if version else None
