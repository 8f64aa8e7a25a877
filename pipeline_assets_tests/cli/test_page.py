"""`pipeline page`: finding a page as it was, and copies that are safe to open."""

import hashlib
import json
import shutil
import socket

import pytest

from pipeline_assets import stages
from pipeline_assets.project.progress import no_progress
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import URL, check, run
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

HOSTILE = """<!doctype html><html><head>
<meta http-equiv=refresh content="60; url=@/refresh"><base href="@/">
<link rel=preconnect href="@"><link rel=stylesheet href="@/css"><link rel=icon href="@/icon">
<link rel=prefetch href="@/prefetch"><script src="@/js"></script>
<script type=speculationrules>{"prefetch": [{"urls": ["@/speculated"]}]}</script>
<style>@import url(@/import); @font-face {font-family: f; src: url(@/font)}
body, archive-note {display: none !important} p {font-family: f; background: url(@/back)}
.old {display: none}</style></head>
<body onload="document.title = 'ran'" background="@/body">
<script>document.title = 'ran'; fetch('@/fetch')</script>
<p>Now £9.00</p><p class=old>£20.00</p><a href="@/link" ping="@/ping">More</a>
<img src="@/img" srcset="@/set 2x" onerror="document.title = 'ran'">
<iframe src="@/frame"></iframe><iframe srcdoc="<img src=@/inner>"></iframe>
<object data="@/object"></object><embed src="@/embed"><video poster="@/poster" src="@/v"></video>
<svg><image href="@/svg"/><script>document.title = 'ran'</script></svg>
<form action="@/form"><button>Buy</button><input type=image src="@/input"></form>
<noscript><p title="</noscript><meta http-equiv=refresh content='60; url=@/mutated'>"></noscript>
<math><mtext><table><mglyph><style><!--</style><img title="--><img src=@/m>">
</archive-source><template shadowrootmode=open><img src="@/shadow"></template>"""


def test_each_crawl_of_a_day_shows_its_own_price(folder):
    folder.add_source(DEEP_SOURCE.format(url=URL))
    day, days = days_ago(2), [catalogue(stock(5, "20") | {"p1": p}) for p in ("20", "9", "20")]
    for hour, pages in zip((6, 10, 12), days, strict=True):
        run(folder, day, pages, hour)
    run(folder, days_ago(1), catalogue(stock(5, "20") | {"p1": "21"}))
    assert "£21" in folder.cli("page", "shop", "p1").out

    last = folder.cli("page", "shop", "p1", "--day", day)
    assert "£20" in last.out and f"2  {day}T10:00:00Z  price=9.00" in last.err
    digest = f"sha256:{hashlib.sha256(days[1]['/p/p1'].encode()).hexdigest()}"
    crawl = folder.value("SELECT _crawl FROM shop.observations WHERE price = 9")
    by_number = [f"{URL}/p/p1#top", "--day", day, "--crawl", 2]
    for arguments in (["p1", "--crawl", crawl], by_number, [digest]):
        shown = folder.cli("page", "shop", *arguments)
        assert "£9" in shown.out and digest in shown.out and f"{day}T10:00:00Z" in shown.err

    folder.cli("page", "shop", digest, "--output", exact := folder.root / "page.txt")
    assert exact.read_text() == days[1]["/p/p1"]
    for arguments, message in (
        (["p9"], "has no key, URL or digest `p9`"),
        (["p1", "--day", days_ago(9)], "has no archive for"),
        (["p1", "--day", day, "--crawl", 4], "These do: 1, 2, 3."),
        (["p1", "--output", folder.root / "page.svg"], "end the name with .html"),
    ):
        assert message in folder.cli("page", "shop", *arguments, expect=2).err


def test_a_key_finds_its_own_page_among_those_of_one_url(folder, site):
    def answer(seen):
        page = json.loads(seen.body)["page"]
        rows = [{"store": s, "id": page, "note": "<img src=x>"} for s in "ab" if int(page) < 3]
        return json.dumps({"items": rows})

    site.pages["/"] = answer
    folder.add_source(
        f"start: {{url: '{site.url}/', json: {{page: '{{page}}'}}}}\neach: items\n"
        "fields: {store: store, id: id}\nkey: [store, id]"
    )
    stages.fetch(folder.source(), [days_ago(0)], False, no_progress)
    check(folder, days_ago(0))
    printed = folder.cli("page", "shop", "b,2").out
    row = json.loads(printed)["items"][0]
    assert (int(row["id"]), row["note"]) == (2, "<img src=x>") and "<" not in printed
    assert "a,2\n  b,2" in folder.cli("page", "shop", "2", expect=2).err
    assert "gave several pages" in folder.cli("page", "shop", f"{site.url}/", expect=2).err


@pytest.mark.parametrize(
    ("body", "name", "is_written"),
    [
        (b"%PDF-1.4 <a \xff", "a.pdf", True),
        (b"%PDF-1.4 <script>", "a.html", False),
        (b"<?xml version='1.0'?><feed><a>1</a></feed>", "a.xml", True),
        (b"<?xml version='1.0'?><a xmlns='http://www.w3.org/1999/&#120;html'/>", "a.xml", False),
        (b"<?xml version='1.0'?><?xml-stylesheet href='a.xsl'?><a/>", "a.xml", False),
    ],
)
def test_other_files_keep_their_bytes_where_those_are_inert(folder, body, name, is_written):
    folder.add_source(SOURCE.format(url=URL))
    folder.archive(days_ago(1), URL, listing(stock(1)) | {"/file": Reply(body)})
    path = folder.root / name
    folder.cli("page", "shop", f"{URL}/file", "--output", path, expect=0 if is_written else 2)
    assert path.read_bytes() == body if is_written else not path.exists()


def test_a_saved_page_runs_nothing_and_connects_to_nothing(folder):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with socket.create_server(("127.0.0.1", 0), backlog=64) as server, sync_playwright() as driver:
        page = HOSTILE.replace("@/", "@@/").replace('"@"', '"@@"')
        page = page.replace("@@", f"http://127.0.0.1:{server.getsockname()[1]}")
        folder.add_source(SOURCE.format(url=URL))
        folder.archive(days_ago(1), URL, {"/": page})
        folder.cli("page", "shop", f"{URL}/", "--output", saved := folder.root / "page.html")
        assert folder.cli("page", "shop", f"{URL}/").out.strip() == saved.read_text().strip()

        tab = driver.chromium.launch(executable_path=chromium).new_page()
        tab.goto(saved.as_uri())
        for target in ("a", "button"):
            tab.locator(target).first.click()
        text = tab.inner_text("body")
        assert "Now £9.00" in text and "£20.00" not in text and "sha256:" in text
        assert (tab.title(), tab.url) == (f"{URL}/", saved.as_uri())
        assert not tab.locator("meta[http-equiv=refresh], script, iframe, link").count()
        server.settimeout(0.5)
        with pytest.raises(TimeoutError):
            server.accept()

        # The page itself does connect, so the silence above means something.
        tab.goto(folder.write("raw.html", page).as_uri(), wait_until="commit")
        server.settimeout(30)
        server.accept()[0].close()
