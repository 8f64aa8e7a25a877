"""Short secrets and Base64, echoed by a site."""

import base64
import json

import pytest

from pipeline_assets.archive.pages import Response
from pipeline_assets.archive.redaction import redact
from pipeline_assets.frontier.unpacking import unpacked
from pipeline_assets.project.secrets import Secrets
from pipeline_assets_tests.extract.tables.files import as_zip
from pipeline_assets_tests.support.crawling import everything_stored
from pipeline_assets_tests.support.site import Reply


@pytest.mark.parametrize(
    ("name", "value", "written", "text", "expected"),
    [
        ("PASSWORD", "hunter2", "", "Sent hunter2, not hunter22", "Sent $, not hunter22"),
        ("A", "hunter2", "http://me:${A}@host/", "me%3Ahunter2", "me%3A$"),
        ("A", "p@ss&1x", "Authorization: Bearer ${A}", "p@ss&amp;1x", "$"),
        ("A", "monkey", "userPwd: ${A}", '"userPwd": "monkey" monkey', '"userPwd": "$" monkey'),
        ("PASS", "monkey", "", "Password: <b>monkey</b> monkey", "Password: <b>$</b> monkey"),
        ("PIN", "1234", "", '<input name="pin" value="1234">', '<input name="pin" value="$">'),
        ("PIN", "1234", "", "£1234, pin: 12345, spin: 1234", "£1234, pin: 12345, spin: 1234"),
        ("KEYWORD", "rtx4090", "/?q=${KEYWORD}", "An rtx4090 card", "An rtx4090 card"),
    ],
)
def test_a_short_value_is_hidden_where_it_is_no_chance(name, value, written, text, expected):
    secrets = Secrets([name], {name: value}, written)
    assert secrets.conceal(text) == expected.replace("$", f"${{{name}}}")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "a", "ab", "user:"])
@pytest.mark.parametrize("token", ["hunter2", "t0k~~~???>>>en"])
def test_base64_is_hidden_at_any_offset_and_revealed_only_where_allowed(token, before, encode):
    secrets = Secrets(["TOKEN"], {"TOKEN": token})
    text = encode(f"{before}{token}!".encode()).decode()
    hidden = secrets.conceal(text)
    assert "${TOKEN__BASE64_" in hidden
    assert secrets.reveal(hidden, {"TOKEN"}) == text
    assert secrets.reveal(hidden, set()) == hidden


def test_a_cursor_that_holds_the_token_still_leads_on(folder, site):
    cursor = base64.b64encode(b"2:tokenSECRET1").decode()

    def page(seen):
        is_second = seen.query.get("after") == cursor
        item = {"id": 1 + is_second, "echo": f"{seen.headers['x-password']} {cursor}"}
        body = {"items": [item], "next": None if is_second else cursor}
        return Reply(json.dumps(body), headers={"Content-Type": "application/json"})

    site.pages = {"/": page}
    folder.set_variables({"A": "hunter2", "B": "tokenSECRET1"})
    folder.add_source(f"""
        start: "{site.url}/?after={{cursor}}"
        next: next
        each: items
        fields: {{id: id, echo: echo}}
        key: id
        fetch: {{headers: {{X-Password: "${{A}}", X-Other: "${{B}}"}}}}
    """)
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 2
    assert folder.value("SELECT echo FROM shop.records").startswith("${A} ")
    for secret in (b"hunter2", cursor[4:-4].encode()):
        assert [path for path, content in everything_stored(folder) if secret in content] == []


def test_a_zip_is_packed_again_only_if_it_echoes_a_secret():
    def stored(body):
        secrets = Secrets(["KEY"], {"KEY": "s3cret-value"})
        return redact(Response("", 200, [], body), "", secrets).body

    echoing = as_zip({"a.csv": "url\n/?key=s3cret-value\n" * 9, "b.csv": "other"})
    assert dict(unpacked(stored(echoing), "*")) == {
        "a.csv": b"url\n/?key=${KEY}\n" * 9,
        "b.csv": b"other",
    }
    for body in (as_zip({"b.csv": "other"}), echoing[:-30]):
        assert stored(body) == body
