"""One source's week under a real dagster-daemon, whose clock is set anew at each start."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, time
from pathlib import Path
from time import sleep

import pytest
from dagster._core.scheduler.instigation import InstigatorStatus

from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.support.waiting import wait_until

# gRPC hands its deadlines to C code, which sees the real clock.
SHIFTED_CLOCK = """
import time, types, time_machine, grpc._channel, grpc._server
time_machine.travel(time.time() + {seconds}).start()
real = types.SimpleNamespace(**vars(time) | dict(time=time_machine.escape_hatch.time.time))
grpc._cython.cygrpc.time = grpc._channel.time = grpc._server.time = real
"""


@contextmanager
def daemon(folder, now):
    seconds = (now - datetime.now(UTC)).total_seconds()
    clock = folder.write("clock/sitecustomize.py", SHIFTED_CLOCK.format(seconds=seconds))
    variables = dagster_environment(folder.project) | {
        "PYTHONPATH": str(clock.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    program = Path(sys.executable).with_name("dagster-daemon")
    with (
        (folder.root / "daemon.log").open("a") as log,
        subprocess.Popen(
            [program, "run", "--module-name", "pipeline_assets.definitions"],
            env=folder.environment | variables,
            cwd=folder.root,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_load_a_redesign_an_outage_and_the_fix(folder, site, new_site):
    receiver, idle_site = Receiver(new_site()), new_site()
    # Every minute of one hour, so that a slow start cannot miss the first tick.
    schedule = "schedule: '* 6 * * *'\nsplay: 1s\n"
    shop = SOURCE.format(url=site.url) + schedule + receiver.keys
    folder.add_source(shop)
    idle = SOURCE.format(url=idle_site.url) + schedule + f"alerts: {receiver.channel}"
    folder.add_source(idle, "idle")
    site.pages = idle_site.pages = listing(stock(20))
    first, last = days_ago(-1), days_ago(-4)
    instance = instance_of(folder)

    def is_quiet():
        return all(run.is_finished for run in instance.get_runs())

    with daemon(folder, datetime.combine(first, time(6, 0, 45), UTC)):
        wait_until(lambda: "success" in receiver.pings and idle_site.targets and is_quiet())
    assert folder.sql("SELECT _day, count(*) FROM shop.records GROUP BY 1") == [(first, 20)]
    assert any("dagster/schedule_name" in run.tags for run in instance.get_runs())
    assert receiver.alerts == []

    (state,) = (s for s in instance.all_instigator_state() if s.instigator_name == "idle_schedule")
    instance.update_instigator_state(state.with_status(InstigatorStatus.STOPPED))
    site.pages = listing(stock(20), price_class="cost")
    with daemon(folder, datetime.combine(first, time(6, 59), UTC)):
        wait_until(lambda: receiver.alerts and is_quiet())
    assert receiver.titles == ["shop is blocked"]
    assert receiver.pings[-2:] == ["start", "fail"]

    folder.add_source(shop.replace(".price", ".cost"))
    site.seen.clear()
    idle_site.seen.clear()
    with daemon(folder, datetime.combine(last, time(3), UTC)):
        wait_until(lambda: len(receiver.alerts) == 3 and is_quiet())
    assert sorted(receiver.titles) == ["idle is stale", "shop has recovered", "shop is blocked"]
    assert (site.targets, idle_site.targets) == (["/"], [])
    assert Ledger.of(folder.source()).archived_days() == [first, last]
    assert folder.sql("SELECT DISTINCT _day FROM shop.records ORDER BY 1") == [(first,), (last,)]
    assert "Traceback" not in (folder.root / "daemon.log").read_text()


@pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="takes minutes: set SLOW_TESTS=1")
def test_fifty_sources_on_one_schedule_load_into_one_warehouse(folder, site):
    site.pages, names = listing(stock(200)), [f"shop{number}" for number in range(50)]
    for name in names:
        folder.add_source(SOURCE.format(url=site.url) + "schedule: 0 6 * * *\nsplay: 0", name)
    instance = instance_of(folder)

    def are_done():
        sleep(2)
        return sum(run.is_finished for run in instance.get_runs()) >= len(names)

    with daemon(folder, datetime.combine(days_ago(-1), time(5, 59, 35), UTC)):
        wait_until(are_done, 1800)
    assert {run.is_success for run in instance.get_runs() if run.is_finished} == {True}
    assert len(site.targets) == len(names)
    assert {folder.value(f"SELECT count(*) FROM {name}.records") for name in names} == {200}
    log = (folder.root / "daemon.log").read_text()
    assert "Traceback" not in log and "STEP_UP_FOR_RETRY" not in log
