"""Links, redirects and the ends of paging."""

import json

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, card, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

LISTED = "start: {}\neach: li\nfields: {{sku: .sku}}\nkey: sku\n"


def followed(folder, site, start_page, start="/"):
    """The paths that the links on a start page lead to."""
    site.pages |= start_page
    site.fallback = lambda seen: "<h1>x</h1>"
    folder.add_source(f"start: {site.url}{start}\nfollow: {{link: a, fields: {{title: h1}}}}")
    folder.cli("run")
    return sorted(
        url.removeprefix(site.url) for (url,) in folder.sql("SELECT _url FROM shop.latest")
    )


def test_links_resolve_against_where_the_redirect_ended(folder, site):
    pages = {
        "/old/": Reply(status=301, headers={"Location": "/new/list/"}),
        "/new/list/": "<a href=item>",
    }
    assert followed(folder, site, pages, "/old/") == ["/new/list/item"]


def test_the_first_real_base_counts(folder, site):
    head = f"<!-- <base href=/comment/> --><style>{' ' * 5000}</style><base href=/real/><base href=/second/>"
    assert followed(folder, site, {"/": f"<head>{head}</head><a href=item>"}) == ["/real/item"]


def test_case_tells_pages_apart_and_fragments_do_not(folder, site):
    links = (
        "/p/ABC",
        "/p/abc",
        "/p/1#a",
        "/p/1#b",
        "mailto:a@example.org",
        "javascript:go()",
        "/p/é x",
    )
    page = "".join(f'<a href="{link}"></a>' for link in links)
    assert followed(folder, site, {"/": page}) == ["/p/%C3%A9%20x", "/p/1", "/p/ABC", "/p/abc"]
    assert len(site.targets) == 5


def page_of(number):
    return f"<li>{card(f'p{number}', '5')}</li>"


def finished(folder):
    return folder.sql("SELECT verdict, rows_out FROM shop.crawls")


def test_paging_ends_where_next_points_at_itself(folder, site):
    site.pages = {"/1": page_of(1) + "<a href=/2>", "/2": page_of(2) + "<a href=/2>"}
    folder.add_source(LISTED.format(f"{site.url}/1") + "next: a")
    folder.cli("run")
    assert finished(folder) == [("passed", 2)]


@pytest.mark.parametrize("paging", ["next", "{page}"])
@pytest.mark.parametrize("beyond", [1, 3])
def test_paging_ends_where_the_site_serves_an_earlier_page_for_ever(folder, site, paging, beyond):
    def serve(seen):
        number = int(seen.query["page"])
        return page_of(number if number <= 3 else beyond) + f"<a href='?page={number + 1}'>"

    site.pages = {"/": serve}
    start = "1" if paging == "next" else paging
    folder.add_source(LISTED.format(f"{site.url}/?page={start}") + "next: a" * (paging == "next"))
    folder.cli("run")
    assert finished(folder) == [("passed", 3)]
    assert site.targets[3:] == ["/?page=4", *["/?page=0"] * (paging == "{page}")]


@pytest.mark.parametrize("last", ["<p>Nothing here", Reply(status=404)])
def test_numbered_pages_end_at_one_without_rows(folder, site, last):
    site.pages = {"/1": page_of(1), "/2": page_of(2), "/3": last}
    folder.add_source(LISTED.format(site.url + "/{page}"))
    folder.cli("run")
    assert finished(folder) == [("passed", 2)]


@pytest.mark.parametrize("ending", ["repeats", "null", "false", "empty page"])
def test_a_cursor_is_followed_to_its_end(folder, site, ending):
    last = {"repeats": "b+/=", "null": None, "false": False, "empty page": "c"}[ending]
    answers = {None: ([1], "b+/="), "b+/=": ([2], last), "c": ([], None)}

    def serve(seen):
        ids, cursor = answers[seen.query.get("after")]
        return json.dumps({"items": [{"id": id} for id in ids], "cursor": cursor})

    site.pages = {"/api": serve}
    folder.add_source(f"""
        start: {site.url}/api?after={{cursor}}&size=1
        next: cursor
        each: items
        fields: {{id: {{jmespath: id, type: int}}}}
        key: id
    """)
    folder.cli("run")
    assert finished(folder) == [("passed", 2)]
    assert site.targets[0] == "/api?size=1"


@pytest.mark.parametrize(
    ("wall", "said"),
    [("<h1>Are you a robot?</h1>", "is HTML, unlike the JSON"), ('{"error": 1}', "lacks the list")],
)
def test_a_wall_does_not_end_an_apis_paging(folder, site, wall, said):
    site.pages = {"/1": '{"items": [{"id": 1}]}', "/2": wall}
    folder.add_source(f"start: {site.url}/{{page}}\neach: items\nfields: {{id: id}}\nkey: id")
    assert said in folder.cli("run", expect=3).err


def test_a_wall_does_not_end_numbered_pages(folder, site):
    pages = {f"/{number}": page_of(number) for number in (1, 2, 3)} | {"/4": "<p>Nothing here"}
    folder.add_source(LISTED.format(site.url + "/{page}"))
    folder.archive(days_ago(1), site.url, pages)
    site.pages = pages | {"/2": "<h1>Are you a robot?</h1>"}
    assert "looks like a bot wall" in folder.backfill(days_ago(1), days_ago(0), expect=3).err
    assert folder.sql("SELECT count(*), count_if(_removed) FROM shop.latest") == [(3, 0)]


@pytest.mark.parametrize("inline", [False, True])
def test_graphql(folder, site, inline):
    def serve(seen):
        first = seen.body.count(b"null") > 0
        edge = {"cursor": 'a"b' if first else None, "node": {"id": 1 if first else 2}}
        return json.dumps({"data": {"edges": [edge]}})

    argument = '"{cursor}"' if inline else "$after"
    body = {"query": f"query {{ edges(after: {argument}) {{cursor}} }}"}
    body |= {} if inline else {"variables": {"after": "{cursor}"}}
    site.pages = {"/": serve}
    folder.add_source(f"""
        start: {json.dumps({"url": site.url, "json": body})}
        next: data.edges[-1].cursor
        each: data.edges[].node
        fields: {{id: id}}
        key: id
    """)
    folder.cli("run")
    assert finished(folder) == [("passed", 2)]
    literal = r'"a\"b"' if inline else "$after"
    second = json.loads(site.seen[-1].body)
    assert second["query"] == f"query {{ edges(after: {literal}) {{ cursor }} }}"
    assert inline or second["variables"] == {"after": 'a"b'}


@pytest.mark.parametrize(
    "broken", [Reply(status=500), Reply(status=404), "<h1>Are you a robot?</h1>"]
)
def test_a_broken_list_page_blocks_the_day_and_the_next_run_resumes(folder, site, broken):
    pages = catalogue(stock(50), per_page=1)
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "checks: {volume: {action: warn}}")
    folder.archive(days_ago(1), site.url, pages)
    folder.cli("run", "--day", "yesterday")

    site.pages = pages | {"/list/29": broken}
    assert "The crawl is unfinished" in folder.cli("run", expect=3).err
    assert folder.sql("SELECT count(*), count_if(_removed) FROM shop.latest") == [(50, 0)]

    site.pages, site.seen = pages, []
    folder.cli("run")
    assert len(site.targets) == 2 * 21
    assert folder.value(f"SELECT rows_out FROM shop.crawls WHERE _day = '{days_ago(0)}'") == 50


def test_a_page_without_what_expect_selects_has_failed(folder, site):
    site.pages = catalogue(stock(10)) | {"/p/p3": "<b class=sku>wall</b><p class=price>£5"}
    folder.add_source(
        DEEP_SOURCE.format(url=site.url).replace("  link:", "  expect: .title\n  link:")
    )
    folder.cli("run")
    assert folder.sql("SELECT failed_pages, rows_out, rejects FROM shop.crawls") == [(1, 9, 0)]


def test_links_stay_on_the_starts_host_unless_hosts_widens_it(folder, site, new_site):
    other = new_site()
    other.pages = {"/far": card("far", "5")}
    site.pages = catalogue(stock(3))
    site.pages["/"] += f"<li><a href={other.url}/far>x</a>"
    text = DEEP_SOURCE.format(url=site.url).replace(
        "follow:\n  link: li a", "each: li\nfollow:\n  link: a"
    )
    folder.add_source(text)
    folder.cli("run")
    assert other.seen == []
    assert "fetch.hosts" in folder.value("SELECT _reason FROM shop.quarantine")

    folder.add_source(text + f"fetch: {{hosts: '{other.url.removeprefix('http://')}'}}")
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 4


def test_a_crawl_stays_in_the_day_when_it_began(folder, site, time_machine):
    day = days_ago(0)

    def past_midnight(seen):
        time_machine.move_to(days_ago(-1))
        return listing(stock(3))["/"]

    site.pages = {"/": past_midnight}
    folder.add_source(LISTED.format(site.url))
    folder.cli("run")
    assert folder.sql("SELECT DISTINCT _day FROM shop.records") == [(day,)]


def test_an_unfinished_crawl_is_not_resumed_on_a_later_day(folder, site, time_machine):
    day, pages = days_ago(0), catalogue(stock(20))
    site.pages = pages | {"/list/1": Reply(status=500)}
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.cli("run", expect=3)
    time_machine.move_to(days_ago(-1))
    site.pages, site.seen = pages, []
    folder.cli("run", "--day", day, expect=3)
    assert site.seen == []


def test_pages_that_were_read_before_the_start_had_a_page_number_do_not_end_paging(folder, site):
    site.pages = {f"/{number}": page_of(number) for number in (1, 2, 3)}
    folder.add_source(LISTED.format(f"[{site.url}/1, {site.url}/2]"))
    folder.cli("run")
    folder.add_source(LISTED.format(site.url + "/{page}"))
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 3
