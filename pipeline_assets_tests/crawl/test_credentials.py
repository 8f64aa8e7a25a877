"""Secrets, logins, cookies and proxies."""

import base64
import html
import json
from urllib.parse import parse_qsl, quote

import pytest

from pipeline_assets_tests.support.crawling import everything_stored
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, card, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

SECRETS = {"IN_URL": "urlSECRET1/+=&x", "IN_HEADER": "headerSECRET2", "IN_FORM": 'formSECRET3 "é"<'}


def test_an_echoed_secret_is_stored_and_shown_nowhere(folder, site):
    def echo(seen):
        got = [
            seen.query.get("key"),
            seen.headers["x-key"],
            dict(parse_qsl(seen.body.decode())).get("token"),
        ]
        got = [value for value in got if value]
        spelled = " ".join(f"{html.escape(v)} {quote(v)} {html.escape(json.dumps(v))}" for v in got)
        links = f"<a href='/p?key={quote(got[0], safe='')}'></a><a href='/broken?key={quote(got[0], safe='')}'></a>"
        headers = {"X-Echo": seen.headers["x-key"], "Set-Cookie": "session=cookieSECRET4"}
        return Reply(
            f"<h1>{spelled}</h1>{links}<script>{json.dumps(got)}</script>", headers=headers
        )

    site.pages = {"/": echo, "/p": echo, "/broken": Reply(status=500)}
    folder.write(".env", "\n".join(f"{name}='{value}'" for name, value in SECRETS.items()))
    folder.add_source(f"""
        start: {{url: "{site.url}/?key=${{IN_URL}}", form: {{token: "${{IN_FORM}}"}}}}
        fields: {{first: h1}}
        follow: {{link: a, fields: {{second: h1}}}}
        fetch: {{headers: {{X-Key: "${{IN_HEADER}}"}}}}
        checks: {{fetch_errors: {{max: 0, action: warn}}}}
    """)
    shown = folder.cli("run").text + folder.cli("try", "shop", "--json").text

    pages = [seen for seen in site.seen if seen.path != "/robots.txt"]
    assert {seen.query["key"] for seen in pages} == {SECRETS["IN_URL"]}
    assert dict(parse_qsl(pages[0].body.decode())) == {"token": SECRETS["IN_FORM"]}
    assert pages[1].headers["cookie"] == "session=cookieSECRET4"
    url, first = folder.sql("SELECT _url, first FROM shop.records")[0]
    assert url == f"{site.url}/p?key=${{IN_URL}}"
    assert all(f"${{{name}}}" in first for name in SECRETS)
    assert "SECRET" not in shown + str(folder.tables())
    assert [path for path, content in everything_stored(folder) if b"SECRET" in content] == []


def test_a_missing_secret_is_named_before_any_request(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + 'fetch: {headers: {X-Key: "${SHOP_KEY}"}}')
    assert "SHOP_KEY is not set" in folder.cli("run", expect=2).err
    assert site.seen == []
    assert not folder.project.archive("shop").exists()


@pytest.mark.parametrize("written", ["${SHOP}", "http://127.0.0.1:${PORT}"])
def test_the_host_itself_may_come_from_the_environment(folder, site, written):
    site.pages = catalogue(stock(15))
    site.pages["/"] = site.pages["/"].replace("/p/p1>", f"{site.url}/p/p1>")
    folder.write(".env", f"SHOP={site.url}\nPORT={site.url.rpartition(':')[2]}")
    folder.add_source(DEEP_SOURCE.format(url=written))
    folder.cli("run")
    assert folder.sql("SELECT count(*), min(_url) FROM shop.records") == [(15, f"{written}/p/p0")]


def test_a_password_in_the_start_url_is_basic_authentication(folder, site):
    site.pages = catalogue(stock(2))
    folder.write(".env", "PASSWORD=p@ss/SECRET")
    folder.add_source(DEEP_SOURCE.format(url=site.url.replace("//", "//me:${PASSWORD}@")))
    folder.cli("run")
    sent = {seen.headers.get("authorization") for seen in site.seen if seen.path != "/robots.txt"}
    assert sent == {f"Basic {base64.b64encode(b'me:p@ss/SECRET').decode()}"}
    assert [path for path, content in everything_stored(folder) if b"SECRET" in content] == []


@pytest.mark.parametrize("password", ["rightSECRET", "wrongSECRET"], ids=["right", "wrong"])
def test_logging_in(folder, site, password):
    form = """<form action=/search><input name=q></form>
        <form action=/session method=post><input type=hidden name=csrf value=t0k3n>
        <input name=user><input type=password name=password></form>"""

    def session(seen):
        expected = {"csrf": "t0k3n", "user": "me", "password": "rightSECRET"}
        if dict(parse_qsl(seen.body.decode())) != expected or seen.headers["cookie"] != "visit=1":
            return form
        return Reply(status=303, headers={"Location": "/account", "Set-Cookie": "member=1"})

    site.pages = {
        "/login": Reply(form, headers={"Set-Cookie": "visit=1"}),
        "/session": session,
        "/account": "<a class=logout>",
        "/": lambda seen: listing(stock(3))["/"] if "member=1" in seen.headers["cookie"] else form,
    }
    folder.write(".env", f"PASSWORD={password}")
    login = f'login: {{url: {site.url}/login, form: {{user: me, password: "${{PASSWORD}}"}}, expect: .logout}}'
    folder.add_source(SOURCE.format(url=site.url) + login)
    if password == "rightSECRET":
        folder.cli("run")
        assert folder.value("SELECT count(*) FROM shop.records") == 3
    else:
        assert "Check the values under `login.form`" in folder.cli("run", expect=1).err
        assert "/" not in site.targets
    assert [path for path, content in everything_stored(folder) if b"SECRET" in content] == []


def test_requests_go_through_the_proxy(folder, site, new_site):
    proxy = new_site()
    proxy.pages = {"/": f"<li>{card('p1', '5')}"}
    folder.write(".env", "PROXY_PASSWORD=proxySECRET")
    address = proxy.url.replace("//", "//me:${PROXY_PASSWORD}@")
    folder.add_source(SOURCE.format(url=site.url) + f'fetch: {{proxy: "{address}"}}')
    folder.cli("run")
    assert site.seen == []
    assert proxy.targets == [f"{site.url}/"]
    assert base64.b64decode(proxy.seen[0].headers["proxy-authorization"][6:]) == b"me:proxySECRET"


def test_a_short_secret_is_hidden_in_links_and_left_alone_in_text(folder, site):
    site.fallback = lambda seen: f"<li>x7k2 {seen.path}</li><a href='/2?s={seen.query['s']}'></a>"
    folder.write(".env", "SHORT=x7k2")
    folder.add_source(
        f"start: {site.url}/1?s=${{SHORT}}\nnext: a\neach: li\nfields: {{t: li}}\nkey: t"
    )
    folder.cli("run")
    assert site.targets == ["/1?s=x7k2", "/2?s=x7k2"]
    assert ("x7k2 /2", f"{site.url}/2?s=${{SHORT}}") in folder.sql(
        "SELECT t, _url FROM shop.records"
    )
