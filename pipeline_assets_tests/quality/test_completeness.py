"""Is this list whole? And what becomes of the keys that it lacks."""

import json
import random

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.store import (
    API,
    CARDS,
    FIELDS,
    PAGES,
    api,
    blockers,
    card_page,
    cards,
    in_tens,
    links,
    page,
    product_page,
    products,
    redirect,
    shop,
    warnings,
)

STOCK = products()
NEXT = CARDS.replace("{page}", "1") + "next: a.next\n"


def linked(items):
    tens = in_tens(items)[:-1]
    return {
        f"/list/{n}": card_page(ten, f'<a class="next" href="{n + 1}">Next</a>' * (n < len(tens)))
        for n, ten in enumerate(tens, start=1)
    }


def shuffled(seed):
    chance = random.Random(seed)
    return {f"/list/{n}": card_page(chance.sample(STOCK, 10)) for n in range(1, 21)} | {
        "/list/21": card_page([])
    }


SHORT_LISTS = {
    "404": (CARDS, cards(STOCK), {"/list/9": Reply(status=404)}),
    "page one again": (CARDS, cards(STOCK), {"/list/9": cards(STOCK)["/list/1"]}),
    "empty": (CARDS, cards(STOCK), {"/list/9": card_page([])}),
    "home": (CARDS, cards(STOCK), {"/list/9": redirect("/"), "/": card_page(products(3, 500))}),
    "error": (API, api(STOCK), {"/api/9": '{"items": [], "error": "timeout"}'}),
    "cut": (
        NEXT,
        linked(STOCK),
        {"/list/8": linked(STOCK)["/list/8"].partition('<a class="next"')[0]},
    ),
    "thin": (CARDS, cards(STOCK), {"/list/5": card_page(STOCK[40:43])}),
    "shuffled": (CARDS, cards(STOCK), shuffled(1)),
    "slides": (CARDS, cards(STOCK), {"/list/5": card_page([STOCK[39], *STOCK[41:50]])}),
}


@pytest.mark.parametrize("fault", SHORT_LISTS)
def test_a_doubtful_list_warns_and_removes_nothing(days, fault):
    source, sound, broken = SHORT_LISTS[fault]
    days.live(source + "remove_after: 1", sound, sound | broken, sound | broken)
    assert "completeness" in warnings(days.verdict(1))
    assert days.statuses()["missing"] > 0
    assert days.changes("removed") == []


def test_a_key_is_removed_on_its_third_missing_day_and_on_its_seventh_from_a_doubtful_list(days):
    source = CARDS.replace("URL/list/{page}", "['URL/list/{page}', 'URL/other/{page}']")

    def day(others, broken):
        return cards(STOCK) | broken | {"/other/1": card_page(others), "/other/2": card_page([])}

    later = day(products(4, 200), {"/list/10": Reply(status=404)})
    days.live(source, day(products(5, 200), {}), *[later] * 8)
    removed = (
        "SELECT _day, count(*) FROM shop.changes WHERE _change = 'removed' GROUP BY 1 ORDER BY 1"
    )
    assert days.folder.sql(removed) == [(days_ago(5), 1), (days_ago(1), 10)]
    assert days.folder.sql(
        "SELECT DISTINCT _removed FROM shop.latest WHERE _status = 'removed'"
    ) == [(True,)]


@pytest.mark.parametrize(("source", "pages"), [(CARDS, cards), (NEXT, linked)])
def test_a_list_that_merely_shrinks_is_in_no_doubt(days, source, pages):
    verdict = days.live(source, pages(STOCK), *[pages(STOCK[10:])] * 3)
    assert "completeness" not in warnings(days.verdict(2)) | warnings(verdict)
    assert days.statuses() == {"seen": 90, "removed": 10}


def test_a_list_that_loses_keys_and_gets_them_back_is_given_longer(days):
    losses = ([], STOCK[10:15], [], STOCK[20:25], STOCK[20:25], STOCK[20:25])
    days.live(API, *(api([item for item in STOCK if item not in lost]) for lost in losses))
    assert days.statuses() == {"seen": 95, "missing": 5}


CATEGORIES = (
    f"start: URL/\nfollow: {{link: nav a, follow: {{link: li a, fields: {FIELDS}}}}}\nkey: sku\n"
)
SITEMAPS = f"start: {{sitemap: URL/index.xml}}\nfields: {FIELDS}\nkey: sku\n"


def departments(items):
    tens = dict(enumerate(in_tens(items)[:-1]))
    menu = "".join(f'<a href="/c/{n}">{n}</a>' for n in tens)
    index = "".join(f"<sitemap><loc>/{n}.xml</loc></sitemap>" for n in tens)
    pages = shop(items) | {
        "/": page(f"<nav>{menu}</nav>"),
        "/index.xml": f"<sitemapindex>{index}</sitemapindex>",
    }
    for n, ten in tens.items():
        urls = "".join(f"<url><loc>/p/{item['sku']}</loc></url>" for item in ten)
        pages |= {f"/c/{n}": links(ten), f"/{n}.xml": f"<urlset>{urls}</urlset>"}
    return pages


@pytest.mark.parametrize(
    ("source", "broken", "status"),
    [
        (SITEMAPS, {"/3.xml": "<urlset></urlset>"}, "missing"),
        (SITEMAPS, {"/3.xml": Reply(status=500)}, "failed"),
        (CATEGORIES, {"/c/3": redirect("/")}, "failed"),
        (CATEGORIES, {"/c/3": links(STOCK[:4])}, "missing"),
        (CATEGORIES, {"/c/3": Reply(status=404)}, "missing"),
        (CATEGORIES, {"/c/3": page("<p>Nothing here</p>")}, "missing"),
    ],
)
def test_doubt_covers_the_keys_behind_one_list_and_the_rest_count_in_full(
    days, source, broken, status
):
    verdict = days.live(
        source + "remove_after: 1", departments(STOCK), departments(STOCK[:-1]) | broken
    )
    assert next(iter(broken)) in warnings(verdict)["completeness"]
    assert days.statuses() == {"seen": 89, status: 10, "removed": 1}


@pytest.mark.parametrize(
    ("answer", "said"),
    [(Reply(status=404), "is a dead link"), (page("<p>Soon</p>"), "lists nothing")],
)
def test_a_list_that_leads_nowhere_is_named_on_the_first_day_too(days, site, answer, said):
    days.live(CATEGORIES, departments(STOCK) | {"/c/3": answer})
    assert f"1 list in doubt: {site.url}/c/3 {said}" in days.result.out


def test_a_failed_list_is_tried_once_more_and_then_the_next_run_is_a_new_crawl(days, folder, site):
    days.live(CATEGORIES, departments(STOCK) | {"/c/3": Reply(status=403)})
    requests = []
    for _ in range(2):
        site.seen = []
        folder.cli("run")
        requests.append(len(site.targets))
    assert requests == [1, 101]


def test_a_cursor_is_followed_through_empty_pages(days):
    def answer(items, cursor):
        return json.dumps({"items": items, "next": cursor})

    pages = {
        "/api": answer(STOCK[:8], "a"),
        "/api?c=a": answer([], "b"),
        "/api?c=b": answer([], "c"),
    }
    source = API.replace("/{page}", "?c={cursor}") + "next: next"
    assert days.live(source, pages | {"/api?c=c": answer(STOCK[8:10], None)}).summary.rows == 10


def test_a_cursor_that_never_ends_is_given_up_without_blame(days, site):
    def endless(seen):
        return json.dumps({"items": [] if seen.query else STOCK, "next": f"c{len(site.seen)}"})

    verdict = days.live(API.replace("/{page}", "?c={cursor}") + "next: next", {"/api": endless})
    assert (verdict.summary.rows, verdict.warnings, len(site.targets)) == (100, [], 22)


ONE_PAGE = API.replace("/{page}", "")
FIRST_TEN = json.dumps({"items": STOCK[:10]})
LINK = {"Link": '</a.css>; rel=preload, </api2>; rel="next"'}


@pytest.mark.parametrize(
    ("source", "pages", "said"),
    [
        (NEXT, {"/list/1": card_page(STOCK[:10], """<a class="next" href="javascript:go('2')">Next</a>""")}, "load_more"),
        (NEXT, {"/list/1": card_page(STOCK[:10], '<a class="next" href="#" data-page="2">Next</a>')}, "load_more"),
        (NEXT.replace("a.next", ".next"), {"/list/1": card_page(STOCK[:10], '<button class="next">More</button>')}, "load_more"),
        (NEXT, {"/list/1": card_page(STOCK[:10], '<a rel="next" href="?page=2">Next</a>')}, "[rel=next]"),
        (ONE_PAGE, {"/api": Reply(FIRST_TEN, headers=LINK)}, "next: {header: Link}"),
        (ONE_PAGE, {"/api": Reply(FIRST_TEN, headers={"X-Total-Count": "100"})}, "{page}"),
        (ONE_PAGE, {"/api": json.dumps({"items": STOCK[:10], "meta": {"totalCount": 100}})}, "meta.totalCount"),
        (ONE_PAGE, {"/api": json.dumps({"items": STOCK[:10], "links": {"next": "/api?p=2"}})}, "next: links.next"),
        (CARDS + "total: .count", cards(STOCK[:10]) | {"/list/1": card_page(STOCK[:10], '<p class="count">1-10 of 1,345</p>')}, "10 of the 1,345"),
    ],
)  # fmt: skip
def test_a_list_that_shows_more_than_was_read_is_blocked_with_the_key_to_use(
    days, source, pages, said
):
    assert blockers(days.live(source, pages, expect=3)) == {"completeness"}
    assert said in days.result.err


@pytest.mark.parametrize(
    ("source", "pages"),
    [
        (ONE_PAGE + "next: {header: Link}", {"/api": Reply(FIRST_TEN, headers=LINK), "/api2": json.dumps({"items": STOCK[10:20]})}),
        (ONE_PAGE + "mode: append", {"/api": Reply(json.dumps({"items": STOCK[:20], "total": 99}), headers=LINK)}),
        (ONE_PAGE, {"/api": json.dumps({"items": STOCK[:20], "total": 4599, "currency": "USD"})}),
        (ONE_PAGE.replace("each: items", "each: items[?stock != 'x'] | [:20]"), {"/api": json.dumps({"items": STOCK, "total": 100})}),
        (CARDS + "total: .count", cards(STOCK[:20]) | {"/list/1": card_page(STOCK[:10], '<p class="count">20 lamps under $500</p>')}),
        (API.replace("URL/api/{page}", "[URL/api/1, URL/api/2]"), api(STOCK[:20], total=20)),
        (NEXT, {"/list/1": card_page(STOCK[:20], '<a class="next disabled" href="javascript:go(2)">Next</a>')}),
        (NEXT, linked(STOCK[:20]) | {"/list/2": card_page(STOCK[10:20], '<a class="next" href="javascript:void(0)">Next</a>')}),
    ],
)  # fmt: skip
def test_a_list_that_was_read_as_far_as_it_is_meant_to_be_passes(days, source, pages):
    verdict = days.live(source, pages)
    assert (verdict.summary.rows, verdict.warnings) == (20, [])


@pytest.mark.parametrize(("total", "is_blocked"), [(102, False), (103, True)])
def test_over_two_percent_short_of_the_total_blocks_and_less_warns(days, total, is_blocked):
    verdict = days.live(API + "total: n", api(STOCK, n=total), expect=3 * is_blocked)
    assert "completeness" in (blockers(verdict) if is_blocked else warnings(verdict))


def test_pages_that_count_from_zero_are_noticed_and_the_day_is_then_read_whole(days, folder, site):
    pages = {f"/api/{n}": json.dumps({"items": ten}) for n, ten in enumerate(in_tens(STOCK))}
    assert "first_page: 0" in warnings(days.live(API, pages))["completeness"]
    folder.add_source(API.replace("URL", site.url) + "first_page: 0")
    site.pages = {}
    folder.cli("rebuild", "shop")
    assert days.statuses() == {"seen": 100}


def test_a_page_zero_that_is_the_last_page_is_no_news(days):
    assert days.live(API, api(STOCK) | {"/api/0": api(STOCK)["/api/10"]}).warnings == []


def test_paging_ends_where_the_page_number_is_ignored(days, site):
    site.fallback = lambda seen: json.dumps({"items": random.Random(seen.path).sample(STOCK, 100)})
    assert days.live(API, {}).summary.rows == 100
    assert len(site.targets) == 5


@pytest.mark.parametrize("pager", [[1], [0, 1, 2]])
def test_paging_ends_where_links_carry_a_session_id(days, site, pager):
    def listed(seen):
        number, token = int(seen.query.get("page", 0)), f"sid={len(site.seen)}"
        more = "".join(
            f'<a class="next" href="/?page={(number + n) % 3}&{token}"></a>' for n in pager
        )
        return links(in_tens(STOCK)[number], more, f"?{token}")

    pages = {f"/p/{item['sku']}": product_page(item) for item in STOCK} | {"/": listed}
    verdict = days.live(PAGES + "fetch: {max_pages: 300}", pages)
    assert verdict.summary.rows == 30


@pytest.mark.parametrize(
    "reject", [{"sku": "bad", "price": "Call"}, {"sku": "", "title": "Advert"}]
)
def test_a_recurring_reject_does_not_stop_removals(days, reject):
    feeds = (
        {"/list/1": card_page([STOCK[0] | reject, *STOCK[gone:]]), "/list/2": card_page([])}
        for gone in range(0, 10, 2)
    )
    verdict = days.live(CARDS, *feeds)
    assert days.statuses() == {"seen": 92, "missing": 4, "removed": 4}
    assert ("rejection_rate" in warnings(verdict)) == bool(reject["sku"])


def test_a_row_whose_key_cannot_be_read_protects_its_page_and_no_other(days):
    broken = cards([item | {"sku": ""} if item is STOCK[3] else item for item in STOCK[:-1]])
    days.live(CARDS, cards(STOCK), *[broken] * 3)
    assert days.statuses() == {"seen": 98, "quarantined": 1, "removed": 1}


def test_a_card_that_lost_its_link_protects_the_product_behind_it(days):
    source = PAGES.replace("follow: {link: li a", "each: li\nfollow: {link: a") + "remove_after: 1"
    sound = shop(STOCK[:30])
    days.live(source, sound, sound | {"/": sound["/"].replace('href="/p/p7"', "")})
    assert days.statuses() == {"seen": 29, "quarantined": 1}


def test_a_feed_in_append_mode_keeps_what_scrolls_away_also_within_a_day(days, folder, site):
    feeds = (api(products(10, first)) for first in range(0, 50, 10))
    verdict = days.live(API + "mode: append", *feeds)
    site.pages = api(products(10, 45))
    folder.cli("run")
    assert (verdict.warnings, days.statuses()) == ([], {"seen": 55})


ORDERS = """
start: URL/orders?since={watermark}&page={page}
each: items
fields: {id: id, updated: {jmespath: updated, type: date}}
key: id
incremental: {field: updated, initial: 2020-01-01}
"""


@pytest.mark.parametrize(
    ("second_page", "code", "watermark"),
    [
        ('{"items": []}', 0, "2021-05-01"),
        ('{"items": [{"id": 2, "updated": "2072-01-01"}]}', 0, "2021-05-01"),
        ('{"items": [], "error": "timeout"}', 0, "2020-01-01"),
        (Reply("", 202, {"x-amzn-waf-action": "challenge"}), 3, "2020-01-01"),
        (page("<h1>Are you a robot?</h1>"), 3, "2020-01-01"),
    ],
)
def test_the_watermark_passes_neither_a_gap_nor_the_fetch_time(
    days, folder, site, time_machine, second_page, code, watermark
):
    answers = {"1": '{"items": [{"id": 1, "updated": "2021-05-01"}]}', "2": second_page}
    days.live(
        ORDERS,
        {"/orders": lambda seen: answers.get(seen.query["page"], '{"items": []}')},
        expect=code,
    )
    time_machine.move_to(days_ago(-1))
    folder.cli("run", expect=code)
    assert site.seen[-1].query["since"] == watermark


def test_records_that_a_watermark_lists_may_all_have_changed(days, folder, site, time_machine):
    def orders(state, day):
        items = [{"id": n, "updated": f"2021-05-0{day}", "state": state(n)} for n in range(20)]
        return {"/orders": lambda seen: json.dumps({"items": items * (seen.query["page"] == "1")})}

    days.live(
        ORDERS.replace("id: id,", "id: id, state: state,"), orders(lambda n: "abcde"[n % 5], 1)
    )
    time_machine.move_to(days_ago(-1))
    site.pages = orders(lambda n: "shipped", 2)
    assert "passed and loaded" in folder.cli("run").out


def test_a_next_link_that_gives_the_first_page_again_is_doubted_on_the_first_day(days):
    first = linked(STOCK)["/list/1"]
    verdict = days.live(NEXT, {"/list/1": first, "/list/2": first})
    assert "its next page is repeated" in warnings(verdict)["completeness"]
