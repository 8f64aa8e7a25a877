"""Repairs `each`: finds the selector that matches each of the good day's rows once."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pipeline_assets.authoring.repair.findings import Agreement, Finding, ValuePair
from pipeline_assets.authoring.repair.row_alignment import (
    align,
    direct_tokens,
    root_of,
    tokens_of,
    unique_tokens,
)
from pipeline_assets.authoring.repair.selector_refs import SelectorRef
from pipeline_assets.authoring.selector_candidates import SelectorPath, json_values, paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches
from pipeline_assets.sources.selector_spec import Selector

_ROWS_TRACED = 3
_RowOf = dict[Hashable, int]


class _Fit(NamedTuple):
    matched: int
    # Matches that are none of the good day's rows: new products, or something else.
    strays: int
    # How much of the rows' content lies inside the matches.
    content: int


def repair_each(ref: SelectorRef, old: Sequence[Scope], new: Sequence[Scope]) -> Finding | None:
    old_matches = _matches(ref.selectors, old)
    rows = [tokens_of(match) for match in old_matches]
    row_of = unique_tokens(rows)
    # A row that left the site says nothing about the selector.
    still_there = {row_of[m] for scope in new for m in tokens_of(root_of(scope)) if m in row_of}
    current = _matches(ref.selectors, new)
    before = _fit(rows, current)
    if not rows or (current and before.matched >= 0.8 * len(still_there)):
        return None
    fits: dict[SelectorPath, _Fit] = {}
    known: dict[tuple[int, ...], _Fit] = {}
    kept = []
    for path in sorted(set(_paths(ref, new, row_of))):
        selectors = (path.selector, *ref.selectors)
        matches = _matches(selectors, new)
        kept.append(matches)  # An id is unique only while its object lives.
        if (ids := tuple(map(id, matches))) not in known:
            known[ids] = _Fit(0, 0, 0) if _nest(matches) else _fit(rows, matches)
        fit = known[ids]
        enough = max(0.6 * len(still_there), 1.2 * before.matched, min(2, len(rows)))
        if fit.matched >= enough and _same_rows(_matches(selectors, old), rows):
            fits[path] = fit
    if not fits:
        reason = "no repeated element holds the good day's rows"
        return None if current else Finding(ref, "gone", reason)
    best = min(fits, key=lambda p: (-fits[p].matched, fits[p].strays, -fits[p].content, p))
    if fits[best].strays > fits[best].matched:
        return Finding(ref, "unsure", "most matches of the best selector are not known rows", best)
    missing = (ValuePair("", "a row", None),) * (len(rows) - fits[best].matched)
    return Finding(ref, "fixed", path=best, agreement=Agreement(len(rows), missing))


def _matches(selectors: Sequence[Selector], scopes: Sequence[Scope]) -> list[Any]:
    finds = compile_selectors(selectors)
    return [match for scope in scopes for match in first_matches(finds, scope) or ()]


def _fit(rows: list[set[str]], matches: list[Any]) -> _Fit:
    tokens = [tokens_of(match) for match in matches]
    pairs = align(rows, tokens)
    row_of = unique_tokens(rows)
    # A match that spans several rows is their container.
    single = [(a, b) for a, b in pairs if _is_one_row(tokens[b], a, row_of)]
    content = sum(len(rows[a] & tokens[b]) for a, b in single)
    return _Fit(len(single), len(matches) - len(single), content)


def _is_one_row(tokens: set[str], row: int, row_of: _RowOf) -> bool:
    weights: Counter[bool] = Counter()
    for token in tokens & row_of.keys():
        weights[row_of[token] == row] += len(str(token))
    return weights[True] > 2 * weights[False]


def _same_rows(matches: list[Any], rows: list[set[str]]) -> bool:
    """Whether the good day keeps its rows, though a wrapper may stand in for each."""
    return len(matches) == len(rows) and all(
        tokens_of(match) == row for match, row in zip(matches, rows, strict=True)
    )


def _nest(matches: list[Any]) -> bool:
    elements = {match for match in matches if isinstance(match, Element)}
    return any(not elements.isdisjoint(element.iterancestors()) for element in elements)


def _paths(ref: SelectorRef, scopes: Sequence[Scope], row_of: _RowOf) -> Iterator[SelectorPath]:
    for scope in scopes[:2]:
        root = root_of(scope)
        if not isinstance(root, Element):
            lists = [at for at, value in json_values(root) if isinstance(value, list)]
            for at in lists + ["@"] * isinstance(root, list):
                yield SelectorPath(at.count("."), "query", f"{at}[]" if "[]" in at else at)
            continue
        row_elements: dict[int, list[Element]] = {}
        for element in root.iter("*"):
            for token in direct_tokens(element):
                if token in row_of:
                    row_elements.setdefault(row_of[token], []).append(element)
        rows_inside: dict[Element, set[int]] = {}
        for row, elements in row_elements.items():
            for element in elements:
                for box in (element, *element.iterancestors()):
                    rows_inside.setdefault(box, set()).add(row)
        for row in sorted(row_elements, key=lambda row: -len(row_elements[row]))[:_ROWS_TRACED]:
            boxes = [box for box, rows in rows_inside.items() if rows == {row}]
            sizes = {box: len(tokens_of(box)) for box in boxes}
            for box in (box for box in boxes if sizes[box] == max(sizes.values())):
                # The outermost box keeps whatever else the redesign put in the row.
                is_inner = box.getparent() in sizes
                for path in paths_to(box, ref.hints):
                    if not path.positional:
                        yield replace(path, cost=path.cost + 0.1 * is_inner)
