"""Each of dlt's REST paginators, as a source; and links that are built from fields."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline_assets.archive.pages import Request
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.templates import Template
from pipeline_assets_tests.support.crawling import crawl, replayed, run_day, scraped
from pipeline_assets_tests.support.site import Reply

IDS = list(range(7))
ROWS = "\neach: data\nfields: {id: {query: id, type: int}}\nkey: id\n"


def api(seen):
    """Pages of three, reached in every way. Past the end it refuses, unless it is `lenient`."""
    asked = seen.query | (json.loads(seen.body) if seen.body else {})
    asked |= {"cursor": seen.headers["x-cursor"]} if "x-cursor" in seen.headers else {}
    at = int(asked.get("offset") or asked.get("cursor") or 0) + int(asked.get("start", 1)) - 1
    at += 3 * (int(asked.get("page", 1)) - 1 + int(asked.get("index", 0)))
    if at >= len(IDS) and "lenient" not in asked:
        return Reply("{}", 400)
    more = at + 3 < len(IDS)
    after = f"/api?cursor={at + 3}" if more else None
    body = {"data": [{"id": n} for n in IDS[at : at + 3]]}
    body |= {
        "url": {"paging": {"next": after}},
        "cursor": {"after": at + 3 if more else None},
        "flag": {"after": at + 3, "has_more": more},
        "total": {"size": len(IDS)},
        "pages": {"page": at // 3 + 1, "pages": 3},
    }.get(asked.get("show"), {})
    if asked.get("show") == "url" and more:
        body["paging"]["next"] += "&show=url"
    headers = {"Link": f'</api>; rel="first", <{after}&show=link>; rel="next"'} if more else {}
    headers = headers if asked.get("show") == "link" else {"NextPageToken": at + 3} if more else {}
    return Reply(json.dumps(body), headers=headers)


PAGINATORS = {
    "json_link": ("URL?show=url\nnext: paging.next", 3),
    "header_link": ("URL?show=link\nnext: {header: Link}", 3),
    "offset": ("URL?lenient&offset={offset}", 4),
    "offset with a total": ("URL?show=total&offset={offset}\ntotal: size", 4),
    "offset with has_more": ("URL?show=flag&offset={offset}\nnext: has_more", 3),
    "offset from one": ("URL?lenient&start={offset}\nfirst_page: 1", 4),
    "offset in the body": ("{url: URL, json: {lenient: 1, offset: '{offset}'}}", 4),
    "page_number": ("URL?lenient&page={page}\nfirst_page: 1", 4),
    "page_number from zero": ("URL?lenient&index={page}\nfirst_page: 0", 4),
    "page_number with total pages": ("URL?show=pages&page={page}\nfirst_page: 1\nnext: page < pages", 3),
    "cursor": ("URL?show=cursor&cursor={cursor}\nnext: after", 3),
    "cursor in the body": ("{url: URL, json: {show: cursor, cursor: '{cursor}'}}\nnext: after", 3),
    "cursor with has_more": ("URL?show=flag&cursor={cursor}\nnext: has_more && after", 3),
    "header_cursor": ("URL?cursor={cursor}\nnext: {header: NextPageToken}", 3),
    "cursor sent as a header": ("{url: URL, headers: {X-Cursor: '{cursor}'}}\nnext: {header: NextPageToken}", 3),
}  # fmt: skip


@pytest.mark.parametrize("name", PAGINATORS)
def test_a_paginator_gives_every_row_and_no_needless_request(folder, site, name):
    site.pages = {"/api": api}
    start, requests = PAGINATORS[name]
    assert scraped(folder, f"start: {start.replace('URL', f'{site.url}/api')}{ROWS}", "id") == IDS
    assert len(site.targets) == requests


def test_an_offset_counts_items_and_not_their_variants(folder, site):
    items = [{"id": n, "sizes": ["s", "m"]} for n in IDS]
    site.pages = {"/": lambda seen: json.dumps({"data": items[int(seen.query["o"]) :][:3]})}
    source = f"start: {site.url}/?o={{offset}}\neach: data\nfields: {{id: id}}\nkey: [id, size]\n"
    assert len(scraped(folder, source + "follow: {each: sizes, fields: {size: '@'}}", "id")) == 14


def test_a_failure_short_of_the_total_is_not_the_end(folder, site):
    site.pages = {"/api": api, "/api?show=total&offset=6": Reply("{}", 400)}
    folder.add_source(f"start: {site.url}/api?show=total&offset={{offset}}\ntotal: size{ROWS}")
    assert [*replayed(folder, crawl(folder))[1].values()] == ["answered 400"]


LIST = "start: URL/items\neach: data\nfields: {id: id, shop: shop}\n"


@pytest.fixture
def items(site):
    data = [{"id": "a/1", "shop": "north"}, {"id": "b 2&", "shop": "south"}]
    site.pages = {"/items": json.dumps({"data": data})}
    site.fallback = lambda seen: json.dumps(
        {"got": f"{seen.target} {seen.body.decode()}{seen.headers.get('x-id', '')}".strip()}
    )
    return LIST.replace("URL", site.url)


@pytest.mark.parametrize(
    ("link", "got"),
    [
        ("{url: '/i/{id}?s={shop}'}", ["/i/a%2F1?s=north", "/i/b%202%26?s=south"]),
        ("{url: /i, json: {of: ['{id}']}}", ['/i {"of":["a/1"]}', '/i {"of":["b 2&"]}']),
        ("{url: /i, form: {id: '{id}'}}", ["/i id=a%2F1", "/i id=b+2%26"]),
        ("{url: /i, headers: {X-Id: '{id}'}}", ["/i a/1", "/i b 2&"]),
    ],
)
def test_a_built_link_gives_each_row_its_own_page(folder, items, link, got):
    rows = scraped(folder, items + f"follow: {{link: {link}, fields: {{got: got}}}}", "shop", "got", "_url")  # fmt: skip
    assert [row[:2] for row in rows] == list(zip(("north", "south"), got, strict=True))
    assert rows[0][2] != rows[1][2]


def test_a_built_link_is_paged_and_uses_fields_from_two_levels_up(folder, site):
    site.pages = {
        "/shops": json.dumps({"data": [{"shop": "north"}, {"shop": "south"}]}),
        "/range": json.dumps({"data": [{"id": 1}, {"id": 2}]}),
    }
    site.fallback = lambda seen: json.dumps([{"at": seen.target}] * (int(seen.query["p"]) < 3))
    source = f"""
        start: {site.url}/shops
        each: data
        fields: {{shop: shop}}
        key: at
        follow:
          link: {{url: /range}}
          each: data
          fields: {{id: id}}
          follow: {{link: {{url: "/{{shop}}/{{id}}?p={{page}}"}}, each: "@", fields: {{at: at}}}}
    """
    expected = [(s, i, f"/{s}/{i}?p={p}") for s in ("north", "south") for i in "12" for p in "12"]
    assert scraped(folder, source, "shop", "id", "at") == expected


def test_a_row_without_the_links_field_is_quarantined_and_the_rest_load(folder, site, items):
    site.pages["/items"] = json.dumps({"data": [{"id": n} for n in range(200)] + [{"shop": "x"}]})
    folder.add_source(items + "follow: {link: {url: /i, json: {id: '{id}'}}, fields: {got: got}}")
    assert run_day(folder).summary.rows == 200
    assert folder.sql("SELECT _reason FROM shop.quarantine") == [
        ("id is empty, and `link` needs it",)
    ]


def test_a_built_links_secret_goes_only_to_the_host_that_it_names(folder, site, new_site, items):
    other, third = new_site(), new_site()
    other.fallback = lambda seen: Reply(status=302, headers={"Location": third.url + seen.path})
    third.fallback = site.fallback
    folder.set_variables({"KEY": "k-0123456789"})
    link = f"{{url: '{other.url}/{{shop}}', headers: {{X-Key: '${{KEY}}'}}}}"
    source = items + f"follow: {{link: {link}, fields: {{got: got}}}}"
    assert scraped(folder, source, "got") == ["/north", "/south"]
    assert other.seen[-1].headers["x-key"] == "k-0123456789"
    assert not any("x-key" in seen.headers for seen in site.seen + third.seen)


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_a_scraped_value_stays_one_value(text):
    query = 'query { item(id: "{id}") {id} }'
    template = Template("/a?id={id}", {"query": query, "id": "{id}"}, values={"id": text}, base="http://h/")  # fmt: skip
    request = template.request(Masks())
    assert request.url.startswith("http://h/a?id=") and not {*"&#/ "} & {*request.url[14:]}
    literal = json.dumps(text)
    assert json.loads(request.body) == {
        "id": text,
        "query": f"query {{ item(id: {literal}) {{id}} }}",
    }
    labelled = request._replace(combination="a=1", label="b=2", jar="j", tag="t")
    assert Request.from_key(labelled.key).address == labelled.address
    assert Request.from_key(labelled.key).key == labelled.key


@pytest.mark.parametrize("paging", ["offset={offset}", "page={page}"])
@pytest.mark.parametrize(
    ("each", "expected"),
    [
        ("data[?id < `3` || id > `11`]", [0, 1, 2, 12, 13]),
        ("data[].sizes[]", [*range(28)]),
        ("data[?id < `3`]", [0, 1, 2]),
    ],
)
def test_paging_counts_what_the_api_sent_not_what_each_made_of_it(
    folder, site, paging, each, expected
):
    items = [{"id": n, "sizes": [{"id": 2 * n}, {"id": 2 * n + 1}]} for n in range(14)]

    def answer(seen):
        # Past its end, it gives the last page for ever.
        first = min(int(seen.query.get("offset") or 3 * int(seen.query.get("page", 1)) - 3), 12)
        return json.dumps({"data": items[first : first + 3] if first >= 0 else []})

    site.fallback = answer
    source = f"start: {site.url}/?{paging}" + ROWS.replace("data", json.dumps(each))
    assert sorted(set(scraped(folder, source, "id"))) == expected
    assert len(site.seen) < 10
