"""Midnight and both daylight-saving changes."""

from datetime import UTC, date, datetime, timedelta
from itertools import islice, pairwise

import dagster as dg
import pytest
import time_machine
from dagster._utils.schedules import schedule_execution_time_iterator

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.defs.catch_up import catch_up_request
from pipeline_assets.defs.schedules import tick_request
from pipeline_assets.defs.scope import Scope
from pipeline_assets.defs.ticks import last_tick, splayed
from pipeline_assets.quality.health import health_of
from pipeline_assets.sources.cron import next_tick, previous_tick
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

SPRING, AUTUMN = date(2026, 3, 29), date(2026, 10, 25)


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def in_berlin(folder, site, schedule, more=""):
    keys = f"timezone: Europe/Berlin\nsince: 2026-01-01\nschedule: '{schedule}'\n"
    folder.add_source(SOURCE.format(url=site.url) + keys + more)
    site.pages = listing(stock(5))
    return folder.source()


def ticks(folder, day, count):
    schedule = project_definitions(folder.project).resolve_schedule_def("shop_schedule")
    start = utc(f"{day}T00:00").timestamp() - 2 * 3600
    times = schedule_execution_time_iterator(
        start, schedule.cron_schedule, schedule.execution_timezone
    )
    return [moment.astimezone(UTC) for moment in islice(times, count)]


@pytest.mark.parametrize("change", [SPRING, AUTUMN])
@pytest.mark.parametrize("schedule", ["30 2 * * *", "0 0 * * *", "59 23 * * *", "daily"])
def test_each_local_day_gets_one_run_across_a_clock_change(folder, site, schedule, change):
    source = in_berlin(folder, site, schedule)
    due = ticks(folder, change - timedelta(days=2), 5)
    days = [
        date.fromisoformat(tick_request(Scope(folder.project), source, tick).partition_key)
        for tick in due
    ]
    assert days == [days[0] + timedelta(days=n) for n in range(5)] and change in days
    for tick, day in zip(due, days, strict=True):
        assert last_tick(source, tick) == last_tick(source, tick + timedelta(hours=3)) == tick
        assert tick <= splayed(source, tick) <= tick + timedelta(seconds=90)
        assert source.day_of(splayed(source, tick)) == day


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Santiago", "UTC"])
@pytest.mark.parametrize(
    "line",
    [
        "30 2 * * *",
        "0 0 * * *",
        "17 * * * *",
        "*/20 * * * *",
        "30 2,14 * * *",
        "5 2 * * 0",
        "0 */6 * * *",
        "0 */2 * * *",
        "* 6 * * *",
        "45 1-3 * * *",
    ],
)
def test_our_ticks_are_dagsters_around_each_clock_change(line, zone):
    for change in ("03-28", "04-04", "09-05", "10-03", "10-24"):
        times = schedule_execution_time_iterator(
            utc(f"2026-{change}T00:00").timestamp(), line, zone
        )
        count = 150 if line.startswith("*") else 50
        for tick, following in pairwise(t.astimezone(UTC) for t in islice(times, count)):
            between = tick + (following - tick) / 2
            assert previous_tick(line, zone, tick) == previous_tick(line, zone, between) == tick
            assert next_tick(line, zone, tick) == next_tick(line, zone, between) == following


@pytest.mark.parametrize(("change", "hours"), [(SPRING, 23), (AUTUMN, 25)])
def test_an_hourly_source_runs_in_each_hour_of_the_day(folder, site, change, hours):
    source = in_berlin(folder, site, "hourly")
    assert sum(source.day_of(tick) == change for tick in ticks(folder, change, 30)) == hours


@pytest.mark.parametrize("change", [SPRING, AUTUMN])
def test_a_skipped_or_repeated_hour_is_neither_missed_nor_stale(folder, site, change):
    source = in_berlin(folder, site, "30 2 * * *")
    before, tick = ticks(folder, change - timedelta(days=1), 2)
    with time_machine.travel(before):
        folder.cli("run")
    instance = dg.DagsterInstance.ephemeral()
    for minutes, is_owed, freshness in [
        (-1, False, "fresh"),
        (30, True, "fresh"),
        (70, True, "stale"),
    ]:
        with time_machine.travel(now := tick + timedelta(minutes=minutes)):
            assert bool(catch_up_request(Scope(folder.project), source, instance, now)) == is_owed
            assert health_of(source, 0).freshness == freshness


def test_a_run_that_passes_midnight_stays_in_its_day(folder, site, new_site):
    receiver = Receiver(new_site())
    source = in_berlin(folder, site, "59 23 * * *", receiver.keys)
    with time_machine.travel(utc("2026-06-01T21:59:30")) as clock:

        def slow_page(seen):
            clock.shift(timedelta(seconds=60))
            return listing(stock(5))["/"]

        site.pages["/"] = slow_page
        folder.cli("run")
        assert source.today() == date(2026, 6, 2)
        clock.shift(timedelta(minutes=30))
        assert (
            catch_up_request(
                Scope(folder.project), source, dg.DagsterInstance.ephemeral(), datetime.now(UTC)
            )
            is None
        )
    assert folder.sql("SELECT DISTINCT _day FROM shop.records") == [(date(2026, 6, 1),)]
    assert receiver.pings == ["start", "success"]


def test_sources_are_spread_out_and_expect_fresh_data(folder, site):
    for name, schedule in {"a": "daily", "b": "daily", "c": "0 6,18 * * 1-5"}.items():
        folder.add_source(SOURCE.format(url=site.url) + f"schedule: {schedule}", name)
    definitions = project_definitions(folder.project)
    lines = [definitions.resolve_schedule_def(f"{name}_schedule").cron_schedule for name in "ab"]
    assert lines[0] != lines[1]
    graph = definitions.resolve_asset_graph()
    windows = [graph.get(dg.AssetKey([n, "records"])).freshness_policy.fail_window for n in "ac"]
    assert [own.to_timedelta() for own in windows] == [timedelta(hours=h) for h in (26, 62)]
