"""`for_each`, and starts whose cookies conflict."""

import json
import shutil
from dataclasses import replace
from http.cookies import SimpleCookie
from itertools import count
from operator import itemgetter

import pytest

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.export import export_crawl
from pipeline_assets.crawl.plan import plan_crawl
from pipeline_assets.crawl.session import Session
from pipeline_assets.crawl.shards import Shard
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.progress import no_progress
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.crawling import crawl, replayed, run_day, scraped
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.waiting import wait_until

STORES = {"north": 100, "south": 200, "east": 300}
TERMS = {"tea": range(30), "tea pot": range(20, 50)}
PRODUCTS = "follow: {link: li a, fields: {sku: h1, price: {css: b, type: int}}}\n"


class Chain:
    """Stores at one address. `/store/NAME` chooses one, by a cookie or in the server's session."""

    def __init__(self, site, has_sessions=False):
        self.sessions, self._has_sessions, self._numbers = {}, has_sessions, count()
        site.fallback = self.answer

    def answer(self, seen):
        cookies = {n: c.value for n, c in SimpleCookie(seen.headers.get("cookie", "")).items()}
        store = self.sessions.get(cookies.get("id")) or cookies.get("store")
        kind, _, name = seen.path[1:].partition("/")
        if kind == "store":
            session = cookies.get("id") or str(next(self._numbers))
            self.sessions[session] = name
            cookie = f"id={session}" if self._has_sessions else f"store={name}"
            target = seen.target.replace(seen.path, "/search")
            return Reply(
                status=302, headers={"Set-Cookie": f"{cookie}; Path=/", "Location": target}
            )
        if kind == "search":
            numbers = TERMS[seen.query.get("q", "tea")]
            return "".join(f'<li><a href="/p/{number}">More</a></li>' for number in numbers)
        return f"<h1>{name}</h1><b>{STORES.get(store, 0) + int(name)}</b><i>{store}</i>"


RIGHT = sorted(
    (s, t, str(n), base + n) for s, base in STORES.items() for t in TERMS for n in TERMS[t]
)
COLUMNS = "store", "term", "sku", "price"
TABLE = f"SELECT {', '.join(COLUMNS)} FROM shop.latest ORDER BY ALL"


@pytest.fixture
def by_store(folder, site):
    folder.write("terms.csv", "Searches\n\nTerm;Note\ntea;\n;\n tea pot ;new\ntea;again\n")
    return (
        f"start: {site.url}/store/{{store}}?q={{term}}\n{PRODUCTS}key: sku\n"
        "for_each: {store: [north, south, east], term: {file: terms.csv}}\n"
    )


def test_six_sets_of_rows_after_a_kill_and_with_the_site_gone(folder, site, by_store):
    chain = Chain(site, has_sessions=True)
    site.fallback = lambda seen: faults.hang(seen) if len(site.seen) > 160 else chain.answer(seen)
    folder.add_source(by_store)
    with folder.start("run") as run:
        wait_until(lambda: len(site.seen) > 162)
        run.kill()
    chain.sessions.clear()
    site.fallback, site.seen = chain.answer, []
    assert run_day(folder).passed
    assert folder.sql(TABLE) == RIGHT
    assert sum(target.startswith("/p/") for target in site.targets) < 100
    site.close()
    folder.write("terms.csv", "term\nanother")
    folder.cli("rebuild", "shop")
    assert folder.sql(TABLE) == RIGHT


def test_a_cookie_of_the_source_outranks_the_sites(folder, site, by_store):
    chain = Chain(site)
    site.pages["/search"] = lambda s: Reply(chain.answer(s), headers={"Set-Cookie": "store=north"})
    source = by_store.replace("/store/{store}", "/search") + "fetch: {cookies: {store: '{store}'}}"
    assert scraped(folder, source, *COLUMNS) == RIGHT


def test_one_stores_failure_protects_only_its_own_keys(folder, site, by_store):
    Chain(site)
    folder.add_source(by_store + "fetch: {retries: 0}")
    run_day(folder, ago=1)
    site.pages["/store/south?q=tea"] = Reply(status=500)
    assert run_day(folder).passed
    unseen = "SELECT store, term, _status, count(*) FROM shop.latest WHERE _status != 'seen' GROUP BY ALL"
    assert folder.sql(unseen) == [("south", "tea", "failed", 30)]


def test_each_combination_logs_in(folder, site, by_store):
    chain, logins = Chain(site, has_sessions=True), count(1000)
    site.pages["/login"] = lambda seen: Reply(headers={"Set-Cookie": f"id={next(logins)}"})
    source = by_store + f"login: {{url: {site.url}/login, form: {{user: me}}}}"
    assert scraped(folder, source, *COLUMNS) == RIGHT
    assert len(chain.sessions) == 6 and min(map(int, chain.sessions)) > 1000


def test_names_that_share_a_file_stay_together_and_numbers_stay_numbers(folder, site):
    folder.write("places.csv", "zip,city\n01067,Dresden\n80331,München\n")
    site.pages["/"] = lambda seen: json.dumps(
        {"got": seen.body.decode(), "in": seen.headers["x-in"]}
    )
    source = f"""
        start: {{url: {site.url}/, json: ["{{zip}}", "{{km}}"]}}
        for_each: {{zip: {{file: places.csv}}, town: {{file: places.csv, column: city}}, km: [5]}}
        fetch: {{headers: {{X-In: "{{town}}"}}}}
        fields: {{got: got}}
    """
    assert scraped(folder, source, "zip", "town", "km", "got") == [
        ("01067", "Dresden", "5", '["01067",5]'),
        ("80331", "München", "5", '["80331",5]'),
    ]


def test_too_many_combinations_are_refused_before_they_are_made(folder):
    names = {name: list(range(100)) for name in "abcde"}
    folder.add_source(json.dumps({"start": "http://127.0.0.1:9/{a}{b}{c}{d}{e}", "for_each": names, "fields": {"t": "h1"}}))  # fmt: skip
    with pytest.raises(SourceError, match="10,000,000,000 combinations"):
        crawl(folder)


def store_starts(site):
    return f"start: {[f'{site.url}/store/{name}' for name in STORES]}\n"


@pytest.mark.parametrize("has_sessions", [False, True])
@pytest.mark.parametrize("concurrency", [1, 4])
def test_starts_whose_cookies_conflict_get_their_own_prices(
    folder, site, has_sessions, concurrency
):
    Chain(site, has_sessions)
    source = store_starts(site) + PRODUCTS.replace("sku:", "store: i, sku:")
    rows = scraped(
        folder, source + f"fetch: {{concurrency: {concurrency}}}", "store", "sku", "price"
    )
    assert rows == [(store, sku, price) for store, term, sku, price in RIGHT if term == "tea"]


def test_stores_that_the_key_does_not_tell_apart_are_refused(folder, site):
    Chain(site)
    folder.add_source(store_starts(site) + PRODUCTS + "key: sku")
    verdict = run_day(folder)
    assert (verdict.passed, verdict.summary.rows) == (False, 0)


def test_a_failed_start_protects_keys_at_urls_that_other_starts_share(folder, site):
    Chain(site)
    fields = PRODUCTS.replace("sku:", "store: i, sku:")
    folder.add_source(
        store_starts(site)
        + fields
        + "key: [store, sku]\nfetch: {retries: 0}\nchecks: {volume: {action: warn}}"
    )
    run_day(folder, ago=1)
    site.pages["/store/south"] = Reply(status=500)
    assert run_day(folder).passed
    unseen = "SELECT DISTINCT store, _status FROM shop.latest WHERE _status != 'seen'"
    assert folder.sql(unseen) == [("south", "failed")]


@pytest.mark.parametrize(
    ("cookie", "setting"),
    [("lang=en", "{}"), ("AWSALB=NAME", "{}"), ("id=NAME", "{share_cookies: true}")],
)
def test_starts_whose_cookies_agree_share_their_pages(folder, site, cookie, setting):
    Chain(site)
    for name in STORES:
        headers = {"Set-Cookie": cookie.replace("NAME", name) + "; Path=/"}
        site.pages[f"/store/{name}"] = Reply('<li><a href="/p/1">', headers=headers)
    assert scraped(folder, store_starts(site) + PRODUCTS + f"fetch: {setting}", "sku") == ["1"]
    (product,) = (seen for seen in site.seen if seen.path == "/p/1")
    assert cookie.partition("=")[0] in product.headers["cookie"]


def test_a_redirect_keeps_the_cookie_that_came_with_it(folder, site):
    Chain(site)
    site.pages["/search"] = lambda seen: f"<h1>{seen.headers['cookie']}</h1>"
    folder.write("urls.csv", "\n".join(["url", *(f"{site.url}/store/{name}" for name in STORES)]))
    source = "start: {file: urls.csv}\nfields: {got: h1}\nfetch: {delay: 0.02}"
    rows = scraped(folder, source, "_url", "got")
    assert rows == sorted((f"{site.url}/store/{name}", f"store={name}") for name in STORES)


def test_starts_with_no_links_do_not_share_a_session(folder, site):
    chain = Chain(site, has_sessions=True)
    site.pages["/search"] = lambda seen: f"<h1>{chain.sessions[seen.headers['cookie'][3:]]}</h1>"
    source = store_starts(site) + "fields: {got: h1}\nfetch: {delay: 0.02}"
    assert scraped(folder, source, "got") == sorted(STORES)


@pytest.mark.parametrize("for_each", ["", "for_each: {term: [tea]}"])
def test_an_export_keeps_combinations_and_jars_apart(folder, site, tmp_path, for_each):
    Chain(site)
    source = store_starts(site).replace("',", "?q={term}',").replace("']", "?q={term}']")
    source = source if for_each else store_starts(site)
    source += PRODUCTS + for_each
    folder.add_source(source)
    export_crawl(crawled := crawl(folder), path := tmp_path / "day.warc.gz")
    (other := Folder(tmp_path / "other")).add_source(source)
    other.cli("import", "shop", path)
    imported = Crawl(other.project.archive("shop") / crawled.name)
    assert replayed(other, imported) == replayed(folder, crawled)
    assert len({row["price"] for row in replayed(other, imported)[0]}) == 90


def test_shards_keep_each_hosts_combinations_apart(folder, new_site):
    sites = [new_site(), new_site()]
    for site in sites:
        Chain(site, has_sessions=True)
    starts = [f"{site.url}/store/{{store}}?q={{term}}" for site in sites]
    folder.add_source(f"start: {starts}\n{PRODUCTS}for_each: {{store: {[*STORES]}, term: [tea]}}")
    source, day = folder.source(), days_ago(0)
    plan = plan_crawl(source, day, None, False)
    crawled = Crawl.create(source.project.archive("shop"), day, plan.manifest, plan.seeds)
    for number in (1, 2):
        stored = replace(plan, seeds=crawled.seeds(), resumed=crawled)
        with ParsePool(source) as parse_pool:
            Session(source, day, stored, parse_pool, None, Shard(number, 2)).run(no_progress)
    rows, failures = replayed(folder, crawled)
    assert sorted(map(itemgetter(*COLUMNS), rows)) == sorted(
        [r for r in RIGHT if r[1] == "tea"] * 2
    )
    assert not failures and len(sites[0].targets) == len(sites[1].targets) == 96


def test_a_browser_keeps_combinations_apart_and_hands_its_cookies_on(folder, site):
    pytest.importorskip("playwright", reason="needs the browser extra")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    Chain(site)
    script = "<script>document.cookie = 'store=' + location.search.slice(1)</script>"
    site.pages["/"] = lambda seen: script + f"<li><a href=/p/{seen.headers['x-size']}></a></li>"
    source = f"""
        start: {site.url}/?{{store}}
        for_each: {{store: [north, south, east], size: [1, 2]}}
        fetch: {{via: browser, wait_for: li, concurrency: 1, headers: {{X-Size: "{{size}}"}}}}
        follow: {{link: a, via: direct, fields: {{price: {{css: b, type: int}}}}}}
    """
    expected = sorted((store, base + size) for store, base in STORES.items() for size in (1, 2))
    assert scraped(folder, source, "store", "price") == expected


@pytest.mark.parametrize("default", ["north", "none"])
def test_stores_that_are_chosen_by_a_link_get_their_own_prices_also_when_resumed(
    folder, site, default
):
    Chain(site)
    chooser = "".join(f"<p><a href=/store/{name}>{name}</a></p>" for name in STORES)
    site.pages["/"] = Reply(chooser, headers={"Set-Cookie": f"store={default}"})
    source = f"start: {site.url}\neach: p\nfields: {{store: a}}\nfollow:\n  link: a\n  {PRODUCTS}"
    folder.add_source(source + "fetch: {max_pages: 70, concurrency: 1}")
    crawl(folder)
    rows = scraped(folder, source, "store", "sku", "price")
    assert rows == [(store, sku, price) for store, term, sku, price in RIGHT if term == "tea"]


def test_a_session_that_each_list_renews_is_no_choice(folder, site):
    renewals = count()
    site.pages["/"] = "<a href=/c/1></a><a href=/c/2></a>"
    site.pages["/p"] = lambda seen: f"<h1>{seen.headers['cookie']}</h1>"
    site.fallback = lambda _: Reply(
        "<a href=/p>", headers={"Set-Cookie": f"id=s{next(renewals)}; Path=/"}
    )
    source = f"start: {site.url}\nfollow: {{link: a, follow: {{link: a, fields: {{got: h1}}}}}}\n"
    assert scraped(folder, source + "fetch: {concurrency: 1}", "got") == ["id=s1"]


def test_a_start_that_chooses_a_store_may_redirect_to_the_front_page(folder, site):
    site.pages["/"] = lambda seen: f"<li><b>a</b><i>{seen.headers.get('cookie')}</i></li>"
    for name in STORES:
        headers = {"Location": "/", "Set-Cookie": f"store={name}; Path=/"}
        site.pages[f"/store/{name}"] = Reply(status=302, headers=headers)
    del site.pages["/store/east"].headers["Set-Cookie"]
    source = f"start: {site.url}/store/{{store}}\neach: li\nfields: {{sku: b, got: i}}\nkey: sku\n"
    folder.add_source(source + f"for_each: {{store: {[*STORES]}}}")
    summary = run_day(folder).summary
    assert (summary.rows, summary.failed_pages) == (2, 1)


def test_paged_starts_do_not_wait_for_a_single_page_before_them(folder, site):
    site.fallback = lambda seen: f"<li>{seen.path}</li>" * (seen.query.get("p") in (None, "1"))
    starts = [f"{site.url}/a", f"{site.url}/b?p={{page}}", f"{site.url}/c?p={{page}}"]
    source = f"start: {starts}\neach: li\nfields: {{at: li}}\nkey: at\n"
    assert scraped(folder, source + "fetch: {concurrency: 1, deadline: 20}", "at") == [
        "/a",
        "/b",
        "/c",
    ]


def store_links(site, gives_session, link="/store/NAME"):
    def page(seen):
        links = "".join(f"<p><a href={link.replace('NAME', n)}>{n}</a></p>" for n in STORES)
        return Reply(
            links, headers={"Set-Cookie": f"id=v{next(visitors)}"} if gives_session else {}
        )

    visitors = count()
    site.pages["/"] = page
    return f"start: {site.url}\neach: p\nfields: {{store: a}}\nfollow:\n  link: a\n  {PRODUCTS}"


@pytest.mark.parametrize(
    ("gives_session", "redirects"), [(False, True), (True, True), (True, False)]
)
def test_stores_that_a_link_chooses_in_the_session_get_their_own_prices(
    folder, site, gives_session, redirects
):
    chain = Chain(site, has_sessions=True)

    def at_once(seen):
        chain.answer(seen)
        return "".join(f'<li><a href="/p/{number}">More</a></li>' for number in TERMS["tea"])

    site.pages |= {} if redirects else {f"/store/{name}": at_once for name in STORES}
    source = store_links(site, gives_session) + "key: [store, sku]"
    rows = scraped(folder, source, "store", "sku", "price")
    assert rows == [(store, sku, price) for store, term, sku, price in RIGHT if term == "tea"]


def test_stores_in_a_session_that_the_key_does_not_tell_apart_are_refused(folder, site):
    chain = Chain(site, has_sessions=True)

    def choose(seen):
        chain.sessions[seen.headers["cookie"][3:]] = seen.query["id"]
        return Reply(status=302, headers={"Location": "/search"})

    site.pages["/choose"] = choose
    folder.add_source(store_links(site, True, "/choose?id=NAME") + "key: sku")
    verdict = run_day(folder)
    assert (verdict.passed, verdict.summary.rows) == (False, 0)


def test_stores_in_a_logins_one_session_are_refused(folder, site):
    site.pages["/login"] = Reply(headers={"Set-Cookie": "id=me"})
    Chain(site, has_sessions=True)
    source = store_links(site, False) + "key: [store, sku]\n"
    folder.add_source(source + f"login: {{url: {site.url}/login, form: {{user: me}}}}")
    with pytest.raises(SourceError, match="the login's one session"):
        crawl(folder)


def test_a_start_that_no_combination_changes_is_refused(folder, site):
    starts = [f"{site.url}/store/{{store}}", f"{site.url}/search"]
    with pytest.raises(SourceError, match="each start begins as a new visitor"):
        folder.add_source(f"start: {starts}\n{PRODUCTS}for_each: {{store: [north, south]}}")
        folder.source()
