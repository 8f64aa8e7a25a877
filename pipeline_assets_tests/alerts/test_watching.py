import pytest

from pipeline_assets_tests.alerts.receivers import Receiver
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

WATCH = "watch: {cheap: price < 8, dropped: price < old.price -- any drop}\n"


@pytest.fixture
def receiver(new_site):
    return Receiver(new_site())


def test_each_condition_alerts_once_when_it_becomes_true(folder, site, receiver):
    folder.add_source(SOURCE.format(url=site.url) + receiver.keys + WATCH)
    folder.archive(days_ago(3), site.url, listing(stock(20)))
    folder.archive(days_ago(2), site.url, listing(stock(20) | {"p9": "9.00"}))
    folder.archive(days_ago(1), site.url, listing(stock(19)))
    folder.backfill(days_ago(3), days_ago(1))
    assert receiver.alerts == []

    def news(**prices):
        site.pages, before = listing(stock(20) | prices), len(receiver.alerts)
        folder.cli("run")
        return receiver.titles[before:]

    assert news(p0="7.00", p19="9.50") == ["shop: 1 cheap, 2 dropped"]
    assert f"Item p19, price 9.50 (was 10.00)\n    {site.url}/" in receiver.last
    assert news(p0="7.00", p19="9.50") == []
    assert news(p0="6.00") == ["shop: 1 dropped"]
    assert "price 6.00 (was 7.00)" in receiver.last
    assert news() == []
    assert news(p0="7.00", new="3.00") == ["shop: 2 cheap, 1 dropped"]


def test_a_long_digest_is_cut_and_a_faulty_condition_is_told_once(folder, site, receiver):
    watch = "watch: {cheap: price < 20, odd: title > price + 1}"
    folder.add_source(SOURCE.format(url=site.url) + receiver.keys + watch)
    site.pages = listing(stock(25))
    for _ in range(2):
        assert "`odd` cannot be evaluated" in folder.cli("run").err
    assert receiver.titles == ["shop: 25 cheap, odd is faulty"]
    assert "and 15 more" in receiver.last


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("text", "<b>x</b> *y*"),
        ("html", "&lt;b&gt;x&lt;/b&gt;"),
        ("markdown", r"\<b\>x\</b\> \*y\*"),
    ],
)
def test_a_scraped_title_stays_text(folder, site, receiver, kind, expected):
    keys = f"alerts: ['{receiver.channel}?format={kind}']\n"
    folder.add_source(SOURCE.format(url=site.url) + keys + WATCH)
    site.pages = listing({"<b>x</b> *y* @everyone x'); --": "5.00"})
    folder.cli("run")
    assert expected in receiver.last
    assert "@everyone" not in receiver.last


def test_without_channels_the_digest_is_printed(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + WATCH)
    site.pages = listing({"p0": "5.00"})
    assert "Item p0, price 5.00" in folder.cli("run").err
