"""Real connections: names, TLS, and replies that are not quite HTTP."""

import asyncio
import shutil
import ssl
import subprocess
import threading
from base64 import b64decode

import pytest

from pipeline_assets.archive.pages import Request
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.crawl.http_handler import HttpHandler
from pipeline_assets.crawl.transport import NetworkTransport
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.shop import SOURCE, listing, stock
from pipeline_assets_tests.support.waiting import free_port


def raw(reply):
    return lambda seen: seen.handler.wfile.write(reply) and None


def test_a_host_may_be_a_name(folder, site):
    site.pages = listing(stock(2))
    named = site.url.replace("127.0.0.1", "localhost")
    folder.add_source(SOURCE.format(url=named))
    folder.cli("run")
    assert {seen.headers["host"] for seen in site.seen} == {named.removeprefix("http://")}


def test_nobody_listening_is_said_so(folder):
    folder.add_source(SOURCE.format(url=f"http://127.0.0.1:{free_port()}"))
    assert "could not connect" in folder.cli("run", expect=3).err


def test_a_reply_that_is_not_http_is_said_so(folder, site):
    site.pages = {"/": raw(b"220 ready\r\n\r\n")}
    folder.add_source(SOURCE.format(url=site.url))
    assert "reply was not HTTP" in folder.cli("run", expect=3).err


def test_headers_need_not_be_ascii(folder, site):
    def redirect(seen):
        head = "HTTP/1.1 302 Found\r\nContent-Length: 0\r\nConnection: close\r\nLocation: /é\r\n"
        seen.handler.wfile.write(head.encode() + b"X-Latin: \xe9\r\n\r\n")

    site.pages = {"/": redirect, "/%C3%A9": listing(stock(2))["/"]}
    folder.add_source(SOURCE.format(url=site.url) + "fetch: {headers: {X-Name: Zoë}}")
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 2


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    return self_signed(tmp_path / "certificate.pem", "shop")


def self_signed(path, name):
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}",
         "-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE",
         "-keyout", path.with_suffix(".key"), "-out", path],
        check=True, capture_output=True,
    )  # fmt: skip
    return path


def server_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_suffix(".key"))
    return context


def secured(site, certificate):
    return site.use_tls(server_context(certificate))


def test_a_certificate_must_be_trusted(folder, site, certificate):
    site.pages = listing(stock(2))
    folder.add_source(SOURCE.format(url=secured(site, certificate)))
    assert "certificate that is not trusted" in folder.cli("run", expect=3).err
    trusting = folder.start("run", SSL_CERT_FILE=str(certificate))
    assert "2 rows" in trusting.communicate()[0]


def exchange(*requests, headers=(), proxy=None, guard=None):
    """One after another on one transport. A failure is given as its reason."""

    async def send_all():
        direct, answers = HttpHandler(NetworkTransport(guard or AddressGuard(), proxy), 20), []
        for request in requests:
            try:
                request = Request(request) if isinstance(request, str) else request
                answers.append(await direct.send(request, dict(headers)))
            except FetchError as error:
                answers.append(error.reason)
        await direct.close()
        return answers

    return asyncio.run(send_all())


OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"
LONG = b"x" * 300_001


@pytest.mark.parametrize("secure", [False, True])
def test_only_a_whole_reply_is_a_page(site, certificate, monkeypatch, secure):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    url = secured(site, certificate) if secure else site.url
    whole = [
        OK + b"\r\n" + LONG,
        b"HTTP/1.1 103 Early Hints\r\nETag: early\r\n\r\n" + OK + b"Content-Length: 2\r\n\r\nhi",
        CHUNKED + b"0\r\nETag: late\r\n\r\n",
        b"HTTP/1.0 200 OK\nContent-Length: 2\n\nhi",
    ]
    cut = [b"HTTP/1.1 200", OK, CHUNKED, OK + b"Content-Length: 3\r\n\r\nhi"]
    site.pages = {f"/{number}": raw(reply) for number, reply in enumerate(whole + cut)}
    answers = exchange(*(url + path for path in site.pages))
    assert [(answer.status, answer.body, answer.header("etag")) for answer in answers[:4]] == [
        (200, body, "") for body in (LONG, b"hi", b"hi", b"hi")
    ]
    assert set(answers[4:]) <= {"connection lost", "body was cut short"}


def test_a_request_goes_out_as_it_is_written(site):
    targets = ["/%d0%b0%2F?q=%e9[]{}|", "/a//b;c", "/?"]
    post = Request(f"{site.url}/post", "é" * 600_000, "json")
    exchange(post, *(site.url + target for target in targets), headers={"x-empty": ""})
    assert [(seen.method, seen.target, seen.body) for seen in site.seen] == [
        ("POST", "/post", post.body.encode()),
        *(("GET", target, b"") for target in targets),
    ]
    assert all(seen.headers["x-empty"] == "" and "expect" not in seen.headers for seen in site.seen)


def test_a_line_break_is_never_sent(site):
    answers = exchange(f"{site.url}/", headers={"if-none-match": "a\r\nx-more: b"})
    answers += exchange(f"{site.url}/a\rb")
    assert answers == ["has a line break in its URL or in a header"] * 2
    assert site.seen == []


@pytest.mark.parametrize(("body_type", "sends"), [("", 2), ("json", 1)])
def test_a_broken_connection_resends_a_get_once_and_a_post_never(site, body_type, sends):
    together = threading.Barrier(5)
    site.pages = {"/": lambda seen: str(together.wait(20)), "/reset": faults.reset}

    async def on_kept_connections():
        direct = HttpHandler(NetworkTransport(AddressGuard(), None), 20)
        await asyncio.gather(*(direct.send(Request(f"{site.url}/"), {}) for _ in range(5)))
        with pytest.raises(FetchError, match="connection lost"):
            await direct.send(Request(f"{site.url}/reset", "", body_type), {})
        await direct.close()

    asyncio.run(on_kept_connections())
    assert site.targets.count("/reset") == sends


def test_connections_go_to_the_addresses_that_the_guard_saw(new_site):
    async def lookup(hostname):
        return ["::1", "127.0.0.2"]

    site = new_site("127.0.0.2")
    site.pages = {"/": "here"}
    named = site.url.replace("127.0.0.2", "localhost.test")
    assert exchange(f"{named}/", guard=AddressGuard(lookup))[0].body == b"here"


def test_only_the_sources_own_proxy_counts(site, new_site, monkeypatch):
    proxy = new_site()
    monkeypatch.setenv("http_proxy", proxy.url)
    exchange(f"{site.url}/direct")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exchange(f"{site.url}/%d0", proxy=proxy.url.replace("//", "//me:p@ss@"))
    assert (site.targets, proxy.targets) == (["/direct"], [f"{site.url}/%d0"])
    assert b64decode(proxy.seen[0].headers["proxy-authorization"][6:]) == b"me:p@ss"


def test_a_proxy_that_fails_is_named(site, new_site, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    page = site.url.replace("http:", "https:") + "/"
    assert exchange(page, proxy=secured(new_site(), certificate)) == ["the proxy refused"]
    assert exchange(page, proxy=f"http://127.0.0.1:{free_port()}") == ["could not reach the proxy"]


def test_a_secure_site_is_reached_through_the_proxys_tunnel(site, certificate, monkeypatch):
    context = server_context(certificate)
    tunnels, host = [], f"127.0.0.1:{free_port()}"

    def tunnel(handler):
        """The proxy is the site at the far end too."""
        tunnels.append((handler.path, handler.headers["Proxy-Authorization"]))
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nETag: the-proxys\r\n\r\n")
        with context.wrap_socket(handler.connection, server_side=True) as inside:
            type(handler)(inside, handler.client_address, handler.server)
        handler.close_connection = True

    monkeypatch.setattr(
        "pipeline_assets_tests.support.site._Handler.do_CONNECT", tunnel, raising=False
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    site.pages = {"/%d0": "here"}
    (answer,) = exchange(f"https://{host}/%d0", proxy=site.url.replace("//", "//me:pw@"))
    assert (answer.body, answer.header("etag")) == (b"here", "")
    assert tunnels == [(host, "Basic bWU6cHc=")]
    assert site.targets == ["/%d0"] and "proxy-authorization" not in site.seen[0].headers


def test_a_folder_of_certificates_adds_to_the_file(site, certificate, monkeypatch, tmp_path):
    site.pages, page = {"/": "here"}, secured(site, certificate) + "/"
    monkeypatch.delenv("SSL_CERT_DIR", raising=False)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.with_suffix(".key")))
    assert exchange(page) == ["cannot be verified: SSL_CERT_FILE holds no certificates"]
    monkeypatch.setenv("SSL_CERT_FILE", str(self_signed(tmp_path / "other.crt", "other")))
    assert "not trusted (it is self-signed" in exchange(page)[0]
    subprocess.run(["openssl", "rehash", tmp_path], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    assert exchange(page)[0].body == b"here"
