"""HTTP/2, with nginx in front of the test's site."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from select import select

import pytest

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.archive.pages import Request
from pipeline_assets_tests.crawl.test_transport import CHUNKED, OK, exchange, raw, self_signed
from pipeline_assets_tests.support.crawling import by_path, crawl
from pipeline_assets_tests.support.servers import Server
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock
from pipeline_assets_tests.support.waiting import free_port

NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off; keepalive_requests {requests};
    client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
    uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate {folder}/shop.pem; ssl_certificate_key {folder}/shop.key;
        location / {{
            proxy_pass {site}; proxy_buffering off; proxy_http_version 1.1;
            proxy_set_header X-Protocol $server_protocol;
            proxy_set_header X-Connection $connection;
        }}
    }}
}}
"""


@pytest.fixture
def nginx(site, tmp_path, monkeypatch):
    """Starts the server, and gives its URL."""
    if not (shutil.which("nginx") and shutil.which("openssl")):
        pytest.skip("needs nginx and openssl on PATH")
    monkeypatch.setenv("SSL_CERT_FILE", str(self_signed(tmp_path / "shop.pem", "shop")))

    def start(requests=1000):
        port, settings = free_port(), tmp_path / "nginx.conf"
        settings.write_text(
            NGINX.format(folder=tmp_path, port=port, site=site.url, requests=requests)
        )
        stack.enter_context(Server(["nginx", "-e", "stderr", "-c", settings], port).running())
        return f"https://127.0.0.1:{port}"

    with ExitStack() as stack:
        yield start


def header_values(site, name):
    return {seen.headers[name] for seen in site.seen}


def relay(client, url, is_cut=lambda: False, is_stalled=lambda: False):
    """Passes bytes between a socket and the server at `url`."""
    address = ("127.0.0.1", int(url.rpartition(":")[2]))
    with suppress(OSError), client, socket.create_connection(address) as server:
        while True:
            readable = select([client, server], [], [], 0.2)[0]
            if not readable and is_cut():
                return
            for sender in readable:
                if not (data := sender.recv(2**16)):
                    return
                if not is_stalled():
                    (server if sender is client else client).sendall(data)


@contextmanager
def faulty_route(url, **faults):
    """A way to `url` whose first connection has the faults."""

    def accept(faults):
        with suppress(OSError):
            while True:
                arguments = (listener.accept()[0], url)
                threading.Thread(target=relay, args=arguments, kwargs=faults, daemon=True).start()
                faults = {}

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, args=(faults,), daemon=True).start()
        yield f"https://127.0.0.1:{listener.getsockname()[1]}"


def test_a_crawl_shares_one_connection_within_its_concurrency(folder, site, nginx):
    pages, together = catalogue(stock(12), per_page=12), threading.Barrier(3)

    def in_threes(seen):
        together.wait(20)
        return pages[seen.path]

    site.pages, site.fallback = {"/": pages["/"]}, in_threes
    folder.add_source(DEEP_SOURCE.format(url=nginx()) + "fetch: {concurrency: 3, retries: 0}")
    assert sum("Item" in page for page in by_path(crawl(folder)).values()) == 12
    assert header_values(site, "x-protocol") == {"HTTP/2.0"}
    assert (len(header_values(site, "x-connection")), site.most_in_flight) == (1, 3)


def test_a_server_that_retires_connections_loses_no_page(folder, site, nginx):
    site.pages = catalogue(stock(60), per_page=60)
    folder.add_source(DEEP_SOURCE.format(url=nginx(requests=7)))
    assert sum("Item" in page for page in by_path(crawl(folder)).values()) == 60
    assert len(site.targets) == 61


def test_requests_and_cookies_go_out_as_written(site, nginx):
    url, target = nginx(), "/%d0%b0?q=%e9[]"
    site.pages = {"/": raw(OK + b"Set-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\n")}
    exchange(f"{url}/", Request(url + target, "é", "json"), headers={"connection": "keep-alive"})
    seen = site.seen[1]
    assert (seen.target, seen.body, seen.headers["cookie"]) == (target, "é".encode(), "a=1; b=2")


def test_a_cut_or_oversized_stream_fails_alone(site, nginx):
    url = nginx()
    large = raw(OK + b"\r\n" + bytes(MAX_BODY_BYTES + 1))
    site.pages = {"/cut": raw(CHUNKED), "/large": large, "/": "here"}
    cut, oversized, whole = exchange(*(url + path for path in site.pages))
    assert (cut, oversized, whole.body) == ("connection lost", TOO_LARGE, b"here")


def test_a_body_does_not_end_with_the_connection(site, nginx):
    has_begun, is_over = threading.Event(), threading.Event()

    def unfinished(seen):
        seen.handler.wfile.write(CHUNKED)
        has_begun.set()
        is_over.wait(20)

    site.pages = {"/": unfinished}
    with faulty_route(nginx(), is_cut=has_begun.is_set) as url:
        answers = exchange(f"{url}/")
    is_over.set()
    assert answers in (["connection lost"], ["body was cut short"])


def test_retries_leave_a_connection_that_has_gone_silent(folder, site, nginx):
    pages, is_silent = catalogue(stock(9)), threading.Event()
    site.pages = pages | {"/p/p0": lambda seen: is_silent.set() or pages["/p/p0"]}
    with faulty_route(nginx(), is_stalled=is_silent.is_set) as url:
        folder.add_source(
            DEEP_SOURCE.format(url=url) + "fetch: {timeout: 2, retries: 1, delay: 0.2}"
        )
        assert sum("Item" in page for page in by_path(crawl(folder)).values()) == 9


def test_it_is_spoken_through_a_proxys_tunnel(site, new_site, nginx, monkeypatch):
    url, tunnels = nginx(), []

    def tunnel(handler):
        tunnels.append(handler.path)
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        relay(handler.connection, url)
        handler.close_connection = True

    monkeypatch.setattr(
        "pipeline_assets_tests.support.site._Handler.do_CONNECT", tunnel, raising=False
    )
    exchange(f"{url}/a", f"{url}/b", proxy=new_site().url)
    assert (tunnels, site.targets) == ([url.removeprefix("https://")], ["/a", "/b"])
    assert header_values(site, "x-protocol") == {"HTTP/2.0"}
