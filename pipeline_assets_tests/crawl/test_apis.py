"""Both scraping APIs, against stand-ins on loopback. The live services are never called."""

import threading

import pytest

from pipeline_assets.project.errors import PipelineError, TransientError, UsageError
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.crawling import by_path, crawl, everything_stored
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.vendors import KEY, Scrapeless, SparkProxy, json_reply

only_sparkproxy = pytest.mark.parametrize("api", [SparkProxy], indirect=True)


@pytest.fixture(params=[Scrapeless, SparkProxy])
def api(request, new_site, monkeypatch):
    stand_in = request.param(new_site())
    monkeypatch.setenv(f"{stand_in.via.upper()}_API_KEY", KEY)
    yield stand_in
    assert stand_in.off_contract == []


@pytest.fixture
def shop(folder, site, api):
    def shop(pages=1, fetch="", more=""):
        urls = [f"{site.url}/p/{n}" for n in range(pages)]
        api.pages |= {url: f"<meta charset=ISO-8859-15><h1>Café {url[-1]}</h1>" for url in urls}
        folder.add_source(f"""
            start: [{", ".join(urls)}]
            fields: {{title: h1}}
            fetch: {{via: {api.via}, endpoint: "{api.site.url}", {fetch}}}
            {more}
        """)
        return urls

    return shop


def test_pages_load_under_their_own_urls_and_are_paid_for_once(folder, site, api, shop):
    urls = shop(2, "country: de, wait_for: h1")
    api.pages[urls[0]] += f"<p>{KEY}</p>"
    folder.cli("run")
    folder.cli("rebuild", "shop")
    rows = folder.sql("SELECT _url, title FROM shop.records ORDER BY 1")
    assert rows == [(urls[0], "Café 0"), (urls[1], "Café 1")]
    assert sorted(api.asked) == [(url, (True, "h1", "DE")) for url in urls]
    assert folder.value("SELECT credits FROM shop.crawls") == 2 * api.price
    assert [seen.path for seen in site.seen] == ["/robots.txt"]
    assert KEY not in str(site.seen[0].headers)
    assert not any(KEY.encode() in content for _, content in everything_stored(folder))


@pytest.mark.parametrize("fault", ["429", "503", "inside", "hang", "not json"])
def test_a_vendors_failure_is_retried_named_and_free(folder, api, shop, fault):
    shop(fetch="timeout: 1" if fault == "hang" else "")
    answer, reason = {
        "429": (json_reply({"message": "slow"}, 429, **{"Retry-After": "0"}), "failed (429: slow)"),
        "503": (Reply("<h1>Down</h1>", 503), "failed (503)"),
        "inside": (api.error_inside_200, "render failed"),
        "hang": (faults.hang, "timed out"),
        "not json": (Reply("<h1>Maintenance</h1>"), "no page in its reply"),
    }[fault]
    api.faults = [answer]
    crawled = crawl(folder)
    (retried,) = crawled.manifest().retries
    assert reason in retried and retried.lower().startswith(api.via)
    assert "Café 0" in by_path(crawled)["/p/0"]
    assert crawled.manifest().credits == api.price


@pytest.mark.parametrize("status", [400, 404])
def test_a_vendors_refusal_is_not_retried_and_never_means_gone(folder, api, shop, status):
    shop()
    api.faults = [json_reply({"message": "no"}, status)]
    manifest = crawl(folder).manifest()
    assert (manifest.failed, manifest.absent, len(api.asked)) == (1, 0, 1)


def test_a_targets_404(folder, api, shop):
    (url,) = shop(more="expect: h1")
    del api.pages[url]
    manifest = crawl(folder).manifest()
    # Scrapeless does not pass the status on, so the page fails `expect` and nothing is removed.
    assert (manifest.absent, manifest.failed) == ((1, 0) if api.via == "sparkproxy" else (0, 1))
    assert (len(api.asked), manifest.credits) == (1, api.price)


@only_sparkproxy
def test_a_targets_401_or_500_is_not_the_vendors(folder, api, shop):
    urls = shop(2, "retries: 1")
    api.pages |= {urls[0]: Reply("", 401), urls[1]: Reply("", 500)}
    crawled = crawl(folder)
    assert by_path(crawled) == {"/p/0": "answered 401", "/p/1": "answered 500"}
    assert crawled.manifest().retries == {"answered 500": 1}


@only_sparkproxy
@pytest.mark.parametrize(("status", "calls"), [(503, 1), (410, 2)])
def test_a_failed_download_is_tried_again(folder, api, shop, status, calls):
    shop()
    api.download_faults = [Reply("", status)]
    assert "Café 0" in by_path(crawl(folder))["/p/0"]
    assert len(api.asked) == calls


def test_a_bad_key_stops_the_run_at_once(folder, api, shop, monkeypatch):
    shop(9, "concurrency: 1")
    name = f"{api.via.upper()}_API_KEY"
    monkeypatch.setenv(name, "a-mistyped-key")
    text = folder.cli("run", expect=1).text
    assert "refused the key" in text and f"Check {name}" in text and "a-mistyped-key" not in text
    assert len(api.asked) == 1


@pytest.mark.parametrize(
    "empty", [Reply("", 402), json_reply({"code": 14500, "message": "Insufficient balance"})]
)
def test_an_empty_balance_stops_the_crawl_and_the_next_run_resumes(folder, api, shop, empty):
    shop(5, "concurrency: 1")
    api.faults = [None, None, empty]
    with pytest.raises(PipelineError, match="balance is empty") as raised:
        crawl(folder)
    assert not isinstance(raised.value, TransientError)
    assert len(api.asked) == 3
    manifest = crawl(folder).manifest()
    assert (manifest.state, manifest.credits, len(api.asked)) == ("finished", 5 * api.price, 6)


def test_a_missing_key_is_found_before_any_request(folder, site, api, shop, monkeypatch):
    shop()
    monkeypatch.delenv(f"{api.via.upper()}_API_KEY")
    with pytest.raises(UsageError, match="_API_KEY is not set"):
        crawl(folder)
    assert site.seen == api.site.seen == []


@pytest.mark.parametrize("cap", ["max_credits", "max_requests"])
def test_a_cap_holds_across_runs_and_nothing_paid_is_lost(folder, api, shop, cap):
    shop(9, f"robots: false, {cap}: {6 * (api.price if cap == 'max_credits' else 1)}")
    for _ in range(2):
        crawled = crawl(folder)
        assert (crawled.manifest().state, len(api.asked)) == ("open", 6)
        assert cap in crawled.manifest().stopped_because
        assert len(by_path(crawled)) == 6
    shop(9, "robots: false")
    assert (crawl(folder).manifest().state, len(api.asked)) == ("finished", 9)


def test_slow_renders_overlap(folder, api, shop):
    all_under_way = threading.Barrier(8, timeout=20)
    urls = shop(8, "concurrency: 8, retries: 0")
    api.pages |= dict.fromkeys(urls, lambda: f"<h1>{all_under_way.wait()}</h1>")
    assert crawl(folder).manifest().failed == 0


def test_robots_txt_is_obeyed_even_if_only_the_vendor_can_read_it(folder, site, api, shop):
    urls = shop(2)
    site.pages["/robots.txt"] = Reply("Blocked", 403)
    api.pages[f"{site.url}/robots.txt"] = "User-agent: *\nDisallow: /p/1"
    assert by_path(crawl(folder))["/p/1"] == "robots.txt disallows it"
    assert [(url, how[0]) for url, how in api.asked] == [
        (f"{site.url}/robots.txt", False),
        (urls[0], True),
    ]


@pytest.mark.parametrize("written", ["via: {}", "fetch: {{via: {}}}"])
def test_one_level_uses_the_api_and_it_sees_no_secret(folder, site, api, monkeypatch, written):
    monkeypatch.setenv("TOKEN", token := "a-long-secret-token")
    links = f'<a href="/p/1">1</a><a href="/p/2?key={token}">2</a>'
    site.pages["/"] = Reply(links, headers={"Set-Cookie": "id=1"})
    api.pages[f"{site.url}/p/1"] = "<h1>One</h1>"
    folder.add_source(f"""
        start: {site.url}/?key=${{TOKEN}}
        follow: {{link: a, fields: {{title: h1}}, {written.format(api.via)}}}
        fetch: {{endpoint: "{api.site.url}", headers: {{X-Key: "${{TOKEN}}"}}}}
    """)
    pages = by_path(crawl(folder))
    assert pages["/p/1"] == "<h1>One</h1>"
    assert "never sent to a scraping API" in pages["/p/2?key=${TOKEN}"]
    assert '"title":"One"' in folder.cli("try", "shop", f"{site.url}/p/1", "--json").out
    assert token not in str([(seen.target, seen.headers, seen.body) for seen in api.site.seen])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fetch: {via: brwser}", "Did you mean `browser`?"),
        ("fetch: {scroll: true}", "need `via: browser`"),
        ("fetch: {via: scrapeless, load_more: a}", "need `via: browser`"),
        ("fetch: {wait_for: 'p::text'}", "has no `::text`"),
        ("fetch: {country: Germany}", "not a country code"),
        ("follow: {via: browser}", "needs a `link`"),
        ("follow: {link: a, via: browser, fetch: {via: direct}}", "Keep one"),
        ("follow: {link: a, fetch: {delay: 1}}", "Unknown key `delay`"),
        ("fetch: {via: scrapeless}\nfollow: {link: a, via: sparkproxy}", "two scraping APIs"),
        ("fetch: {via: scrapeless, headers: {Cookie: a=b}}", "never sent to scrapeless"),
        ("fetch: {via: sparkproxy}\nlogin: {url: 'http://a.test', form: {a: b}}", "never sent"),
    ],
)
def test_a_mistake_is_explained(folder, text, message):
    folder.add_source(f"start: http://shop.test/\nfields: {{title: h1}}\n{text}")
    with pytest.raises(UsageError) as raised:
        folder.source()
    assert message in str(raised.value)


@pytest.mark.parametrize("start", ["http://a.test/?k=${KEY}", "{url: 'http://a.test', json: {}}"])
def test_a_start_that_no_api_can_send_is_refused(folder, start):
    folder.add_source(f"start: {start}\nfields: {{title: h1}}\nfetch: {{via: scrapeless}}")
    with pytest.raises(UsageError, match="has a secret, a POST or headers"):
        folder.source()
