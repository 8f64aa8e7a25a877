"""The warehouse beside other programs, and under kill -9."""

import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from pipeline_assets_tests.support.folder import RELATIONS, days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

HOLDER = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
for query in sys.stdin:
    print(connection.execute(query).fetchall(), flush=True)
"""
LOADER = """
import sys, time
from datetime import date
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.loader import load_source
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.load import load_days
ledger = Ledger.of(load_source(Project.current(), "shop"))
print(began := time.monotonic(), flush=True)
load_days(ledger, [date.fromisoformat(sys.argv[1])], plain_connect, print)
print(time.monotonic() - began, flush=True)
"""


@contextmanager
def holder(folder, mode, cwd=None):
    command = [sys.executable, "-c", HOLDER, folder.project.warehouse, mode]
    with subprocess.Popen(
        command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:

        def ask(query):
            print(query, file=other.stdin, flush=True)
            return other.stdout.readline().strip()

        ask("SELECT 1")
        other.ask = ask
        yield other


@pytest.fixture
def loaded(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    site.pages = listing(stock(10))
    folder.cli("run")
    site.pages = listing(stock(12))
    return folder


def test_a_load_goes_through_beside_a_reader(loaded):
    with holder(loaded, "read") as reader:
        loaded.cli("run")
        assert loaded.value("SELECT count(*) FROM shop.latest") == 12
        assert reader.ask("SELECT count(*) FROM shop.latest") == "[(10,)]"
    assert not list(loaded.project.data.glob(".*"))


def test_a_load_beside_a_reader_keeps_what_a_killed_writer_committed(loaded):
    with holder(loaded, "write") as writer:
        writer.ask("CREATE TABLE notes AS SELECT 'mine' AS note")
        writer.kill()
    with holder(loaded, "read"):
        loaded.cli("run")
    assert loaded.sql("SELECT note, count(*) FROM notes, shop.latest GROUP BY ALL") == [
        ("mine", 12)
    ]


def test_a_writer_is_waited_for_and_then_named(loaded, monkeypatch):
    monkeypatch.setenv("PIPELINE_WAREHOUSE_WAIT", "1")
    with holder(loaded, "write") as writer:
        refusal = loaded.cli("run", expect=1).err.splitlines()[-1]
        writer.ask("CREATE TABLE notes AS SELECT 'mine' AS note")
    assert f"PID {writer.pid}" in refusal
    assert loaded.value("SELECT count(*) FROM shop.latest") == 10
    loaded.cli("run")
    assert loaded.sql("SELECT note, count(*) FROM notes, shop.latest GROUP BY ALL") == [
        ("mine", 12)
    ]


def test_a_waiting_load_goes_on_when_the_writer_leaves(loaded):
    with holder(loaded, "write"):
        run = loaded.start("run")
        assert "Waiting" in run.stdout.readline()
    run.communicate()
    assert run.returncode == 0
    assert loaded.value("SELECT count(*) FROM shop.latest") == 12


def test_a_damaged_file_outside_the_project_stays_and_is_named_with_the_way_out(loaded, tmp_path):
    (shared := tmp_path / "shared.duckdb").write_bytes(junk := b"not a database" * 1000)
    loaded.set_variables({"PIPELINE_WAREHOUSE": shared})
    assert "pipeline rebuild" in loaded.cli("run", expect=1).err
    assert shared.read_bytes() == junk


def test_a_killed_load_leaves_the_old_day_or_the_new(folder, tmp_path):
    url, day, old_file = "http://127.0.0.1:9", days_ago(1), tmp_path / "old.duckdb"
    state = """
        SELECT (SELECT [count(*), sum(price)] FROM shop.records),
            (SELECT sum(price) FROM shop.latest),
            (SELECT count(*) FROM shop.changes), (SELECT count(*) FROM shop.crawls)
    """
    folder.add_source(SOURCE.format(url=url))
    states = []
    for hour, products in ((6, stock(15_000)), (12, stock(16_000, "11"))):
        if states:
            shutil.copy(folder.project.warehouse, old_file)
        folder.archive(day, url, listing(products), hour=hour)
        folder.cli("run", "--day", day)
        states.append(folder.sql(state))

    def start_load():
        folder.project.warehouse.with_suffix(".duckdb.wal").unlink(missing_ok=True)
        shutil.copy(old_file, folder.project.warehouse)
        command = [sys.executable, "-c", LOADER, str(day)]
        load = subprocess.Popen(command, env=folder.environment, stdout=subprocess.PIPE, text=True)
        load.stdout.readline()
        return load

    seconds = float(start_load().communicate()[0])
    chance = random.Random(4)
    for tenth in range(10):
        with start_load() as load:
            time.sleep(seconds * (tenth + chance.random()) / 10)
            load.kill()
        assert folder.sql(state) in states
    folder.cli("run", "--day", day)
    assert folder.sql(state) == states[1]


def test_duckdb_1_reads_every_relation(loaded):
    older = Path(sys.prefix, "duckdb1")
    if not older.is_dir():
        pytest.skip("DuckDB 1.x is not installed; `make setup` does that")
    loaded.cli("run")
    with holder(loaded, "read", cwd=older) as reader:
        assert reader.ask("SELECT version()").startswith("[('v1.")
        for relation in (*RELATIONS, "observations"):
            query = f"FROM shop.{relation} ORDER BY ALL"
            assert reader.ask(query) == str(loaded.sql(query))
