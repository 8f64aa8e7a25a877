"""A file that a transform reads is edited."""

import sys

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import SOURCE, listing, stock

READ = "Path(__file__).with_name('rate.txt').read_text()"
MODULES = {
    "at import": f"RATE = {READ}\ndef add(row): return row | dict(rate=RATE)",
    "for each row": f"def add(row): return row | dict(rate={READ})",
    "in a helper": "from rate_helper import RATE\ndef add(row): return row | dict(rate=RATE)",
}


def rates(folder):
    rows = folder.sql("SELECT DISTINCT _day, rate FROM shop.records ORDER BY _day")
    return [rate for _, rate in rows]


def load_two_days(folder, site, module):
    folder.write("rate_helper.py", f"from pathlib import Path\nRATE = {READ}")
    folder.write("enrich.py", f"from pathlib import Path\n{module}")
    folder.add_source(SOURCE.format(url=site.url) + "transform: enrich:add")
    for ago, rate in ((2, "old"), (1, "new")):
        folder.write("rate.txt", rate)
        folder.archive(days_ago(ago), site.url, listing(stock(3)))
        folder.backfill(days_ago(ago), days_ago(ago))


@pytest.mark.parametrize("when", MODULES)
def test_a_rebuild_or_backfill_gives_each_day_the_copy_that_it_read(
    folder, site, when, monkeypatch
):
    monkeypatch.setattr(sys, "path", [*sys.path])
    load_two_days(folder, site, MODULES[when])
    folder.write("rate.txt", "newest")
    folder.cli("rebuild", "shop")
    assert rates(folder) == ["old", "new"]

    folder.backfill(days_ago(2), days_ago(2))
    assert rates(folder) == ["old", "new"]

    folder.cli("run", "--day", str(days_ago(2)), "--reread-files")
    (folder.root / "rate.txt").unlink()
    folder.cli("rebuild", "shop")
    assert rates(folder) == ["newest", "new"]


def test_a_damaged_copy_is_named_and_dotenv_is_never_copied(folder, site):
    folder.write(".env", "KEY=SECRET")
    module = f"Path(__file__).with_name('.env').read_text()\n{MODULES['for each row']}"
    load_two_days(folder, site, module)
    copies = list(folder.project.archive("shop").glob("transform_files/*"))
    assert sorted(path.read_text() for path in copies) == ["new", "old"]
    for path in copies:
        path.write_text("")
    assert "the copy of rate.txt" in folder.cli("rebuild", "shop", expect=1).err
    assert all(path.name in folder.cli("verify", expect=1).out for path in copies)
    assert rates(folder) == ["old", "new"]
