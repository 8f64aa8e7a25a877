"""`pipeline import`."""

import json

import pytest

from pipeline_assets.archive.warc_reader import read_captures
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.folder import Folder, days_ago, write_warc
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

URL = "http://127.0.0.1:9"


def test_a_file_is_filed_once_under_its_day_in_the_sources_time_zone(folder):
    folder.add_source(SOURCE.format(url=URL) + "timezone: America/Los_Angeles")
    pages = {"/": Reply(status=301, headers={"Location": "/shop"}), "/shop": listing(stock(3))["/"]}
    assert f"filed under {days_ago(4)}" in folder.archive(days_ago(3), URL, pages).out
    (path,) = folder.root.glob("*.warc.gz")
    assert "already filed" in folder.cli("import", "shop", path).out
    folder.cli("run", "--day", days_ago(4))
    assert folder.sql("SELECT _day, rows_out FROM shop.crawls") == [(days_ago(4), 3)]


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("text", "not a WARC"),
        ("empty", "no web pages"),
        ("site", "lacks the source's start"),
        ("future", "future"),
    ],
)
def test_a_wrong_file_is_refused_and_leaves_nothing(folder, fault, said):
    folder.add_source(SOURCE.format(url=URL))
    path = folder.write("in.warc", "hello\nworld\n" * (fault == "text"))
    if fault in ("site", "future"):
        day = days_ago(-5 if fault == "future" else 1)
        write_warc(path, URL + "/other" * (fault == "site"), listing(stock(3)), f"{day}T06:00:00Z")
    assert said in folder.cli("import", "shop", path, expect=2).err
    assert Ledger.of(folder.source()).archived_days() == []


def test_a_file_that_was_cut_short_does_not_pass_for_whole(folder):
    folder.add_source(DEEP_SOURCE.format(url=URL))
    path = folder.root / "cut.warc.gz"
    write_warc(
        path, URL, dict(reversed(catalogue(stock(20), 20).items())), f"{days_ago(1)}T06:00:00Z"
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    folder.cli("import", "shop", path)
    assert "is not in the archive" in folder.cli("run", "--day", "yesterday", expect=3).err


def test_our_own_warc_with_posts_can_be_imported_elsewhere(folder, site, tmp_path):
    site.pages = {
        "/": lambda seen: json.dumps([{"id": n} for n in [json.loads(seen.body)["page"]] if n < 3])
    }
    text = f'start: {{url: {site.url}, json: {{page: "{{page}}"}}}}\neach: "@"\nfields: {{id: id}}\nkey: id'
    elsewhere = Folder(tmp_path / "elsewhere")
    for project in (folder, elsewhere):
        project.add_source(text)
    folder.cli("run")
    (segment,) = folder.project.archive("shop").rglob("*.warc.zst")
    assert "pipeline export" in elsewhere.cli("import", "shop", segment, expect=2).err
    folder.cli("export", "shop", "--day", "today", "--output", tmp_path / "day.warc.gz")
    elsewhere.cli("import", "shop", tmp_path / "day.warc.gz")
    elsewhere.cli("rebuild", "shop")
    assert elsewhere.sql("SELECT id FROM shop.records ORDER BY 1") == [("1",), ("2",)]


def test_the_files_of_five_tools_are_read(shared_data):
    for line in (shared_data / "warc/manifest.jsonl").read_text().splitlines():
        listed = json.loads(line)
        captures = list(read_captures(shared_data / "warc" / listed["file"]))
        # Wget's `resource` records are its own logs, not pages.
        pages = listed["records"].get("resource", 0) * (
            listed["file"] == "warcio/example-resource.warc.gz"
        )
        assert (
            sum(not capture.is_revisit for capture in captures)
            == listed["records"].get("response", 0) + pages
        )
        assert sum(capture.is_revisit for capture in captures) == listed["records"].get(
            "revisit", 0
        )
        assert [capture.response.url for capture in captures if capture.damage] == []
        if "example" in listed["file"]:
            assert b"</html>" in captures[0].response.body.lower(), listed["file"]
