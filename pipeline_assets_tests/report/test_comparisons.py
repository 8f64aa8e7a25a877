"""The report's section on a comparison, in a real browser."""

import pytest
from playwright.sync_api import expect

from pipeline_assets_tests.compare.market import TODAY, Market, listing
from pipeline_assets_tests.report.test_report import MARKUP, written
from pipeline_assets_tests.support.folder import Folder, days_ago

KETTLE, TOASTER = "Acme Kettle KT-2000 1.7 l", "Acme Toaster TS-400X"
CATALOGUE = f"""\
sku,title,price,url
K,{KETTLE},30.00,javascript:window.hit=1
T,{TOASTER},50.00,http://127.0.0.1:9/toaster
B,Brava Espresso Beans 500 g,10.00,
X,{MARKUP},5.00,
"""


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Today north cuts its kettle, and south's cheap toaster is sold out."""
    market = Market(Folder(tmp_path_factory.mktemp("market")))
    market.folder.write("catalogue.csv", CATALOGUE)
    for day, kettle in ((days_ago(1), "€32"), (TODAY, "€24")):
        market.load("north", day, [listing("k", KETTLE, kettle), listing("t", TOASTER, "€55")])
        south = [
            listing("1", KETTLE, "€36"),
            listing("2", TOASTER, "€40", in_stock=False),
            listing("3", "Brava Espresso Beans 500 g", "€99"),
        ]
        market.load("south", day, south)
    return market


def compared(market, keys="catalogue: catalogue.csv"):
    market.define(f"sources: [north, south]\n{keys}")
    for day in (days_ago(1), TODAY):
        market.run(day)
    return market.folder


def cells(page, kind):
    rows = page.locator(f"#prices-{kind} tbody tr").all_text_contents()
    return [" ".join(row.replace("details", "").split()) for row in rows]


def test_position_index_undercuts_and_pairs_to_review(market, page):
    page.goto(written(compared(market)))
    answer = "We are cheapest on 1 of 2 products. 1 is undercut, 1 newly. 1 pair to review."
    assert answer in page.inner_text(".answer")
    assert "price_gaps" in page.inner_text(".problem.warned")
    assert cells(page, "undercuts") == [f"{KETTLE} K €30.00 north €24.00 new \u221220.0%"]
    assert cells(page, "leads") == [f"{TOASTER} T €50.00 north €55.00 +10.0%"]
    assert "south €99.00" in cells(page, "review")[0]
    assert MARKUP in "".join(cells(page, "unmatched"))
    assert page.locator("img, a[href^=javascript]").count() == 0
    chart = page.locator("#comparison-prices .chart")
    chart.locator("g[data-line='our prices'] circle").last.hover(force=True)
    # Ours is the geometric mean of 30/30 and 50/55.
    assert chart.locator("output").inner_text().endswith("95.3\nnorth: 80.0\nsouth: 120.0")

    page.click("#prices-undercuts button")
    expect(page.locator("dialog tr")).to_have_count(2)
    assert page.locator("dialog a").count() == 0
    page.locator("dialog").get_by_text("history").first.click()
    expect(page.locator("dialog")).to_contain_text("price: €32.00 → €24.00")


def test_without_a_catalogue_it_says_who_is_cheapest(market, page):
    page.goto(written(compared(market, "")))
    assert "north is cheapest on 1 of the 1 product that" in page.inner_text(".answer")
    assert cells(page, "cheapest")[0].endswith("north €24.00 €30.00 2")
