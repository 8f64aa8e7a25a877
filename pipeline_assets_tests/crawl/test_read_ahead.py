"""A long list is read ahead, and gives the requests and the archive that it would have given."""

from collections import Counter

import pytest

from pipeline_assets.crawl import read_ahead
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets_tests.support.crawling import by_path, crawl
from pipeline_assets_tests.support.site import Reply

PAGES = 70
SOURCES = {
    "link": "start: {url}/1\nnext: a\neach: li\nfields: {{sku: b}}",
    "number": "start: {url}/{{page}}\nfirst_page: 1\neach: li\nfields: {{sku: b}}",
    "cursor": "start: {url}/?after={{cursor}}\nnext: a::attr(id)\neach: li\nfields: {{sku: b}}",
}


def page(number, has_next):
    rows = "".join(f"<li><b>{number}-{row}</b></li>" for row in range(3 * (number <= PAGES)))
    return f"<ul>{rows}</ul>" + f'<a id={number + 1} href="/{number + 1}">More</a>' * has_next


def answer(seen):
    number = int(seen.path[1:] or seen.query.get("after", 1))
    return page(number, number < PAGES)


@pytest.fixture
def parsed_by_workers(monkeypatch):
    monkeypatch.setattr(read_ahead, "_MIN_ROWS", 10)
    urls, parse = [], ParsePool.parse_in_worker

    def noted(pool, key, job, body):
        urls.append(job.entry.url)
        return parse(pool, key, job, body)

    monkeypatch.setattr(ParsePool, "parse_in_worker", noted)
    return urls


@pytest.mark.parametrize("kind", SOURCES)
def test_each_page_is_asked_for_once_and_a_failed_one_again(folder, site, parsed_by_workers, kind):
    site.fallback = lambda seen: Reply("Busy", 500) if len(site.targets) == 40 else answer(seen)
    folder.add_source(SOURCES[kind].format(url=site.url) + "\nkey: sku")
    crawled = crawl(folder)
    pages = PAGES + (kind == "number")
    assert (crawled.manifest().pages, crawled.manifest().failed) == (pages, 0)
    assert Counter(Counter(site.targets).values()) == {1: pages - 1, 2: 1}
    assert [*by_path(crawled)] == [*dict.fromkeys(site.targets)]
    assert len(parsed_by_workers) > 50


def test_a_list_that_links_on_for_ever_costs_few_requests(folder, site, parsed_by_workers):
    site.fallback = lambda seen: page(PAGES, False) + f"<a href=/{int(seen.path[1:]) + 1}></a>"
    site.pages = {f"/{number}": page(number, True) for number in range(1, PAGES + 1)}
    folder.add_source(SOURCES["link"].format(url=site.url) + "\nkey: sku")
    assert len(by_path(crawl(folder))) == PAGES + 1
    assert len(site.targets) <= PAGES + 1 + 32


def test_a_source_with_a_delay_is_not_read_ahead(folder, site, parsed_by_workers):
    site.fallback = answer
    folder.add_source(SOURCES["link"].format(url=site.url) + "\nkey: sku\nfetch: {delay: 0.001}")
    assert len(by_path(crawl(folder))) == PAGES
    assert not parsed_by_workers
