"""The browser without `wait_for`: a page is taken early only if it has nothing left to do."""

import time

import pytest

from pipeline_assets.crawl.browser import page_wait
from pipeline_assets_tests.crawl.test_browser import add_pages, browser  # noqa: F401
from pipeline_assets_tests.support.crawling import by_path, crawl
from pipeline_assets_tests.support.site import Reply

pytestmark = pytest.mark.usefixtures("browser")
# Each calls `done` after a silence that is several times the 50 ms for which a page is watched.
LATE = {
    "timeout": "setTimeout(done, 400)",
    "chain": "setTimeout(() => setTimeout(() => fetch('/slow').then(done), 200), 200)",
    "text": "setTimeout('done()', 400)",
    "interval": "let n = 0, id = setInterval(() => ++n == 2 && (clearInterval(id), done()), 200)",
    "frames": "(function step() { isLate() ? done() : requestAnimationFrame(step) })()",
    "idle": "(function step() { isLate() ? done() : requestIdleCallback(step) })()",
    "messages": "const {port1, port2} = new MessageChannel();"
    "(port1.onmessage = () => isLate() ? done() : port2.postMessage(0))()",
    "worker": "new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(0), 300)'])))"
    ".onmessage = done",
    "task": "scheduler.postTask(done, {delay: 400})",
    "signal": "(window.signal = AbortSignal.timeout(400)).onabort = done",
    "animation": "document.body.animate({opacity: [0, 1]}, 400).onfinish = done",
    "style": "onload = () => document.head.append(Object.assign(document.createElement('link'),"
    "{rel: 'stylesheet', href: '/slow', onload: done, onerror: done}))",
    "frame": "onmessage = done; document.body.append(Object.assign(document.createElement('iframe'),"
    "{src: '/inner'}))",
    "requests": "fetch('/slow').then(() => fetch('/slow')).then(done)",
}


def page(script):
    return f"""<h1>Loading</h1><script>
        const began = Date.now(), isLate = () => Date.now() - began > 400
        function done() {{ document.querySelector('h1').firstChild.data = 'Finished' }};
        {script}</script>"""


def unfinished(folder):
    return [path for path, html in by_path(crawl(folder)).items() if "<h1>Finished" not in html]


def test_work_that_is_still_to_come_is_waited_for(folder, site, monkeypatch):
    # So that only a page taken early can fail, and not one that a busy machine holds up.
    monkeypatch.setattr(page_wait, "_IDLE_WHEN_RENDERED", 3)
    site.pages |= {
        "/slow": lambda seen: time.sleep(0.4) or Reply("", headers={"Content-Type": "text/css"}),
        "/inner": "<script>setTimeout(() => parent.postMessage(0), 300)</script>",
    }
    add_pages(folder, site, {f"/{name}": page(script) for name, script in LATE.items()})
    assert unfinished(folder) == []


def test_a_page_with_nothing_left_to_do_is_not_waited_for(folder, site, monkeypatch):
    async def recorded(self):
        verdicts.append(await is_settled(self))
        return verdicts[-1]

    verdicts, is_settled = [], page_wait.PageWait._is_settled
    monkeypatch.setattr(page_wait, "_IDLE_WHEN_RENDERED", 10)
    monkeypatch.setattr(page_wait.PageWait, "_is_settled", recorded)
    scripts = {
        "/fetched": "fetch('/missing').then(done)",
        "/cancelled": "clearTimeout(setTimeout(() => {}, 500)); done()",
        "/far-off": "setInterval(() => {}, 60000); setTimeout((go => go()), 10, done)",
        "/native": "/native code/.test(setTimeout) && setTimeout.name == 'setTimeout' && done()",
    }
    add_pages(folder, site, {path: page(script) for path, script in scripts.items()})
    assert unfinished(folder) == []
    assert verdicts.count(True) == len(scripts)
