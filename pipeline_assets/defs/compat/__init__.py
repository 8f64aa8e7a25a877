"""Everything that is needed from Dagster and is not in its public API.

No other package imports a private name. `test_compat.py` fails when Dagster changes one of these.
"""

from collections.abc import Mapping
from typing import Any

import dagster as dg
from dagster._core.definitions import data_version
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.definitions.source_asset import SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

AssetJob = UnresolvedAssetJobDefinition


class RunPerDayJob(UnresolvedAssetJobDefinition):
    """A job whose backfills launch a run for each day, whatever its assets' policy is.

    A job's page shows a day by the status of its run, so one blocked day would fail the week.
    """

    def resolve(self, *arguments: Any, **keywords: Any) -> dg.JobDefinition:
        job = super().resolve(*arguments, **keywords)
        vars(job)["backfill_policy"] = dg.BackfillPolicy.multi_run(1)
        return job


def silent_output(assets: dg.AssetsDefinition, key: dg.AssetKey) -> dg.Output[None]:
    """Lets downstream steps run, without counting as a materialization of every day in the run."""
    metadata = {SYSTEM_METADATA_KEY_SOURCE_ASSET_OBSERVATION: True}
    return dg.Output(None, assets.get_output_name_for_asset_key(key), metadata)


def check_outputs(context: dg.AssetExecutionContext) -> list[dg.Output[None]]:
    """What a step owes for its checks if it reports them as evaluations, day by day."""
    return [
        dg.Output(None, name)
        for name, spec in context.assets_def.check_specs_by_output_name.items()
        if spec.key in context.selected_asset_check_keys
    ]


def check_target(materialization: dg.EventLogRecord) -> Any:
    """The UI hides a check's result unless it names the day's latest materialization."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=materialization.storage_id,
        run_id=materialization.run_id,
        timestamp=materialization.timestamp,
    )


def provenance_tags(
    version: str, code_version: str, parents: Mapping[dg.AssetKey, dg.EventLogRecord | None]
) -> dict[str, str]:
    """The tags that Dagster puts on its own materializations, to work out which days are stale."""
    tags = {data_version.DATA_VERSION_TAG: version, data_version.CODE_VERSION_TAG: code_version}
    for key, record in parents.items():
        pointer = str(record.storage_id) if record else data_version.NULL_EVENT_POINTER
        tags[data_version.get_input_event_pointer_tag(key)] = pointer
        tags[data_version.get_input_data_version_tag(key)] = (
            record and data_version_of(record.event_log_entry)
        ) or data_version.DEFAULT_DATA_VERSION.value
    return tags


def data_version_of(materialization: dg.EventLogEntry) -> str | None:
    version = data_version.extract_data_version_from_entry(materialization)
    return version.value if version else None


def steps_in_run(context: dg.AssetExecutionContext) -> set[str]:
    return set(context.run.step_keys_to_execute or (node.name for node in context.job_def.nodes))


def planned_steps(instance: dg.DagsterInstance, run: dg.DagsterRun) -> set[str]:
    if run.step_keys_to_execute or not run.execution_plan_snapshot_id:
        return set(run.step_keys_to_execute or ())
    plan = instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id)
    return {step.key for step in plan.steps}


def unpassed_checks(instance: dg.DagsterInstance, run_id: str) -> dict[dg.AssetCheckKey, bool]:
    """For each check that the run planned: whether it blocked, or never gave its result."""
    kinds = dg.DagsterEventType
    unpassed: dict[dg.AssetCheckKey, bool] = {}
    for entry in instance.all_logs(
        run_id, {kinds.ASSET_CHECK_EVALUATION_PLANNED, kinds.ASSET_CHECK_EVALUATION}
    ):
        check: Any = entry.get_dagster_event().event_specific_data
        unpassed[check.asset_check_key] = not isinstance(check, dg.AssetCheckEvaluation) or bool(
            check.blocking and not check.passed and check.severity == dg.AssetCheckSeverity.ERROR
        )
    return unpassed


def stopped_schedules(instance: dg.DagsterInstance) -> set[str]:
    """Those that were switched off in the UI."""
    return {
        state.instigator_name
        for state in instance.all_instigator_state()
        if (state.instigator_type.name, state.status.name) == ("SCHEDULE", "STOPPED")
    }


def cancel_run(instance: dg.DagsterInstance, run: dg.DagsterRun, message: str) -> None:
    """The run will end as canceled, which unlike a failure leaves its days' statuses alone."""
    instance.report_run_canceling(run, message)


def fail_run(instance: dg.DagsterInstance, run: dg.DagsterRun, message: str) -> None:
    instance.report_run_failed(run, message)


def instance_without_capture(home: str) -> dg.DagsterInstance:
    """Capturing a step's output takes four helper processes, which a kill can leave behind."""
    # Imported late: a code server needs no SQLAlchemy to load the definitions.
    from pipeline_assets.defs.compat.sqlite import reuse_set_up

    reuse_set_up()
    no_capture = {"module": NoOpComputeLogManager.__module__, "class": "NoOpComputeLogManager"}
    reference = InstanceRef.from_dir(home, overrides={"compute_logs": no_capture})
    return dg.DagsterInstance.from_ref(reference)
