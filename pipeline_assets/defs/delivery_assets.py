"""The asset of one `deliver` target."""

from collections.abc import Iterator

import dagster as dg

from pipeline_assets.alerts.incidents import alert_delivery
from pipeline_assets.defs.resources import BESIDE_WAREHOUSE, Observer
from pipeline_assets.defs.specs import RECORDS, asset_key
from pipeline_assets.delivery.deliver import deliver, loads_version
from pipeline_assets.delivery.results import Delivered
from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import PipelineError, TransientError
from pipeline_assets.sources.loader import identifier

_RETRIES, _SECONDS_BETWEEN_TRIES = 2, 3
_REFUSALS_LISTED = 20


def delivery_asset(target: Target, observer: Observer | None = None) -> dg.AssetsDefinition:
    source = target.source

    @dg.asset(
        key=asset_key(source, target.name),
        deps=[asset_key(source, RECORDS)],
        description=f"The checked rows, delivered to `{target.shown}`.",
        group_name=identifier(source.name),
        required_resource_keys={"run_lock"},
        output_required=False,
        op_tags=BESIDE_WAREHOUSE,
    )
    def delivery(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        say = observer.say if observer else context.log.info
        # Read first: a load that ends during the delivery must still count as not delivered.
        if not (version := loads_version(target)):
            say(f"{source.name} has no loaded day, so there is nothing to deliver.")
            return
        try:
            delivered = deliver(target, say)
            say(_summary(target, delivered))
            yield dg.MaterializeResult(
                metadata=_metadata(delivered), data_version=dg.DataVersion(version)
            )
            if delivered.refusals:
                raise PipelineError(_refusals_in_words(target, delivered))
        except PipelineError as error:
            # Not a RetryPolicy, which would also retry after Ctrl-C.
            if isinstance(error, TransientError) and context.retry_number < _RETRIES:
                raise dg.RetryRequested(_RETRIES, _SECONDS_BETWEEN_TRIES) from error
            alert_delivery(source, target.name, error, say)
            if observer:
                _leave_error(observer, error)
            raise dg.Failure(str(error), allow_retries=False) from None
        alert_delivery(source, target.name, None, say)

    return delivery


def delivery_job_name(target: Target) -> str:
    return f"{identifier(target.source.name)}__{target.name}_job"


def _leave_error(observer: Observer, error: PipelineError) -> None:
    if observer.error:
        observer.say(str(error))
    else:
        observer.error = error


def _summary(target: Target, delivered: Delivered) -> str:
    deleted = f", {delivered.deleted:,} deleted" if delivered.deleted else ""
    return f"{target.source.name} to {target.shown}: {delivered.sent:,} rows sent{deleted}."


def _metadata(delivered: Delivered) -> dict[str, int]:
    return {
        "dagster/row_count": delivered.rows,
        "sent": delivered.sent,
        "deleted": delivered.deleted,
        "refused": len(delivered.refusals),
    }


def _refusals_in_words(target: Target, delivered: Delivered) -> str:
    return "\n".join(
        [
            f"{target.shown} refused {len(delivered.refusals):,} of the rows of "
            f"{target.source.name}, and has all the others.",
            *(f"  {own.key}: {own.reason}" for own in delivered.refusals[:_REFUSALS_LISTED]),
            "Mend the values or the target's rules. Each delivery offers these rows again.",
        ]
    )
