"""A project folder that each released format's code wrote still opens, whole.

Each archive here holds six imported days (one pruned, one accepted, one blocked), two deliveries,
and `tables.json`, which is what the six relations then showed.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from pipeline_assets.project.folder import FORMAT_VERSION
from pipeline_assets_tests.support.shop import catalogue, stock


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old(request, folder):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as packed:
        packed.extractall(folder.root, filter="data")
    return folder


def is_as_released(folder):
    now = json.loads(json.dumps(folder.tables(), default=str))
    return now == json.loads((folder.root / "tables.json").read_text())


def test_its_days_load_again_and_rebuild_to_the_same_tables(old):
    assert "accepted" in old.cli("status").out
    old.backfill("2026-12-02", "2026-12-06", expect=3)
    assert is_as_released(old)
    old.project.warehouse.unlink()
    old.cli("rebuild", "shop")
    assert is_as_released(old)


def test_a_new_day_goes_on_from_it(old):
    old.archive(date(2026, 12, 7), "http://127.0.0.1:9", catalogue(stock(18) | {"p2": "11"}))
    assert "2 rows sent" in old.cli("run", "--day", "2026-12-07").text
    changes = old.sql(
        "SELECT sku, _change FROM shop.changes WHERE _day = '2026-12-07' ORDER BY ALL"
    )
    assert changes == [("p18", "removed"), ("p2", "changed")]
    with closing(sqlite3.connect(old.root / "delivered.db")) as delivered:
        rows = delivered.execute("SELECT sku, _first_seen, _removed FROM shop ORDER BY sku")
        latest = "SELECT sku, _first_seen::VARCHAR, _removed FROM shop.latest ORDER BY sku"
        assert rows.fetchall() == old.sql(latest)
