"""The report of one eventful week, in a real browser."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from pipeline_assets.quality.acceptance import accept
from pipeline_assets.report import listings, search_index
from pipeline_assets_tests.support import offline
from pipeline_assets_tests.support.folder import Folder, days_ago

SOURCE = f"""{offline.ITEMS}
fields:
  sku: sku
  title: title
  url: url
  price: {{jmespath: price, type: price, max: 500}}
  in_stock: {{jmespath: stock, type: bool}}
key: sku
"""
MARKUP = "</script><img src=x onerror=window.hit=1><b>x</b>'); --"
LONG = "Professional cordless hammer drill with brushless motor, two batteries and a case, " * 2
TITLES = {0: MARKUP, 1: f"{LONG}18 V", 2: f"{LONG}24 V", 30: "Crème brûlée torch"}


def shop(ago, price_of_p60="£70"):
    rows = {
        n: {"sku": f"p{n}", "title": TITLES.get(n, f"Lamp {n}"), "price": f"£{10 + n}", "stock": True, "url": f"{offline.URL}/{n}"}
        for n in range(100)
    }  # fmt: skip
    rows[0]["url"] = "javascript:window.hit=1"
    rows[60]["price"] = price_of_p60
    rows[30]["price"] = {1: None, 0: "£48"}.get(ago, "£24")
    for n in range(50, 55) if ago == 7 else ():
        rows[n]["price"] = "£9999"
    if ago <= 2:
        del rows[40]
    if ago == 0:
        for n in range(19):
            rows[n]["price"] = f"£{9 + n}"
        rows[41]["stock"] = False
        del rows[42]
        rows[43]["price"] = "£9999"
        rows[100] = {"sku": "p100", "title": "New kettle", "price": "£30", "stock": True}
    return offline.items(*list(rows.values())[: 5 if ago == 9 else None])


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Nine days ago it was blocked, and seven days ago accepted."""
    folder, agos = Folder(tmp_path_factory.mktemp("week")), (10, 9, 7, 3, 2, 1, 0)
    folder.add_source(SOURCE)
    for ago in agos:
        folder.archive(days_ago(ago), offline.URL, shop(ago), hour=0)
    for hour, price in ((1, "£9"), (2, "£70")):
        folder.archive(days_ago(3), offline.URL, shop(3, price), hour=hour)
    offline.check(folder, *map(days_ago, agos[:3]))
    accept(folder.source(), days_ago(7), "Five prices were typos.", new_baseline=False)
    offline.check(folder, *map(days_ago, agos[2:]))
    offline.load(folder, *map(days_ago, agos))
    folder.cli("prune", "shop", "--keep-days", 8)
    return folder


def written(folder, name="report.html"):
    folder.cli("report", "--output", folder.root / name)
    return (folder.root / name).as_uri()


@pytest.fixture(scope="module")
def address(week):
    return written(week)


@pytest.fixture
def report(page, address):
    page.goto(address)
    return page


def names(page, kind):
    return page.locator(f"#shop-{kind} .product > bdi").all_text_contents()


def test_every_price_move_can_be_reached_with_its_whole_name(report):
    assert "20 prices moved" in report.inner_text("#overview")
    rows = report.locator("#shop-moved tbody tr:visible")
    assert rows.count() == 10
    report.get_by_text("Show all 20").click()
    assert rows.count() == 20
    assert re.search(r"£24.00 → £48.00\s+empty in between\s+\+100.0%", rows.first.inner_text())
    assert {*TITLES.values()} <= {*names(report, "moved")}
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_products_that_came_went_or_sold_out_are_listed(report):
    assert "New kettle" in names(report, "added")
    assert names(report, "removed") == ["Lamp 40"]
    assert names(report, "sold-out") == ["Lamp 41"]
    assert names(report, "missing") == ["Lamp 42", "Lamp 43"]
    report.locator("#overview").get_by_text("1 sold out").click()
    expect(report.locator("#shop-sold-out .product")).to_be_in_viewport()


def test_the_search_gives_a_products_history(report):
    report.fill("#search", "TORCH creme")
    report.locator("#results button").click()
    changes = report.locator("dialog td:last-child").all_inner_texts()
    assert changes == ["price: empty → £48.00", "price: £24.00 → empty", "first seen"]
    assert report.inner_text("dialog .prices").split() == ["£48.00", "£24.00"]
    report.keyboard.press("Escape")
    report.fill("#search", "p4")
    expect(report.locator("#found")).to_have_text("11 found.")
    assert report.locator("#results bdi").first.inner_text() == "Lamp 4"


def test_a_sale_of_an_hour_is_in_the_history(report):
    report.fill("#search", "p60")
    report.locator("#results button").click()
    assert "within the day: £9.00 → £70.00" in report.inner_text("dialog")


def test_scraped_text_stays_text(report):
    report.fill("#search", "onerror")
    report.locator("#results button").click()
    assert report.inner_text("dialog h2") == MARKUP
    assert report.locator("img").count() == 0 and report.evaluate("window.hit") is None
    links = report.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert all(link.startswith(("#", offline.URL)) for link in links)
    assert f"{offline.URL}/30" in links


def test_a_past_day_opens_by_click_or_keyboard(report):
    panel = report.locator(".panel:visible")
    assert panel.count() == 0
    report.click("#overview .day.blocked")
    assert "5 rows; the least that passes is 75" in panel.inner_text()
    assert f"pipeline accept shop --day {days_ago(9)}" in panel.inner_text()
    report.focus(".calendar a.day.blocked")
    report.keyboard.press("Tab")
    assert "Five prices were typos." in panel.inner_text()


def test_a_chart_gives_a_days_values(report):
    chart = report.locator(".chart").first
    chart.locator(".blocked circle").hover(force=True)
    told = f"{days_ago(9):%a %-d %b %Y}\nrows: 5\npasses: 75 to 200\nblocked"
    assert chart.locator("output").inner_text() == told


def test_charts_print_and_turn_dark(report):
    def stroke(selector):
        colour = report.locator(selector).first.evaluate("e => getComputedStyle(e).stroke")
        return min(map(int, re.findall(r"\d+", colour)))

    report.emulate_media(color_scheme="dark")
    assert stroke(".plot line") < 60 and stroke(".line") > 100
    report.emulate_media(media="print")
    assert stroke(".plot line") > 200 and stroke(".line") < 60
    assert report.locator(".line").first.bounding_box()["width"] > 100
    assert report.locator(".panel.blocked").is_visible()


def test_a_report_that_is_opened_later_says_its_age(page, address):
    page.clock.set_fixed_time(datetime.now(UTC) + timedelta(days=3, minutes=1))
    page.goto(address)
    assert "This report is 3 days old" in page.inner_text("#outdated")
    assert page.get_attribute("#source-shop time", "data-age") == "3 days ago"
    assert "fresh" not in page.inner_text("main")


def test_it_says_what_it_leaves_out(week, page, monkeypatch):
    monkeypatch.setattr(listings, "MAX_ROWS", 12)
    monkeypatch.setattr(search_index, "MAX_PRODUCTS", 60)
    page.goto(written(week, "short.html"))
    assert "The search lacks 41 of shop's 101 products" in page.inner_text("footer")
    note = page.inner_text("#shop-moved .left-out")
    assert "lists 12 and leaves out 8" in note
    assert "p18" in week.cli("query", note.split('"')[1]).out


def test_a_warning_is_at_the_top_when_most_rows_went(folder, page):
    folder.add_source(SOURCE.replace("url: url", "") + "checks: {volume: {action: warn}}")
    for ago, count in ((1, 30), (0, 5)):
        rows = ({"sku": f"p{n}", "title": f"Lamp {n}", "price": f"£{9 + n}", "stock": True} for n in range(count))  # fmt: skip
        offline.run(folder, days_ago(ago), offline.items(*rows), hour=0)
    page.goto(written(folder))
    assert page.inner_text("h1") == "shop needs attention"
    assert "volume: 5 rows" in page.inner_text(".problem.warned")
    assert "25 missing" in page.inner_text("#overview")


@given(st.dictionaries(st.text(), st.integers(0, 1000)), st.integers(0, 3000))
def test_shares_of_the_search_waste_no_room(wanted, room):
    shares = search_index.fair_shares(wanted, room)
    assert all(shares[name] <= wanted[name] for name in wanted)
    assert sum(shares.values()) == min(room, sum(wanted.values()))
