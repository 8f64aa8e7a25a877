"""Each check at the edges of its limits."""

import pytest

from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply

URL = "http://127.0.0.1:9"
LOOSE = SOURCE.replace("required: true, min: 1, max: 500", "track: true")


def verdict_of(folder, days, source=SOURCE, more=""):
    """The verdict on the last of `days`."""
    folder.add_source(source.format(url=URL) + more)
    for ago, pages in enumerate(reversed(days), start=1):
        folder.archive(days_ago(ago), URL, pages)
    with ParsePool(folder.source()) as parse_pool:
        return DayValidator(Ledger.of(folder.source()), parse_pool).validate_day(days_ago(1))[1]


def blockers(*arguments, **options):
    return {result.name for result in verdict_of(*arguments, **options).blockers}


def changed(count, of, price):
    return listing(stock(of) | stock(count, price))


@pytest.mark.parametrize(
    ("counts", "more", "blocked"),
    [
        ([0], "", True),
        ([1], "", False),
        ([100, 75], "", False),
        ([100, 74], "", True),
        ([100, 200], "", False),
        ([100, 201], "", False),
        ([4, 2], "", False),
        ([4, 1], "", True),
        ([1, 3], "", False),
        ([1, 4], "", False),
        ([100, 100, 76, 74], "", True),
        ([100, 10, 10, 90], "", False),
        ([40, 40, 40, 40, 31, 31, 31, 31, 24], "", False),
        ([9], "checks: {volume: {min: 10}}", True),
        ([11], "checks: {volume: {max: 10}}", True),
        ([10], "checks: {volume: {min: 10, max: 10}}", False),
    ],
)
def test_volume(folder, counts, more, blocked):
    days = [listing(stock(count)) for count in counts]
    assert ("volume" in blockers(folder, days, more=more)) == blocked


@pytest.mark.parametrize(("count", "blocked"), [(200, False), (201, True)])
def test_growth_blocks_where_the_known_keys_are_gone(folder, count, blocked):
    others = {f"q{number}": "10.00" for number in range(count)}
    assert ("volume" in blockers(folder, [listing(stock(100)), listing(others)])) == blocked


@pytest.mark.parametrize(
    ("source", "empties", "of", "blocked"),
    [
        (SOURCE, [5], 100, False),
        (SOURCE, [6], 100, True),
        (SOURCE, [2], 10, False),
        (SOURCE, [2], 3, True),
        (LOOSE, [99], 100, False),
        (LOOSE, [100], 100, True),
        (LOOSE, [30, 49], 100, False),
        (LOOSE, [30, 50], 100, True),
        (LOOSE.replace("track: true", "default: 5"), [0, 50], 100, True),
        (LOOSE.replace("track: true", "max_null: 1"), [100], 100, False),
        (LOOSE.replace("track: true", "max_null: 0"), [1], 100, True),
        (LOOSE + "checks: {{null_rate: {{max: 10%}}}}", [11], 100, True),
    ],
)
def test_null_rate(folder, source, empties, of, blocked):
    days = [changed(count, of, "") for count in empties]
    assert ("null_rate" in blockers(folder, days, source)) == blocked


@pytest.mark.parametrize(
    ("source", "price", "count", "blocked"),
    [
        (SOURCE, "501", 4, False),
        (SOURCE, "501", 5, True),
        (SOURCE, "0.99", 5, True),
        (LOOSE, "0", 100, False),
        (LOOSE + "checks: {{price_range: {{max: 1%}}}}", "0", 5, True),
    ],
)
def test_price_range(folder, source, price, count, blocked):
    verdict = verdict_of(folder, [changed(count, 400, price)], source)
    assert {result.name for result in verdict.blockers} == ({"price_range"} if blocked else set())
    assert (verdict.summary.rows, verdict.summary.rejects) == (400 - count, count)


@pytest.mark.parametrize(
    ("price", "count", "blocked"),
    [
        ("50", 50, False),
        ("2", 50, False),
        ("50.01", 5, False),
        ("50.01", 6, True),
        ("1.99", 6, False),
        ("1.99", 51, True),
        ("0.49", 6, True),
    ],
)
def test_price_drift(folder, price, count, blocked):
    days = [listing(stock(100)), changed(count, 100, price)]
    assert blockers(folder, days, LOOSE) == ({"price_drift"} if blocked else set())


def test_a_change_of_currency_is_drift(folder):
    before = listing(stock(10))
    assert blockers(folder, [before, {"/": before["/"].replace("£", "€")}]) == {"price_drift"}


@pytest.mark.parametrize(("count", "blocked"), [(5, False), (6, True)])
def test_rejection_rate(folder, count, blocked):
    days = [changed(count, 100, "10 - £20")]
    assert blockers(folder, days) == ({"rejection_rate"} if blocked else set())


@pytest.mark.parametrize(
    ("count", "policy", "blocked"),
    [(4, "quarantine", False), (5, "quarantine", True), (50, "first", False)],
)
def test_duplicate_rate(folder, count, policy, blocked):
    page = {"/": listing(stock(400))["/"] + listing(stock(count, "11"))["/"]}
    found = blockers(folder, [page], more=f"duplicates: {policy}")
    assert found == ({"duplicate_rate"} if blocked else set())


@pytest.mark.parametrize(
    ("status", "count", "blocked"), [(500, 4, False), (500, 5, True), (404, 20, False)]
)
def test_fetch_errors(folder, status, count, blocked):
    pages = catalogue(stock(200)) | {f"/p/{sku}": Reply(status=status) for sku in stock(count)}
    assert blockers(folder, [pages], DEEP_SOURCE) == ({"fetch_errors"} if blocked else set())


def test_a_failure_says_what_was_measured_where_and_what_to_do(folder):
    pages = catalogue(stock(20) | stock(4, "900"))
    explanation = verdict_of(folder, [pages], DEEP_SOURCE).explanation()
    assert (
        "price_range: 4 of 20 rows have a price out of range (20%); the limit is 1%" in explanation
    )
    assert f"{URL}/p/p0" in explanation
    assert f"pipeline accept shop --day {days_ago(1)}" in explanation
