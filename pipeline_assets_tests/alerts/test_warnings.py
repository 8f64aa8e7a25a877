"""Warnings reach the owner once, and a watch can name `_status`."""

import pytest

from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.store import PAGES, product_page, products, shop

STOCK = products(20)


@pytest.fixture
def news(folder, site, new_site, time_machine):
    receiver = Receiver(new_site())

    def on_next_day(pages, source=PAGES, runs=1):
        folder.add_source(source.replace("URL", site.url) + f"alerts: {receiver.channel}")
        site.pages, before = pages, len(receiver.alerts)
        time_machine.move_to(days_ago(-1))
        for _ in range(runs):
            folder.cli("run")
        return [own["message"] for own in receiver.alerts[before:]]

    return on_next_day


def test_a_warning_is_told_once_and_shown_in_the_report(news, folder):
    assert news(shop(STOCK)) == []
    (told,) = news(shop(STOCK[4:]), runs=2)
    assert "key_churn: 4 keys are missing, far more than usual" in told
    folder.cli("report", "--output", folder.root / "report.html")
    report = (folder.root / "report.html").read_text()
    assert "4 keys are missing" in report and "needs attention" in report
    assert news(shop(STOCK[4:])) == []


def test_a_key_that_stays_failed_is_told_on_the_third_day_and_another_is_news_again(news):
    def failing(*skus):
        return shop(STOCK) | {f"/p/{sku}": Reply(status=403) for sku in skus}

    days = [failing(), failing("p1"), *[failing("p1", "p2")] * 4]
    assert [len(news(pages)) for pages in days] == [0, 0, 0, 1, 1, 0]


def test_a_watch_can_name_the_status(news):
    source = (
        PAGES
        + "remove_after: 2\nwatch:\n  gone: _status = 'removed'\n  back: old._status <> 'seen' AND _status = 'seen'\n"
    )
    told = [news(shop(items), source, runs=2) for items in (STOCK, *[STOCK[1:]] * 3, STOCK)]
    assert [len(own) for own in told] == [0, 0, 1, 0, 1]
    assert "Café chair 0, _status removed (was missing)" in told[2][0]


@pytest.mark.parametrize(
    "sold_out",
    [
        {"price": "", "stock": "Sold out"},
        {"price": "", "stock": "Not in stock"},
        {"price": "Sold out", "stock": "Back in stock soon"},
        {"price": "", "stock": "", "more": "<em>Sold out</em>"},
    ],
)
def test_a_product_that_sells_out_may_hide_its_required_price(news, folder, sold_out):
    source = (
        PAGES.replace("type: price", "type: price, required: true")
        + "watch: {out: old.in_stock AND NOT in_stock}\n"
    )
    news(shop(STOCK), source)
    (told,) = news(shop(STOCK) | {"/p/p1": product_page(STOCK[1] | sold_out)}, source)
    assert "Lamp 1, in_stock false (was true)" in told
    assert folder.sql("SELECT price, _status FROM shop.latest WHERE sku = 'p1'") == [(None, "seen")]


@pytest.mark.parametrize("stock", ["In stock", ""])
def test_a_row_that_does_not_say_it_is_sold_out_needs_its_price(days, stock):
    source = PAGES.replace("type: price", "type: price, required: true")
    pages = shop(STOCK) | {"/p/p1": product_page(STOCK[1] | {"price": "", "stock": stock})}
    assert days.live(source, pages).summary.rejects == 1
