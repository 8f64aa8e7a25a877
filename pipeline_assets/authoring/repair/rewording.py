"""Finds a text that is still on the page, though no selector gives it as it was."""

import re
from collections.abc import Iterator

from pipeline_assets.authoring.repair.findings import shown
from pipeline_assets.authoring.repair.json_locator import json_leaves
from pipeline_assets.authoring.repair.row_alignment import root_of, short_texts
from pipeline_assets.authoring.repair.selector_search import SelectorSearch
from pipeline_assets.authoring.selector_candidates import paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import match_text

_ROWS_SEARCHED = 3
_MIN_LIKENESS = 0.6
_MAX_GROWTH = 2
_CONTEXT = 25


def likeness(one: str, other: str) -> float:
    """The share of their words that both have, whatever the case and punctuation."""
    ours, theirs = (set(re.findall(r"[^\W_]+", text.casefold())) for text in (one, other))
    return len(ours & theirs) / (max(len(ours), len(theirs)) or 1)


def is_reworded(before: str, now: str) -> bool:
    return likeness(before, now) >= _MIN_LIKENESS


def trace_of(search: SelectorSearch) -> str:
    """What is left of the values, for a message, or "" if they are really gone."""
    rows = search.wrong[:_ROWS_SEARCHED]
    traces = [_trace(search, n) for n in rows]
    return traces[0] if all(traces) else ""


def _trace(search: SelectorSearch, row: int) -> str:
    scope, value = search.pairs[row].new, search.wanted[row]
    if next(search.locator.paths(scope, value, search.old_text(row)), None):
        return f"“{shown(value)}” is still on the page, but no one selector is right in all rows"
    if not isinstance(value, str):
        return ""
    root = root_of(scope)
    places = list(_places(root, _MAX_GROWTH * len(value)))
    place, text = max(places, key=lambda place: likeness(value, place[1]), default=("", ""))
    if is_reworded(value, text):
        if isinstance(place, Element):
            paths = paths_to(place, search.ref.hints)
            place = next((p for p in paths if p.matches(scope)[:1] == [place]), paths[0]).text
        shared = next((n for n, char in enumerate(text) if char != value[n : n + 1]), len(text))
        start = max(0, shared - _CONTEXT)
        now, before = (shown("…" * bool(start) + wording[start:]) for wording in (text, value))
        return f"{place} has “{now}” where the good day had “{before}”. If that will do, use it"
    if isinstance(root, Element) and any(value in text for text in root.xpath(".//text() | .//@*")):
        return f"“{shown(value)}” is still on the page, but only inside a longer text or a script"
    return ""


def _places(root: object, longest: int) -> Iterator[tuple[Element | str, str]]:
    """Elements, the innermost first, or paths into JSON, each with its text."""
    if isinstance(root, Element):
        return iter(short_texts(root, longest).items())
    return ((at, match_text(item)) for at, item in json_leaves(root))
