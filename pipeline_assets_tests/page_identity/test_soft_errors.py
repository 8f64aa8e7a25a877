"""Is this the page that was asked for?"""

import json

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.store import (
    BANNER,
    CARDS,
    PAGES,
    blockers,
    card_page,
    cards,
    page,
    product_page,
    products,
    redirect,
    shop,
    values,
)

STOCK = products(20)
SOUND = shop(STOCK)
BY_URL = PAGES.replace("key: sku", "").replace("sku: .sku, ", "")
CHALLENGE = (
    "<html><head><title>Just a moment...</title></head><body><script>go()</script></body></html>"
)
LOGIN = '<html><body><h1>Můj účet</h1><form><input name="u"><input type="password"></form></body></html>'
STAND_INS = {
    "home": redirect("/"),
    "category": redirect("/lamps"),
    "another product": redirect("/p/p8"),
    "an unlisted product": redirect("/p/p77"),
    "not found": page(f"{BANNER}<h1>Sorry, we can’t find that page</h1>"),
    "not found, in Czech": page("<h1>Tahle stránka tu není</h1>"),
    "not found, beside a price": page(f"<h1>Hmm, that one has moved on</h1>{BANNER}"),
    "another product's page": SOUND["/p/p8"],
    "consent": page("<h1>We value your privacy</h1><button>Accept all</button>"),
    "login": LOGIN,
    "challenge": CHALLENGE,
    "maintenance": page("<h1>We’ll be right back</h1>"),
    "cut": product_page(STOCK[7]).partition('<p class="stock"')[0],
    "206": Reply(
        product_page(STOCK[7] | {"price": "$1"}), 206, {"Content-Range": "bytes 0-400/9000"}
    ),
    "202": Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    "stale": Reply(product_page(STOCK[7] | {"price": "$9"}), headers={"Age": "2592000"}),
}
ELSEWHERE = {
    "/lamps": page(f"<h1>Lamps</h1>{BANNER}"),
    "/p/p77": product_page(products(1, 77)[0]),
}


@pytest.mark.parametrize("stand_in", STAND_INS)
def test_a_page_that_stands_in_for_a_product_has_failed_day_after_day(days, stand_in):
    broken = SOUND | ELSEWHERE | {"/p/p7": STAND_INS[stand_in]}
    verdict = days.live(BY_URL, SOUND, broken, broken)
    assert (verdict.summary.failed_pages, verdict.summary.rejects) == (1, 0)
    assert days.statuses() == {"seen": 19, "failed": 1}
    assert days.changes() == []


@pytest.mark.parametrize(
    "stand_in",
    ["home", "category", "another product", "not found", "consent", "login", "challenge", "cut"],
)
def test_the_sites_other_pages_are_evidence_enough_on_the_first_day(days, stand_in):
    verdict = days.live(BY_URL, SOUND | ELSEWHERE | {"/p/p7": STAND_INS[stand_in]})
    assert (verdict.summary.failed_pages, verdict.summary.rows) == (1, 19)


def test_a_redirect_to_another_product_does_not_lose_the_key(days):
    days.live(PAGES + "remove_after: 1", SOUND, SOUND | {"/p/p7": redirect("/p/p8")})
    assert days.statuses() == {"seen": 19, "failed": 1}


@pytest.mark.parametrize(
    "moved",
    [
        redirect("/lamps/seven"),
        page("").replace(
            "<head>", '<head><meta http-equiv="refresh" content="0; url=/lamps/seven">'
        ),
        Reply(headers={"Refresh": "0;url=/lamps/seven"}),
    ],
)
def test_the_same_item_under_a_new_url_is_fine(days, site, moved):
    today = SOUND | {"/p/p7": moved, "/lamps/seven": product_page(STOCK[7] | {"price": "$25"})}
    days.live(BY_URL, SOUND, today)
    row = "SELECT _url, _final_url, price FROM shop.latest WHERE _url <> _final_url"
    assert days.folder.sql(row) == [(f"{site.url}/p/p7", f"{site.url}/lamps/seven", 25)]


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv="refresh" content="900; url=/">',
        '<noscript><meta http-equiv="refresh" content="0; url=/"></noscript>',
    ],
)
def test_a_refresh_that_a_visitor_would_not_meet_at_once_is_not_followed(days, head):
    today = SOUND | {"/p/p7": SOUND["/p/p7"].replace("<head>", f"<head>{head}")}
    assert days.live(PAGES, today).summary.rows == 20


@pytest.mark.parametrize("title", ["Access Denied", "404 Not Found mug", "Login key fob", "Error"])
def test_a_product_may_be_named_like_a_wall(days, title):
    pages = shop([*STOCK, products(1, 50)[0] | {"title": title}])
    days.live(BY_URL, pages, pages)
    assert [days.verdict(ago).summary.rows for ago in (1, 0)] == [21, 21]


def test_a_renamed_or_sold_out_product_is_still_itself(days):
    edits = {3: {"title": "Brand new name"}, 5: {"price": "", "stock": "Sold out"}}
    verdict = days.live(
        BY_URL, SOUND, shop([item | edits.get(n, {}) for n, item in enumerate(STOCK)])
    )
    assert verdict.summary.rows == 20


def test_expect_outranks_wording_and_looks(days):
    source = BY_URL.replace("link: li a,", "link: li a, expect: h1,")
    verdict = days.live(source, SOUND, SOUND | {"/p/p7": STAND_INS["consent"]})
    assert verdict.summary.rows == 20


def test_a_redesign_is_a_matter_of_fields_and_not_of_walls(days):
    redesigned = {p: t.replace("h1", "h2").replace("price", "cost") for p, t in SOUND.items()}
    verdict = days.live(PAGES, SOUND, redesigned, expect=3)
    assert (verdict.summary.failed_pages, blockers(verdict)) == (0, {"null_rate"})


def test_a_stale_copy_is_asked_for_again_past_the_cache(days):
    def cached(seen):
        is_fresh = seen.headers.get("cache-control") == "no-cache"
        return product_page(STOCK[7]) if is_fresh else STAND_INS["stale"]

    days.live(PAGES, SOUND | {"/p/p7": cached})
    assert days.folder.value("SELECT price FROM shop.latest WHERE sku = 'p7'") == 27


def test_an_old_copy_that_the_site_vouches_for_is_the_page(days, site):
    headers = {"Age": "2592000", "Cache-Control": "public, max-age=0, must-revalidate"}
    verdict = days.live(PAGES, SOUND | {"/p/p7": Reply(SOUND["/p/p7"], headers=headers)})
    assert (verdict.summary.rows, site.targets.count("/p/p7")) == (20, 1)


WALLS = {"202": STAND_INS["202"], "challenge": CHALLENGE, "login": LOGIN}


@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_on_page_nine_fails_and_is_fetched_again(days, folder, site, wall):
    pages = cards(products())
    verdict = days.live(CARDS, pages, pages | {"/list/9": WALLS[wall]}, expect=3)
    assert "fetch_errors" in blockers(verdict)
    site.pages = pages
    folder.cli("run")
    assert days.statuses() == {"seen": 100}


@pytest.mark.parametrize("wall", WALLS)
def test_a_wall_is_no_empty_day(days, folder, site, wall):
    source = CARDS.replace("list/{page}", "{date}")
    yesterday, today = (f"/{days_ago(ago)}" for ago in (1, 0))
    sound = {yesterday: card_page(STOCK)}
    days.live(source, sound, sound | {today: WALLS[wall]}, expect=3)
    site.pages = {today: card_page([])}
    assert "passed and loaded. 0 rows" in folder.cli("run").out


def test_a_wall_that_passes_is_waited_out(days, site):
    pages = cards(STOCK)
    answers = iter([CHALLENGE, STAND_INS["202"], pages["/list/2"]])
    assert days.live(CARDS, pages | {"/list/2": lambda seen: next(answers)}).summary.rows == 20


def test_a_login_box_on_every_page_does_not_make_the_last_one_a_wall(days):
    box = '<form><input type="password"></form><footer>'
    pages = {path: text.replace("<footer>", box) for path, text in cards(STOCK).items()}
    assert days.live(CARDS, pages).summary.failed_pages == 0


def test_a_failed_page_is_known_for_its_product_though_links_carry_a_daily_token(days):
    def day(token, items):
        return shop(items, f"?qid={token}") | {f"/p/p7?qid={token}": Reply(status=500)}

    later = (day(token, STOCK[:-1]) for token in (2002, 3003, 4004))
    days.live(PAGES, shop(STOCK, "?qid=1001"), *later)
    statuses = "SELECT sku, _status FROM shop.latest WHERE _status <> 'seen' ORDER BY 1"
    assert days.folder.sql(statuses) == [("p19", "removed"), ("p7", "failed")]


def test_a_key_that_loaded_in_the_morning_stays_when_its_page_fails_at_noon(days, folder, site):
    days.live(PAGES, SOUND)
    site.pages = shop([item | {"price": "$21"} if item is STOCK[0] else item for item in STOCK])
    for stand_in in (Reply(status=500), STAND_INS["consent"]):
        site.pages["/p/p7"] = stand_in
        folder.cli("run")
        prices = "SELECT sku, price FROM shop.latest WHERE sku IN ('p0', 'p7') ORDER BY 1"
        assert folder.sql(prices) == [("p0", 21), ("p7", 27)]
    before = folder.tables()
    folder.cli("rebuild", "shop")
    assert folder.tables() == before


def test_pages_that_failed_on_the_last_good_day_too_warn_and_do_not_block(days):
    def day(count):
        return SOUND | {f"/p/p{n}": redirect("/") for n in range(count)}

    verdict = days.live(PAGES, day(2), day(4), day(4), day(4))
    assert "Failed for 3 days or more: 4 pages" in verdict.warnings[0].finding


def test_a_list_that_is_cut_within_a_row_does_not_load_that_row(days):
    pages = cards(products(30))
    whole = pages["/list/2"]
    cut = whole[: whole.index("$39.00") + 2]
    days.live(CARDS, pages, pages | {"/list/2": cut})
    assert days.changes() == []
    assert values(STOCK[18]) in cut and days.statuses() == {"seen": 29, "quarantined": 1}


def test_an_api_that_answers_in_html_has_failed(days):
    source = "start: URL/{date}\neach: items\nfields: {sku: sku}\nkey: sku"
    yesterday = {f"/{days_ago(1)}": json.dumps({"items": STOCK})}
    days.live(
        source, yesterday, yesterday | {f"/{days_ago(0)}": page("<h1>Vítejte</h1>")}, expect=3
    )
    assert "is HTML, unlike the JSON" in days.result.err


@pytest.mark.parametrize("error", [{"error": "rate limited"}, {"success": False, "title": "Busy"}])
def test_an_api_that_answers_for_one_item_with_an_error_has_failed(days, error):
    source = "start: URL/all\nfollow: {link: 'items[].url', fields: {title: title, stock: stock}}"
    pages = {f"/{item['sku']}": json.dumps(item) for item in STOCK}
    pages["/all"] = json.dumps({"items": [{"url": path} for path in pages]})
    days.live(source, pages, pages | {"/p7": json.dumps({"title": "Try later"} | error)})
    assert (days.statuses(), days.changes()) == ({"seen": 19, "failed": 1}, [])


def test_a_csv_file_that_is_cut_within_a_number_does_not_load(days):
    source = "start: URL/a.csv\neach: csv\nfields: {sku: {column: sku}, n: {column: n, type: int}}\nkey: sku"
    text = "sku,n\n" + "".join(f"p{n},{1000 + n}\n" for n in range(50))
    days.live(source, {"/a.csv": text}, {"/a.csv": text[:-12]}, expect=3)
    assert "is cut short" in days.result.err
