"""The report, in a real browser."""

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
    for chart in shop.locator(".chart").all():
        chart.scroll_into_view_if_needed()
        chart.locator(".js-line").first.wait_for(state="attached")
    drawn = "chart => chart.data.map(trace => trace.base ?? trace.y)"
    lowest, rows, _ = shop.locator("[data-chart=rows]").evaluate(drawn)
    assert (lowest[-2], rows) == (24, [31, 31, None, 31, 5, None])
    assert shop.locator("[data-chart=rates]").evaluate(drawn)[1][1] == 1 / 32
    assert shop.locator("[data-chart=price]").first.evaluate(drawn) == [[10, 10, 25]]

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
