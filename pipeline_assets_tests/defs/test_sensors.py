"""The sensors and the step's retries, on a real instance. test_daemon.py runs the daemon too."""

import threading
from datetime import UTC, datetime, time, timedelta

import dagster as dg
import pytest
import time_machine

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.project.errors import TransientError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.warehouse import recovery
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.defs.test_gate import PARSED, materialize
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.waiting import wait_until

SCHEDULE = "schedule: 0 6 * * *\n"


@pytest.fixture
def clock():
    with time_machine.travel(datetime.combine(days_ago(0), time(6, 10), UTC)) as traveller:
        yield traveller


@pytest.fixture
def receiver(folder, site, new_site):
    receiver = Receiver(new_site())
    folder.add_source(SOURCE.format(url=site.url) + SCHEDULE + receiver.keys)
    site.pages = listing(stock(20))
    return receiver


def tick(folder, name, definitions=None, cursor=None):
    definitions = definitions or project_definitions(folder.project)
    context = dg.build_sensor_context(instance_of(folder), cursor, definitions=definitions)
    return definitions.resolve_sensor_def(name).evaluate_tick(context).run_requests


def launch(folder, request=None):
    request = request or dg.RunRequest(tags={"dagster/partition": str(days_ago(0))})
    job = project_definitions(folder.project).resolve_job_def("shop_job")
    return job.execute_in_process(
        instance=instance_of(folder),
        tags=request.tags,
        asset_selection=request.asset_selection,
        raise_on_error=False,
    )


def retries(result):
    return sum(event.is_step_up_for_retry for event in result.all_events)


def test_a_missed_tick_is_fetched_once_even_if_two_runs_answer_it(folder, site, receiver, clock):
    (request,) = tick(folder, "catch_up")
    assert request.partition_key == str(days_ago(0))
    assert launch(folder, request).success and launch(folder, request).success
    assert site.targets == ["/"]
    clock.shift(timedelta(hours=3))
    assert tick(folder, "catch_up") == []


def test_a_new_or_paused_source_is_owed_nothing(folder, site, clock):
    folder.add_source(SOURCE.format(url=site.url) + "schedule: 0 7 * * *", "new")
    folder.add_source(SOURCE.format(url=site.url), "manual")
    folder.add_source(SOURCE.format(url=site.url) + SCHEDULE)
    loaded = project_definitions(folder.project)
    folder.add_source(SOURCE.format(url=site.url) + SCHEDULE + "enabled: false")
    assert tick(folder, "catch_up", loaded) == []
    context = dg.build_schedule_context(repository_def=loaded.get_repository_def())
    assert (
        "paused" in loaded.resolve_schedule_def("shop_schedule").evaluate_tick(context).skip_message
    )


def test_an_unfinished_crawl_is_taken_up_three_times_a_day(folder, site, receiver, clock):
    site.pages["/"] = Reply("down", 503)
    assert retries(launch(folder)) == 0, "a blocked day is not retried"
    assert tick(folder, "catch_up") == []
    launched = 0
    for _ in range(5):
        clock.shift(timedelta(minutes=61))
        for request in tick(folder, "catch_up"):
            launched += not launch(folder, request).success
    assert launched == 3
    assert receiver.titles == ["shop is blocked"]


def test_a_passing_fault_is_retried_without_a_second_crawl(folder, site, receiver, monkeypatch):
    load_days, faults = recovery.load_days, [TransientError("busy"), RuntimeError("odd")]

    def flaky(*arguments):
        if faults:
            raise faults.pop()
        return load_days(*arguments)

    monkeypatch.setattr(recovery, "load_days", flaky)
    result = launch(folder)
    assert (result.success, retries(result), site.targets) == (True, 2, ["/"])
    assert (receiver.pings, receiver.alerts) == (["start", "success"], [])

    faults += [TransientError("busy")] * 5
    result = launch(folder)
    assert (result.success, retries(result), receiver.titles) == (False, 3, ["shop has failed"])
    assert "busy" in folder.cli("run", expect=1).err and faults == []


def test_a_fault_that_needs_the_owner_is_not_tried_again(folder, site, clock):
    folder.add_source(SOURCE.format(url=site.url + "/${UNSET}") + SCHEDULE)
    result = launch(folder, *tick(folder, "catch_up"))
    clock.shift(timedelta(hours=2))
    assert (result.success, retries(result), tick(folder, "catch_up")) == (False, 0, [])


def test_days_that_passed_are_loaded_and_blocked_ones_are_not(folder, site, receiver):
    for ago, count in {4: 20, 3: 20, 2: 5, 1: 20}.items():
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    materialize(folder, [PARSED], [days_ago(4), days_ago(1)])
    requests = tick(folder, "load_passed_days")
    assert [launch(folder, request).success for request in requests] == [True, True]
    days = folder.sql("SELECT DISTINCT _day FROM shop.records ORDER BY 1")
    assert days == [(days_ago(ago),) for ago in (4, 3, 1)]
    assert (site.seen, tick(folder, "load_passed_days")) == ([], [])


def test_stale_data_and_a_broken_file_are_each_told_once(folder, receiver, clock):
    folder.cli("run")
    loaded, text = (
        project_definitions(folder.project),
        (folder.root / "sources/shop.yaml").read_text(),
    )
    for hours, alerts in [(24, 0), (1, 1), (1, 1)]:
        clock.shift(timedelta(hours=hours))
        tick(folder, "alert_on_health")
        assert len(receiver.alerts) == alerts
    folder.cli("run")
    assert receiver.titles == ["shop is stale", "shop has recovered"]

    folder.add_source("start: [")
    receiver.is_down = True
    tick(folder, "alert_on_health", loaded)
    receiver.is_down = False
    clock.shift(timedelta(minutes=10))
    tick(folder, "alert_on_health")
    assert "sources/shop.yaml:1" in receiver.last and "Sent late" in receiver.last
    folder.add_source(text)
    tick(folder, "alert_on_health")
    assert receiver.titles[2:] == ["shop has a broken source file", "shop has recovered"]


def test_a_killed_run_is_ended_told_and_resumed(folder, site, new_site):
    receiver, released = Receiver(new_site()), threading.Event()
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "schedule: 0 0 * * *\n" + receiver.keys)
    site.pages = catalogue(stock(5)) | {"/p/p3": lambda seen: released.wait(120) and None}
    with folder.start("run") as process:
        try:
            wait_until(lambda: "/p/p3" in site.targets)
            assert tick(folder, "catch_up") == []
            (run,) = instance_of(folder).get_runs()
            assert run.status == dg.DagsterRunStatus.STARTED
        finally:
            process.kill()
            released.set()
    tick(folder, "catch_up")
    instance = instance_of(folder)
    (run,) = instance.get_runs()
    assert run.status == dg.DagsterRunStatus.FAILURE
    assert list(folder.project.data.glob("locks/run-*")) == []

    tick(folder, "alert_on_failure", cursor="0")
    assert "was killed" in receiver.last and receiver.pings == ["start", "fail"]

    site.pages = catalogue(stock(5))
    with time_machine.travel(datetime.now(UTC) + timedelta(minutes=3)):
        assert launch(folder, *tick(folder, "catch_up")).success
    assert receiver.titles == ["shop has failed", "shop has recovered"]
    assert len(Ledger.of(folder.source()).crawls(days_ago(0))) == 1
