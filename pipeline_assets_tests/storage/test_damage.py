"""Damage stays local: today loads, the file is named, and `pipeline verify` finds it."""

import random
import shutil

import pytest

from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, catalogue, stock
from pipeline_assets_tests.support.site import Site

SEED = 7
YESTERDAY, ACCEPTED, PRUNED = days_ago(1), days_ago(2), days_ago(3)
CRAWL, PARSED = f"archive/shop/{YESTERDAY}/*/", f"parsed/shop/{YESTERDAY}/*/"
LOST_FOR_GOOD = [
    CRAWL + "*.index.jsonl.zst",
    CRAWL + "starts.jsonl.zst",
    CRAWL + "manifest.json",
    CRAWL + "*.warc.zst",
    f"archive/shop/{ACCEPTED}/*/accepted.json",
    f"archive/shop/{PRUNED}/*/pruned.json",
    f"parsed/shop/{PRUNED}/*/rows.parquet",
]
MADE_AGAIN = [
    "archive/shop/dictionaries/*.dict.zst",
    PARSED + "rows.parquet",
    PARSED + "unseen.parquet",
    PARSED + "pages.parquet",
    PARSED + "verdict.json",
    f"parsed/shop/{YESTERDAY}/loaded.json",
    "notify/shop.json",
    "cache/shop/readings",
    "FORMAT",
    "dagster/history/runs.db",
]
WAYS = ["cut", "emptied", "deleted"]
# Otherwise they are as in a project that has not needed them yet.
NOTICED = {"notify/shop.json": ["cut", "emptied"], "cache/shop/readings": ["cut"]}
CHANGES = "SELECT _day, sku, _change FROM shop.changes ORDER BY ALL"


def pages(count, price):
    """Large enough to get a dictionary."""
    filler = "<p>" + "About this shop. " * 150
    return {path: page + filler for path, page in catalogue(stock(count, price)).items()}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A pruned day, an accepted one and a plain one; and the changes that today then brings."""
    root, site = tmp_path_factory.mktemp("damage"), Site("127.0.0.1")
    folder = Folder(root / "prepared")
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.archive(PRUNED, site.url, pages(30, "10.00"))
    folder.archive(ACCEPTED, site.url, pages(10, "10.00"))
    folder.backfill(PRUNED, ACCEPTED, expect=3)
    folder.cli("accept", "shop", "--day", ACCEPTED, "--reason", "A sale", "--new-baseline")
    folder.archive(YESTERDAY, site.url, pages(11, "10.50"))
    folder.cli("run", "--day", YESTERDAY)
    folder.cli("prune", "--keep-days", 3)
    folder.write("data/notify/shop.json", '{"channels": []}')
    site.pages = pages(11, "10.50")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIPELINE_HOSTS_DIR", str(root / "hosts"))
        whole = copy_of(folder, root / "whole")
        assert "damaged" not in whole.cli("run").text
    assert "Nothing is damaged." in whole.cli("verify").out
    yield folder, site, whole.sql(CHANGES)
    site.close()


@pytest.fixture
def shop(prepared, tmp_path):
    prepared[1].pages = pages(11, "10.50")
    return copy_of(prepared[0], tmp_path / "shop")


def copy_of(folder, root):
    shutil.copytree(folder.root, root)
    return Folder(root)


def damage(folder, pattern, way=None):
    chance = random.Random(f"{SEED} {pattern.rpartition('/')[2]}")
    path = min(folder.project.data.glob(pattern))
    content = path.read_bytes()
    match way or chance.choice(NOTICED.get(pattern, WAYS)):
        case "cut":
            path.write_bytes(content[: int(len(content) * chance.uniform(0.2, 0.45))])
        case "emptied":
            path.write_bytes(b"")
        case "deleted":
            path.unlink()
    return str(path.relative_to(folder.root))


@pytest.mark.parametrize("pattern", LOST_FOR_GOOD + MADE_AGAIN)
def test_today_loads_and_verify_names_the_file(prepared, shop, tmp_path, pattern):
    name = damage(shop, pattern)
    other = copy_of(shop, tmp_path / "other")
    assert shop.cli("run").err.count(name) == 1
    assert shop.sql(CHANGES) == prepared[2]
    assert shop.value(f"SELECT count(*) FROM shop.records WHERE _day = '{days_ago(0)}'") == 11

    assert name in other.cli("verify", expect=int(pattern in LOST_FOR_GOOD)).out
    if pattern in MADE_AGAIN:
        assert "Nothing is damaged." in other.cli("verify").out


@pytest.mark.parametrize("pattern", LOST_FOR_GOOD[:5])
def test_a_rebuild_keeps_the_damaged_day_as_it_is(shop, pattern):
    tables, name = shop.tables(), damage(shop, pattern, "deleted")
    assert name in shop.cli("rebuild", "shop").err
    assert shop.tables() == tables


def test_a_backfill_loads_the_other_days(shop):
    name = damage(shop, CRAWL + "*.index.jsonl.zst", "cut")
    result = shop.backfill(ACCEPTED, days_ago(0), expect=1)
    assert f"{YESTERDAY} was not loaded" in result.err and name in result.err
    assert f"{days_ago(0)}: passed and loaded" in result.out


def test_damaged_days_still_hold_today_to_their_baseline(prepared, shop):
    for pattern in ("archive/shop/*/*/manifest.json", "parsed/shop/*/*/rows.parquet"):
        for path in shop.project.data.glob(pattern):
            path.write_bytes(b"")
    prepared[1].pages = pages(2, "10.50")
    assert "volume" in shop.cli("run", expect=3).err


def test_a_key_that_only_a_lost_day_showed_is_not_taken_for_missing(prepared, shop):
    damage(shop, CRAWL + "*.index.jsonl.zst", "deleted")
    damage(shop, PARSED + "rows.parquet", "deleted")
    prepared[1].pages = pages(10, "10.50")
    shop.cli("run")
    assert shop.value("SELECT _status FROM shop.latest WHERE sku = 'p10'") == "seen"


def test_a_second_run_goes_past_the_damaged_crawl_of_today(shop):
    shop.cli("run")
    name = damage(shop, f"archive/shop/{days_ago(0)}/*/*.index.jsonl.zst", "emptied")
    result = shop.cli("run")
    assert name in result.err and "passed and loaded" in result.out


def test_a_damaged_acceptance_accepts_nothing_and_is_set_aside(shop):
    damage(shop, LOST_FOR_GOOD[4], "cut")
    shop.cli("run", "--day", ACCEPTED, expect=3)
    shop.cli("accept", "shop", "--day", ACCEPTED, "--reason", "A sale", "--new-baseline")
    assert list(shop.project.data.glob("damaged/*/archive/shop/*/*/accepted.json"))


def test_pruning_keeps_the_pages_that_a_damaged_index_may_refer_to(shop):
    shop.cli("run")
    name = damage(shop, f"archive/shop/{days_ago(0)}/*/*.index.jsonl.zst", "deleted")
    segments = set(shop.project.data.rglob("*.warc.zst"))
    assert name in shop.cli("prune", "--keep-days", 1).err
    assert set(shop.project.data.rglob("*.warc.zst")) == segments


@pytest.mark.parametrize("way", WAYS)
def test_today_loads_behind_the_earlier_days_of_a_damaged_warehouse(prepared, shop, way):
    name = damage(shop, "warehouse.duckdb", way)
    assert shop.cli("run").err.count(name) == 1
    assert shop.sql(CHANGES) == prepared[2]
    assert len(list(shop.project.data.glob("damaged/*/warehouse.duckdb"))) == (way != "deleted")


def test_a_day_that_was_never_loaded_stays_out_of_a_restored_warehouse(prepared, shop):
    shop.archive(days_ago(5), prepared[1].url, pages(30, "10.00"))
    damage(shop, "warehouse.duckdb", "deleted")
    shop.cli("run")
    assert shop.sql(CHANGES) == prepared[2]


def test_verify_rebuilds_a_damaged_warehouse(shop):
    changes, name = shop.sql(CHANGES), damage(shop, "warehouse.duckdb", "cut")
    assert name in shop.cli("verify", "shop", expect=1).out
    assert name in shop.cli("verify").out
    assert shop.sql(CHANGES) == changes


def test_verify_finds_one_changed_byte(shop):
    paths = [min(shop.project.data.glob(p)) for p in (CRAWL + "*.warc.zst", MADE_AGAIN[0])]
    for path in paths:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    out = shop.cli("verify", expect=1).out
    assert all(str(path) in out for path in paths)
    assert "Repaired 1 file; 1 left damaged." in out


def test_verify_restores_either_copy_of_a_bucket_and_reads_its_pages(folder, site, s3_server):
    bucket = s3_server.new_bucket()
    folder.set_variables(bucket.settings)
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    folder.archive(YESTERDAY, site.url, pages(5, "10.00"))
    folder.cli("run", "--day", YESTERDAY)

    def empty_in_bucket(ending):
        key = next(name for name in bucket.names() if name.endswith(ending))
        bucket.client.put_object(Bucket=bucket.name, Key=key, Body=b"")

    damage(folder, CRAWL + "*.index.jsonl.zst", "cut")
    empty_in_bucket("manifest.json")
    empty_in_bucket(".spare.zst")
    assert "Repaired 3 files; 0 left" in folder.cli("verify").out
    assert "Nothing is damaged." in folder.cli("verify").out
    empty_in_bucket(".warc.zst")
    assert ".warc.zst" in folder.cli("verify", expect=1).out
