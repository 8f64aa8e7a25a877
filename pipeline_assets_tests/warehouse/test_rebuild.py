"""Changing a source's layout, and making the tables again."""

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

URL = "http://127.0.0.1:9"
TEXT = SOURCE.format(url=URL)


@pytest.fixture
def loaded(folder):
    folder.add_source(TEXT)
    for ago, products in ((3, stock(9)), (2, stock(9, "")), (1, stock(8, "11"))):
        folder.archive(days_ago(ago), URL, listing(products))
    folder.backfill(days_ago(3), days_ago(1), expect=3)
    return folder


def test_a_deleted_warehouse_is_restored(loaded):
    before = loaded.tables()
    loaded.project.warehouse.unlink()
    assert "pipeline rebuild shop" in loaded.cli("status").out
    loaded.cli("rebuild", "shop")
    assert loaded.tables() == before


def test_loading_again_changes_nothing(loaded):
    before = loaded.tables()
    loaded.backfill(days_ago(3), days_ago(1), expect=3)
    assert loaded.tables() == before


def test_a_new_field_adds_a_column_and_a_dropped_one_keeps_its_past(loaded):
    loaded.add_source(TEXT.replace("title: .title", "names: {css: .title, many: true}"))
    loaded.cli("run", "--day", "yesterday")
    assert loaded.sql("SELECT title, names FROM shop.records WHERE sku = 'p0' ORDER BY _day") == [
        ("Item p0", []),
        (None, ["Item p0"]),
    ]
    assert loaded.value("SELECT names FROM shop.latest WHERE sku = 'p0'") == ["Item p0"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("key: sku", "key: title", "key was (sku) and is now (title)"),
        (
            "title: .title",
            "title: {css: .title, regex: '\\d+', type: int}",
            "was text and is now int",
        ),
    ],
)
def test_a_changed_key_or_type_needs_a_rebuild(loaded, old, new, said):
    before = loaded.tables()
    loaded.add_source(TEXT.replace(old, new))
    refusal = loaded.cli("run", "--day", "yesterday", expect=1).err
    assert said in refusal
    assert "pipeline rebuild shop" in refusal
    assert loaded.tables() == before
    loaded.cli("rebuild", "shop")
    loaded.cli("run", "--day", "yesterday")
    assert loaded.value("SELECT count(*) FROM shop.records") == 17


def test_a_rebuild_drops_loaded_days_only_when_told_to(loaded):
    before, status = loaded.tables(), loaded.cli("status").out
    loaded.add_source(TEXT + "checks: {volume: {min: 9}}")
    assert str(days_ago(1)) in loaded.cli("rebuild", "shop", expect=3).err
    assert (loaded.tables(), loaded.cli("status").out) == (before, status)
    loaded.cli("rebuild", "shop", "--drop-blocked")
    assert loaded.sql("SELECT DISTINCT _day FROM shop.latest") == [(days_ago(3),)]
