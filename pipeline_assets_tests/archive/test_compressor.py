"""Dictionaries: what they save, and what happens when one is damaged or no longer needed."""

import random
import re
import subprocess
import sys

import pytest

from pipeline_assets.archive.records import _decompressor
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.crawling import by_path
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock
from pipeline_assets_tests.support.site import Reply


def noise(seed, size=30_000):
    return f"<!-- {random.Random(seed).randbytes(size // 2).hex()} -->"


def pages(token, template=lambda path: 0, count=6):
    """Large pages, which differ from day to day by a token."""
    shop = catalogue(stock(count), per_page=count)
    return {path: f"{page}{noise(template(path))}<!-- {token} -->" for path, page in shop.items()}


@pytest.fixture
def shop(folder, site):
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    return folder


def crawl_of(folder, ago):
    return Ledger.of(folder.source()).crawls(days_ago(ago))[-1]


def stored_bytes(folder):
    return sum(p.stat().st_size for p in folder.project.archive("shop").rglob("*") if p.is_file())


def dictionary_files(folder):
    return sorted(folder.project.archive("shop").glob("dictionaries/*"))


@pytest.mark.parametrize("template", [lambda path: 0, str], ids=["one template", "each its own"])
def test_a_page_that_changes_by_a_token_soon_costs_next_to_nothing(shop, site, template):
    for ago in (4, 3, 2):
        shop.archive(days_ago(ago), site.url, pages(ago, template, 20))
    before = stored_bytes(shop)
    shop.archive(days_ago(1), site.url, pages(1, template, 20))
    assert stored_bytes(shop) - before < 21 * 700
    assert all(by_path(crawl_of(shop, ago)) == pages(ago, template, 20) for ago in (4, 3, 2, 1))


def test_a_page_that_changes_wholly_gets_no_new_dictionary_each_day(shop, site):
    counts = []
    for ago in (5, 4, 3, 2, 1):
        shop.archive(days_ago(ago), site.url, pages(0, lambda path, ago=ago: f"{path} {ago}"))
        counts.append(len(dictionary_files(shop)))
    assert counts[1] == counts[-1]


def test_the_manuals_script_reads_a_page_with_only_zstandard(shop, site, checkout):
    site.pages = pages("today")
    shop.cli("run")
    (script,) = re.findall(r"```python\n(.*?)```", (checkout / "docs/archive.md").read_text(), re.S)
    assert "pipeline_assets" not in script
    command = [sys.executable, "-c", script, crawl_of(shop, 0).folder, f"{site.url}/p/p3"]
    assert subprocess.check_output(command, text=True) == site.pages["/p/p3"]


@pytest.mark.parametrize("damaged", [[0], [1], [0, 1]])
def test_a_dictionary_survives_the_loss_of_one_copy_and_is_not_used_again(shop, site, damaged):
    site.pages = pages("first")
    shop.cli("run")
    first, copies = crawl_of(shop, 0), dictionary_files(shop)
    for number in damaged:
        content = copies[number].read_bytes()
        copies[number].write_bytes(content[:40] + bytes(len(content) - 40))
    _decompressor.cache_clear()
    if len(damaged) == 1:
        assert by_path(first) == pages("first")

    site.pages = pages("second")
    shop.cli("run")
    for copy in copies:
        copy.unlink()
    _decompressor.cache_clear()
    assert by_path(crawl_of(shop, 0)) == pages("second")


@pytest.mark.parametrize("damage", ["cut", "deleted", "overwritten"])
def test_a_new_crawl_stores_anew_what_a_damaged_segment_held(shop, site, damage):
    site.pages = pages("same")
    shop.cli("run")
    (segment,) = crawl_of(shop, 0).folder.glob("*.warc.zst")
    size = segment.stat().st_size
    segment.write_bytes(
        bytes(size) if damage == "overwritten" else segment.read_bytes()[: size // 2]
    )
    if damage == "deleted":
        segment.unlink()
    shop.cli("run")
    assert by_path(crawl_of(shop, 0)) == site.pages


def test_a_dictionary_is_replaced_after_a_month_and_pruned_when_no_day_needs_it(shop, site):
    for ago in (40, 20, 1):
        shop.archive(days_ago(ago), site.url, pages(ago))
    shop.backfill(days_ago(40), days_ago(1))
    made_on = lambda: {path.name[:10] for path in dictionary_files(shop)}  # noqa: E731
    shop.cli("prune", "--keep-days", 30)
    assert made_on() == {str(days_ago(40)), str(days_ago(1))}
    assert by_path(crawl_of(shop, 20)) == pages(20)
    shop.cli("prune", "--keep-days", 2)
    assert made_on() == {str(days_ago(1))}


def test_an_export_is_self_contained_and_imports_to_the_same_rows(shop, site, tmp_path):
    shop.archive(days_ago(1), site.url, pages("same", count=200))
    site.pages = pages("same", count=200)
    site.pages["/moved/p1"] = site.pages["/p/p1"]
    site.pages["/p/p1"] = Reply("", 301, {"Location": "/moved/p1"})
    site.pages["/p/p2"], site.pages["/p/p3"] = Reply("Gone", 404), Reply("Down", 500)
    shop.cli("run")
    assert ".warc.gz" in shop.cli("export", "shop", "--day", "today", "-o", "x.zip", expect=2).err
    shop.cli("export", "shop", "--day", "today", "--output", export := tmp_path / "day.warc.gz")

    elsewhere = Folder(tmp_path / "elsewhere")
    elsewhere.add_source(DEEP_SOURCE.format(url=site.url))
    elsewhere.cli("import", "shop", export)
    elsewhere.cli("rebuild", "shop")
    rows = f"FROM shop.records WHERE _day = '{days_ago(0)}' ORDER BY ALL"
    assert elsewhere.sql(rows) == shop.sql(rows) and len(shop.sql(rows)) == 198
    assert by_path(crawl_of(shop, 0)).items() <= by_path(crawl_of(elsewhere, 0)).items()
