"""The report, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

MARKUP = "</script><img src=x onerror=window.hit=1><b>x</b>'); --"


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page()
        browser.close()


def hover(chart, dots, number=0):
    """The tooltip that shows when the pointer is on one of the chart's dots."""
    chart.locator(dots).nth(number).hover(force=True)
    assert chart.locator("output").is_visible()
    return chart.locator("output").inner_text()


def test_the_report_shows_a_weeks_story_wide_and_narrow(folder, site, page):
    folder.add_source(SOURCE.format(url=site.url) + "schedule: daily")
    folder.add_source(SOURCE.format(url=site.url), "never-run")
    folder.add_source("start: [", "bad")
    usual = stock(30) | {MARKUP: "10.00"}
    week = {
        5: usual,
        4: usual | {MARKUP + "2": "9999"},
        2: usual | {MARKUP: "25.00", "p1": "8.00"},
        1: stock(5),
    }
    for ago, products in week.items():
        folder.archive(days_ago(ago), site.url, listing(products))
    folder.backfill(days_ago(5), days_ago(1), expect=3)
    folder.cli("prune", "shop", "--keep-days", 3)
    output = folder.root / "report.html"
    folder.cli("report", "--output", output)

    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.goto(output.as_uri())
    assert page.inner_text("h1") == "3 of 3 sources need attention"
    assert "sources/bad.yaml:1" in page.inner_text("#source-bad")

    shop = page.locator("#source-shop")
    states = shop.locator(".calendar i").evaluate_all("cells => cells.map(c => c.className)")
    assert len(states) == 365
    assert states[-6:] == ["passed", "passed", "none", "passed", "blocked", "none"]
    assert "5 rows; the least that passes is 24" in shop.locator(".trouble").text_content()
    rows, rates, price, _ = shop.locator(".chart").all()
    # Two days, a day without a crawl, and two more days.
    assert re.sub("[^A-Z]", "", rows.locator(".line").get_attribute("d")) == "MLML"
    assert (
        hover(rows, ".blocked circle")
        == f"{days_ago(1):%a %-d %b %Y}\nrows: 5\npasses: 24 to 62\nblocked"
    )
    assert "rows: 31\npasses: 1 or more" in hover(rows, ".rows circle")
    assert "rejects: 3.12%" in hover(rates, ".rejects circle", 1)
    assert [hover(price, ".price circle", n).split()[-1] for n in range(3)] == ["10", "10", "25"]
    assert not rates.locator("output").is_visible()
    rates.get_by_label("rejects").uncheck()
    assert not rates.locator(".line.rejects").is_visible()

    moves = shop.locator("article").all_inner_texts()
    assert f"Item {MARKUP}" in moves[0] and "+150.0% £10.00 → £25.00" in moves[0]
    assert "-20.0%" in moves[1]
    assert "onerror" in shop.locator("details code").text_content()
    assert page.locator("main img").count() == 0 and page.evaluate("window.hit") is None
    assert (requests, errors) == ([output.as_uri()], [])

    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")


def test_a_report_needs_no_warehouse_and_overwrites_only_web_pages(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    folder.cli("report", "-o", folder.root / "new/report.html")
    assert "never loaded" in (folder.root / "new/report.html").read_text()
    assert "in .html" in folder.cli("report", "-o", folder.project.warehouse, expect=2).err
