"""The fast paths agree with the selectors that they replace."""

import json

import pytest

from .pages import parse_pages, values_in

VALUES = [
    "a", " a  b ", "", " ", "é", "\ud83d", "1.299", "£5", "<b>7</b>", "yes", 0, 12, 2.5, -1, True, False, None,
    [], ["x", "y"], [None, 3], {}, {"v": "4.50"}, {"v": ["5"]}, {"v": None},
]  # fmt: skip
OPTIONS = [
    {}, {"html": True}, {"required": True}, {"default": "d"}, {"type": "int", "min": 1}, {"type": "bool"},
    {"type": "price"}, {"type": "decimal"}, {"type": "url"},
]  # fmt: skip
SELECTORS = ["v", {"jmespath": "v.v"}, ["v", "w"], {"query": "v", "jmespath": "v"}, {"column": "v"}]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("selector", SELECTORS, ids=str)
def test_a_key_or_column_reads_the_same_by_its_selector(selector, options, monkeypatch):
    rules = {"each": "rows", "fields": {"f": {"select": selector, **options}}, "key": "f"}
    page = json.dumps({"rows": [*({"v": value, "w": "6"} for value in VALUES), *VALUES]})
    if selector == {"column": "v"}:
        rules["each"] = "csv"
        page = "v,w\n" + "".join(f"{text},6\n" for text in ("a", " a  b ", "", "é", "1.299", "£5"))
    short = parse_pages(rules, [page])
    monkeypatch.setattr("pipeline_assets.extract.fields.compile_fast_path", lambda *_: None)
    assert short[page].rows
    assert short == parse_pages(rules, [page])


def test_a_row_holds_neither_its_neighbours_nor_the_rows_nested_in_it():
    page = "<div><b>1</b><div><b>2</b><div><b>3</b></div>x</div><b>4</b></div>y<div><b>5</b></div>"
    rules = {"each": "div", "fields": {"b": {"xpath": "//b", "many": True}}, "key": "_url"}
    assert [row["b"] for row in parse_pages(rules, [page])[page].rows] == [
        ["1", "4"],
        ["2"],
        ["3"],
        ["5"],
    ]


@pytest.mark.parametrize("body", ["{}", "<tbody>{}</tbody>"])
def test_a_browsers_selector_finds_a_cell_with_or_without_tbody(body):
    rows = body.format("<tr><td>a</td></tr><tr><td>b</td></tr>")
    page = f"<html><body><div><table><thead><tr><th>x</th></tr></thead>{rows}</table></div>"
    fields = {
        "css": "div > table > tbody > tr:nth-child(2) > td",
        "xpath": {"xpath": "//table/tbody/tr[2]/td"},
    }
    assert values_in(page, fields) == values_in(page, fields, each="div") == [("b", "b")]


def test_an_object_with_a_huge_integer_is_text():
    assert values_in(json.dumps({"v": {"é": 10**30}}), {"v": "v"}) == [(f'{{"é":{10**30}}}',)]
