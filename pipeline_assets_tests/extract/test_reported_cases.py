"""The entries of ../shared/data/cases.jsonl on tables and embedded data."""

import json

import pytest

from pipeline_assets_tests.extract.pages import values_in

PLANS = {"plan": "Plan", "term": "Term"} | {
    name: {"column": name, "type": "price"} for name in ("setup", "monthly")
}
# For each case: what replaces a part of the source that its user tried, and its rows where it
# gives them only in words.
CASES = {
    "64r": ({"each": {"table": "#t"}, "fields": PLANS, "key": ["plan", "term"]}, None),
    "65": ({}, None),
    "65e": ({}, [{"k": "Wind", "v": "4"}, {"k": "Rain", "v": "12"}]),
    "74": ({"each": {"script": "stores"}}, None),
    "76r": ({}, [{"t": "x", "n": "3"}]),
}


@pytest.mark.parametrize("name", CASES)
def test_a_reported_case(shared_data, name):
    cases = map(json.loads, (shared_data / "cases.jsonl").read_text().splitlines())
    (case,) = (case for case in cases if case["id"] == name)
    changes, rows = CASES[name]
    rules = {key: value for key, value in case["source"].items() if key != "start"} | changes
    found = values_in(case["pages"]["/p"]["body"], **rules)
    expected = [tuple(row.values()) for row in rows or case["expected"]]
    typed = [tuple(type(e)(v) for e, v in zip(expected[0], row, strict=True)) for row in found]
    assert typed == expected
