"""An asset, a job and a sensor for each `deliver` target."""

import time
from collections.abc import Iterator
from dataclasses import replace

import dagster as dg
from pydantic import BaseModel

from pipeline_assets.alerts.channels import Say, concealed, never_failing
from pipeline_assets.alerts.incidents import alert_delivery
from pipeline_assets.defs.compat import data_version_of
from pipeline_assets.defs.failures import as_failure, broken_file
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import RECORDS, Scope
from pipeline_assets.delivery.deliver import deliver, is_being_delivered, loads_version
from pipeline_assets.delivery.results import Delivered
from pipeline_assets.delivery.targets import Target, targets_of
from pipeline_assets.project.errors import PipelineError, SourceError, TransientError
from pipeline_assets.quality.failures import Failure, clear_failure, record_failure
from pipeline_assets.sources.source import Source, digest_of

_RETRIES, _SECONDS_BETWEEN_TRIES = 2, 3
_REFUSALS_LISTED = 20
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 60, 3600


class _Attempt(BaseModel):
    """The sensor's cursor."""

    version: str
    at: float
    pause: float


def delivery_definitions(
    scope: Scope, outline: Outline, source: Source | SourceError, name: str
) -> dg.Definitions:
    key, address = scope.key(outline.name, name), outline.targets[name]
    job_name = delivery_job_name(scope, outline.name, name)

    @dg.asset(
        key=key,
        deps=[scope.key(outline.name, RECORDS)],
        description=f"The checked rows, delivered to `{address}`.",
        group_name=scope.name(outline.name),
        required_resource_keys=scope.resource_keys,
        output_required=False,
    )
    def delivery(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        if isinstance(source, SourceError):
            raise broken_file(context, source)
        located = replace(source, project=scope.project_in(context))
        yield from _deliver(context, scope, _target(located, name))

    # It watches the load receipts, since a run that loads some days and blocks one ends as failed.
    @dg.sensor(
        name=f"{job_name.removesuffix('job')}sensor",
        description=f"Delivers to `{address}` after each load, and again until that succeeds.",
        job_name=job_name,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        if isinstance(source, SourceError):
            return dg.SkipReason(str(source))
        return _request_if_behind(context, _target(source, name), key, job_name)

    description = f"Brings `{address}` up to date with the warehouse."
    job = dg.define_asset_job(job_name, [delivery], description=description)
    return dg.Definitions(assets=[delivery], jobs=[job], sensors=[sensor])


def delivery_job_name(scope: Scope, source: str, target: str) -> str:
    return scope.name(f"{source}__{target}", "job")


def _target(source: Source, name: str) -> Target:
    return next(target for target in targets_of(source) if target.name == name)


def _deliver(
    context: dg.AssetExecutionContext, scope: Scope, target: Target
) -> Iterator[dg.MaterializeResult[None]]:
    source, say = target.source, scope.terminal.say if scope.terminal else context.log.info
    # Read first: a load that ends during the delivery must still count as not delivered.
    if not (version := loads_version(target)):
        say(f"{source.name} has no loaded day, so there is nothing to deliver.")
        return
    try:
        delivered = deliver(target, say)
        deleted = f", {delivered.deleted:,} deleted" if delivered.deleted else ""
        say(f"{source.name} to {target.shown}: {delivered.sent:,} rows sent{deleted}.")
        metadata = {
            "dagster/row_count": delivered.rows,
            "sent": delivered.sent,
            "deleted": delivered.deleted,
            "refused": len(delivered.refusals),
        }
        yield dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version))
        if delivered.refusals:
            raise PipelineError(_refusal_message(target, delivered))
    except PipelineError as error:
        # Not a RetryPolicy, which would also retry after Ctrl-C.
        if isinstance(error, TransientError) and context.retry_number < _RETRIES:
            raise dg.RetryRequested(_RETRIES, _SECONDS_BETWEEN_TRIES) from error
        _note_outcome(target, error, say)
        raise as_failure(context, scope, error) from None
    _note_outcome(target, None, say)


def _note_outcome(target: Target, error: PipelineError | None, say: Say) -> None:
    source = target.source
    subject = f"{source.name}.{target.name}"
    with never_failing(source.name, say):
        if error:
            message = concealed(source, f"{error}\nTo try again: pipeline run {source.name}")
            failure = Failure(message=message, target=digest_of(target.written))
            record_failure(source.project, subject, failure)
        else:
            clear_failure(source.project, subject)
    alert_delivery(source, target.name, error, say)


def _refusal_message(target: Target, delivered: Delivered) -> str:
    return "\n".join(
        [
            f"{target.shown} refused {len(delivered.refusals):,} of the rows of "
            f"{target.source.name}, and has all the others.",
            *(f"  {row.key}: {row.reason}" for row in delivered.refusals[:_REFUSALS_LISTED]),
            "Fix the values or the target's rules. Each delivery offers these rows again.",
        ]
    )


def _request_if_behind(
    context: dg.SensorEvaluationContext, target: Target, key: dg.AssetKey, job_name: str
) -> dg.RunRequest | dg.SkipReason:
    version, last_delivery = (
        loads_version(target),
        context.instance.get_latest_materialization_event(key),
    )
    if version is None or (last_delivery and version == data_version_of(last_delivery)):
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
    context.update_cursor(_Attempt(version=version, at=time.time(), pause=pause).model_dump_json())
    return dg.RunRequest()
