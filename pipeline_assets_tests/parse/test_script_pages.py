"""The advice for a page that scripts build."""

import gzip
import json
import re

import pytest

from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.parse.script_pages import page_advice
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.script_hints import script_hint

ITEMS = [{"text": f"Item number {n}", "tags": [{"a": "]"}]} for n in range(10)]
STATE = json.dumps({"props": {"page-data": {"items": ITEMS}}})
SHELL = '<body><div id="root"></div><script src="/app.js"></script>'
SOURCE = "start: {}/\neach: {}\nfields: {{text: text}}\nkey: text"


def advice_for(page):
    return page_advice(Entry("/", "ok", timestamp(), content_type="text/html; charset=utf-8"), page)


@pytest.mark.parametrize(
    "script",
    [
        f'<script id="__NEXT_DATA__" type="application/json">{STATE}</script>',
        f"<script>window.__STATE__ = {STATE}</script>",
        f"<script>var a = 1; var data = {json.dumps(ITEMS)}; draw(data);</script>",
        "quotes",
    ],
)
def test_the_suggested_selector_gives_the_rows(folder, site, script, request):
    site.pages["/"] = SHELL + script
    if script == "quotes":
        saved = request.getfixturevalue("shared_data") / "quotes/site/js/index.html"
        site.pages["/"] = saved.read_text()
    folder.add_source(SOURCE.format(site.url, "div.quote"))
    advice = folder.cli("try", "shop", expect=1).err
    assert "via: browser" in advice and "10 records" in advice
    folder.add_source(SOURCE.format(site.url, re.search("`each: (.*)`", advice)[1]))
    assert len(folder.cli("try", "shop", "--json").out.splitlines()) == 10


def test_a_blocked_day_gets_the_hint_and_a_sound_one_does_not(folder, site):
    site.pages["/"] = SHELL
    folder.add_source(SOURCE.format(site.url, "li"))
    ledger = Ledger.of(folder.source())
    assert script_hint(ledger, ledger.source.today()) == ""
    folder.cli("run", expect=3)
    assert "via: browser" in script_hint(ledger, ledger.source.today())
    site.pages["/"] = SHELL + "<li><text>One</text></li>"
    folder.cli("run")
    assert script_hint(ledger, ledger.source.today()) == ""


@pytest.mark.parametrize("page", [b"", b"{}", b"<p>Sold out</p>", b"\xff\x00", b"<div>" * 3000])
def test_a_page_without_scripts_gets_no_advice(page):
    assert advice_for(page) == ""


def test_complete_pages_get_no_advice(shared_data):
    pages = [path.read_bytes() for path in sorted(shared_data.glob("books/site/**/*.html"))[::20]]
    pages += [gzip.decompress(path.read_bytes()) for path in shared_data.glob("products/**/*.gz")]
    advised = [advice for page in pages if (advice := advice_for(page))]
    assert len(pages) > 100 and len(advised) <= 0.03 * len(pages), advised
