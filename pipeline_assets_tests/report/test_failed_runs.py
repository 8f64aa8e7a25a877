"""A run fails, then the report: it and `status` name the failure first, until it is over."""

import json

import pytest
from parsel import Selector

from pipeline_assets_tests.compare.market import CATALOGUE, TODAY, Market
from pipeline_assets_tests.support import offline
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.warehouse.test_connection import holder

KETTLE = {"id": "k", "title": "Kettle", "gtin": "4006381333931", "price": "€32", "in_stock": True}
LOGIN = "<form method=post><input name=user><input type=password name=word></form>"


def attention(folder):
    """The report's headline and problems, which must be those of `status`."""
    folder.cli("report", "--output", path := folder.root / "report.html")
    page = Selector(path.read_text())
    problems = [" ".join(each.xpath("string()").get().split()) for each in page.css(".problem")]
    entries = json.loads(folder.cli("status", "--json").out)
    titles = [problem["title"] for entry in entries for problem in entry["problems"]]
    assert titles == page.css(".problem:not(.unreadable) summary b::text").getall()
    return page.css("h1::text").get(), problems


def assert_failed(folder, subject, cause):
    headline, problems = attention(folder)
    assert headline == "shop needs attention"
    assert problems[0].startswith(f"failed {subject} failed on") and cause in problems[0]
    assert folder.cli("status").out.startswith("shop: failed")
    assert ">fresh<" not in (folder.root / "report.html").read_text()


@pytest.fixture
def source(folder, site, monkeypatch):
    """The text of a source that was loaded earlier today, and so is fresh."""
    monkeypatch.setenv("PIPELINE_WAREHOUSE_WAIT", "0")
    folder.add_source(text := SOURCE.format(url=site.url))
    folder.archive(days_ago(0), site.url, listing(stock(10)), hour=0)
    offline.check(folder, days_ago(0))
    offline.load(folder, days_ago(0))
    site.pages = listing(stock(11))
    return text


def test_a_missing_secret_until_a_run_succeeds(folder, source):
    folder.add_source(source + "fetch: {headers: {X-Key: '${SHOP_KEY}'}}")
    folder.cli("run", expect=2)
    assert_failed(folder, "shop's run", "SHOP_KEY")
    folder.set_variables({"SHOP_KEY": "open-sesame"})
    folder.cli("run")
    assert attention(folder) == ("Nothing needs attention", [])


def test_a_refused_login(folder, site, source):
    site.pages["/login"] = LOGIN
    folder.set_variables({"WORD": "open-sesame"})
    folder.add_source(source + f"login: {{url: {site.url}/login, form: {{word: '${{WORD}}'}}}}")
    assert folder.cli("run", expect=None).code
    assert_failed(folder, "shop's run", "login")
    assert "open-sesame" not in (folder.root / "report.html").read_text()


def test_a_busy_warehouse(folder, source):
    with holder(folder, "write") as writer:
        folder.cli("run", expect=1)
        problem = attention(folder)[1][-1]
    assert "could not be read" in problem and f"PID {writer.pid}). Close it" in problem
    assert_failed(folder, "shop's run", "open for writing")
    assert "but was not loaded" in attention(folder)[1][1]


def test_a_changed_key_until_the_rebuild(folder, source):
    folder.add_source(source.replace("key: sku", "key: title"))
    assert folder.cli("run", expect=None).code
    assert_failed(folder, "shop's run", "pipeline rebuild shop")
    folder.cli("rebuild", "shop")
    assert attention(folder) == ("Nothing needs attention", [])


def test_a_delivery_until_it_is_removed(folder, source, monkeypatch):
    monkeypatch.setattr("pipeline_assets.defs.deliveries._RETRIES", 0)
    folder.write("shop.db", "This is no database. " * 100)
    folder.add_source(source + "deliver: ['sqlite:///shop.db']")
    assert folder.cli("run", expect=None).code
    assert_failed(folder, "shop's delivery to_sqlite", "not delivered to sqlite:///shop.db")
    folder.add_source(source)
    assert attention(folder) == ("Nothing needs attention", [])


def test_a_day_that_passed_and_was_not_loaded(folder, site, source):
    folder.archive(days_ago(2), site.url, listing(stock(10)))
    offline.check(folder, days_ago(2))
    (problem,) = attention(folder)[1]
    assert "was not loaded" in problem and f"pipeline run shop --day {days_ago(2)}" in problem


def test_a_deleted_warehouse(folder, source):
    folder.project.warehouse.unlink()
    (problem,) = attention(folder)[1]
    assert "has lost its rows" in problem and "pipeline rebuild shop" in problem
    assert "never loaded" not in (folder.root / "report.html").read_text()


def test_a_warehouse_that_was_put_back_from_a_backup(folder):
    market = Market(folder)
    market.load("shop", days_ago(1), [KETTLE])
    backup = folder.project.warehouse.read_bytes()
    market.load("shop", TODAY, [KETTLE])
    folder.project.warehouse.write_bytes(backup)
    folder.cli("report", "--output", path := folder.root / "report.html")
    assert "has lost its rows" in path.read_text() and ">fresh<" not in path.read_text()


def test_a_damaged_warehouse(folder, source):
    folder.project.warehouse.write_text("This is no database. " * 1000)
    (problem,) = attention(folder)[1]
    assert "could not be read" in problem and "pipeline rebuild" in problem


def test_what_is_wrong_with_a_comparison_or_an_export_comes_first(folder):
    market = Market(folder)
    folder.write("catalogue.csv", CATALOGUE)
    market.load("north", days_ago(1), [KETTLE])
    market.define("sources: north\ncatalogue: catalogue.csv")
    market.run(days_ago(1))
    market.load("north", TODAY, [KETTLE | {"price": "€24"}])
    (problem,) = attention(folder)[1]
    assert "prices is out of date" in problem and f"pipeline run prices --day {TODAY}" in problem

    (folder.root / "catalogue.csv").unlink()
    folder.write("exports/morning.yaml", "sheets: {All: FROM north.lates}\nto: out/all.xlsx")
    assert folder.cli("run", "prices", "morning", expect=None).code
    headline, problems = attention(folder)
    assert headline == "prices and morning need attention"
    assert "The comparison prices failed" in problems[0] and "catalogue.csv" in problems[0]
    assert "The export morning failed" in problems[-1] and "lates" in problems[-1]
    assert "morning: failed" in folder.cli("status").out


def test_a_report_needs_no_warehouse_and_overwrites_only_web_pages(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    folder.cli("report", "-o", folder.root / "new/report.html")
    assert "never been loaded" in (folder.root / "new/report.html").read_text()
    assert "in .html" in folder.cli("report", "-o", folder.project.warehouse, expect=2).err
