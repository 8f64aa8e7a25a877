"""Backfills, re-parsing after a fix, accepting, and the irrelevance of order."""

import json
import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.load import load_days
from pipeline_assets_tests.support.folder import Folder, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock


def verdicts(folder):
    return [verdict for (verdict,) in folder.sql("SELECT verdict FROM shop.crawls ORDER BY crawl")]


def test_a_past_day_without_an_archive_is_not_fetched(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    site.pages = listing(stock(5))
    result = folder.backfill(days_ago(3), days_ago(1))
    assert "no archive for 3 days" in result.err
    assert site.seen == []
    assert not folder.project.archive("shop").exists()
    assert not folder.project.warehouse.exists()


def test_the_last_day_is_checked_against_earlier_ones_that_were_never_run(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    for ago, count in ((3, 1000), (2, 950), (1, 300)):
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    for ago, code in ((1, 3), (2, 0), (3, 0)):
        folder.cli("run", "--day", days_ago(ago), expect=code)
    assert verdicts(folder) == ["passed", "passed", "blocked"]


def test_after_a_selector_fix_a_blocked_day_loads_from_the_archive(folder, site):
    text = SOURCE.format(url=site.url)
    folder.add_source(text)
    folder.archive(days_ago(2), site.url, listing(stock(10)))
    folder.archive(days_ago(1), site.url, listing(stock(10, "12"), price_class="cost"))
    folder.backfill(days_ago(2), days_ago(1), expect=3)
    assert folder.value("SELECT count(*) FROM shop.quarantine") == 10

    folder.add_source(text.replace("css: .price", "css: [.cost, .price]"))
    folder.cli("run", "--day", "yesterday")
    assert folder.sql("SELECT DISTINCT price FROM shop.latest") == [(12,)]
    assert folder.value("SELECT count(*) FROM shop.quarantine") == 0
    assert site.seen == []


def test_a_replay_that_needs_other_pages_leaves_the_loaded_day_alone(folder, site, time_machine):
    site.pages = catalogue(stock(10))
    folder.add_source(f"start: {site.url}/\neach: li\nfields: {{sku: 'a::attr(href)'}}\nkey: sku")
    folder.cli("run")
    before, day = folder.sql("FROM shop.records ORDER BY ALL"), days_ago(0)

    time_machine.move_to(days_ago(-1))
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    assert "10 pages that were never archived" in folder.cli("run", "--day", day, expect=3).err
    assert folder.sql("FROM shop.records ORDER BY ALL") == before
    assert "Kept as they were" in folder.cli("rebuild", "shop").out
    stamped = "SELECT sku, _day, _url, _fetched_at, _final_url FROM shop.records ORDER BY ALL"
    assert folder.sql(stamped) == before


def shrunken_shop(folder, site):
    folder.add_source(SOURCE.format(url=site.url))
    for ago, count in ((5, 40), (4, 40), (3, 40), (2, 10), (1, 10)):
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    folder.backfill(days_ago(5), days_ago(1), expect=3)


def test_accepting_loads_that_day_alone_and_survives_a_rebuild(folder, site):
    shrunken_shop(folder, site)
    folder.cli("accept", "shop", "--day", days_ago(2), "--reason", "Clearance sale")
    folder.cli("run", "--day", days_ago(1), expect=3)
    expected = ["passed"] * 3 + ["accepted", "blocked"]
    assert verdicts(folder) == expected

    (record,) = folder.project.archive("shop").rglob("accepted.json")
    assert json.loads(record.read_text())["waivers"][0]["reason"] == "Clearance sale"
    shutil.rmtree(folder.project.parsed("shop"))
    folder.cli("rebuild", "shop")
    assert verdicts(folder) == expected


def test_a_new_baseline_lets_later_days_pass(folder, site):
    shrunken_shop(folder, site)
    folder.cli("accept", "shop", "--day", days_ago(2), "--reason", "Smaller", "--new-baseline")
    folder.cli("run", "--day", days_ago(1))
    assert verdicts(folder)[-2:] == ["accepted", "passed"]


def test_an_acceptance_does_not_cover_other_rows(folder, site):
    shrunken_shop(folder, site)
    folder.cli("accept", "shop", "--day", days_ago(2), "--reason", "Clearance sale")
    folder.add_source(SOURCE.format(url=site.url).replace("each: li", "each: li:first-child"))
    folder.cli("run", "--day", days_ago(2), expect=3)
    assert folder.value(f"SELECT count(*) FROM shop.records WHERE _day = '{days_ago(2)}'") == 10


def test_only_a_blocked_day_that_was_seen_can_be_accepted(folder, site):
    shrunken_shop(folder, site)
    accept = ("accept", "shop", "--reason", "Fine", "--day")
    assert "nothing to accept" in folder.cli(*accept, days_ago(3), expect=2).err
    assert "no archive" in folder.cli(*accept, days_ago(9), expect=2).err
    folder.add_source(SOURCE.format(url=site.url).replace(".title", "i"))
    assert "has changed" in folder.cli(*accept, days_ago(2), expect=2).err


PRODUCTS = st.dictionaries(
    st.sampled_from("abcdefgh"), st.sampled_from(["10", "10", "10", "11", "90", ""]), min_size=2
)


@settings(max_examples=12)
@given(st.lists(PRODUCTS, min_size=3, max_size=6), st.data())
def test_any_order_of_days_gives_the_same_verdicts_and_tables(tmp_path_factory, shown, data):
    url, days = "http://127.0.0.1:9", [days_ago(n) for n in range(len(shown), 0, -1)]
    in_order = Folder(tmp_path_factory.mktemp("ordered"))
    in_order.add_source(SOURCE.format(url=url))
    for day, products in zip(days, shown, strict=True):
        in_order.archive(day, url, listing(products))
    shuffled = Folder(shutil.copytree(in_order.root, tmp_path_factory.mktemp("shuffled") / "copy"))
    repeats = data.draw(st.lists(st.sampled_from(days), max_size=2))

    for folder, order in ((in_order, days), (shuffled, data.draw(st.permutations(days + repeats)))):
        ledger = Ledger.of(folder.source())
        with ParsePool(ledger.source) as parse_pool:
            for day in order:
                DayValidator(ledger, parse_pool).validate_day(day)
                load_days(ledger, [day], plain_connect, print)
    assert shuffled.tables() == in_order.tables()
