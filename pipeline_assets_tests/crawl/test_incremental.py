"""Later days cost little, and are still whole."""

import hashlib
import json
import random

import pytest

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import card, stock
from pipeline_assets_tests.support.site import Reply

SITEMAP_SOURCE = """
start: {{sitemap: {url}/sitemap.xml}}
fields: {{sku: .sku, price: {{css: .price, type: price, required: true}}}}
key: sku
fetch: {{trust_lastmod: true, full_refresh_days: {days}}}
"""


def sitemap_shop(site, products, lastmods, etags=False):
    entries = "".join(
        f"<url><loc>/p/{sku}</loc><lastmod>{lastmods.get(sku, '')}</lastmod></url>"
        for sku in products
    )

    def product(seen):
        sku = seen.path.removeprefix("/p/")
        page = card(sku, products[sku]) + random.Random(sku).randbytes(6000).hex()
        etag = f'"{hashlib.md5(page.encode()).hexdigest()}"'
        if etags and seen.headers.get("if-none-match") == etag:
            site.not_modified += 1
            return Reply(status=304)
        return Reply(page, headers={"ETag": etag} if etags else {})

    site.pages, site.fallback = {"/sitemap.xml": f"<urlset>{entries}</urlset>"}, product
    site.seen, site.not_modified = [], 0


def todays_prices(folder):
    return dict(
        folder.sql(
            f"SELECT price, count(*) FROM shop.records WHERE _day = '{days_ago(0)}' GROUP BY 1"
        )
    )


@pytest.mark.parametrize("signal", ["lastmod", "etag"])
def test_a_day_with_two_percent_changed(folder, site, time_machine, signal):
    folder.add_source(SITEMAP_SOURCE.format(url=site.url, days=7))
    costs = []
    for changed in (0, 10):
        lastmods = dict.fromkeys(stock(500), "2020-01-01") | dict.fromkeys(
            stock(changed), "2020-01-02"
        )
        products = stock(500) | stock(changed, "12")
        sitemap_shop(site, products, lastmods if signal == "lastmod" else {}, signal == "etag")
        time_machine.move_to(days_ago(-1))
        folder.cli("run")
        (crawl,) = Ledger.of(folder.source()).crawls(days_ago(0))
        costs.append(len(site.seen) if signal == "lastmod" else crawl.stored_bytes())
    assert todays_prices(folder) == {10: 490, 12: 10}
    assert costs[1] / costs[0] < (0.03 if signal == "lastmod" else 0.15)
    assert site.not_modified == (490 if signal == "etag" else 0)
    before = folder.tables()
    folder.cli("rebuild", "shop")
    assert folder.tables() == before


@pytest.mark.parametrize("asked", [False, True])
def test_a_change_that_lastmod_hides_is_caught_by_the_full_refresh(
    folder, site, time_machine, asked
):
    folder.add_source(SITEMAP_SOURCE.format(url=site.url, days=2))
    seen_prices = []
    for day, price in enumerate(("10", "12", "12")):
        sitemap_shop(site, stock(3, price), dict.fromkeys(stock(3), "2020-01-01"))
        time_machine.move_to(days_ago(-1))
        said = folder.cli("run", *["--full"] * (asked and day == 1)).out
        assert ("3 changed rows that `lastmod` hid" in said) == (day == (1 if asked else 2))
        seen_prices += todays_prices(folder)
    assert seen_prices == [10, 12 if asked else 10, 12]


def test_lastmod_spares_no_request_unless_it_is_trusted(folder, site, time_machine):
    folder.add_source(
        SITEMAP_SOURCE.format(url=site.url, days=7).replace("true, full", "false, full")
    )
    for price in ("10", "12"):
        sitemap_shop(site, stock(3, price), dict.fromkeys(stock(3), "2020-01-01"))
        time_machine.move_to(days_ago(-1))
        folder.cli("run")
    assert todays_prices(folder) == {12: 3}


def test_a_lastmod_without_a_time_does_not_vouch_for_its_own_day(folder, site, time_machine):
    folder.add_source(SITEMAP_SOURCE.format(url=site.url, days=7))
    dates = {"p0": days_ago(0), "p1": f"{days_ago(0)}T00:00:00Z", "p2": days_ago(2)}
    for _ in range(2):
        sitemap_shop(site, stock(3), dates)
        folder.cli("run")
        time_machine.move_to(days_ago(-1))
    assert site.targets == ["/sitemap.xml", "/p/p0"]


def test_a_stored_bot_wall_is_not_reused_by_its_lastmod(folder, site):
    folder.add_source(SITEMAP_SOURCE.format(url=site.url, days=7))
    sitemap_shop(site, stock(9), dict.fromkeys(stock(9), "2020-01-01"))
    site.pages["/p/p4"] = "<h1>Are you a robot?</h1>"
    folder.cli("run")
    sitemap_shop(site, stock(9), dict.fromkeys(stock(9), "2020-01-01"))
    folder.cli("run")
    assert site.targets == ["/sitemap.xml", "/p/p4"]
    assert todays_prices(folder) == {10: 9}


def test_the_watermark_moves_only_after_a_load_and_a_delta_removes_nothing(
    folder, site, time_machine
):
    folder.add_source(f"""
        start: {site.url}/orders?since={{watermark}}
        each: orders
        fields:
          id: id
          total: {{jmespath: total, type: price, max: 100}}
          updated: {{jmespath: updated, type: datetime}}
        key: id
        incremental: {{field: updated, initial: 2020-01-01T00:00:00Z, overlap: 1h}}
    """)
    for number, (total, code) in enumerate(
        [(5, 0), (999, 3), (6, 0), (None, 0), (None, 0)], start=1
    ):
        order = {"id": number, "total": total, "updated": f"2021-05-0{number}T12:00:00+02:00"}
        site.pages = {"/orders": json.dumps({"orders": [order] if total else []})}
        time_machine.move_to(days_ago(-1))
        folder.cli("run", *["--full"] * (number == 5), expect=code)
    assert [seen.query["since"] for seen in site.seen if seen.query] == [
        "2020-01-01T00:00:00Z",
        "2021-05-01T09:00:00Z",
        "2021-05-01T09:00:00Z",
        "2021-05-03T09:00:00Z",
        "2020-01-01T00:00:00Z",
    ]
    assert folder.sql("SELECT id, _removed FROM shop.latest ORDER BY id") == [
        ("1", False),
        ("3", False),
    ]


def test_a_dated_file_that_has_since_expired_keeps_its_day(folder, site):
    site.pages = {f"/{days_ago(1)}": "<li>a<li>b"}
    folder.add_source(f"start: {site.url}/{{date}}\neach: li\nfields: {{name: li}}\nkey: name")
    folder.cli("run", "--day", "yesterday")
    site.pages = {}
    for command in (["run", "--day", "yesterday"], ["rebuild", "shop"]):
        folder.cli(*command)
        assert folder.value("SELECT count(*) FROM shop.records") == 2


def test_an_apis_error_is_not_an_empty_delta(folder, site):
    site.fallback = lambda seen: '{"error": "token expired"}'
    folder.add_source(f"start: {site.url}/{{date}}\neach: items\nfields: {{id: id}}\nkey: id")
    assert "lacks the list" in folder.cli("run", expect=3).err
