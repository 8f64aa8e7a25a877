"""What `latest`, `history` and `changes` say."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets_tests.support.folder import RELATIONS, Folder, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, card, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

URL = "http://127.0.0.1:9"


def load(folder, days, source=SOURCE, expect=0):
    folder.add_source(source.format(url=URL) + "\nremove_after: 1")
    dates = [days_ago(ago) for ago in range(len(days), 0, -1)]
    for day, pages in zip(dates, days, strict=True):
        folder.archive(day, URL, pages)
    folder.backfill(dates[0], dates[-1], expect=expect)
    return dates


def test_present_absent_and_back_is_removed_then_added(folder):
    one, two, three = load(folder, [listing(stock(n)) for n in (5, 4, 5)])
    assert folder.sql("SELECT _day, _change FROM shop.changes WHERE sku = 'p4' ORDER BY 1") == [
        (one, "added"),
        (two, "removed"),
        (three, "added"),
    ]
    spans = "SELECT _valid_from, _valid_to FROM shop.history WHERE sku = '{}' ORDER BY 1"
    assert folder.sql(spans.format("p4")) == [(one, two), (three, None)]
    assert folder.sql(spans.format("p0")) == [(one, None)]
    latest = "SELECT _first_seen, _last_seen, _removed FROM shop.latest WHERE sku = 'p4'"
    assert folder.sql(latest) == [(one, three, False)]


def test_a_change_names_its_field_and_both_values(folder):
    _, day = load(folder, [listing(stock(5)), listing(stock(5) | {"p1": "12.50"})])
    changes = "SELECT _day, sku, _field, _old, _new FROM shop.changes WHERE _change = 'changed'"
    assert folder.sql(changes) == [(day, "p1", "price", "10", "12.5")]


def test_every_relation_says_when_and_where(folder):
    load(folder, [listing(stock(100) | {"p0": ""})])
    for relation in RELATIONS:
        stamps = folder.sql(f"SELECT DISTINCT _day, _url, hour(_fetched_at) FROM shop.{relation}")
        assert stamps == [(days_ago(1), f"{URL}/", 6)]


@pytest.mark.parametrize(
    ("page", "removed"),
    [
        (Reply(status=404), True),
        (Reply(status=500), False),
        (Reply(status=403), False),
        ("<h1>Are you a robot?</h1>", False),
        ("<b class=sku>p3</b><p class=price>Call us</p>", False),
    ],
)
def test_only_a_page_that_is_gone_removes_its_product(folder, page, removed):
    pages = catalogue(stock(20))
    first, _ = load(folder, [pages, pages | {"/p/p3": page}], DEEP_SOURCE)
    assert folder.sql("SELECT _last_seen, _removed FROM shop.latest WHERE sku = 'p3'") == [
        (first, removed)
    ]


def test_a_product_is_removed_on_the_first_day_that_can_tell(folder):
    pages = catalogue(stock(20))
    days = [
        pages,
        pages | {"/p/p19": Reply(status=500)},
        catalogue(stock(19)),
        catalogue(stock(19)),
    ]
    dates = load(folder, days, DEEP_SOURCE)
    assert folder.sql("SELECT _day, sku FROM shop.changes WHERE _change = 'removed'") == [
        (dates[2], "p19")
    ]


@pytest.mark.parametrize(
    "unseen", [Reply(status=500), "<b class=sku>p3</b><p class=price>Call us</p>"]
)
def test_a_product_unseen_for_days_is_compared_with_its_last_sighting(folder, unseen):
    def day(price):
        return catalogue(stock(20) | {"p3": price})

    hidden = day("10") | {"/p/p3": unseen}
    dates = load(folder, [day("10"), hidden, day("11"), hidden, hidden, day("12")], DEEP_SOURCE)
    changes = "SELECT _day, _change, _old, _new FROM shop.changes WHERE sku = 'p3' ORDER BY 1"
    assert folder.sql(changes) == [
        (dates[0], "added", None, None),
        (dates[2], "changed", "10", "11"),
        (dates[5], "changed", "11", "12"),
    ]


def test_an_accepted_unfinished_crawl_removes_nothing(folder):
    pages = catalogue(stock(30))
    _, day = load(folder, [pages, pages | {"/list/1": Reply(status=500)}], DEEP_SOURCE, expect=3)
    folder.cli("accept", "shop", "--day", day, "--reason", "Part of it will do")
    assert folder.sql("SELECT count(*), count_if(_removed) FROM shop.latest") == [(30, 0)]


def test_keys_of_two_fields_do_not_run_together(folder):
    page = "<li><b>a</b><i>bc</i></li><li><b>ab</b><i>c</i></li>"
    load(folder, [{"/": page}], "start: {url}/\neach: li\nfields: {{x: b, y: i}}\nkey: [x, y]")
    assert folder.sql("SELECT x, y FROM shop.latest ORDER BY x") == [("a", "bc"), ("ab", "c")]


def test_the_day_keeps_its_morning_crawl_when_the_noon_one_is_blocked(folder):
    folder.add_source(SOURCE.format(url=URL))
    folder.archive(days_ago(1), URL, listing(stock(10)), hour=6)
    folder.archive(days_ago(1), URL, listing(stock(10, "")), hour=12)
    folder.cli("run", "--day", "yesterday", expect=3)
    loaded = folder.tables()
    assert folder.sql("SELECT count(*), hour(max(_fetched_at)) FROM shop.records") == [(10, 6)]
    crawls = folder.sql("SELECT verdict, loaded FROM shop.crawls ORDER BY crawl")
    assert crawls == [("passed", True), ("blocked", False)]
    folder.cli("rebuild", "shop")
    assert folder.tables() == loaded


def test_latest_keeps_june_when_march_is_backfilled(folder):
    folder.add_source(SOURCE.format(url=URL))
    march, june = days_ago(100), days_ago(8)
    for day, price in ((june, "20"), (march, "15")):
        folder.archive(day, URL, listing(stock(5, price)))
        folder.cli("run", "--day", day)
    latest = "SELECT DISTINCT price, _first_seen, _last_seen FROM shop.latest"
    assert folder.sql(latest) == [(20, march, june)]
    assert folder.sql(
        "SELECT DISTINCT _day, _old, _new FROM shop.changes WHERE _field = 'price'"
    ) == [(june, "15", "20")]


def test_an_untracked_field_makes_no_history_until_it_is_tracked(folder):
    untracked = SOURCE.replace("required: true", "track: false")
    days = load(folder, [listing(stock(3)), listing(stock(3, "11"))], untracked)
    assert folder.value("SELECT count(*) FROM shop.history") == 3
    assert folder.sql("SELECT DISTINCT price FROM shop.latest") == [(11,)]
    folder.add_source(SOURCE.format(url=URL))
    folder.cli("run", "--day", days[1])
    assert folder.value("SELECT count(*) FROM shop.history") == 6


def test_fields_may_have_the_names_of_sql_words(folder):
    source = (
        "start: {url}/\neach: li\nfields: {{select: .sku, Order: .title, größe: p}}\nkey: select"
    )
    load(folder, [listing(stock(3)), listing(stock(3, "11"))], source)
    assert folder.sql("SELECT DISTINCT _field FROM shop.changes WHERE _field NOTNULL") == [
        ("größe",)
    ]


@settings(max_examples=8)
@given(
    st.lists(
        st.dictionaries(st.sampled_from("abc"), st.sampled_from(["10", "11"]), min_size=1),
        min_size=2,
        max_size=6,
    )
)
def test_history_and_latest_agree_with_what_each_day_showed(tmp_path_factory, shown):
    folder = Folder(tmp_path_factory.mktemp("project"))
    dates = load(folder, [listing(products) for products in shown])
    spans = folder.sql("SELECT sku, price, _valid_from, _valid_to FROM shop.history")
    removals = folder.sql("SELECT _day, sku FROM shop.changes WHERE _change = 'removed'")
    current, last_prices = {}, {}
    for day, products in zip(dates, shown, strict=True):
        last_prices |= {sku: Decimal(price) for sku, price in products.items()}
        current = {sku: last_prices[sku] for sku in current if (day, sku) not in removals}
        current |= {sku: last_prices[sku] for sku in products}
        assert not any((day, sku) in removals for sku in products)
        valid = [
            (s, p) for s, p, since, until in spans if since <= day and (not until or day < until)
        ]
        assert sorted(valid) == sorted(current.items())
    assert sorted(
        folder.sql("SELECT sku, price, _status = 'seen', _removed FROM shop.latest")
    ) == sorted(
        (sku, price, sku in shown[-1], sku not in current) for sku, price in last_prices.items()
    )


@pytest.mark.parametrize(("expect", "removed_on"), [("", 7), ("expect: ul", 1)])
def test_a_list_gone_silent_keeps_its_products_for_a_week_unless_it_is_vouched_for(
    folder, expect, removed_on
):
    source = DEEP_SOURCE.replace("{url}/", "[{url}/, {url}/sale]") + expect
    usual = catalogue(stock(20)) | {
        "/sale": "<ul></ul><li><a href=/p/x></a><a class=next href=/sale2>"
    }
    usual |= {
        "/sale2": "<ul></ul><li><a href=/p/y></a>",
        "/p/x": card("x", "5"),
        "/p/y": card("y", "5"),
    }
    dates = load(folder, [usual, *[usual | {"/sale": "<ul></ul>"}] * 8], source)
    removals = folder.sql("SELECT sku, _day FROM shop.changes WHERE _change = 'removed' ORDER BY 1")
    assert removals == [("x", dates[removed_on]), ("y", dates[removed_on])]
