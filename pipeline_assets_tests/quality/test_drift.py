"""Do the values, and the keys, still mean the same?"""

import json

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.store import (
    API,
    CARDS,
    PAGES,
    api,
    blockers,
    cards,
    products,
    shop,
    warnings,
)

STOCK = products()


def each(edit, every=1):
    return [item | edit(item) if n % every == 0 else item for n, item in enumerate(STOCK)]


def times(item, factor):
    return f"${float(item['price'][1:]) * factor:.2f}"


BREAKAGES = {
    "every title": (each(lambda item: {"title": "Free delivery"}), "value_drift"),
    "a fifth of the titles": (each(lambda item: {"title": "Sale!"}, 5), "value_drift"),
    "other titles": (each(lambda item: {"title": f"Reviews of {item['sku']}"}), "value_drift"),
    "every price": (each(lambda item: {"price": "$49"}), "value_drift"),
    "stock wording": (each(lambda item: {"stock": "Ready to ship"}), "value_drift"),
    "stock wording of some": (each(lambda item: {"stock": item["stock"].replace("In stock", "Available")}, 3), "value_drift"),
    "mojibake": (each(lambda item: {"title": item["title"].encode().decode("cp1252")}), "value_drift"),
    "Cyrillic mojibake": (each(lambda item: {"title": item["title"].encode().decode("cp1251")}), "value_drift"),
    "lost accents": (each(lambda item: {"title": item["title"].replace("é", "?")}), "value_drift"),
    "list price": (each(lambda item: {"price": times(item, 1.2), "more": f"<p class=pay>{item['price']}</p>"}), "value_drift"),
    "list price of some": (each(lambda item: {"price": times(item, 1.2), "more": f"<b>{item['price']}</b>"}, 4), "value_drift"),
    "price before tax": (each(lambda item: {"price": f"{times(item, 0.8)} ex VAT", "more": f"<p>{item['price']}</p>"}), "value_drift"),
    "new keys": (each(lambda item: {"sku": f"{item['sku']}-0"}), "key_churn"),
    "new keys for a third": (each(lambda item: {"sku": f"{item['sku']}-0"}, 3), "key_churn"),
    "new keys and prices": (each(lambda item: {"sku": f"x{item['sku']}", "title": f"x{item['title']}", "price": times(item, 100)}), "key_churn"),
}  # fmt: skip


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_breakage_is_blocked_for_as_long_as_it_lasts(days, breakage):
    broken, check = BREAKAGES[breakage]
    assert days.live(CARDS, cards(STOCK), *[cards(broken)] * 2, cards(STOCK), expect=3).passed
    assert [blockers(days.verdict(ago)) for ago in (2, 1)] == [{check}] * 2
    assert days.changes() == []


def test_two_fields_that_swap_are_blocked(days):
    source = API.replace("title: title", "title: title, stock: stock")
    swapped = each(lambda item: {"title": item["stock"], "stock": item["title"]})
    days.live(source, api(STOCK), api(swapped), expect=3)
    assert "`title` and `stock` have swapped values in 100 of 100 rows" in days.result.err


@pytest.mark.parametrize(
    ("source", "pages"),
    [
        (PAGES, shop),
        (API.replace("title: title", "price: {jmespath: price, type: price}"), api),
    ],
)
def test_the_last_good_price_is_found_on_product_pages_and_in_json(days, source, pages):
    slipped = each(
        lambda item: {
            "price": times(item, 1.2),
            "more": f"<i>{item['price']}</i>",
            "sale_price": item["price"],
        }
    )
    days.live(source, pages(STOCK[:20]), pages(slipped[:20]), expect=3)
    assert "still stands as the current one" in days.result.err


REAL_MOVES = {
    "a rise": each(lambda item: {"price": times(item, 1.2)}),
    "a rise, with last month's low": each(lambda item: {"price": times(item, 1.2), "more": f"<p>Lowest in 30 days: {item['price']}</p>"}),
    "a rise by the tax rate": each(lambda item: {"price": times(item, 1.2), "more": f"<p>{item['price']} ex VAT</p>"}),
    "struck out": each(lambda item: {"price": times(item, 0.7), "more": f"<del>{item['price']}</del>"}),
    "was": each(lambda item: {"price": times(item, 0.7), "more": f"<p>Was {item['price']}</p>"}),
    "struck by a style sheet alone": each(lambda item: {"price": times(item, 0.7), "more": f"<p class=x7>{item['price']}</p>"}),
    "struck by a style sheet": each(lambda item: {"price": times(item, 0.7), "more": f"<p class=x7>{item['price']}</p> -30%"}),
}  # fmt: skip


@pytest.mark.parametrize("move", REAL_MOVES)
def test_prices_that_really_all_move_load_with_a_warning(days, move):
    verdict = days.live(CARDS, cards(STOCK), cards(REAL_MOVES[move]))
    assert "`price` has moved in 100 of 100 rows" in warnings(verdict)["value_drift"]


def test_a_deep_sale_on_some_items_begins_and_ends(days):
    sale = cards(each(lambda item: {"price": times(item, 0.15)}, 14))
    days.live(CARDS, cards(STOCK), sale, sale, cards(STOCK))
    assert len(days.changes()) == 2 * 8


def test_free_items_do_not_block_and_the_message_names_the_fix(days, folder, site):
    free = cards(each(lambda item: {"price": "$0.00"}, 10))
    assert "min: 0" in warnings(days.live(CARDS, cards(STOCK), free))["price_range"]
    folder.add_source(CARDS.replace("URL", site.url).replace("type: price", "type: price, min: 0"))
    assert "100 rows" in folder.cli("run").out


def test_a_field_that_changes_daily_costs_one_day_and_an_untracked_one_none(days):
    def day(number):
        return api(each(lambda item: {"title": f"Seen by {'ABCD'[number]} {item['sku']}"}))

    days.live(API, *map(day, range(4)), expect=3)
    assert [days.verdict(ago).passed for ago in (2, 1, 0)] == [False, True, True]
    days.folder.add_source(
        API.replace("URL", days.site.url).replace(
            "title: title", "title: {jmespath: title, track: false}"
        )
    )
    assert "the table has 4 days" in days.folder.cli("rebuild", "shop").out


def test_a_feed_that_is_not_declared_as_one_costs_one_day(days):
    days.live(API, *(api(products(30, first)) for first in range(0, 150, 30)), expect=3)
    assert "mode: append" in days.result.err
    assert [days.verdict(ago).passed for ago in (3, 2, 1, 0)] == [False, True, True, True]
    assert "taken to change every day" in warnings(days.verdict(2))["key_churn"]


def test_a_source_with_a_history_does_not_learn_to_live_with_a_slip(days):
    slipped = (
        api(each(lambda item, n=n: {"title": f"Seen by {n}{item['sku']}"})) for n in range(3)
    )
    days.live(API, *[api(STOCK)] * 3, *slipped, expect=3)
    assert days.changes() == []


@pytest.mark.parametrize(
    ("field", "before", "after"),
    [
        ("{jmespath: x, type: int}", lambda n: 1000 + n, lambda n: 1010 + n),
        ("x", lambda n: f"{n % 5 + 2} days ago", lambda n: f"{n % 5 + 3} days ago"),
        ("x", lambda n: ["open", "paid", "sent"][n % 3], lambda n: ["paid", "sent", "sent"][n % 3]),
    ],
)
def test_a_field_that_moves_on_as_such_fields_do_is_not_blocked(days, field, before, after):
    first, second = (
        [item | {"x": value(n)} for n, item in enumerate(STOCK)] for value in (before, after)
    )
    source = API.replace("title: title", f"title: title, x: {field}")
    assert days.live(source, api(first), api(first), api(second)).passed


def test_a_renamed_category_changes_all_of_its_rows_and_only_warns(days):
    def day(name):
        return api(STOCK, category=name)

    source = "start: URL/api/1\nfields: {category: category}\nfollow: {each: items, fields: {sku: sku}}\nkey: sku"
    assert "value_drift" in warnings(days.live(source, day("Lamps"), day("Lighting")))


@pytest.mark.parametrize(("now", "usual"), [("salePrice", "price"), ("price", "maxPrice")])
def test_a_sale_in_json_loads_though_the_usual_price_stays(days, now, usual):
    def day(factor):
        return api(
            each(lambda item: {"price": None} | {now: times(item, factor), usual: item["price"]})
        )

    source = API.replace("title: title", f"price: {{jmespath: {now}, type: price}}")
    assert "value_drift" in warnings(days.live(source, day(1), day(0.8)))


def test_a_flag_may_return_to_the_value_that_all_rows_had(days):
    source = CARDS.replace(
        "in_stock: {css: .stock, contains: In stock}", "on_sale: {css: .stock, contains: Sale}"
    )
    sale = cards(each(lambda item: {"stock": "Sale"}, 2))
    assert days.live(source, cards(STOCK), sale, cards(STOCK)).passed


def test_an_edited_field_warns_and_does_not_block(days, folder, site, time_machine):
    days.live(API, api(STOCK))
    time_machine.move_to(days_ago(-1))
    folder.add_source(API.replace("URL", site.url).replace("title: title", "title: price"))
    assert "`title` was edited" in folder.cli("run").out


@pytest.mark.parametrize(
    ("check", "decayed"),
    [
        ("volume", lambda day: products(round(200 * 0.94**day))),
        (
            "null_rate",
            lambda day: [
                item | {"title": None} if n < 4 * day else item for n, item in enumerate(STOCK)
            ],
        ),
    ],
)
def test_slow_decay_warns_within_the_first_week(days, check, decayed):
    verdict = days.live(
        API.replace("/{page}", ""),
        *({"/api": json.dumps({"items": decayed(day)})} for day in range(6)),
    )
    assert check in warnings(verdict)


def test_a_small_first_day_is_no_measure_of_later_ones(days):
    days.live(API, api(products(15)), *[api(products(650))] * 3)
    assert [set(warnings(days.verdict(ago))) for ago in (2, 1, 0)] == [{"volume"}, set(), set()]


def test_one_day_of_growth_does_not_block_the_days_after_it(days):
    assert days.live(API, api(STOCK), api(products(300)), api(STOCK)).passed


def test_a_smaller_size_that_lasts_a_week_becomes_the_baseline(days):
    days.live(API, api(STOCK), *[api(STOCK[::2])] * 9, expect=3)
    assert [days.verdict(ago).passed for ago in range(8, -1, -1)] == [False] * 7 + [True] * 2
    assert "baseline from now on" in warnings(days.verdict(1))["volume"]


def test_an_added_field_is_no_change_and_voids_no_acceptance(days, folder, site, time_machine):
    days.live(API, api(STOCK), api(STOCK[:50]), expect=3)
    accepted = days_ago(0)
    folder.cli("accept", "shop", "--day", accepted, "--reason", "Smaller", "--new-baseline")
    folder.add_source(
        API.replace("URL", site.url).replace("title: title", "title: title, stock: stock")
    )
    time_machine.move_to(days_ago(-1))
    folder.cli("run")
    assert days.changes() == []
    assert folder.sql("SELECT stock FROM shop.history WHERE sku = 'p1' ORDER BY _day") == [
        (None,),
        ("In stock",),
    ]
    assert "accepted and loaded" in folder.cli("run", "--day", accepted).out
    assert "the table has 3 days" in folder.cli("rebuild", "shop").out


def test_a_day_without_rows_is_never_a_baseline(days, folder, site, time_machine):
    days.live(API, api(STOCK), api([]), expect=3)
    assert "accept" not in days.result.err
    accept = ("accept", "shop", "--day", "today", "--reason", "Closed")
    assert "against nothing" in folder.cli(*accept, "--new-baseline", expect=2).err
    folder.cli(*accept)
    time_machine.move_to(days_ago(-1))
    site.pages = api(STOCK)
    folder.cli("run")
    assert days.statuses() == {"seen": 100}
