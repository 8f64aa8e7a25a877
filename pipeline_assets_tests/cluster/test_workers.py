"""A home machine and Celery workers, with PostgreSQL, Redis and an S3 server."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import UTC

import pytest

from pipeline_assets.defs.build import project_definitions
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.cluster import cluster_around
from pipeline_assets_tests.support.crawling import everything_in
from pipeline_assets_tests.support.folder import RELATIONS, Folder, days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.waiting import wait_until

# What differs between any two crawls of the same pages.
_OF_THE_MOMENT = "_fetched_at", "crawl", "_crawl", "seconds"
MATERIALIZE = [sys.executable, "-m", "dagster", "asset", "materialize"]
MATERIALIZE += ["-m", "pipeline_assets.definitions", "--select"]


@pytest.fixture
def cluster(folder):
    with cluster_around(folder) as cluster:
        yield cluster


def tables(folder):
    columns = f"COLUMNS(lambda name: name NOT IN {_OF_THE_MOMENT})"
    return {
        name: folder.sql(f"SELECT {columns} FROM shop.{name} ORDER BY ALL") for name in RELATIONS
    }


def finish(run):
    with run:
        output = run.communicate(timeout=300)[0]
    assert not re.search("Traceback|Warning", output), output
    return run.returncode, output


def during(run, condition):
    wait_until(lambda: condition() or run.poll() is not None)
    assert run.poll() is None, finish(run)


def test_two_workers_give_one_machines_tables_though_one_is_killed(cluster, new_site, tmp_path):
    east, west = new_site(), new_site()
    east.pages = catalogue(stock(280) | {"p7": "9999"}, per_page=100)
    west.pages = catalogue({f"w{number}": "12.50" for number in range(140)}, per_page=100)
    source = DEEP_SOURCE.format(url=east.url).replace(f"{east.url}/", f"[{east.url}/, {west.url}/]")
    source += "fetch: {timeout: 600, concurrency: 1}\n"
    alone, home, receiver = Folder(tmp_path / "alone"), cluster.home, Receiver(new_site())
    alone.add_source(source)
    alone.cli("run")

    home.add_source(source + f"alerts: {receiver.channel}")
    home.set_variables(cluster.variables | {"PIPELINE_PAGES_PER_STEP": "200"})
    cluster.start("home", "one", "two")
    east.seen, west.seen, last_page = [], [], east.pages["/p/p279"]
    east.pages["/p/p279"] = faults.hang
    run = home.start("run")
    during(run, lambda: "/p/p279" in east.targets and "/p/w139" in west.targets)
    assert "running on another machine" in cluster.machine("other").cli("run", expect=4).err

    wait_until(lambda: cluster.holders("tasks of shop") == 1)
    (at_work,) = (n for n in ("one", "two") if any(tmp_path.glob(f"{n}/data/scratch/*/")))
    cluster.pull_plug(at_work)
    code, output = finish(run)
    assert (code, "worker died" in output) == (1, True), output
    assert receiver.titles == ["shop has failed"]

    east.pages["/p/p279"] = last_page
    cluster.start(at_work)
    code, output = finish(home.start("run"))
    assert code == 0, output
    assert tables(home) == tables(alone)
    assert len(home.sql("FROM shop.latest")) == 419

    asked_again = Counter(Counter(east.targets).values())
    assert 0 < asked_again[2] <= 128 < asked_again[1]
    assert len(west.targets) == len(west.pages)
    assert {
        name.removesuffix(".warc.zst")[-2:] for name in cluster.bucket.names() if ".warc" in name
    } == {"-1", "-2"}
    assert all(path.is_relative_to(alone.root) for path in tmp_path.glob("*/data/**/*.warc.zst"))
    assert not list(tmp_path.glob("*/data/scratch/*"))
    assert not [name for name in cluster.bucket.names() if "/readings/" in name]

    # After an edit, the archived pages are parsed again on the workers.
    for machine in (alone, home):
        machine.add_source(source.replace("    title:", "    copy: .title\n    title:"))
    for name in ("one", "two"):
        cluster.machine(name)
    home.set_variables(cluster.variables | {"PIPELINE_PAGES_PER_STEP": "100"})
    with pytest.importorskip("redis").Redis("127.0.0.1", port=cluster.redis.port) as client:
        client.config_resetstat()
        variables = home.environment | dagster_environment(home.project)
        command = [
            *MATERIALIZE,
            "shop/parsed_records,shop/records",
            "--partition",
            str(days_ago(0)),
        ]
        launched = subprocess.run(command, env=variables, capture_output=True, text=True)
        assert launched.returncode == 0, launched.stderr
        assert client.info("commandstats")["cmdstat_lpush"]["calls"] > 1
    assert home.value("SELECT count(copy) FROM shop.records") == 419


def test_the_gate_deliveries_and_stopping_hold_on_workers(cluster, site):
    home = cluster.home
    home.add_source(
        SOURCE.format(url=site.url) + "fetch: {timeout: 600}\ndeliver: sqlite:///out.db"
    )
    for ago, count in ((2, 20), (1, 5)):
        home.archive(days_ago(ago), site.url, listing(stock(count)))
    cluster.start("home", "one")

    code, output = finish(home.start("run", "--from", days_ago(2), "--to", days_ago(1)))
    assert (code, "volume:" in output, "passed and loaded" in output) == (3, True, True), output
    assert home.sql("SELECT DISTINCT _day FROM shop.records") == [(days_ago(2),)]

    # As the UI launches it: from the definitions, with a selection.
    (home.root / "out.db").unlink()
    variables = home.environment | dagster_environment(home.project)
    for selection, is_allowed in (
        (["shop/records", "--partition", str(days_ago(1))], False),
        (["shop/to_sqlite"], True),
    ):
        launched = subprocess.run(
            MATERIALIZE + selection, env=variables, capture_output=True, text=True
        )
        assert (launched.returncode == 0, "is blocked" in launched.stderr) == (
            is_allowed,
            not is_allowed,
        ), launched.stderr
    assert site.seen == []
    with closing(sqlite3.connect(home.root / "out.db")) as delivered:
        assert delivered.execute("SELECT count(*) FROM shop").fetchall() == [(20,)]

    site.pages = {"/": faults.hang}
    run = home.start("run")
    during(run, lambda: site.targets)
    run.send_signal(signal.SIGINT)
    assert finish(run)[0] == 130
    wait_until(lambda: cluster.holders("tasks of shop") == 0)


def test_a_login_a_watchlist_and_a_transform_work_and_leave_no_secret(cluster, site):
    home, password, cookie = cluster.home, "a-long-password", "session=a-long-cookie"

    def log_in(seen):
        if password.encode() in seen.body:
            return Reply("Welcome", headers={"Set-Cookie": cookie})
        return "<form method=post><input name=word type=password></form>"

    def product(seen):
        return f"<h1>{password}</h1>" if seen.headers.get("cookie") == cookie else Reply("", 403)

    site.pages = {"/login": log_in, "/p": product}
    home.write("sources/list.csv", f"url,cost\n{site.url}/p,4")
    home.write("enrich.py", "def double(row): return row | {'price': 2 * row['cost']}")
    home.add_source(f"""
        start: {{file: list.csv}}
        login: {{url: "{site.url}/login", form: {{word: "${{WORD}}"}}}}
        fields: {{title: h1, cost: {{column: cost, type: int}}}}
        transform: enrich:double
        key: _url
    """)
    home.set_variables(cluster.variables | {"WORD": password})
    cluster.start("one")
    code, output = finish(home.start("run"))
    assert code == 0, output
    assert home.sql("SELECT title, cost, price FROM shop.latest") == [("${WORD}", 4, 8)]

    instance, bucket = instance_of(home), cluster.bucket
    # Catching up compares these, and the server's zone is not UTC.
    (run,) = instance.get_run_records()
    assert run.create_timestamp.replace(tzinfo=UTC).timestamp() <= run.end_time
    kept = [output, instance.all_logs(instance.get_runs()[0].run_id)]
    kept += [log.read_text() for log in home.root.parent.glob("*/log")]
    read = bucket.client.get_object
    kept += everything_in(
        {n: read(Bucket=bucket.name, Key=n)["Body"].read() for n in bucket.names()}
    )
    with pytest.importorskip("redis").Redis("127.0.0.1", port=cluster.redis.port) as client:
        kept += client.mget(client.keys())
    assert not re.search("a-long-|s3same|fake-secret", str(kept))


def test_workers_leave_the_graph_as_it_is_on_one_machine(folder):
    def steps():
        job = project_definitions(folder.project).resolve_job_def("shop_job")
        return {node.name: [*node.output_dict] for node in job.nodes}

    folder.add_source(SOURCE.format(url="http://127.0.0.1:9"))
    alone = steps()
    folder.set_variables(
        {
            "PIPELINE_STORE": "s3://unused",
            "PIPELINE_POSTGRES": "postgresql://127.0.0.1:9",
            "PIPELINE_REDIS": "redis://127.0.0.1:9",
        }
    )
    assert steps() == alone and len(alone) == 3


def test_no_run_waits_for_a_task_that_is_lost(cluster, new_site):
    home, busy, queued = cluster.home, new_site(), new_site()
    busy.pages, queued.pages = {"/": faults.hang}, listing(stock(3))
    home.add_source(SOURCE.format(url=busy.url) + "fetch: {timeout: 600}", "busy")
    home.add_source(SOURCE.format(url=queued.url))
    cluster.start("home", "one")
    first = home.start("run", "busy")
    during(first, lambda: busy.targets)
    second = home.start("run", "shop")
    with pytest.importorskip("redis").Redis("127.0.0.1", port=cluster.redis.port) as client:
        wait_until(lambda: client.keys("fetch*") and len(client.keys("pipeline:sent:*")) == 2)

    cluster.redis.stop()
    assert "PIPELINE_REDIS" in finish(cluster.machine("other").start("worker"))[1]
    cluster.redis.start()
    code, output = finish(second)
    assert (code, "lost the task" in output) == (1, True), output

    # As Ctrl-C in its terminal does.
    os.killpg(cluster.processes["one"].pid, signal.SIGINT)
    code, output = finish(first)
    assert (code, "worker was stopped" in output) == (1, True), output
    cluster.processes["one"].wait(120)
