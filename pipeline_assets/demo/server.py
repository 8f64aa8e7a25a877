"""Serving the demo's sites on loopback, as they are today."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pipeline_assets.demo import rivals, shop

# By source, the function that gives a day's pages by path.
SITES = {
    "shop": shop.pages_on,
    "market": rivals.market_pages,
    "haus": rivals.haus_pages,
    "fx": rivals.rate_pages,
}


@contextmanager
def open_sites() -> Iterator[dict[str, str]]:
    """Their URLs, by source."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(_serve(on(shop.TODAY))) for name, on in SITES.items()}


def content_type(page: str) -> str:
    return "application/json" if page.startswith("{") else "text/html; charset=utf-8"


@contextmanager
def _serve(pages: dict[str, str]) -> Iterator[str]:
    class Site(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = pages.get(self.path, "Not found")
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", content_type(page))
            self.end_headers()
            self.wfile.write(page.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
