"""Where a site may send the crawler. The transport and DNS are mocks: nothing here is contacted."""

import asyncio

import httpx
import pytest

from pipeline_assets.archive.pages import Request
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.urls import Masks

START = "https://shop.test/?key=${TOKEN}"
TOKEN = "a-long-secret-token"
PUBLIC = "93.184.216.34"


@pytest.fixture
def fetch(folder, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    folder.add_source(f"""
        start: {START}
        fields: {{title: h1}}
        fetch:
          robots: false
          hosts: "*"
          headers: {{X-Key: "${{TOKEN}}", Authorization: Basic bGl0ZXJhbA==, Accept-Language: de}}
    """)

    async def lookup(hostname):
        return [PUBLIC, "10.0.0.5"] if hostname == "inside.test" else [PUBLIC]

    def fetch(request, referrer="", location=None, status=302):
        def answer(outgoing):
            fetch.sent.append(outgoing)
            if location and len(fetch.sent) == 1:
                return httpx.Response(status, headers={"location": location, "set-cookie": "id=1"})
            return httpx.Response(200)

        transport = httpx.MockTransport(answer)
        client = Client(folder.source(), Masks(), [Request(START)], transport, AddressGuard(lookup))
        return asyncio.run(client.fetch(request, referrer))

    fetch.sent = []
    return fetch


def key_in(sent):
    return httpx.URL(sent.extensions["target"].decode()).params["key"]


PRIVATE_HOSTS = [
    "127.0.0.1:8000", "localhost", "[::1]", "10.1.2.3", "192.168.0.1", "169.254.1.1", "0.0.0.0",
    "2130706433", "0x7f.1", "[::ffff:10.0.0.1]", "[fd00::1]", "100.64.0.1", "inside.test",
]  # fmt: skip


@pytest.mark.parametrize("host", PRIVATE_HOSTS)
def test_a_public_site_cannot_lead_to_a_private_address(fetch, host):
    with pytest.raises(FetchError, match="private address"):
        fetch(Request(START), location=f"http://{host}/admin")
    with pytest.raises(FetchError, match="private address"):
        fetch(Request(Masks().page(START, f"http://{host}/admin")), referrer=START)
    assert [sent.url.host for sent in fetch.sent] == ["shop.test"]


@pytest.mark.parametrize("location", ["file:///etc/hostname", "ftp://shop.test/", "data:,x"])
def test_another_scheme_is_refused(fetch, location):
    with pytest.raises(FetchError, match="not a web address"):
        fetch(Request(START), location=location)


def test_a_name_that_was_public_may_not_turn_private():
    answers = iter([[PUBLIC], ["127.0.0.1"]])

    async def lookup(hostname):
        return next(answers)

    guard = AddressGuard(lookup)
    assert asyncio.run(guard.addresses("shop.test")) == [PUBLIC]
    with pytest.raises(FetchError, match="private address"):
        asyncio.run(guard.addresses("shop.test"))


@pytest.mark.parametrize(
    "origin", ["https://other.test", "https://shop.test:8443", "http://shop.test"]
)
def test_credentials_do_not_cross_to_another_host_or_to_plain_http(fetch, origin):
    fetch(Request(START), location=f"{origin}/?key={TOKEN}&again=${{TOKEN}}")
    first, second = fetch.sent
    assert (key_in(first), first.headers["x-key"]) == (TOKEN, TOKEN)
    assert TOKEN not in f"{second.url} {second.extensions} {second.headers.raw}"
    assert "authorization" not in second.headers
    assert second.headers["accept-language"] == "de"
    assert "cookie" not in second.headers or origin == "http://shop.test"


def test_on_its_own_host_a_redirect_keeps_secret_and_cookie(fetch):
    response = fetch(Request(START), location=f"/moved?key={TOKEN}")
    assert (key_in(fetch.sent[1]), fetch.sent[1].headers["cookie"]) == (TOKEN, "id=1")
    assert response.url == "https://shop.test/moved?key=${TOKEN}"


def test_a_posted_body_is_not_sent_on_to_another_host(fetch):
    with pytest.raises(FetchError, match="another host"):
        fetch(
            Request(START, "password=literal", "form"), location="https://other.test/", status=307
        )
