"""Runs with a wrong clock."""

from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from pipeline_assets_tests.support.shop import SOURCE, listing, stock

NOON = datetime(2026, 6, 10, 12, tzinfo=UTC)
PRICES = "SELECT DISTINCT price::INT FROM shop.latest"


@pytest.fixture
def run(folder, site):
    def run_at(price, expect=0, **shift):
        site.pages = listing(stock(5, price))
        with time_machine.travel(NOON + timedelta(**shift)):
            return folder.cli("run", expect=expect)

    folder.add_source(SOURCE.format(url=site.url))
    run_at("10.00")
    return run_at


def test_a_crawl_with_the_clock_an_hour_behind_is_still_the_days_last(folder, run):
    run("11.00", hours=-1)
    assert folder.sql(PRICES) == [(11,)]


def test_a_clock_days_behind_or_a_zone_moved_west_is_refused(folder, site, run):
    run("11.00", hours=13)
    tables, requests = folder.tables(), len(site.seen)
    assert "If the clock is behind, set it" in run("12.00", expect=1, days=-3).err
    folder.add_source(SOURCE.format(url=site.url) + "timezone: America/Los_Angeles")
    assert "wait for that day to begin" in run("12.00", expect=1, hours=14).err
    assert (folder.tables(), len(site.seen)) == (tables, requests)
    run("12.00", hours=21)
    assert folder.sql(PRICES) == [(12,)]


def test_a_future_day_is_named_and_can_be_dropped(folder, run):
    tables = folder.tables()
    run("11.00", days=365)
    advice = "pipeline drop shop --from 2027-06-10"
    assert advice in run("12.00", expect=1, days=1).err
    with time_machine.travel(NOON + timedelta(days=1)):
        assert advice in folder.cli("status").err
        assert (
            "only future days" in folder.cli("drop", "shop", "--from", "2026-06-10", expect=2).err
        )
        assert "dropped 2027-06-10" in folder.cli(*advice.split()[1:]).out
    assert folder.tables() == tables
    run("12.00", days=1)
    assert folder.sql(PRICES) == [(12,)]
