import shutil

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock


@pytest.fixture
def pruned(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    for ago in (3, 2, 1):
        folder.archive(days_ago(ago), site.url, listing(stock(3)))
    folder.backfill(days_ago(3), days_ago(1))
    folder.cli("prune", "--keep-days", 2)
    assert folder.cli("status").err == ""
    return folder


def test_pruned_days_that_were_not_restored_are_named(pruned):
    shutil.rmtree(pruned.project.data / "parsed")
    pruned.project.warehouse.unlink()
    notice = f"2 pruned days, from {days_ago(3)} to {days_ago(2)}"
    assert notice in pruned.cli("rebuild", "shop").err
    assert notice in pruned.cli("status").err


def test_a_renamed_source_is_noticed_and_the_advice_works(pruned):
    project = pruned.project
    (project.sources / "shop.yaml").rename(project.sources / "store.yaml")
    for command in (["check"], ["status"], ["run", "--day", "yesterday"]):
        assert "data/archive/shop holds 3 days" in pruned.cli(*command, expect=None).err
    for folder in (project.archive, project.parsed):
        folder("shop").rename(folder("store"))
    pruned.cli("rebuild", "store")
    assert pruned.value("SELECT count(DISTINCT _day) FROM store.records") == 3
    assert pruned.cli("status").err == ""
