"""Repairs `each`: finds the selector that matches each of the good day's rows once."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

from pipeline_assets.authoring.css_steps import steps_to, tag_of
from pipeline_assets.authoring.repair.findings import Finding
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

_ROWS_TRACED = 4
_BOXES_OF_A_ROW = 3
_SELECTORS_REFINED = 4
_PARTS_TRIED = 12
_MIN_FOUND = 0.8
_MAX_STRAYS = 0.1
_ROWS_FOR_A_POSITION = 5


class _Fit(NamedTuple):
    """How a selector's matches compare with the good day's rows."""

    found: int = 0
    # Matches that the good day had outside its rows, or that are built unlike a row.
    strays: int = 0
    # Known rows, their twins, and new rows that are built like them.
    rows: int = 0
    # How much of the known rows' content lies inside the matches.
    content: int = 0

    @property
    def rank(self) -> tuple[int, ...]:
        return self.strays - 2 * self.found, -self.content, -self.rows


def repair_each(ref: SelectorRef, old: Sequence[Scope], new: Sequence[Scope]) -> Finding | None:
    search = _RowSearch(ref, old, new)
    current = _matches(ref.selectors, new)
    before = search.fit(current)
    if not search.rows or (current and before.found >= _MIN_FOUND * search.still_there):
        return None
    enough = max(search.still_there / 2, 1.2 * before.found, min(2, len(search.rows)))
    fits = {path: fit for path, fit in search.fits().items() if fit.found >= enough}
    ranked = sorted(fits, key=lambda path: (fits[path].rank, path))
    if not (placed := search.best_placed(ranked, fits)):
        if current:
            return None
        if search.still_there > len(search.rows) / 2:
            reason = "the good day's rows are on the page, but no one selector gives each of them"
            return Finding(ref, "unsure", reason)
        return Finding(ref, "gone", "no repeated element holds the good day's rows")
    best, fit = placed
    if fit.strays > _MAX_STRAYS * fit.rows:
        reason = f"the best selector also matches {fit.strays:,} things that are not rows"
        return Finding(ref, "unsure", reason, best)
    if fit.found < _MIN_FOUND * search.still_there:
        reason = f"the best selector finds {fit.found:,} of the {search.still_there:,} rows left"
        return Finding(ref, "unsure", reason, best)
    if best.positional and fit.found < _ROWS_FOR_A_POSITION:
        return Finding(ref, "unsure", "too few rows show that a position holds", best)
    if fit.content < fit.found * search.usual_content / 2:
        return Finding(ref, "unsure", "the best selector gives only a part of each row", best)
    return Finding.of_rows(ref, best, fit.found, len(search.rows))


class _RowSearch:
    def __init__(self, ref: SelectorRef, old: Sequence[Scope], new: Sequence[Scope]) -> None:
        self._ref, self._old, self._new = ref, old, new
        self.rows = [tokens_of(match) for match in _matches(ref.selectors, old)]
        self._row_of = unique_tokens(self.rows)
        self._in_rows = set().union(*self.rows)
        self._tokens: dict[Element, set[str]] = {}
        # With the matches, since an id is unique only while its object lives.
        self._fits: dict[tuple[int, ...], tuple[_Fit, list[Any]]] = {}

    @cached_property
    def still_there(self) -> int:
        """How many rows today's pages hold. One that left says nothing about the selector."""
        balance: Counter[int] = Counter()
        for token, row in self._row_of.items():
            balance[row] += 1 if token in self._today else -1
        return sum(count >= 0 for count in balance.values())

    @cached_property
    def usual_content(self) -> float:
        """How much of a row's content is on today's pages."""
        return median(len(row & self._today) for row in self.rows)

    @cached_property
    def _today(self) -> set[str]:
        return _page_tokens(self._new)

    @cached_property
    def _outside_rows(self) -> set[str]:
        return _page_tokens(self._old) - self._in_rows

    def fits(self) -> dict[SelectorPath, _Fit]:
        fits = {path: self._fit_of(path) for path in set(self._paths())}
        best = sorted(fits, key=lambda path: (-fits[path].found, fits[path].strays, path))
        if best and fits[best[0]].strays:
            refined = (self._refinements(path) for path in best[:_SELECTORS_REFINED])
            fits |= {path: self._fit_of(path) for paths in refined for path in paths}
        return fits

    def best_placed(
        self, ranked: list[SelectorPath], fits: dict[SelectorPath, _Fit]
    ) -> tuple[SelectorPath, _Fit] | None:
        """The first path that leaves the good day's rows alone, ahead of the old one or behind."""
        for path in ranked:
            for placed in path.placements():
                selectors = placed.among(self._ref.selectors)
                # A wrapper may stand in for each of the good day's rows.
                keeps_rows = [*map(self._tokens_of, _matches(selectors, self._old))] == self.rows
                if keeps_rows and self.fit(_matches(selectors, self._new)) == fits[path]:
                    return placed, fits[path]
        return None

    def fit(self, matches: list[Any]) -> _Fit:
        if (ids := tuple(map(id, matches))) not in self._fits:
            self._fits[ids] = _Fit() if _nest(matches) else self._measure(matches), matches
        return self._fits[ids][0]

    def _fit_of(self, path: SelectorPath) -> _Fit:
        return self.fit(_matches(path.among(self._ref.selectors), self._new))

    def _measure(self, matches: list[Any]) -> _Fit:
        tokens = [*map(self._tokens_of, matches)]
        known = self._known(tokens)
        if not known:
            return _Fit(strays=len(matches))
        shapes = Counter(part for n in known for part in _shape(matches[n]))
        usual = {part for part, count in shapes.items() if count > len(known) / 2}
        lists = {_list_of(matches[n]) for n in known}
        rows = len(known) + sum(
            self._is_row(tokens[n]) and _list_of(match) in lists
            for n, match in enumerate(matches)
            if n not in known and len(usual & _shape(match)) >= 0.6 * len(usual)
        )
        content = sum(len(self.rows[row] & tokens[n]) for n, row in known.items())
        return _Fit(len(known), len(matches) - rows, rows, content)

    def _known(self, tokens: list[set[str]]) -> dict[int, int]:
        """The good day's row, by the position of the match that holds it and no other."""
        return {
            n: row
            for row, n in align(self.rows, tokens)
            if _is_one_row(tokens[n], row, self._row_of)
        }

    def _is_row(self, tokens: set[str]) -> bool:
        """False for a banner or a menu item, which the good day had too, outside its rows."""
        return _weight(tokens & self._outside_rows) < _weight(tokens) / 2

    def _tokens_of(self, match: Any) -> set[str]:
        if not isinstance(match, Element):
            return tokens_of(match)
        if match not in self._tokens:
            self._tokens[match] = tokens_of(match)
        return self._tokens[match]

    def _paths(self) -> Iterator[SelectorPath]:
        for scope in self._new[:2]:
            root = root_of(scope)
            if isinstance(root, Element):
                for box, is_inner in self._boxes(root):
                    # The outermost box keeps whatever else the redesign put in the row.
                    for path in paths_to(box, self._ref.hints):
                        if not path.positional and path.language == "query":
                            yield replace(path, cost=path.cost + 0.1 * is_inner)
                    yield from _routes(box)
                continue
            lists = [at for at, value in json_values(root) if isinstance(value, list)]
            for at in lists + ["@"] * isinstance(root, list):
                yield SelectorPath(at.count("."), "query", f"{at}[]" if "[]" in at else at)

    def _boxes(self, root: Element) -> Iterator[tuple[Element, bool]]:
        """For a few rows, the elements that hold the most of that row and little of any other."""
        inside: dict[Element, dict[int, set[str]]] = {}
        for element in root.iter("*"):
            for token in direct_tokens(element):
                if (row := self._row_of.get(token)) is not None:
                    for box in (element, *element.iterancestors()):
                        inside.setdefault(box, {}).setdefault(row, set()).add(token)
        boxes: dict[int, dict[Element, int]] = {}
        for box, rows in inside.items():
            weights = {row: _weight(tokens) for row, tokens in rows.items()}
            row = max(weights, key=weights.__getitem__)
            if weights[row] > 0.8 * sum(weights.values()):
                boxes.setdefault(row, {})[box] = weights[row]
        for row in sorted(boxes, key=lambda row: -max(boxes[row].values()))[:_ROWS_TRACED]:
            most = max(boxes[row].values())
            # From the inside out. The outer ones may hold new rows too.
            fullest = [box for box, weight in boxes[row].items() if weight == most]
            size = max(len(self._tokens_of(fullest[0])), len(self.rows[row]))
            alike = [box for box in fullest if len(self._tokens_of(box)) < 2 * size]
            for box in dict.fromkeys([alike[0], *alike[-_BOXES_OF_A_ROW:]]):
                yield box, box.getparent() in alike

    def _refinements(self, path: SelectorPath) -> Iterator[SelectorPath]:
        """The path, narrowed to the matches that contain what every known row contains."""
        matches = _matches([path.selector], self._new)
        known = self._known([*map(self._tokens_of, matches)])
        if known and all(isinstance(match, Element) for match in matches):
            shared = set.intersection(*(_parts(matches[n]) for n in known))
            others = [_parts(match) for n, match in enumerate(matches) if n not in known]
            best = sorted(shared, key=lambda part: (sum(part in parts for parts in others), part))
            for cost, css in best[:_PARTS_TRIED]:
                yield replace(path, cost=path.cost + cost, text=f"{path.text}:has({css})")


def _matches(selectors: Sequence[Selector], scopes: Sequence[Scope]) -> list[Any]:
    finds = compile_selectors(selectors)
    return [match for scope in scopes for match in first_matches(finds, scope) or ()]


def _page_tokens(scopes: Sequence[Scope]) -> set[str]:
    return {token for scope in scopes for token in tokens_of(root_of(scope))}


def _weight(tokens: set[str]) -> int:
    return sum(map(len, tokens))


def _is_one_row(tokens: set[str], row: int, row_of: dict[Hashable, int]) -> bool:
    """A match that spans several rows is their container."""
    weights: Counter[bool] = Counter()
    for token in tokens & row_of.keys():
        weights[row_of[token] == row] += len(str(token))
    return weights[True] > 2 * weights[False]


def _nest(matches: list[Any]) -> bool:
    elements = {match for match in matches if isinstance(match, Element)}
    return any(not elements.isdisjoint(element.iterancestors()) for element in elements)


def _shape(match: Any) -> set[Hashable]:
    """The tags inside a match with their parents' tags, or its JSON keys."""
    if isinstance(match, Element):
        return {(box.tag, child.tag) for box in match.iter("*") for child in box.iterchildren("*")}
    return set(match) if isinstance(match, dict) else set()


def _list_of(match: Any) -> tuple[str, ...]:
    """Where a match stands, as the tags above it: the same for a list's rows on every page."""
    return tuple(map(tag_of, match.iterancestors())) if isinstance(match, Element) else ()


def _parts(match: Element) -> set[tuple[float, str]]:
    return {step for inner in match.iterdescendants("*") for step in steps_to(inner)[:2]}


def _routes(box: Element) -> Iterator[SelectorPath]:
    """For a list that nothing names: the tags from the top of the page down to the row."""
    route = [box, *box.iterancestors()][::-1]
    tags = [*map(tag_of, route)]
    yield SelectorPath(20, "query", " > ".join(tags))
    for n, ancestor in enumerate(route[1:-1], 1):
        if earlier := len([*ancestor.itersiblings(str(ancestor.tag), preceding=True)]):
            pinned = [*tags[:n], f"{tags[n]}:nth-of-type({earlier + 1})", *tags[n + 1 :]]
            yield SelectorPath(30, "query", " > ".join(pinned), positional=True)
