"""What a run leaves in Dagster's history, which is what the UI shows."""

import logging
from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
import time_machine

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.defs.test_gate import PARSED, RECORDS, materialized, rows_by_day
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import SOURCE, listing, stock


@pytest.fixture
def week(folder, site):
    """Four archived days, of which the third is bad, after two that were never fetched."""
    folder.add_source(SOURCE.format(url=site.url) + f"since: {days_ago(6)}\n")
    without_prices = stock(20) | stock(10, "")
    for ago, products in {4: stock(20), 3: stock(20), 2: without_prices, 1: stock(20)}.items():
        folder.archive(days_ago(ago), site.url, listing(products))
    return folder


def launch(folder, job, *ago, tags=None, config=None):
    tags = (day_tags([*map(days_ago, ago)]) if ago else {}) | (tags or {})
    return (
        project_definitions(folder.project)
        .resolve_job_def(job)
        .execute_in_process(config, instance_of(folder), tags=tags, raise_on_error=False)
    )


def statuses(folder, key=RECORDS):
    """By how many days ago."""
    days = project_definitions(folder.project).resolve_asset_graph().get(key).partitions_def
    keys = {str(days_ago(ago)): ago for ago in range(7)}
    found = instance_of(folder).get_status_by_partition(key, list(keys), days)
    return {keys[day]: status.name for day, status in found.items() if status}


def failure(result):
    (event,) = result.get_step_failure_events()
    return event.step_key, event.step_failure_data.user_failure_data.description


@pytest.mark.parametrize("ago", [(4,), (4, 3)])
def test_a_good_run_has_three_steps_and_no_false_warning(week, ago):
    result = launch(week, "shop_job", *ago)
    steps = [event.step_key for event in result.get_step_success_events()]
    assert steps == ["shop__raw_pages", "shop__parsed_records", "shop__records"]
    assert len(result.get_asset_materialization_events()) == 3 * len(ago)
    log = instance_of(week).all_logs(result.run_id)
    assert "did not yield" not in str(log)
    assert max(entry.level for entry in log) < logging.WARNING


def test_a_blocked_day_fails_at_its_checks_and_shows_its_findings(week):
    step, message = failure(launch(week, "shop_job", 2))
    assert step == "shop__parsed_records" and "null_rate:" in message
    assert week.sql("SELECT verdict FROM shop.crawls") == [("blocked",)]
    instance, day = instance_of(week), str(days_ago(2))
    parsed = instance.get_latest_materialization_event(PARSED).asset_materialization.metadata
    observed = instance.fetch_observations(
        dg.AssetRecordsFilter(RECORDS, asset_partitions=[day]), 1
    )
    records = observed.records[0].asset_observation.metadata
    assert records.items() <= parsed.items()
    assert statuses(week) == {2: "FAILED"}
    assert parsed["null rate: price"].value == 0.5
    assert "price" in records["null_rate"].value
    assert records["null_rate: check"].url.endswith("view=checks&checkDetail=null_rate")


def test_a_range_fails_only_its_blocked_and_never_fetched_days(week):
    assert not launch(week, "shop_job", 4, 1).success
    assert statuses(week) == dict.fromkeys([4, 3, 1], "MATERIALIZED") | {2: "FAILED"}
    result = launch(week, "shop_job", 6, 3)
    assert "no archive for 2 days" in failure(result)[1]
    checked = {
        (c.partition, "no rows to check" in c.description)
        for c in result.get_asset_check_evaluations()
    }
    assert checked == {(str(days_ago(ago)), ago > 4) for ago in (6, 5, 4, 3)}
    assert not any(event.is_step_up_for_retry for event in result.all_events)
    assert [statuses(week)[ago] for ago in (5, 4)] == ["FAILED", "MATERIALIZED"]


def test_a_backfill_over_pruned_days_leaves_them_green(week):
    launch(week, "shop_job", 4, 1)
    week.cli("prune", "--keep-days", 3)
    assert launch(week, "shop_job", 4, 3).success
    assert [statuses(week)[ago] for ago in (4, 3)] == ["MATERIALIZED"] * 2


def test_a_backfill_of_a_run_per_day_alerts_once_and_not_for_missing_days(week, site, new_site):
    receiver = Receiver(new_site())
    week.add_source(SOURCE.format(url=site.url) + f"since: {days_ago(6)}\n{receiver.keys}")
    week.archive(days_ago(1), site.url, listing(stock(2)), hour=7)
    for ago in (5, 4, 2, 1):
        launch(week, "shop_job", ago, tags={"dagster/backfill": "abc"})
    assert receiver.titles == ["shop's backfill is blocked"]


def test_a_typo_cancels_the_run_and_leaves_the_day_green(week, site):
    week.cli("run", "--day", days_ago(4))
    week.add_source(SOURCE.format(url=site.url).replace("fields", "feilds"))
    result = launch(week, "shop_job", 4)
    assert "sources/shop.yaml:" in failure(result)[1] and "`fields`" in failure(result)[1]
    assert instance_of(week).get_run_by_id(result.run_id).status == dg.DagsterRunStatus.CANCELED
    assert statuses(week) == {4: "MATERIALIZED"}
    assert [check.passed for check in result.get_asset_check_evaluations()] == [True] * 10

    definitions = project_definitions(week.project)
    context = dg.build_sensor_context(instance_of(week), definitions=definitions)
    sensor = definitions.resolve_sensor_def("mark_broken_sources")
    (request,) = sensor.evaluate_tick(context).run_requests
    assert request.asset_selection == [dg.AssetKey(["shop", "source_file"])]
    assert "`fields`" in failure(launch(week, "check_source_files"))[1]


def test_a_blocked_day_is_accepted_by_its_job_and_only_with_a_reason(week):
    launch(week, "shop_job", 4, 2)
    assert "reason" in failure(launch(week, "shop_accept", 2))[1]
    config = {"ops": {"shop__parsed_records": {"config": {"accept": {"reason": "Sold out"}}}}}
    assert "one day" in failure(launch(week, "shop_accept", 3, 2, config=config))[1]
    assert days_ago(2) not in rows_by_day(week)
    assert launch(week, "shop_accept", 2, config=config).success
    assert rows_by_day(week)[days_ago(2)] == 10
    assert statuses(week)[2] == "MATERIALIZED"


def test_a_full_refresh_is_run_config(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    site.pages = listing(stock(3))
    launch(folder, "shop_job", 0)
    full = {"ops": {"shop__raw_pages": {"config": {"full": True}}}}
    for config, unchanged in ((None, 1), (full, 0)):
        result = launch(folder, "shop_job", 0, config=config)
        (event,) = result.asset_materializations_for_node("shop__raw_pages")
        assert event.metadata["unchanged"].value == unchanged


def test_a_rebuild_is_a_run_that_reports_each_day(week):
    assert "the table has 3 days" in week.cli("rebuild", "shop").out
    (run,) = instance_of(week).get_runs()
    assert (run.job_name, run.is_success) == ("shop_rebuild", True)
    assert statuses(week) == dict.fromkeys([4, 3, 1], "MATERIALIZED")
    result = launch(week, "shop_rebuild")
    assert ("records", str(days_ago(1))) in materialized(result)
    assert not all(check.passed for check in result.get_asset_check_evaluations())


def test_a_schedule_that_is_on_skips_a_source_that_was_loaded_paused(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + "schedule: daily\nenabled: false")
    definitions = project_definitions(folder.project)
    context = dg.build_schedule_context(repository_def=definitions.get_repository_def())
    tick = definitions.resolve_schedule_def("shop_schedule").evaluate_tick(context)
    assert not tick.run_requests and "paused" in tick.skip_message


def test_every_job_schedule_sensor_setting_and_skip_explains_itself(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + "deliver: out/")
    folder.add_source("start: [", "broken")
    definitions = project_definitions(folder.project)
    assert all(
        each.description
        for each in (*definitions.jobs, *definitions.schedules, *definitions.sensors)
    )
    for name in (
        "catch_up",
        "load_passed_days",
        "alert_on_health",
        "alert_on_failure",
        "shop__to_folder_sensor",
    ):
        context = dg.build_sensor_context(instance_of(folder), definitions=definitions)
        reason = definitions.resolve_sensor_def(name).evaluate_tick(context).skip_message
        assert reason and "empty result" not in reason
    nodes = [
        n for job in ("shop_job", "shop_rebuild") for n in definitions.resolve_job_def(job).nodes
    ]
    schemas = [node.definition.config_schema.config_type for node in nodes]
    fields = [field for schema in schemas for field in getattr(schema, "fields", {}).values()]
    assert len(fields) == 5 and all(field.description for field in fields)


def test_pruning_frees_old_runs_logs_and_keeps_each_days_status(week):
    launch(week, "shop_job", 4, 2)
    with time_machine.travel(datetime.now(UTC) + timedelta(days=3)):
        assert "logs of 1 run" in week.cli("prune", "--keep-days", 2, "--dry-run").out
        assert list(week.project.dagster_home.glob("history/runs/*-*.db*"))
        assert "logs of" not in week.cli("prune", "--keep-days", 30).out
        week.cli("prune", "--keep-days", 2)
    assert not list(week.project.dagster_home.glob("history/runs/*-*.db*"))
    instance = instance_of(week)
    assert len(instance.fetch_materializations(RECORDS, 9).records) == 2
    assert statuses(week) == dict.fromkeys([4, 3], "MATERIALIZED") | {2: "FAILED"}
    assert instance.all_logs(instance.get_runs()[0].run_id) == []
