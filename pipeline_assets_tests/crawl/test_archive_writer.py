"""Segments that workers close, and those that a killed run left for them."""

import pytest

from pipeline_assets.archive.spool import OpenSegment
from pipeline_assets.frontier import parse_pool
from pipeline_assets_tests.support.crawling import by_path, crawl
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock


@pytest.fixture
def shop(folder, site):
    site.pages = catalogue(stock(400), per_page=100)
    folder.add_source(DEEP_SOURCE.format(url=site.url))


def test_workers_write_the_same_archive(folder, site, shop, monkeypatch):
    monkeypatch.setattr(parse_pool, "_MIN_BYTES_FOR_WORKERS", 0)
    crawled = crawl(folder)
    assert by_path(crawled) == site.pages
    assert not list((folder.project.cache("shop") / "spool").iterdir())


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_spooled_segment_is_closed_by_the_next_run(folder, site, shop, monkeypatch, is_damaged):
    close, spooled = OpenSegment.close, {}

    def leave_the_second_behind(segment):
        if segment.name == "pages-000001":
            path = segment.spool(folder.project.cache("shop") / "spool")
            spooled[path] = {entry.key.removeprefix(site.url) for entry in segment.entries}
        else:
            close(segment)

    with monkeypatch.context() as patched:
        patched.setattr(OpenSegment, "close", leave_the_second_behind)
        killed = crawl(folder)
    killed.write_manifest(killed.manifest().model_copy(update={"state": "open"}))
    ((path, pages),) = spooled.items()
    if is_damaged:
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))

    site.seen = []
    assert crawl(folder) == killed
    assert set(site.targets) == (pages if is_damaged else set())
    assert by_path(killed) == site.pages
