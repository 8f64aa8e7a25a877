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

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.format import FORMAT_VERSION
from pipeline_assets_tests.support.folder import RELATIONS
from pipeline_assets_tests.support.shop import catalogue, stock

VERDICTS = "SELECT _day, verdict, rows_out FROM shop.crawls ORDER BY ALL"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old(request, folder):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as packed:
        packed.extractall(folder.root, filter="data")
    return folder


def is_as_released(folder, relations=RELATIONS):
    """Columns that later formats add come last."""
    now = json.loads(json.dumps(folder.tables(), default=str))
    then = json.loads((folder.root / "tables.json").read_text())
    return all([row[: len(then[n][0])] for row in now[n]] == then[n] for n in relations)


def test_its_days_load_again_and_rebuild_to_the_same_rows(old):
    assert "accepted" in old.cli("status").out
    assert is_as_released(old)
    old.backfill("2026-12-02", "2026-12-06", expect=3)
    # `crawls` names the checks that warn, and a later release has more of them.
    assert is_as_released(old, set(RELATIONS) - {"crawls"})
    assert (old.project.data / "FORMAT").read_text() == f"{FORMAT_VERSION}\n"
    verdicts = old.sql(VERDICTS)
    old.project.warehouse.unlink()
    old.cli("rebuild", "shop")
    assert is_as_released(old, ["records", "quarantine"])
    assert old.sql(VERDICTS) == verdicts


def test_an_earlier_day_that_comes_late_leaves_the_removals_of_loaded_days_alone(old):
    removals = "SELECT _day, sku FROM shop.changes WHERE _change = 'removed' ORDER BY ALL"
    before = old.sql(removals)
    old.archive(date(2026, 11, 30), "http://127.0.0.1:9", catalogue(stock(20)))
    old.cli("run", "--day", "2026-11-30")
    assert old.sql(removals) == before


def test_an_acceptance_survives_a_field_that_is_added_with_the_upgrade(old):
    source = old.root / "sources/shop.yaml"
    source.write_text(source.read_text().replace("    title:", "    copy: .title\n    title:"))
    assert "2026-12-03: accepted and loaded" in old.cli("rebuild", "shop").out


def test_a_new_day_goes_on_from_it(old):
    old.archive(date(2026, 12, 7), "http://127.0.0.1:9", catalogue(stock(18) | {"p2": "11"}))
    assert "rows sent" in old.cli("run", "--day", "2026-12-07").text
    changes = old.sql(
        "SELECT sku, _change FROM shop.changes WHERE _day = '2026-12-07' ORDER BY ALL"
    )
    assert changes == [("p2", "changed")]
    entries = Ledger.of(old.source()).crawls(date(2026, 12, 7))[0].entries().values()
    assert {entry.segment < "2026-12-07" for entry in entries} == {True, False}
    assert old.value("SELECT _status FROM shop.latest WHERE sku = 'p18'") == "missing"
    with closing(sqlite3.connect(old.root / "delivered.db")) as delivered:
        rows = delivered.execute("SELECT sku, _first_seen, _removed FROM shop ORDER BY sku")
        latest = "SELECT sku, _first_seen::VARCHAR, _removed FROM shop.latest ORDER BY sku"
        assert rows.fetchall() == old.sql(latest)
