"""robots.txt and per-host throttling, measured at the server.

Gaps are asserted only from below, where a slow machine cannot fail them: a request that is late
can shorten the gap after it, so they are measured from an earlier answer or over a whole crawl.
"""

import base64
import json
import time
from email.utils import formatdate

import pytest

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.crawl.robots import Robots
from pipeline_assets_tests.support.shop import DEEP_SOURCE, card, catalogue, stock
from pipeline_assets_tests.support.site import Reply


def shop(folder, site, count=5, more="", name="shop"):
    site.pages = catalogue(stock(count), per_page=count) | site.pages
    folder.add_source(DEEP_SOURCE.format(url=site.url) + more, name)


@pytest.mark.parametrize(
    ("robots", "pages"),
    [
        ("\ufeffUser-agent: *\nDisallow: /p/p1", 5),
        ("User-agent: *\nDisallow: /\n\nUser-agent: Pipeline-Assets\nDisallow: /p/p1", 5),
        ("<html><body>Welcome</body></html>", 6),
        (Reply(status=404), 6),
        (Reply(status=403), 6),
        (Reply(status=503), 0),
    ],
)
def test_robots_txt(folder, site, robots, pages):
    site.pages = {"/robots.txt": robots}
    shop(folder, site)
    result = folder.cli("run", expect=0 if pages else 3)
    assert len(site.targets) == pages
    assert ("/p/p1" in site.targets) == (pages == 6)
    assert pages or "robots.txt could not be read (answered 503)" in result.err
    assert all(seen.headers["user-agent"].startswith("pipeline-assets/") for seen in site.seen)


def test_robots_txt_can_be_ignored(folder, site):
    site.pages = {"/robots.txt": "User-agent: *\nDisallow: /"}
    shop(folder, site, more="fetch: {robots: false}")
    folder.cli("run")
    assert len(site.seen) == 6


def allowed(body, url, agent):
    try:
        Robots.from_response(Response("", 200, [], body), agent).check(url)
    except FetchError:
        return False
    return True


def test_googles_conformance_cases(shared_data):
    cases = map(json.loads, (shared_data / "robots/google_spec.jsonl").read_text().splitlines())
    standard = [case for case in cases if not case["google_specific"]]
    disagreements = [
        case["id"]
        for case in standard
        if allowed(base64.b64decode(case["robots_b64"]), case["url"], case["user_agent"])
        != case["allowed"]
    ]
    assert len(standard) > 100
    # RFC 9309, 2.2.2, compares paths after percent-encoding them alike. These labels do not.
    assert disagreements == [f"correctness/non-ascii-paths#{n}" for n in ("1.1", "2.1", "3.0")]


def test_real_robots_files_are_read(shared_data):
    files = list((shared_data / "robots/real").iterdir())
    verdicts = [
        allowed(path.read_bytes(), "http://shop.test/", "pipeline-assets") for path in files
    ]
    assert len(verdicts) == 303
    assert verdicts.count(True) > verdicts.count(False) > 0


def test_crawl_delay_is_obeyed(folder, site):
    site.pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.2"}
    shop(folder, site)
    folder.cli("run")
    assert site.seen[-1].at - site.seen[0].at >= 6 * 0.2


@pytest.mark.parametrize("as_date", [False, True])
def test_the_whole_host_waits_out_retry_after_while_others_go_on(folder, site, new_site, as_date):
    other, refused = new_site(), []

    def once_overloaded(seen):
        if refused:
            return card("p0", "5")
        refused.append(seen.at)
        wait = formatdate(seen.at + 3, usegmt=True) if as_date else "2"
        return Reply(status=429, headers={"Retry-After": wait})

    site.pages = catalogue(stock(5)) | {"/p/p0": once_overloaded}
    other.pages = catalogue({f"far{n}": "5" for n in range(8)})
    text = DEEP_SOURCE.replace("{url}/", f"[{site.url}/, {other.url}/]").format()
    folder.add_source(text + "fetch: {concurrency: 1}")
    folder.cli("run")
    later = [seen.at for seen in site.seen if seen.at > refused[0]]
    assert min(later) - refused[0] >= 2
    assert other.seen[-1].at < min(later)
    assert folder.sql("SELECT rows_out, retries FROM shop.crawls") == [(13, 1)]


def test_a_pause_of_days_ends_the_crawl_instead(folder, site):
    site.pages = {"/p/p0": Reply(status=503, headers={"Retry-After": "200000"})}
    shop(folder, site, more="fetch: {concurrency: 1}")
    assert "pause of over an hour" in folder.cli("run", expect=3).err
    assert site.targets == ["/", "/p/p0"]


def run_two_sources(folder, site, settings):
    for name in ("one", "two"):
        shop(folder, site, 30, settings, name)
    runs = [folder.start("run", name) for name in ("one", "two")]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]


def test_two_sources_share_a_hosts_concurrency(folder, site):
    def slow(seen):
        time.sleep(0.1)
        return card(seen.path, "5")

    site.pages = {f"/p/{sku}": slow for sku in stock(30)}
    run_two_sources(folder, site, "fetch: {concurrency: 2}")
    assert site.most_in_flight == 2


def test_two_sources_share_a_hosts_rate(folder, site):
    run_two_sources(folder, site, "fetch: {delay: 0.1}")
    assert len(site.seen) == 64
    assert (site.seen[-1].at - site.seen[0].at) / 63 >= 0.08


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [("pipe", False), ("pipeline", False), ("pipe*", False), ("pipeline-assets-2", False),
     ("Pipeline-Assets", True), ("pipeline-assets/0.1 # old", True), ("*", True)],
)  # fmt: skip
def test_a_robots_group_must_name_the_whole_token(folder, site, agent, is_ours):
    site.pages = {"/robots.txt": f"User-agent: {agent}\nDisallow: /"}
    shop(folder, site)
    folder.cli("try", "shop", expect=int(is_ours))
    assert bool(site.targets) != is_ours


def test_a_430_pauses_the_host_as_a_429_does(folder, site):
    shop(folder, site, more="fetch: {concurrency: 1}")
    replies = iter([Reply("", 430, {"Retry-After": "7200"})])
    site.pages["/p/p0"] = lambda seen: next(replies)
    assert "asked for a pause" in folder.cli("run", expect=3).err
    assert site.targets == ["/", "/p/p0"]
