"""Each of dlt's ways to authenticate, and OAuth tokens that expire."""

import json
import time
from base64 import b64encode
from urllib.parse import parse_qsl

import pytest

from pipeline_assets.project.errors import PipelineError
from pipeline_assets_tests.support.crawling import (
    crawl,
    everything_stored,
    replayed,
    run_day,
    scraped,
)
from pipeline_assets_tests.support.site import Reply

SECRET = "s3cret+value/0123"
BASIC = b64encode(f"me:{SECRET}".encode()).decode()
SOURCE = "start: URL/\nfollow: {link: ids, fields: {id: id, echo: echo}}\nkey: id\nauth: "
OAUTH = "{oauth2: {token_url: URL/token, client_id: me, client_secret: '${SECRET}', scope: [a, b]}}"


def serve(site, is_allowed, items=3):
    """An API that echoes each request's credentials."""

    def answer(seen):
        if not is_allowed(seen):
            return Reply("{}", 401)
        ids = [f"/{number}" for number in range(items)]
        return json.dumps({"ids": ids, "id": seen.path, "echo": [seen.target, seen.headers]})

    site.fallback = answer


def stored(folder, *secrets):
    found = everything_stored(folder)
    return [name for name, content in found if any(s.encode() in content for s in secrets)]


@pytest.fixture
def source(folder, site):
    folder.set_variables({"SECRET": SECRET})
    return lambda auth: (SOURCE + auth).replace("URL", site.url)


@pytest.mark.parametrize(
    ("auth", "is_allowed"),
    [
        ("{bearer: '${SECRET}'}", lambda s: s.headers["authorization"] == f"Bearer {SECRET}"),
        (f"{{bearer: {SECRET}}}", lambda s: s.headers["authorization"] == f"Bearer {SECRET}"),
        ("{basic: {username: me, password: '${SECRET}'}}", lambda s: s.headers["authorization"] == f"Basic {BASIC}"),
        ("{basic: 'me:${SECRET}'}", lambda s: s.headers["authorization"] == f"Basic {BASIC}"),
        ("{api_key: {header: X-Key, value: '${SECRET}'}}", lambda s: s.headers["x-key"] == SECRET),
        ("{api_key: {query: key, value: '${SECRET}'}}", lambda s: s.query["key"] == SECRET),
        ("{api_key: {cookie: key, value: '${SECRET}'}}", lambda s: s.headers["cookie"] == f"key={SECRET}"),
    ],
)  # fmt: skip
def test_a_fixed_credential_is_sent_and_not_stored(folder, site, source, auth, is_allowed):
    serve(site, is_allowed)
    assert scraped(folder, source(auth), "id") == ["/0", "/1", "/2"]
    assert stored(folder, SECRET, "value%2F0123", BASIC) == []


class Issuer:
    """A token URL. Each token is good for `uses` requests, or for `seconds`."""

    def __init__(self, site, is_client, uses=10**6, seconds=None):
        self.forms, self.left, self.ends = [], {}, {}
        self._is_client, self._uses, self._seconds = is_client, uses, seconds
        site.pages["/token"] = self._issue

    def _issue(self, seen):
        form = dict(parse_qsl(seen.body.decode()))
        if not self._is_client(form, seen.headers):
            return Reply(
                json.dumps({"error": "invalid_client", "error_description": str(form)}), 401
            )
        self.forms.append(form)
        token = f"tok-{len(self.forms):04}-abcdefgh"
        self.left[token], self.ends[token] = self._uses, time.time() + (self._seconds or 600)
        reply = {"access_token": token, "refresh_token": f"next-{len(self.forms)}-abcdefgh"}
        return json.dumps(reply | ({"expires_in": self._seconds} if self._seconds else {}))

    def allows(self, seen):
        token = seen.headers.get("authorization", "").removeprefix("Bearer ")
        self.left[token] = self.left.get(token, 0) - 1
        return self.left[token] >= 0 and time.time() < self.ends[token]


def in_form(form, headers):
    return (form.get("client_id"), form.get("client_secret")) == ("me", SECRET)


def test_a_token_that_is_refused_mid_crawl_is_renewed_and_stored_nowhere(folder, site, source):
    issuer = Issuer(site, in_form, uses=12)
    serve(site, issuer.allows, items=40)
    folder.add_source(source(OAUTH))
    assert run_day(folder).passed
    assert folder.value("SELECT count(*) FROM shop.latest") == 40
    assert len(issuer.forms) == 4
    assert issuer.forms[0] | {"grant_type": "client_credentials", "scope": "a b"} == issuer.forms[0]
    assert stored(folder, "tok-0", "abcdefgh", SECRET) == []


def test_a_token_is_renewed_before_its_stated_time(folder, site, source):
    issuer = Issuer(site, in_form, seconds=0.3)
    # This API has no 401 by which to notice.
    site.fallback = lambda seen: json.dumps(
        {"ids": [*"abcdef"], "id": seen.headers["authorization"]}
    )
    scraped(folder, source(OAUTH) + "\nfetch: {delay: 0.12}", "id")
    assert len({seen.headers["authorization"] for seen in site.seen if seen.method == "GET"}) > 1
    assert len(issuer.forms) > 1


def test_a_token_url_that_wants_basic_authentication(folder, site, source):
    expected = "Basic " + b64encode(b"me:s3cret%2Bvalue%2F0123").decode()
    issuer = Issuer(site, lambda form, headers: headers.get("authorization") == expected)
    serve(site, issuer.allows)
    assert len(scraped(folder, source(OAUTH), "id")) == 3
    assert "client_secret" not in issuer.forms[0]


def test_a_refresh_token_that_rotates(folder, site, source):
    issuer = Issuer(site, lambda form, _: form["grant_type"] == "refresh_token", uses=3)
    serve(site, issuer.allows)
    auth = "{oauth2: {token_url: URL/token, client_id: me, refresh_token: '${SECRET}'}}"
    assert len(scraped(folder, source(auth), "id")) == 3
    assert [form["refresh_token"] for form in issuer.forms] == [SECRET, "next-1-abcdefgh"]


def test_a_signed_jwt_is_exchanged_for_a_token(folder, site, source):
    jwt = pytest.importorskip("jwt", reason="needs the jwt extra")
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric.rsa import generate_private_key

    key = generate_private_key(65537, 2048)
    locked = pem.BestAvailableEncryption(SECRET.encode())
    text = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, locked).decode()
    folder.set_variables({"SECRET": SECRET, "PEM": text.replace("\n", "\\n")})
    issuer = Issuer(site, lambda form, _: form["grant_type"].endswith("grant-type:jwt-bearer"))
    serve(site, issuer.allows)
    auth = "{oauth2: {token_url: URL/token, client_id: me, scope: a, private_key: '${PEM}', passphrase: '${SECRET}'}}"
    assert len(scraped(folder, source(auth), "id")) == 3
    claims = jwt.decode(issuer.forms[0]["assertion"], key.public_key(), ["RS256"], audience=f"{site.url}/token")  # fmt: skip
    assert (claims["iss"], claims["sub"], claims["scope"]) == ("me", "me", "a")


def test_a_wrong_client_stops_the_crawl_and_its_secret_is_not_shown(folder, site, source):
    serve(site, Issuer(site, lambda *_: False).allows)
    folder.add_source(source(OAUTH))
    with pytest.raises(
        PipelineError, match=r"answered 401 \(invalid_client.*auth\.oauth2"
    ) as error:
        crawl(folder)
    assert SECRET not in str(error.value)
    assert site.targets == ["/token"] * 2


def test_no_credential_follows_a_link_to_another_host(folder, site, new_site, source):
    other, issuer = new_site(), Issuer(site, in_form)
    site.pages["/"] = lambda seen: json.dumps({"ids": [f"{other.url}/1"] * issuer.allows(seen)})
    other.fallback = lambda seen: Reply("{}", 401)
    auth = OAUTH[:-1] + ", api_key: {query: key, value: '${SECRET}'}}\nfetch: {hosts: '*'}"
    folder.add_source(source(auth))
    assert replayed(folder, crawl(folder))[1] == {f"{other.url}/1": "answered 401"}
    assert [(seen.query, seen.headers.get("authorization")) for seen in other.seen] == [
        ({}, None)
    ] * 2
    assert len(issuer.forms) == 1


def test_a_token_that_a_403_calls_invalid_is_renewed(folder, site, source):
    Issuer(site, in_form)
    refusals = [Reply("{}", 403, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})]
    serve(site, lambda seen: True)
    page = site.fallback
    site.fallback = lambda s: refusals.pop() if refusals and s.path != "/robots.txt" else page(s)
    assert len(scraped(folder, source(OAUTH), "id")) == 3
