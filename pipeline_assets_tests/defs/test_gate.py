"""A bad day stays out of the table, however the load is started."""

import os
from unittest import mock

import dagster as dg
import polars as pl
import pytest

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

RAW, PARSED, RECORDS = (
    dg.AssetKey(["shop", n]) for n in ("raw_pages", "parsed_records", "records")
)
BAD_DAYS = {
    "volume": stock(5),
    "null_rate": stock(20) | dict.fromkeys(["p0", "p1", "p2"], ""),
    "price_range": stock(20) | dict.fromkeys(["p0", "p1", "p2"], "99999"),
}


def materialize(folder, selection, days):
    definitions = project_definitions(folder.project)
    with mock.patch.dict(os.environ, dagster_environment(folder.project)):
        return dg.materialize(
            definitions.assets,
            selection=selection,
            resources=definitions.resources,
            instance=dg.DagsterInstance.get(),
            tags=day_tags(days),
            raise_on_error=False,
        )


def materialized(result):
    events = (event.materialization for event in result.get_asset_materialization_events())
    return {(event.asset_key.path[-1], event.partition) for event in events}


def rows_by_day(folder):
    return dict(folder.sql("SELECT _day, count(*) FROM shop.records GROUP BY ALL"))


@pytest.fixture
def loaded(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    folder.archive(days_ago(3), site.url, listing(stock(20)))
    folder.cli("run", "--day", days_ago(3))
    return folder


@pytest.mark.parametrize("check", BAD_DAYS)
def test_a_bad_day_is_blocked_on_every_way_in(loaded, site, check):
    site.pages = listing(BAD_DAYS[check])
    today, good = [days_ago(0)], loaded.sql("FROM shop.latest ORDER BY ALL")

    assert f"{check}:" in loaded.cli("run", expect=3).err

    alone = materialize(loaded, [RECORDS], today)
    assert not alone.success
    assert materialized(alone) == set()

    unchecked = materialize(loaded, dg.AssetSelection.all().without_checks(), today)
    assert not unchecked.success
    assert materialized(unchecked) == {
        (a, str(days_ago(0))) for a in ("raw_pages", "parsed_records")
    }

    switched_off = loaded.start(
        "run", PANDERA_VALIDATION_ENABLED="False", PANDERA_VALIDATION_DEPTH="SCHEMA_ONLY"
    )
    assert f"{check}:" in switched_off.communicate()[0]
    assert switched_off.returncode == 3

    assert rows_by_day(loaded) == {days_ago(3): 20}
    assert loaded.sql("FROM shop.latest ORDER BY ALL") == good
    assert check in loaded.value("SELECT failed_checks FROM shop.crawls ORDER BY _day DESC")


@pytest.mark.parametrize("check", BAD_DAYS)
def test_in_a_backfill_a_bad_day_blocks_only_itself(loaded, site, check):
    loaded.archive(days_ago(2), site.url, listing(BAD_DAYS[check]))
    loaded.archive(days_ago(1), site.url, listing(stock(21)))
    result = materialize(loaded, dg.AssetSelection.all(), [days_ago(n) for n in (3, 2, 1)])

    assert not result.success
    assert site.seen == []
    assert rows_by_day(loaded) == {days_ago(3): 20, days_ago(1): 21}
    assert {day for asset, day in materialized(result) if asset == "records"} == {
        str(days_ago(3)),
        str(days_ago(1)),
    }
    evaluations = result.get_asset_check_evaluations()
    assert len(evaluations) == 3 * 10
    failed = {(own.check_name, own.partition) for own in evaluations if not own.passed}
    assert (check, str(days_ago(2))) in failed
    assert {day for _, day in failed} == {str(days_ago(2))}


def test_a_day_that_was_never_checked_is_not_loaded(loaded, site):
    loaded.archive(days_ago(2), site.url, listing(stock(20)))
    result = materialize(loaded, [RECORDS], [days_ago(2)])
    assert "has not been checked" in str(result.get_step_failure_events()[0].step_failure_data)
    assert days_ago(2) not in rows_by_day(loaded)


@pytest.mark.parametrize("change", ["rows", "rules", "none"])
def test_a_verdict_holds_only_for_its_rows_and_rules(loaded, site, change):
    day = days_ago(2)
    loaded.archive(day, site.url, listing(stock(20)))
    assert materialize(loaded, [PARSED], [day]).success
    if change == "rows":
        ledger = Ledger.of(loaded.source())
        path = ledger.parsed(ledger.crawls(day)[0]).rows
        pl.read_parquet(path).head(1).write_parquet(path)
    elif change == "rules":
        loaded.add_source(SOURCE.format(url=site.url) + "checks: {volume: {min: 100}}")
    assert materialize(loaded, [RECORDS], [day]).success == (change == "none")
    assert (day in rows_by_day(loaded)) == (change == "none")


def test_a_warning_does_not_block(loaded, site):
    loaded.add_source(SOURCE.format(url=site.url) + "checks: {volume: {action: warn}}")
    site.pages = listing(stock(5))
    result = materialize(loaded, dg.AssetSelection.all(), [days_ago(0)])
    assert result.success
    (failed,) = (own for own in result.get_asset_check_evaluations() if not own.passed)
    assert (failed.check_name, failed.severity) == ("volume", dg.AssetCheckSeverity.WARN)
    assert rows_by_day(loaded)[days_ago(0)] == 5


def test_checks_can_run_alone(loaded):
    result = materialize(loaded, dg.AssetSelection.all_asset_checks(), [days_ago(3)])
    assert [own.passed for own in result.get_asset_check_evaluations()] == [True] * 10
    assert materialized(result) == set()
