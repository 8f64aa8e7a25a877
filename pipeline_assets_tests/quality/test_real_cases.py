"""The gate on the made-up cases, real walls and real histories of ../shared/data, and in a simulation."""

import importlib
import json
from collections import Counter
from functools import partial

import pytest

from pipeline_assets_tests.support.site import Reply

# For each case: the exit code, the number of rows that today loads, and what is said.
RIGHT = {
    "10b": (0, 3, "1 failed"),
    "79": (0, 5, ""),
    "80": (3, 0, "next: {header: Link}"),
    "81": (0, 4, "first_page: 0"),
    "82b": (0, 10, ""),
    "84": (3, 0, "lists 4 of the 9"),
    "85": (3, 0, "javascript:__doPostBack"),
    "86": (0, 30, ""),
    "87": (0, 1, ""),
    "90b": (0, 3, "1 failed"),
    "91b": (0, 3, "1 failed"),
}
WITH_ITS_KEY = {
    "80": ({"next": {"header": "Link"}}, 4),
    "81": ({"first_page": 0}, 6),
    "85": ({"next": {"submit": "a.next"}}, 4),
}


def second_page_by_postback(first, seen):
    if seen.body != b"__EVENTTARGET=grid&__EVENTARGUMENT=Page%242&__VIEWSTATE=v1":
        return first
    return first.body.replace(">a<", ">c<").replace(">b<", ">d<").replace('class="next"', "")


@pytest.mark.parametrize("name", RIGHT)
def test_a_made_up_case(shared_data, days, folder, site, name):
    lines = (shared_data / "cases.jsonl").read_text().replace("{base}", site.url).splitlines()
    (case,) = (case for case in map(json.loads, lines) if case["id"] == name)
    shown = (*case.get("earlier_days", ()), case["pages"])
    replies = [{path: Reply(**reply) for path, reply in pages.items()} for pages in shown]
    code, rows, said = RIGHT[name]
    verdict = days.live(json.dumps(case["source"]), *replies, expect=code)
    assert verdict.summary.rows * verdict.passed == rows
    assert said in days.result.text
    assert days.changes() + days.changes("removed") == []
    if name == "85":
        replies[-1]["/l"] = partial(second_page_by_postback, replies[-1]["/l"])
    if name in WITH_ITS_KEY:
        key, rows = WITH_ITS_KEY[name]
        assert days.live(json.dumps(case["source"] | key), replies[-1]).summary.rows == rows


@pytest.fixture
def benchmark_module(checkout, monkeypatch):
    monkeypatch.syspath_prepend(checkout / "benchmarks" / "gate")
    return importlib.import_module


@pytest.mark.parametrize("selectors", ["title and price", "the page's title"])
def test_no_real_wall_loads_in_place_of_a_book(shared_data, benchmark_module, selectors):
    walls = benchmark_module("walls")
    assert (
        list(walls.walls_loaded(walls.books(), walls.walls("all"), walls.PLAIN[selectors], True))
        == []
    )


def test_no_real_product_is_taken_for_a_wall(shared_data, benchmark_module):
    walls = benchmark_module("walls")
    layouts = walls.layouts(walls.products())
    for pages in (walls.books(), layouts["a host each"], layouts["their own hosts"]):
        assert walls.taken_for_walls(pages, walls.PLAIN["title and price"]) == []


def test_two_real_histories(shared_data, benchmark_module):
    score = sum(map(benchmark_module("histories").replay, ("meat", "steam")), Counter())
    assert (score["blocked"], score["missed"]) == (0, 0) and score["fault days"] == 47
    assert score["undone"] <= 0.12 * score["removals"]
    assert score["away and removed"] >= 0.95 * score["away"]


@pytest.mark.parametrize("seed", [0, 5, 10])
def test_two_simulated_months(benchmark_module, seed):
    _, score = benchmark_module("year").simulate(seed, days=60)
    assert score["fault days"] > 3
    assert [what for what in +score if "silent" in what or "blocked" in what] == []
