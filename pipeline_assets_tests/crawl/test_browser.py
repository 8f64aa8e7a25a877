"""`via: browser`, in a real Chromium on loopback. A launch is slow, so a test covers many pages."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.browser import installation
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.crawling import by_path, crawl
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.waiting import free_port, wait_until

JQUERY = Path("/usr/share/javascript/jquery/jquery.min.js")
JSON = {"Content-Type": "application/json"}
TOKEN = "a-long-secret-token"


@pytest.fixture
def browser():
    pytest.importorskip("playwright", reason="needs the browser extra")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    yield
    wait_until(lambda: not browser_processes(psutil.Process()), 20)


def browser_processes(parent):
    found = []
    for process in parent.children(recursive=True):
        with suppress(psutil.Error):
            if "playwright" in " ".join(process.cmdline()):
                found.append(process)
    return found


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def built(text):
    return f"<body><script>document.body.innerHTML = '<h' + '1>{text}</h' + '1>'</script>"


def add_pages(folder, site, pages, fetch="", more=""):
    site.pages |= pages
    folder.add_source(f"""
        start: [{", ".join(site.url + path for path in pages)}]
        fields: {{title: h1}}
        fetch: {{via: browser, {fetch}}}
        {more}
    """)


def test_the_quotes_that_scripts_write(browser, folder, site, shared_data):
    if not JQUERY.exists():
        pytest.skip("needs jQuery (Debian's libjs-jquery)")
    site.root = shared_data / "quotes/site"
    site.pages["/static/jquery.js"] = Reply(
        JQUERY.read_text(), 200, {"Content-Type": "text/javascript"}
    )
    source = f"start: {site.url}/js/\neach: div.quote\nfields: {{text: .text}}\nkey: text\n"
    folder.add_source(source)
    assert "via: browser" in folder.cli("try", "shop", expect=1).err
    folder.add_source(source + "fetch: {via: browser}")
    lines = folder.cli("try", "shop", f"{site.url}/js/", "--json").out.splitlines()
    truth = (shared_data / "quotes/truth/quotesdb.jl").read_text().splitlines()
    texts = {json.loads(line)["text"] for line in lines}
    assert len(texts) == 10 and texts <= {json.loads(line)["text"] for line in truth}


def test_an_endless_list_gives_all_its_rows_or_fails(browser, folder, site):
    def listing(name, trigger):
        return f"""<!doctype html><div id=pane><ul></ul><p id=end>.</p></div><button>More</button>
        <footer style="height: 1500px"></footer><style>li {{height: 100px}}</style><script>
        let page = 0, busy = false
        async function more() {{
            if (busy) return
            busy = true
            const reply = await fetch(`/rows?of={name}&page=${{page}}`)
            if (reply.ok) {{
                document.querySelector('ul').insertAdjacentHTML('beforeend', await reply.text())
                page++
            }}
            busy = false
        }}
        more(); {trigger}</script>"""

    def rows(seen):
        name, page = seen.query["of"], int(seen.query["page"])
        if name == "broken" and page == 2:
            return Reply("", 500)
        more = page < 6 or name == "infinite"
        return "".join(f"<li>{page}-{n}</li>" for n in range(10)) if more else Reply("", 404)

    scrolled = "onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && more()"
    observed = "new IntersectionObserver(([e]) => e.isIntersecting && more()).observe(end)"
    clicked = "document.querySelector('button').onclick = "
    triggers = {
        "scrolled": scrolled,
        "observed": observed,
        "pane": "pane.style = 'height: 400px; overflow: auto'; pane.onscroll = more",
        "clicked": clicked + "more",
        "broken": scrolled,
        "infinite": clicked + "more",
        "link": clicked + "() => location = '/clicked'",
    }
    site.pages["/rows"] = rows
    add_pages(
        folder,
        site,
        {f"/{name}": listing(name, trigger) for name, trigger in triggers.items()},
        "scroll: true, load_more: button, max_scrolls: 12, retries: 0, concurrency: 7",
    )
    pages = by_path(crawl(folder))
    whole = ("/scrolled", "/observed", "/pane", "/clicked")
    assert {path: pages[path].count("<li>") for path in whole} == dict.fromkeys(whole, 60)
    assert pages["/broken"] == "a request for more of its list failed"
    assert "max_scrolls" in pages["/infinite"]
    assert "use `next`" in pages["/link"]


def test_200_pages_give_200_rows_though_the_browser_is_killed(browser, folder, site):
    killed = []

    def product(seen):
        if seen.path == "/p/100" and not killed:
            killed.extend(browser_processes(psutil.Process()))
            next(
                process for process in killed if "--remote-debugging-pipe" in process.cmdline()
            ).kill()
        return built(seen.path)

    site.pages["/"] = "".join(f'<a href="/p/{n}">{n}</a>' for n in range(200))
    site.fallback = product
    folder.add_source(f"""
        start: {site.url}/
        follow: {{link: a, via: browser, fields: {{title: h1}}}}
        fetch: {{wait_for: h1}}
    """)
    folder.cli("run")
    rows = folder.sql("SELECT _url, title FROM shop.records")
    assert sorted(rows) == sorted((f"{site.url}/p/{n}", f"/p/{n}") for n in range(200))
    assert folder.value("SELECT retries FROM shop.crawls") > 0
    assert killed and wait_until(lambda: all(map(is_gone, killed)), 20)


@pytest.mark.parametrize("victim", ["--type=renderer", "run-driver", "frozen"])
def test_any_part_of_the_browser_may_fail(browser, folder, site, victim):
    before = []

    def page(seen):
        if not before:
            before.extend(browser_processes(psutil.Process()))
            for process in before:
                with suppress(psutil.Error):
                    command = " ".join(process.cmdline())
                    if victim in command:
                        process.kill()
                    elif victim == "frozen" and "chrom" in command and "--type" not in command:
                        process.suspend()
        return built("Again")

    add_pages(folder, site, {"/": page}, "timeout: 2")
    assert "<h1>Again" in by_path(crawl(folder))["/"]
    assert before and wait_until(lambda: all(map(is_gone, before)), 20)


def test_answers_mean_what_they_mean_directly(browser, folder, site):
    legacy = "<meta charset=ISO-8859-15><h1>Café 5 €</h1>".encode("iso-8859-15")
    late = "fetch('/json').then(r => r.json()).then(v => document.body.innerHTML = `<p>${v.a}!`)"
    heavy = """<style>@font-face {font-family: f; src: url(/a.woff)} h1 {font-family: f}</style>
        <h1>Light</h1><img src=/a.png><video src=/a.mp4 autoplay></video>"""
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /barred",
        "/new/": built("Moved"),
        "/down": Reply("", 500),
    }
    pages = {
        "/legacy": Reply(legacy, headers={"Content-Type": "text/html", "ETag": '"1"'}),
        "/json": Reply('{"a": "é"}', headers=JSON),
        "/csv": Reply(b"a\ncaf\xe9", headers={"Content-Type": "text/csv"}),
        "/late": f"<body><script>setTimeout(() => {late}, 100)</script>",
        "/heavy": heavy,
        "/gone": Reply("", 404),
        "/busy": Reply("", 503),
        "/old": Reply("", 301, {"Location": "/new/"}),
        "/leaves": "<script>location = '/new/'</script>",
        "/to-barred": "<meta http-equiv=refresh content='0; url=/barred'>",
        "/no-data": "<script>fetch('/down')</script>",
        "/reset": faults.reset,
        "/popup": "<h1>Stays</h1><script>open('/new/')</script>",
        "/dialog": "<script>alert(1)</script><h1>Dismissed</h1>",
    }
    add_pages(folder, site, pages, "retries: 0")
    crawled = crawl(folder)
    entries = {key.removeprefix(site.url): entry for key, entry in crawled.entries().items()}
    got = by_path(crawled)
    assert "Café 5 €" in got["/legacy"]
    assert (entries["/legacy"].content_type, entries["/legacy"].etag) == (
        "text/html; charset=utf-8",
        "",
    )
    assert (got["/json"], got["/csv"]) == ('{"a": "é"}', "a\ncaf\ufffd")
    assert "<p>é!" in got["/late"] and "Dismissed" in got["/dialog"]
    assert not [target for target in site.targets if target.startswith(("/a.", "/barred", "/fav"))]
    assert (entries["/gone"].outcome, got["/busy"]) == ("absent", "answered 503")
    for path in ("/old", "/leaves"):
        assert entries[path].url == f"{site.url}/new/" and "<h1>Moved" in got[path]
    assert got["/to-barred"] == "robots.txt disallows it"
    assert "a request for its data failed" in got["/no-data"]
    assert "<h1>Stays" in got["/popup"]
    assert got["/reset"].startswith("did not load")


def test_a_window_that_a_page_opens_sends_no_request(browser, folder, site):
    openers = {
        "/script": "<script>open('/opened')</script>",
        "/unrelated": "<script>open('/opened', '', 'noopener')</script>",
        "/later": "<script>open().location = '/opened'</script>",
        "/link": "<a href=/opened target=_blank></a><script>document.links[0].click()</script>",
        "/form": "<form action=/opened method=post target=_blank></form>"
        "<script>document.forms[0].submit()</script>",
        "/framed": "<iframe src=/frame></iframe>",
    }
    site.pages |= {"/opened": "<h1>Opened</h1>", "/frame": openers["/script"]}
    # The page stays long enough for the window to load.
    late = "setTimeout(() => document.body.append(document.createElement('hr')), 1500)"
    pages = {path: f"<h1>Stays</h1>{html}<script>{late}</script>" for path, html in openers.items()}
    add_pages(folder, site, pages, "wait_for: hr, retries: 0")
    got = by_path(crawl(folder))
    assert all("<h1>Stays" in got[path] for path in openers)
    assert {seen.path for seen in site.seen} == {*openers, "/frame", "/robots.txt"}


def test_a_hung_page_costs_only_itself(browser, folder, site):
    pages = {
        "/spins": "<script>while (true);</script>",
        "/silent": faults.hang,
        "/empty": "<p>Nothing</p>",
    }
    add_pages(
        folder,
        site,
        pages | {"/fine": built("Fine")},
        "wait_for: h1, timeout: 5, retries: 0, concurrency: 3",
    )
    got = by_path(crawl(folder))
    assert (got["/spins"], got["/silent"]) == ("timed out", "timed out")
    assert got["/empty"] == "never showed what `wait_for` selects"
    assert "<h1>Fine" in got["/fine"]


def test_login_headers_and_posts_reach_only_their_site(
    browser, folder, site, new_site, monkeypatch
):
    monkeypatch.setenv("TOKEN", TOKEN)
    other = new_site("127.0.0.2")
    site.pages |= {
        "/login": Reply("<p>Hello</p>", headers={"Set-Cookie": "session=1; HttpOnly"}),
        "/app.js": "",
        "/hop.js": Reply("", 302, {"Location": f"{other.url}/hopped.js"}),
        "/search": lambda seen: (
            f'<script src="/app.js"></script><script src="/hop.js"></script>'
            f'<script src="{other.url}/lib.js"></script>' + built(seen.body.decode())
        ),
    }
    folder.add_source(f"""
        start: {{url: "{site.url}/search?key=${{TOKEN}}", form: {{q: "${{TOKEN}}"}}}}
        login: {{url: "{site.url}/login", form: {{user: me}}}}
        fields: {{title: h1}}
        fetch: {{via: browser, headers: {{X-Key: "${{TOKEN}}", Cookie: fixed=2}}}}
    """)
    (page,) = by_path(crawl(folder)).values()
    assert "<h1>q=${TOKEN}</h1>" in page
    received = [seen for seen in site.seen if seen.path in ("/search", "/app.js")]
    assert [(seen.method, seen.headers["x-key"]) for seen in received] == [
        ("POST", TOKEN),
        ("GET", TOKEN),
    ]
    assert received[1].headers["referer"].startswith(site.url)
    assert {*received[0].headers["cookie"].split("; ")} == {"session=1", "fixed=2"}
    assert sorted(other.targets) == ["/hopped.js", "/lib.js"]
    for seen in other.seen:
        assert TOKEN not in str(seen.headers) and "cookie" not in seen.headers


def test_a_public_page_cannot_reach_a_private_address(browser, folder, site, new_site, monkeypatch):
    """The guard is told that the site is public. All addresses are this test's own servers."""
    inside, asked = new_site("127.0.0.2"), set()

    async def is_private(self, host):
        asked.add(host.partition(":")[0])
        return not host.startswith("127.0.0.1:")

    monkeypatch.setattr(AddressGuard, "is_private", is_private)
    site.pages["/hop"] = Reply("", 302, {"Location": f"{inside.url}/hopped"})
    page = f"""<script src="{inside.url}/a.js"></script><iframe src="{inside.url}/frame"></iframe>
        <script src="/hop"></script><script>
        const socket = new Promise(end => new WebSocket("ws{inside.url[4:]}/").onclose = end)
        const code = "fetch('{inside.url}/worker').finally(() => postMessage(1))"
        const worker = new Promise(end => {{
            new Worker(URL.createObjectURL(new Blob([code]))).onmessage = end
        }})
        Promise.allSettled([fetch("{inside.url}/data"), socket, worker])
            .then(() => document.body.innerHTML = "<h1>Tried")
        </script>"""
    pages = {"/": page, "/leaves": f"<script>location = '{inside.url}/'</script>"}
    add_pages(folder, site, pages, "wait_for: h1")
    got = by_path(crawl(folder))
    assert "<h1>Tried</h1>" in got["/"] and "private address" in got["/leaves"]
    assert inside.seen == []
    assert asked == {"127.0.0.1", "127.0.0.2"}


def test_the_browser_goes_through_the_proxy(browser, folder, site, monkeypatch):
    def tunnel(handler):
        site.pages["/"] = built(f"{handler.path} {handler.headers['Proxy-Authorization']}")
        handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")

    monkeypatch.setattr(
        "pipeline_assets_tests.support.site._Handler.do_CONNECT", tunnel, raising=False
    )
    host = f"127.0.0.1:{free_port()}"
    folder.add_source(f"""
        start: http://{host}/
        fields: {{title: h1}}
        fetch: {{via: browser, robots: false, proxy: "{site.url.replace("//", "//me:pw@")}"}}
    """)
    assert f"<h1>{host} Basic bWU6cHc=" in by_path(crawl(folder))["/"]


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_stopped_command_leaves_no_process(browser, folder, site, stop):
    add_pages(folder, site, {"/": faults.hang})
    with folder.start("try", "shop") as command:
        wait_until(lambda: site.targets)
        family = psutil.Process(command.pid).children(recursive=True)
        getattr(command, stop)()
        assert "Traceback" not in command.communicate()[0]
    assert len(family) > 2 and wait_until(lambda: all(map(is_gone, family)), 60)


def test_a_program_that_is_no_browser_stops_the_crawl(browser, folder, site, monkeypatch):
    monkeypatch.setenv("PIPELINE_CHROMIUM", "false")
    add_pages(folder, site, {"/": "", "/2": ""})
    with pytest.raises(PipelineError, match="did not start as a browser"):
        crawl(folder)


def test_what_is_missing_is_named_with_its_install_command(folder, site, monkeypatch):
    add_pages(folder, site, {"/": ""})
    monkeypatch.setenv("PIPELINE_CHROMIUM", str(folder.root / "chrome"))
    for found, command in ((True, "apt-get install chromium"), (None, 'pip install ".[browser]"')):
        monkeypatch.setattr(installation, "find_spec", lambda name, found=found: found)
        with pytest.raises(UsageError) as raised:
            crawl(folder)
        assert command in str(raised.value)
    assert site.seen == []
