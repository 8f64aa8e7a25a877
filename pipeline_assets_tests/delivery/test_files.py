"""Parquet in a folder or on S3."""

import pytest

from pipeline_assets.delivery import parquet_files
from pipeline_assets.project.errors import TransientError
from pipeline_assets.project.progress import no_progress
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.rebuild import rebuild
from pipeline_assets_tests.delivery.places import only
from pipeline_assets_tests.delivery.shopkeeper import TEXT, comparable
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import stock

file_targets = only("exports", "s3")


def assert_days_equal_records(shop):
    days = [day for (day,) in shop.folder.sql("SELECT DISTINCT _day FROM shop.records")]
    names = {f"records/crawl_day={day}/data.parquet": day for day in days}
    assert {name for name in shop.place.files() if name.startswith("records")} == set(names)
    for name, day in names.items():
        stored = shop.warehouse(f"FROM shop.records WHERE _day = '{day}'")
        assert comparable(shop.place.rows(name)) == comparable(stored)


@file_targets
def test_a_day_that_a_rebuild_drops_goes_and_the_users_files_stay(shop):
    shop.load(2, stock(8))
    shop.load(1, stock(9))
    shop.sync()
    assert_days_equal_records(shop)
    shop.place.put("notes.txt", b"mine")
    shop.describe(TEXT + "checks: {volume: {min: 9}}")
    shop.folder.cli("rebuild", "shop", "--drop-blocked")
    shop.sync()
    assert_days_equal_records(shop)
    assert str(days_ago(2)) not in str(shop.place.files().keys())
    assert shop.place.files()["notes.txt"] == b"mine"


@file_targets
def test_an_outage_between_two_files_is_made_good_even_if_the_day_changes_back(shop, monkeypatch):
    class Failing:
        def __init__(self, store):
            self.store = store

        def __getattr__(self, name):
            return getattr(self.store, name)

        def put(self, name, path):
            if name.startswith("latest"):
                raise ConnectionResetError
            self.store.put(name, path)

    shop.load(1, stock(5))
    shop.sync()
    shop.describe(TEXT.replace("title: .title", "title: .sku"))
    rebuild(shop.folder.source(), plain_connect, print, no_progress)
    with monkeypatch.context() as patch, pytest.raises(TransientError):
        sync_files = parquet_files.sync_files
        patch.setattr(
            parquet_files,
            "sync_files",
            lambda target, store, say: sync_files(target, Failing(store), say),
        )
        shop.deliver()
    shop.describe(TEXT)
    shop.folder.cli("rebuild", "shop")
    assert_days_equal_records(shop)


@only("exports")
def test_what_a_killed_delivery_left_is_cleared_away(shop):
    shop.load(2, stock(5))
    shop.sync()
    shop.place.put("latest/.data.parquet.4242.tmp", b"PAR1")
    shop.load(1, stock(5))
    shop.sync()
    assert [name for name in shop.place.files() if "latest" in name] == ["latest/data.parquet"]
