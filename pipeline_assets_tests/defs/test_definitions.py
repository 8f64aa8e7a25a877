from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest
from dagster._core.definitions.data_version import CachingStaleStatusResolver, StaleStatus
from dagster._core.loader import LoadingContextForTest

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.project.folder import Project
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

ASSETS = ("raw_pages", "parsed_records", "records")


def test_the_checkouts_definitions_load_with_the_books_schedule_stopped(checkout):
    definitions = project_definitions(Project(checkout))
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert graph.get_all_asset_keys() == {dg.AssetKey(["books", name]) for name in ASSETS}
    assert len(graph.asset_check_keys) == 10
    schedule = definitions.resolve_schedule_def("books_schedule")
    assert schedule.default_status == dg.DefaultScheduleStatus.STOPPED


def test_the_packaged_dagster_settings_are_the_checkouts(checkout):
    packaged = (checkout / "pipeline_assets/defs/dagster.yaml").read_text()
    assert packaged == (checkout / "dagster.yaml").read_text()
    assert "telemetry:\n  enabled: false" in packaged


def test_a_broken_file_leaves_the_other_sources_in_dagster(folder, site):
    folder.add_source(SOURCE.format(url=site.url), "good-shop")
    folder.add_source("start: [", "bad")
    definitions = project_definitions(folder.project)
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert graph.has(dg.AssetKey(["good-shop", "records"]))
    assert "sources/bad.yaml:1" in graph.get(dg.AssetKey(["bad", "source_file"])).description


def test_a_late_tick_asks_for_today_and_not_for_its_own_date(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + "schedule: 17 6 * * *")
    definitions = project_definitions(folder.project)
    schedule = definitions.resolve_schedule_def("shop_schedule")
    context = dg.build_schedule_context(
        scheduled_execution_time=datetime.now(UTC) - timedelta(days=1),
        repository_def=definitions.get_repository_def(),
    )
    assert schedule.default_status == dg.DefaultScheduleStatus.RUNNING
    assert [r.partition_key for r in schedule.evaluate_tick(context).run_requests] == [
        str(days_ago(0))
    ]


@pytest.mark.parametrize("day_count", [1, 2])
def test_an_edit_marks_what_it_makes_stale(folder, site, day_count):
    text = SOURCE.format(url=site.url)
    folder.add_source(text)
    for ago in range(1, day_count + 1):
        folder.archive(days_ago(ago), site.url, listing(stock(5)))
    folder.backfill(days_ago(day_count), days_ago(1))
    instance = instance_of(folder)

    def stale_after(edited):
        folder.add_source(edited)
        graph = project_definitions(folder.project).resolve_asset_graph()
        resolver = CachingStaleStatusResolver(instance, graph, LoadingContextForTest(instance))
        statuses = {
            n: resolver.get_status(dg.AssetKey(["shop", n]), str(days_ago(1))) for n in ASSETS
        }
        return [name for name, status in statuses.items() if status != StaleStatus.FRESH]

    assert stale_after(text + "# a comment\nschedule: daily") == []
    assert stale_after(text + "checks: {volume: {min: 2}}") == ["parsed_records"]
    assert stale_after(text.replace(".title", "i")) == ["parsed_records", "records"]
    assert stale_after(text.replace("/\n", "/other\n", 1)) == ["raw_pages"]


def test_a_command_line_run_is_in_dagsters_history_with_its_metadata(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    site.pages = listing(stock(8))
    folder.cli("run")
    instance = instance_of(folder)
    assert [run.status for run in instance.get_runs()] == [dg.DagsterRunStatus.SUCCESS]
    raw, parsed, records = (
        instance.get_latest_materialization_event(dg.AssetKey(["shop", n])).asset_materialization
        for n in ASSETS
    )
    assert raw.metadata["pages"].value == 1
    for own in (parsed, records):
        assert own.partition == str(days_ago(0))
        assert own.metadata["dagster/row_count"].value == 8
        assert own.metadata["sample"].records[0].data["price"] == "10.00"
        assert "price" in [c.name for c in own.metadata["dagster/column_schema"].schema.columns]
