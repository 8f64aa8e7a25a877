"""Bad nights: failing requests, dead hosts, limits, kills, stops and a full disk."""

import errno
import gzip
import random
import signal
from pathlib import Path

import pytest

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support import faults
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.shop import DEEP_SOURCE, card, catalogue, stock
from pipeline_assets_tests.support.site import Reply
from pipeline_assets_tests.support.waiting import wait_until

FAULTS = [faults.reset, faults.hang, faults.cut, faults.too_many, faults.unavailable]


def todays_crawls(folder):
    return Ledger.of(folder.source()).crawls(days_ago(0))


def test_retries_are_counted_by_reason(folder, site):
    def failing_first(fault, page):
        # Twice, since the transport repeats a request once by itself on a reused connection.
        answers = iter([fault, fault])
        return lambda seen: next(answers, lambda _: page)(seen)

    site.pages = catalogue(stock(5))
    for number, fault in enumerate(FAULTS):
        site.pages[f"/p/p{number}"] = failing_first(fault, site.pages[f"/p/p{number}"])
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "fetch: {timeout: 1}")
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 5
    reasons = {"connection lost", "timed out", "body was cut short", "answered 429", "answered 503"}
    assert set(todays_crawls(folder)[0].manifest().retries) == reasons


def test_a_faulty_crawl_that_is_killed_ten_times_gives_the_clean_table(folder, site, tmp_path):
    pages, chance, served = catalogue(stock(4950), per_page=99), random.Random(7), []
    text = DEEP_SOURCE.format(url=site.url)
    clean, site.pages = Folder(tmp_path / "clean"), pages
    clean.add_source(text + "fetch: {concurrency: 32}")
    clean.cli("run")

    def unreliable(seen):
        if chance.random() < 0.2:
            return chance.choice(FAULTS)(seen)
        served.append(seen.path)
        return pages[seen.path]

    site.pages, site.fallback = {}, unreliable
    folder.add_source(text + "fetch: {concurrency: 32, timeout: 0.5, retries: 20, backoff: 0.002}")
    fetched_again = []
    for moment in [*sorted(random.Random(8).sample(range(100, 4800), 10)), None]:
        before = len(served)
        with folder.start("run") as run:
            if moment:
                wait_until(lambda: len(set(served)) >= moment and len(served) > before)  # noqa: B023
                run.kill()
            output = run.communicate(timeout=300)[0]
        fetched_again.append(len(set(served[before:]) & set(served[:before])))
    assert run.returncode == 0, output
    assert max(fetched_again) <= 200
    rows = "SELECT * EXCLUDE (_fetched_at) FROM shop.records ORDER BY sku"
    assert folder.sql(rows) == clean.sql(rows)
    assert folder.sql("SELECT pages, failed_pages, rows_out FROM shop.crawls") == [(5000, 0, 4950)]


def test_a_killed_sitemap_crawl_fetches_every_pending_url(folder, site):
    urls = "".join(f"<url><loc>/p/{number}</loc></url>" for number in range(400))
    site.pages = {"/sitemap.xml": f"<urlset>{urls}</urlset>"}
    site.fallback = lambda seen: faults.hang(seen) if len(site.seen) > 300 else card(seen.path, "5")
    folder.add_source(f"start: {{sitemap: {site.url}/sitemap.xml}}\nfields: {{sku: .sku}}")
    with folder.start("run") as run:
        wait_until(lambda: len(site.seen) > 302)
        run.kill()
    site.fallback, site.seen = lambda seen: card(seen.path, "5"), []
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 400
    assert len(site.targets) < 200


def test_a_dead_host_is_given_up_and_resumed_when_it_is_back(folder, site):
    pages = catalogue(stock(1000), per_page=1000)
    site.fallback = lambda seen: pages[seen.path] if len(site.seen) < 100 else faults.reset(seen)
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "fetch: {retries: 1, backoff: 0}")
    assert "the host stopped answering" in folder.cli("run", expect=3).err
    assert len(site.seen) < 400

    site.pages, site.seen = pages, []
    folder.cli("run")
    assert len(site.targets) < 950
    assert folder.value("SELECT count(*) FROM shop.records") == 1000


def test_a_run_of_broken_pages_is_not_a_dead_host(folder, site):
    site.pages = catalogue(stock(200), per_page=200)
    site.pages |= {f"/p/p{number}": Reply(status=500) for number in range(50, 100)}
    limits = "fetch: {retries: 1, backoff: 0}\nchecks: {fetch_errors: {max: 0.5}}"
    folder.add_source(DEEP_SOURCE.format(url=site.url) + limits)
    folder.cli("run")
    assert folder.value("SELECT count(*) FROM shop.records") == 150


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (lambda seen: b" " * 65 * 2**20, "over 64 MB"),
        (
            lambda seen: Reply(
                gzip.compress(b" " * 65 * 2**20, 1), headers={"Content-Encoding": "gzip"}
            ),
            "over 64 MB",
        ),
        (Reply(gzip.compress(b"<p>" * 99)[:-9], headers={"Content-Encoding": "gzip"}), "cut short"),
        (
            lambda seen: Reply(status=302, headers={"Location": f"/?{seen.at}"}),
            "more than 10 times",
        ),
        ("<div>" * 5000, "over 2,000 deep"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["large", "bomb", "cut gzip", "redirects", "deep HTML", "deep JSON"],
)
def test_a_response_past_a_limit_fails_with_the_reason(folder, site, page, said):
    site.pages = {"/": page}
    folder.add_source(f"start: {site.url}\neach: li\nfields: {{title: h1}}\nkey: title")
    assert said in folder.cli("run", expect=3).err


@pytest.mark.parametrize(
    ("setting", "said"),
    [
        ("timeout: 0.3, retries: 0", "timed out"),
        ("deadline: 0.5", "fetch.deadline"),
        ("max_pages: 3", "fetch.max_pages"),
    ],
)
def test_a_slow_or_endless_crawl_is_stopped(folder, site, setting, said):
    site.pages = catalogue(stock(5)) | {f"/p/{sku}": faults.drip for sku in stock(5)}
    folder.add_source(DEEP_SOURCE.format(url=site.url) + f"fetch: {{{setting}}}")
    assert said in folder.cli("run", expect=3).err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_keeps_its_pages_and_is_no_success(folder, site, stop):
    pages = catalogue(stock(20), per_page=20)
    site.pages = pages | {"/p/p19": faults.hang}
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "fetch: {timeout: 600, concurrency: 1}")
    with folder.start("run") as run:
        wait_until(lambda: "/p/p19" in site.targets)
        assert str(run.pid) in folder.cli("run", expect=4).err
        run.send_signal(stop)
        output = run.communicate(timeout=120)[0]
    assert run.returncode != 0
    assert "Traceback" not in output
    assert [(run.is_finished, run.is_success) for run in instance_of(folder).get_runs()] == [
        (True, False)
    ]

    site.pages, site.seen = pages, []
    folder.cli("run")
    assert site.targets == ["/p/p19"]


def test_a_full_disk_is_explained_and_damages_nothing(folder, site, monkeypatch):
    site.pages = catalogue(stock(300), per_page=100)
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.cli("run")
    before, write = folder.tables(), Path.write_bytes

    def fill_up(path, content):
        if "pages-000001" in path.name:
            write(path, content[: len(content) // 2])
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return write(path, content)

    site.pages = catalogue(stock(300, "11"), per_page=100)
    with monkeypatch.context() as patched:
        patched.setattr(Path, "write_bytes", fill_up)
        assert "The disk is full" in folder.cli("run", expect=1).err
    assert folder.tables() == before
    folder.cli("run")
    assert folder.sql("SELECT count(*), min(price) FROM shop.records") == [(300, 11)]
    assert not list(folder.project.data.rglob("*.tmp"))
