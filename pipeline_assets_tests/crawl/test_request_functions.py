"""`requests: module:function`."""

import json

import pytest

from pipeline_assets.project.errors import SourceError
from pipeline_assets_tests.support.crawling import crawl, replayed, run_day, scraped

ROWS = "each: data\nfields: {id: id}\nkey: id\nrequests: spider:more\n"


def test_a_function_pages_an_api_politely_and_is_replayed(folder, site):
    def search(seen):
        asked = json.loads(seen.body)
        assert seen.headers["x-signature"] == f"k{asked['from']}"
        return json.dumps({"data": [{"id": n} for n in range(7)[asked["from"] :][:3]]})

    site.pages = {"/": "<meta name=key content=k>", "/search": search}
    spider = """
        def more(response):
            key = response.values.get("key") or response.css("meta::attr(content)")[0]
            at = response.values.get("at", 0) + len(response.rows)
            if response.rows or not at:
                headers, values = {"X-Signature": f"{key}{at}"}, {"key": key, "at": at}
                yield {"url": "/search", "json": {"from": at}, "headers": headers, "values": values}
    """
    folder.write("spider.py", spider)
    folder.add_source(f"start: {site.url}\n{ROWS}")
    verdict = run_day(folder)
    assert (verdict.passed, verdict.summary.rows, list(verdict.warnings)) == (True, 7, [])
    assert [seen.path for seen in site.seen] == ["/robots.txt", "/", *["/search"] * 4]


def test_in_place_of_a_link_it_leads_one_level_down(folder, site):
    site.pages = {"/": json.dumps({"data": [{"id": "ab"}, {"id": "skip"}, {"id": "cd"}]})}
    site.fallback = lambda seen: f"<h1>{seen.path}</h1>"
    spider = """
        def details(response):
            for row in response.rows:
                if row["id"] != "skip":
                    yield {"url": f"/{response.values['lang']}/{row['id'][::-1]}", "row": row}
    """
    folder.write("spider.py", spider)
    source = f"start: {site.url}\nfor_each: {{lang: [de, en]}}\neach: data\nfields: {{id: id}}\n"
    rows = scraped(
        folder, source + "follow: {requests: 'spider:details', fields: {at: h1}}", "id", "at"
    )
    assert rows == [("ab", "/de/ba"), ("ab", "/en/ba"), ("cd", "/de/dc"), ("cd", "/en/dc")]


def test_an_edited_function_is_run_again_and_what_it_now_lacks_has_failed(folder, site):
    site.fallback = lambda seen: json.dumps({"data": [{"id": seen.path}]})
    folder.write("spider.py", "def more(response): return ['/a', '/b']")
    folder.add_source(f"start: {site.url}\n{ROWS}")
    assert len(replayed(folder, crawled := crawl(folder))[0]) == 3
    folder.write("spider.py", "def more(response): return ['/a', '/c']")
    assert replayed(folder, crawled)[1] == {f"{site.url}/c": "is not in the archive"}


@pytest.mark.parametrize(
    ("result", "said"),
    [
        ("response.json()['none']", "made spider:more fail in line 2: KeyError: 'none'"),
        ("[{'link': '/a'}]", "give a URL, or a dictionary with `url`"),
        ("['mailto:a@b']", "its `url` is not a web address"),
        ("[{'url': '/a', 'headers': {'A': 'b\\nc'}}]", "not an HTTP header"),
        ("[{'url': '/a', 'row': {}}]", "not one of `response.rows`"),
        ("['http://127.0.0.1:9/']", "`fetch.hosts` does not list"),
    ],
)
def test_a_functions_mistake_fails_the_page_and_is_named(folder, site, result, said):
    site.pages = {"/": json.dumps({"data": [{"id": 1}]})}
    folder.write("spider.py", f"def more(response):\n    return {result}")
    folder.add_source(f"start: {site.url}\n{ROWS}")
    (reason,) = replayed(folder, crawl(folder))[1].values()
    assert said in reason


def test_a_missing_module_or_function_is_named(folder, site):
    folder.add_source(f"start: {site.url}\n{ROWS}")
    with pytest.raises(SourceError, match="no module `spider`"):
        folder.source()
    folder.write("spider.py", "")
    assert "has no function `more`" in folder.cli("check", expect=2).err


def test_a_functions_secret_is_sent_and_not_stored(folder, site):
    site.fallback = lambda seen: json.dumps({"data": [{"id": seen.body.decode() or "first"}]})
    folder.set_variables({"API_KEY": "k-0123456789"})
    folder.write("spider.py", "def more(_): return {'url': '/a', 'form': {'key': '${API_KEY}'}}")
    assert scraped(folder, f"start: {site.url}\n{ROWS}", "id") == ["first", "key=${API_KEY}"]
    assert site.seen[-1].body == b"key=k-0123456789"
