"""What spans rows or days: quantities, mixed units, sets, and rows with no id."""

import json
from decimal import Decimal

import pytest

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import ITEMS, URL, items, run
from pipeline_assets_tests.support.site import Reply

SIZES = ITEMS + "key: id\nfields: {id: id, size: {jmespath: size, TYPE}}"


def sizes(*texts):
    return items(*({"id": number, "size": text} for number, text in enumerate(texts)))


def test_quantities_load_as_numbers_in_their_unit(folder):
    folder.add_source(SIZES.replace("TYPE", "unit: Litres, max: 10"))
    run(folder, days_ago(1), sizes("6 x 330 ml", *["75cl"] * 30, "20 l"))
    assert folder.value("SELECT size FROM shop.latest WHERE id = '0'") == Decimal("1.98")
    assert folder.value("SELECT _reason FROM shop.quarantine") == "size is above its max of 10"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("type: quantity", "needs a `unit`"),
        ("unit: kilogrm", "`kilogrm` is not a unit"),
        ("type: int, unit: g", "needs `type: quantity`"),
        ("many: sets", "true, false or `set`"),
    ],
)
def test_a_wrong_option_is_named(folder, options, message):
    folder.add_source(SIZES.replace("TYPE", options))
    assert message in folder.cli("check", expect=2).text


def test_numbers_in_different_units_block_the_day_and_point_to_quantity(folder):
    folder.add_source(SIZES.replace("TYPE", "type: decimal"))
    pages = sizes("500 g", "1 kg", "250 g", "2 kg")
    verdict = run(folder, days_ago(1), pages)
    assert not verdict.passed and verdict.summary.rows == 0
    assert "`type: quantity`" in verdict.explanation()
    tried = folder.cli("try", "shop", folder.write("page.json", pages["/"]), "--json").out
    assert ["`type: quantity`" in line for line in tried.splitlines()] == [True] * 4


def test_one_odd_unit_costs_only_its_row(folder):
    folder.add_source(SIZES.replace("TYPE", "type: int"))
    assert run(folder, days_ago(1), sizes("1 kg", "7", *["500 g", "250 grams"] * 15)).passed
    ((reason, raw),) = folder.sql("SELECT _reason, _raw FROM shop.quarantine")
    assert reason.startswith("size is in kg, and in g in other rows")
    assert json.loads(raw) == {"id": "0", "size": 1}


def test_a_set_is_sorted_by_value_and_its_order_is_no_change(folder):
    folder.add_source(SIZES.replace("TYPE", "type: decimal, many: set") + "\nduplicates: merge")
    run(folder, days_ago(2), items({"id": 1, "size": [10, "9.0", 9]}, {"id": 1, "size": [2]}))
    run(folder, days_ago(1), items({"id": 1, "size": [9, 2, 10]}))
    assert folder.sql("SELECT size FROM shop.records") == [([2, 9, 10],)] * 2
    assert folder.sql("SELECT _change FROM shop.changes") == [("added",)]


def test_rows_with_no_id_are_counted_and_followed(folder):
    fields = "{who: who, sum: {jmespath: sum, type: decimal}, line: {jmespath: line, track: false}}"
    folder.add_source(f"{ITEMS}key: _content\nremove_after: 1\nfields: {fields}")

    def gifts(*pairs):
        return items(*({"who": who, "sum": sum, "line": n} for n, (who, sum) in enumerate(pairs)))

    run(folder, days_ago(2), gifts(("a", "5.50"), ("a", 5.5), ("b", 1), ("c", 2), ("d", 3)))
    pairs = [("d", 3), ("c", 2), ("b", 9), *[("a", 5.5)] * 3]
    assert run(folder, days_ago(1), gifts(*pairs)).passed
    changes = f"""
        SELECT who, sum, _change, _field, _old, _new, _count
        FROM shop.changes AS c JOIN shop.latest USING (_content)
        WHERE c._day = '{days_ago(1)}' ORDER BY ALL
    """
    assert folder.sql(changes) == [
        ("a", Decimal("5.5"), "changed", "_count", "2", "3", 3),
        ("b", 1, "removed", None, None, None, 1),
        ("b", 9, "added", None, None, None, 1),
    ]


def test_twins_count_towards_a_total_and_a_repeated_page_makes_none(folder):
    folder.add_source(
        f"start: {URL}/{{page}}\neach: items\ntotal: total\nkey: _content\nfields: {{who: who}}\n"
        "rules: {few: _count < 5}"
    )
    pages = {"/1": ["a", "a", "b"], "/2": ["b", "c"], "/3": ["b", "c"]}
    pages = {p: json.dumps({"total": 5, "items": [{"who": w} for w in pages[p]]}) for p in pages}
    verdict = run(folder, days_ago(1), pages)
    assert verdict.passed and not verdict.warnings
    counts = folder.sql("SELECT who, _count FROM shop.latest ORDER BY who")
    assert counts == [("a", 2), ("b", 2), ("c", 1)]


def run_case(folder, shared_data, case_id, **field_options):
    cases = map(json.loads, (shared_data / "cases.jsonl").read_text().splitlines())
    case = json.loads(json.dumps(next(c for c in cases if c["id"] == case_id)).replace("{base}", URL))  # fmt: skip
    for name, options in field_options.items():
        case["source"]["fields"][name] |= options
    folder.add_source(json.dumps(case["source"]))
    days = [*case.get("earlier_days", ()), case["pages"]]
    for ago, pages in zip(range(len(days), 0, -1), days, strict=True):
        assert run(folder, days_ago(ago), {p: Reply(**page) for p, page in pages.items()}).passed
    return case["expected"]


def test_the_reported_lazy_images(folder, shared_data):
    expected = run_case(folder, shared_data, "66r")
    assert folder.sql("SELECT img FROM shop.latest ORDER BY n") == [(e["img"],) for e in expected]


def test_the_reported_masked_title(folder, shared_data):
    run_case(folder, shared_data, "73")
    assert folder.value("SELECT t FROM shop.latest") == "Live ROCK@HOME set"


def test_the_reported_shuffled_list(folder, shared_data):
    run_case(folder, shared_data, "92", jobs={"many": "set"})
    assert folder.sql("SELECT _change FROM shop.changes") == [("added",)]
