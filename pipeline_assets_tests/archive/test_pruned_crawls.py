import pytest

from pipeline_assets.archive.records import read_body
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.locks import source_lock
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock


def archive_files(folder):
    return {path for path in folder.project.archive("shop").rglob("*") if path.is_file()}


def crawled_days(folder):
    ledger = Ledger.of(folder.source())
    return [(days_ago(0) - day).days for day in ledger.archived_days() if ledger.crawls(day)]


@pytest.fixture
def week(folder, site):
    """Day 6 shares no page with later days, day 4 is accepted, and day 2 is blocked."""
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.archive(days_ago(6), site.url, catalogue(stock(22, "9.00"), per_page=7))
    for ago, count in {5: 20, 4: 10, 3: 20, 2: 6, 1: 20}.items():
        folder.archive(days_ago(ago), site.url, catalogue(stock(count) | {"p1": f"1{ago}.00"}))
    folder.backfill(days_ago(6), days_ago(1), expect=3)
    folder.cli("accept", "shop", "--day", days_ago(4), "--reason", "a clearance")
    return folder


def test_pruning_frees_space_and_keeps_shared_pages_and_history(week, site):
    tables, files = week.tables(), archive_files(week)
    assert "would prune 4 days" in week.cli("prune", "--keep-days", 3, "--dry-run").out
    assert archive_files(week) == files

    assert "pruned 4 days" in week.cli("prune", "--keep-days", 3).out
    assert crawled_days(week) == [2, 1]
    left = archive_files(week)
    assert {path.name for path in left if str(days_ago(6)) in str(path)} == {"pruned.json"}
    assert any(path.name == "accepted.json" for path in left)
    (crawl,) = Ledger.of(week.source()).crawls(days_ago(1))
    entries = crawl.entries().values()
    assert any(entry.segment.startswith(str(days_ago(5))) for entry in entries)
    assert all(read_body(crawl.archive, entry) for entry in entries)
    assert "nothing to prune" in week.cli("prune", "--keep-days", 3).out

    # The oldest kept day is blocked only by the baseline of the pruned ones.
    assert "the table has 5 days" in week.cli("rebuild", "shop").out
    assert week.tables() == tables

    week.project.warehouse.unlink()
    week.cli("rebuild", "shop")
    for name in ("records", "latest", "history", "changes"):
        assert week.tables()[name] == tables[name]

    site.pages = catalogue(stock(20, "12.50"), per_page=20)
    week.cli("run")
    week.cli("prune", "--keep-days", 1, "--include-blocked")
    segments = [path for path in archive_files(week) if path.name.endswith(".warc.zst")]
    assert {path.parent.parent.name for path in segments} == {str(days_ago(0))}


def test_a_rebuild_that_pruned_days_do_not_fit_is_refused(week, site):
    week.cli("prune", "--keep-days", 2)
    tables = week.tables()
    week.add_source(DEEP_SOURCE.format(url=site.url).replace("key: sku", "key: title"))
    assert "Keep the key as it was" in week.cli("rebuild", "shop", expect=3).err
    assert week.tables() == tables
    week.project.warehouse.unlink()
    assert "4 loaded days would leave" in week.cli("rebuild", "shop", expect=3).err


def test_the_last_crawl_and_days_that_were_never_loaded_are_kept(folder, site):
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    for ago in (9, 8):
        folder.archive(days_ago(ago), site.url, catalogue(stock(5)))
    assert "Kept 1 older days" in folder.cli("prune", "--keep-days", 1).out
    folder.backfill(days_ago(9), days_ago(8))
    folder.archive(days_ago(20), site.url, catalogue(stock(5)))
    folder.cli("prune", "--keep-days", 1)
    assert crawled_days(folder) == [20, 8]
    with source_lock(folder.project, "shop"):
        assert "already running" in folder.cli("prune", "--keep-days", 1, expect=4).err


def test_a_blocked_day_that_never_loaded_is_kept_unless_asked(week):
    assert "Kept 1 blocked day that never loaded" in week.cli("prune", "--keep-days", 1).out
    assert crawled_days(week) == [2, 1]
    assert "Kept" not in week.cli("prune", "--keep-days", 1, "--include-blocked").out
    assert crawled_days(week) == [1]
