"""Searches for selectors that give the good day's values on both today's pages and its own."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.authoring.repair.element_fingerprint import Fingerprint, matches_of
from pipeline_assets.authoring.repair.findings import Agreement, ValuePair
from pipeline_assets.authoring.repair.row_alignment import (
    Pair,
    numbers_in,
    root_of,
    significant_digits,
)
from pipeline_assets.authoring.repair.selector_refs import SelectorRef, Value
from pipeline_assets.authoring.repair.value_locator import ValueLocator
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, match_text
from pipeline_assets.sources.field_spec import NUMERIC_TYPES

_ROWS_SEARCHED = 4
_PATHS_PER_GROUP = 3
_TRIES_PER_GROUP = 25
# Where the sample is all that there is, a path that fits it needs no spares.
_TRIES_WITH_FEW_ROWS = 5
# Trying a path visits a row's every element, so a huge page gets only the most stable ones.
_ELEMENTS_VISITED, _MIN_PATHS_TRIED = 150_000, 25
_DISTINCTIVE_LENGTH = 8
_SPARE_MATCHES = 100
_CROWDING_COST = 1.5


@dataclass(frozen=True)
class Candidate:
    path: SelectorPath
    values: list[Value]
    # For each row, what the path matches today and on the good day.
    matches: list[list[Any]]
    old_matches: list[list[Any]]

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of([matches[0] for matches in self.matches if matches])


class SelectorSearch:
    def __init__(self, ref: SelectorRef, pairs: Sequence[Pair], deadline: float) -> None:
        self._deadline = deadline
        self.ref = ref
        self.pairs = pairs
        self.locator = ValueLocator(ref)
        self._numbers: dict[int, set[str]] = {}
        read = ref.reader(ref.selectors)
        self.wanted = [read(pair.old) for pair in pairs]
        self.current = [read(pair.new) for pair in pairs]
        self.known = [n for n, value in enumerate(self.wanted) if value is not None]
        self.wrong = [n for n in self.known if self.current[n] != self.wanted[n]]

    @cached_property
    def old_matches(self) -> list[list[Any]]:
        return matches_of(self.ref.selectors, [pair.old for pair in self.pairs])

    @cached_property
    def old_fingerprint(self) -> Fingerprint:
        return Fingerprint.of([matches[0] for matches in self.old_matches if matches])

    @cached_property
    def min_agreement(self) -> float:
        """The share of values that must agree: less for prices and stock, which really change."""
        values = [self.wanted[n] for n in self.known]
        names_rows = len(set(values)) > len(values) / 2 and isinstance(values[0], str)
        is_stable = names_rows and self.ref.spec.type not in ("date", "datetime")
        return 0.9 if is_stable else 0.8 if self.ref.gives_links or self.ref.spec.many else 0.6

    @cached_property
    def is_distinctive(self) -> bool:
        """Whether the values are titles, names, codes or the like, which no page has by chance."""
        values = [self.wanted[n] for n in self.known]
        if self.ref.spec.many or self.ref.spec.type in (*NUMERIC_TYPES, "bool"):
            return False
        long = {value for value in values if len(str(value)) >= _DISTINCTIVE_LENGTH}
        return len(long) > len(values) / 2

    def agreement(self, values: Sequence[Value]) -> Agreement:
        urls = (pair.new.document.url for pair in self.pairs)
        return Agreement.of(map(ValuePair, urls, self.wanted, values))

    def is_significant(self, values: Sequence[Value]) -> bool:
        """Whether the agreement is beyond what a constant, such as 0 or "In stock", would reach."""
        usual = Counter(self.wanted[n] for n in self.known).most_common(1)[0][0]
        unusual = [n for n in self.known if self.wanted[n] != usual]
        agreeing = sum(values[n] == self.wanted[n] for n in unusual)
        return agreeing >= max(3, len(unusual) / 2)

    def old_text(self, row: int) -> str:
        matches = self.old_matches[row]
        text = match_text(matches[0]) if matches else ""
        value = self.wanted[row]
        parts = value if self.ref.spec.many or self.ref.gives_links else [value]
        longest = max((part for part in parts if isinstance(part, str)), key=len, default="")
        return longest if len(longest) > len(text) and self.ref.spec.type == "text" else text

    def candidates(self) -> Iterator[Candidate]:
        for paths in self._path_groups():
            passing = filter(None, map(self._try_path, paths[:_TRIES_PER_GROUP]))
            yield from islice(passing, _PATHS_PER_GROUP)

    def _path_groups(self) -> list[list[SelectorPath]]:
        """Paths grouped by what they match in a few rows, the most stable first in each group."""
        rows = self._varied_rows()
        tries = _TRIES_PER_GROUP if len(self.pairs) > len(rows) else _TRIES_WITH_FEW_ROWS
        groups: dict[Any, list[SelectorPath]] = {}
        fits: dict[SelectorPath, bool] = {}
        for n in rows:
            row, text = self.pairs[n].new, self.old_text(n)
            places = enumerate(self.locator.paths_by_place(row, self.wanted[n], text))
            fitting: Counter[int] = Counter()
            budget = max(_MIN_PATHS_TRIED, _ELEMENTS_VISITED // _size(row))
            for path, place in sorted((path, place) for place, paths in places for path in paths):
                if fitting[place] >= tries:
                    continue
                if (name := replace(path, cost=0)) not in fits and (budget := budget - 1) >= 0:
                    fits[name] = self._add_to_group(path, rows, groups)
                fitting[place] += fits.get(name, False)
        return [sorted(paths) for paths in groups.values()]

    def _add_to_group(
        self, path: SelectorPath, rows: list[int], groups: dict[Any, list[SelectorPath]]
    ) -> bool:
        """False if it does not give the values of those rows."""
        self._check_deadline()
        scopes = [self.pairs[n].new for n in rows]
        if self._is_too_wide(path, rows[0]):
            return False
        values = tuple(map(self.ref.reader([path.selector]), scopes))
        agreeing = sum(value == self.wanted[n] for value, n in zip(values, rows, strict=True))
        if agreeing <= len(rows) / 4:
            return False
        found = matches_of([path.selector], scopes)
        firsts = (matches[0] for matches in found if matches)
        elements = tuple(first if isinstance(first, Element) else path for first in firsts)
        # A selector that is right only because its first match is may not be on the next page.
        is_crowded = not self.ref.spec.many and any(
            len({*map(match_text, matches)}) > max(1, len(self.old_matches[n]))
            for matches, n in zip(found, rows, strict=True)
        )
        costed = replace(path, cost=path.cost + _CROWDING_COST * is_crowded)
        groups.setdefault((elements, values), []).append(costed)
        return True

    def _is_too_wide(self, path: SelectorPath, row: int) -> bool:
        """One such as `body span` is right only by chance, and reading all it matches is slow."""
        if path.language not in ("query", "xpath"):
            return False
        matches = replace(path, regex="", jmespath="").matches(self.pairs[row].new)
        is_markup = not self.pairs[row].new.is_json
        is_list = self.ref.spec.many or self.ref.gives_links
        needed = len(self.old_matches[row]) if is_list else 1
        return is_markup and len(matches) > 2 * needed + _SPARE_MATCHES

    def _varied_rows(self) -> list[int]:
        """Sample rows, with the smallest and the largest, which may show a second price."""
        sizes = {_size(self.pairs[n].new): n for n in self.wrong}
        extremes = sample_evenly([sizes[size] for size in sorted(sizes)], 2)
        return sorted({*sample_evenly(self.wrong, _ROWS_SEARCHED), *extremes})

    def _check_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _misreads(self, values: list[Value]) -> bool:
        """Whether the prices that differ did not move: their rows show both on both days."""
        if self.ref.spec.type != "price":
            return False
        differing = [n for n in self.known if values[n] != self.wanted[n]]
        unmoved = sum(
            self._shows(self.pairs[n].new, self.wanted[n])
            and (values[n] is None or self._shows(self.pairs[n].old, values[n]))
            for n in differing
        )
        return unmoved >= len(differing) / 2 > 0

    def _shows(self, row: Scope, price: Value) -> bool:
        if id(row) not in self._numbers:
            self._numbers[id(row)] = numbers_in(root_of(row))
        return significant_digits(str(price[0])) in self._numbers[id(row)]

    def _try_path(self, path: SelectorPath) -> Candidate | None:
        return next(filter(None, map(self._try_placement, path.placements())), None)

    def _try_placement(self, path: SelectorPath) -> Candidate | None:
        self._check_deadline()
        read = self.ref.reader(path.among(self.ref.selectors))
        values: list[Value] = []
        spare = max((1 - self.min_agreement) * len(self.known), len(self.known) >= 4)
        for pair, wanted in zip(self.pairs, self.wanted, strict=True):
            values.append(read(pair.new))
            spare -= wanted is not None and values[-1] != wanted
            if spare < -1e-9 or read(pair.old) != wanted:
                return None
        fixed = sum(values[n] == self.wanted[n] for n in self.wrong)
        empty = [value for value, old in zip(values, self.wanted, strict=True) if old is None]
        invented = sum(value is not None for value in empty)
        if fixed < len(self.wrong) / 2 or invented > max(1, len(empty) / 2):
            return None
        if self._misreads(values):
            return None
        new = matches_of([path.selector], [pair.new for pair in self.pairs])
        old = matches_of([path.selector], [pair.old for pair in self.pairs])
        return Candidate(path, values, new, old)


def _size(row: Scope) -> int:
    root = root_of(row)
    return sum(1 for _ in root.iter()) if isinstance(root, Element) else 1
