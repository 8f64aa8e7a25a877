"""What `defs/compat` assumes of Dagster's private API, shown on plain assets."""

import re

import dagster as dg
import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.remote_representation.external_data import PartitionSetSnap
from dagster._core.scheduler.instigation import (
    InstigatorState,
    InstigatorStatus,
    InstigatorType,
    ScheduleInstigatorData,
)

from pipeline_assets.defs import compat

pytestmark = pytest.mark.filterwarnings("ignore::dagster.BetaWarning")
DAYS = dg.DailyPartitionsDefinition(start_date="2026-01-01")
RANGE = {
    "dagster/asset_partition_range_start": "2026-01-01",
    "dagster/asset_partition_range_end": "2026-01-03",
}


@pytest.fixture
def instance(tmp_path):
    with compat.instance_without_capture(str(tmp_path)) as instance:
        yield instance


def test_no_other_package_imports_a_private_name(checkout):
    private = re.compile(r"dagster\w*\._|dagster_shared")
    files = (checkout / "pipeline_assets").rglob("*.py")
    assert {path.parent.name for path in files if private.search(path.read_text())} == {"compat"}


def test_a_silent_output_runs_the_next_step_and_materializes_nothing(instance):
    @dg.multi_asset(
        specs=[dg.AssetSpec("first", partitions_def=DAYS, skippable=True)],
        check_specs=[dg.AssetCheckSpec("check", asset="first")],
        can_subset=True,
    )
    def first(context):
        assert compat.steps_in_run(context) == {"first", "second"}
        yield dg.AssetCheckEvaluation(dg.AssetKey("first"), "check", True)
        yield from compat.check_outputs(context)
        yield compat.silent_output(context.assets_def, dg.AssetKey("first"))

    @dg.asset(deps=[first])
    def second() -> None: ...

    result = dg.materialize([first, second], instance=instance, tags=RANGE)
    assert [e.asset_key for e in result.get_asset_materialization_events()] == [second.key]
    assert "did not yield" not in str(instance.all_logs(result.run_id))
    assert compat.planned_steps(instance, result.dagster_run) == {"first", "second"}
    assert type(instance.compute_log_manager).__name__ == "NoOpComputeLogManager"


def test_our_provenance_and_check_target_are_what_dagster_writes(instance):
    @dg.asset(check_specs=[dg.AssetCheckSpec("check", asset="parent")])
    def parent():
        yield dg.Output(None, data_version=dg.DataVersion("p"))
        yield dg.AssetCheckResult(passed=True)

    @dg.asset(deps=[parent], code_version="c")
    def child():
        return dg.Output(None, data_version=dg.DataVersion("v"))

    result = dg.materialize([parent, child], instance=instance)
    first, second = (instance.fetch_materializations(a.key, 1).records[0] for a in (parent, child))
    ours = compat.provenance_tags("v", "c", {parent.key: first})
    assert ours.items() <= second.asset_materialization.tags.items()
    assert set(second.asset_materialization.tags) - set(ours) == {
        "dagster/data_version_is_user_provided"
    }
    assert compat.data_version_of(second.event_log_entry) == "v"
    (evaluation,) = result.get_asset_check_evaluations()
    assert evaluation.target_materialization_data == compat.check_target(first)


def test_a_run_per_day_job_keeps_its_policy_in_the_snapshot_that_backfills_read():
    @dg.asset(partitions_def=DAYS, backfill_policy=dg.BackfillPolicy.single_run())
    def only(): ...

    job = compat.RunPerDayJob("job", dg.AssetSelection.assets(only))
    defs = dg.Definitions([only], jobs=[job], executor=dg.in_process_executor)
    snapshot = PartitionSetSnap.from_job_def(defs.get_repository_def().get_job("job"))
    assert snapshot.backfill_policy.max_partitions_per_run == 1


def test_checks_that_blocked_or_crashed_are_unpassed(instance):
    @dg.asset
    def only(): ...

    def check(name, passed, **options):
        return dg.asset_check(asset=only, name=name, **options)(
            lambda: dg.AssetCheckResult(passed=1 / passed > 0)
        )

    checks = [check("good", 1, blocking=True), check("bad", -1, blocking=True)]
    checks += [check("warning", -1), check("crash", 0)]
    result = dg.materialize([only, *checks], instance=instance, raise_on_error=False)
    unpassed = compat.unpassed_checks(instance, result.run_id)
    assert {key.name for key, is_unpassed in unpassed.items() if is_unpassed} == {"bad", "crash"}


def test_a_canceled_run_ends_as_canceled_and_a_failed_one_as_failed(instance):
    @dg.asset
    def only(context):
        compat.cancel_run(instance, context.run, "Why")
        raise dg.Failure("Why")

    run_id = dg.materialize([only], instance=instance, raise_on_error=False).run_id
    run = instance.get_run_by_id(run_id)
    assert run.status == dg.DagsterRunStatus.CANCELED
    compat.fail_run(instance, run, "Why")
    assert instance.get_run_by_id(run_id).status == dg.DagsterRunStatus.FAILURE


def test_schedules_that_were_switched_off_are_found(instance):
    location = RegisteredCodeLocationOrigin("location")
    for name, status in {"on": InstigatorStatus.RUNNING, "off": InstigatorStatus.STOPPED}.items():
        origin = RemoteInstigatorOrigin(RemoteRepositoryOrigin(location, "repository"), name)
        data = ScheduleInstigatorData("0 0 * * *")
        instance.add_instigator_state(
            InstigatorState(origin, InstigatorType.SCHEDULE, status, data)
        )
    assert compat.stopped_schedules(instance) == {"off"}
