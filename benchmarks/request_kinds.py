"""The kinds of source that differ in how one response leads to the next, small and large."""

import json
import os
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from crawls import UNTHROTTLED
from harness import Bench, agree, report

PER_PAGE = 100
_FUNCTION = """
def more(response):
    if after := response.json()["after"]:
        yield {"url": response.url, "json": {"at": after}}
"""
_FIELDS = {"sku": "sku", "price": {"query": "price", "type": "price", "currency": "EUR"}}
_API = {"each": "items", "fields": _FIELDS, "key": "sku"}
_CARDS = {
    "each": "li",
    "fields": {"sku": "b", "price": _FIELDS["price"] | {"query": "i"}},
    "key": "sku",
}
_OAUTH = {"token_url": "URL/token", "client_id": "bench", "client_secret": "not-a-secret"}


def _sources(rows: int) -> dict[str, dict]:
    api, pages = f"URL/api?rows={rows}", range(0, rows, PER_PAGE)
    by_index = {
        "start": f"URL/index?rows={rows}",
        "each": "@",
        "fields": {"at": "at"},
        "key": "sku",
    }
    detail = {"each": "items", "fields": _FIELDS}
    sheet = {"css": "a", "type": "file"}
    return {
        "offset": _API | {"start": api + "&at={offset}"},
        "link_header": _API | {"start": api, "next": {"header": "Link"}},
        "oauth2": _API
        | {"start": api + "&at={cursor}", "next": "after", "auth": {"oauth2": _OAUTH}},
        "requests": _API | {"start": api, "requests": "spider:more"},
        "for_each": _API
        | {
            "start": api + "&alone=1",
            "for_each": {"at": list(pages)},
            "fetch": {"cookies": {"at": "{at}"}},
        },
        "built_link": by_index
        | {"follow": detail | {"link": {"url": api + "&alone=1", "json": {"at": "{at}"}}}},
        "submit": _CARDS | {"start": f"URL/form?rows={rows}", "next": {"submit": "a"}},
        "descend": _CARDS | {"start": f"URL/tree?rows={rows}&at=0", "descend": "nav a"},
        "file": _CARDS
        | {"start": f"URL/files?rows={rows}", "fields": {"sku": "b", "sheet": sheet}},
    }


class _Site(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode()
        asked = dict(parse_qsl(f"{url.query}&{self.headers.get('Cookie', '')}"))
        asked |= json.loads(body) if body.startswith("{") else dict(parse_qsl(body))
        rows, at = int(asked.get("rows", 0)), int(asked.get("at", 0))
        after = at + PER_PAGE if at + PER_PAGE < rows and "alone" not in asked else None
        answer = _ANSWERS.get(url.path)
        content = (answer(rows, at, after) if answer else "").encode()
        self.send_response(200 if answer else 404)
        self.send_header("Content-Length", str(len(content)))
        if after and url.path == "/api":
            self.send_header("Link", f'</api?rows={rows}&at={after}>; rel="next"')
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


def _items(rows: int, at: int) -> list[dict[str, str]]:
    numbers = range(at, min(at + PER_PAGE, rows))
    return [{"sku": f"S{n}", "price": f"{10 + n % 900}.{n % 100:02}"} for n in numbers]


def _cards(rows: int, at: int) -> str:
    return "".join(map("<li><b>{sku}</b><i>{price}</i></li>".format_map, _items(rows, at)))


def _form(rows: int, at: int, after: int | None) -> str:
    state = (
        f'<input type=hidden name=__VIEWSTATE value="{"x" * 20_000}"><input name=at value={after}>'
    )
    link = """<a href="javascript:__doPostBack('grid','Page$Next')">Next</a>""" * bool(after)
    return f"<html><form method=post>{state}{_cards(rows, at)}{link}</form></html>"


def _tree(rows: int, at: int, _: int | None) -> str:
    """Each category has five below it, and links back to the top."""
    targets = (0, *range(5 * at + PER_PAGE, min(5 * at + 6 * PER_PAGE, rows), PER_PAGE))
    menu = "".join(f'<a href="?rows={rows}&at={target}">More</a>' for target in targets)
    return f"<html><nav>{menu}</nav>{_cards(rows, at)}</html>"


_ANSWERS: dict[str, Callable[[int, int, int | None], str]] = {
    "/api": lambda rows, at, after: json.dumps({"items": _items(rows, at), "after": after}),
    "/index": lambda rows, *_: json.dumps([{"at": at} for at in range(0, rows, PER_PAGE)]),
    "/token": lambda *_: json.dumps({"access_token": os.urandom(16).hex(), "expires_in": 1}),
    "/files": lambda rows, at, _: "".join(
        f"<li><b>S{n}</b><a href=/file?at={n // PER_PAGE}>PDF</a></li>" for n in range(rows)
    ),
    "/file": lambda _, at, __: f"%PDF-1.4 {at} " * 2000,
    "/form": _form,
    "/tree": _tree,
}


def request_kinds(bench: Bench) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for rows in (100, bench.scaled(200_000)):
            for kind, source in _sources(rows).items():
                source = source | {"fetch": source.get("fetch", {}) | UNTHROTTLED}
                project = bench.project(json.dumps(source).replace("URL", url), f"{kind}-{rows}")
                (project.home / "spider.py").write_text(_FUNCTION)
                report(f"{kind}-{rows}", project.pipeline("run"))
                agree(kind, project.sql("SELECT count(*) FROM shop.records"), [(rows,)])
        server.shutdown()
