"""Searches for selectors that give the good day's values on both today's pages and its own."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.authoring.repair.element_fingerprint import Fingerprint, matches_of
from pipeline_assets.authoring.repair.findings import Agreement, ValuePair
from pipeline_assets.authoring.repair.row_alignment import Pair, root_of
from pipeline_assets.authoring.repair.selector_refs import SelectorRef, Value
from pipeline_assets.authoring.repair.value_locator import ValueLocator
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import match_text

_ROWS_SEARCHED = 4
_PATHS_PER_GROUP = 3
_TRIES_PER_GROUP = 25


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
        cheapest: dict[tuple[str, str, str], SelectorPath] = {}
        for n in rows:
            self._check_deadline()
            for path in self.locator.paths(self.pairs[n].new, self.wanted[n], self.old_text(n)):
                name = (path.text, path.regex, path.jmespath)
                cheapest[name] = min(path, cheapest.get(name, path))
        scopes = [self.pairs[n].new for n in rows]
        groups: dict[Any, list[SelectorPath]] = {}
        for path in sorted(cheapest.values()):
            self._check_deadline()
            selectors = [path.selector]
            values = tuple(map(self.ref.reader(selectors), scopes))
            agreeing = sum(value == self.wanted[n] for value, n in zip(values, rows, strict=True))
            if agreeing > len(rows) / 4:
                firsts = (matches[0] for matches in matches_of(selectors, scopes) if matches)
                elements = tuple(first if isinstance(first, Element) else path for first in firsts)
                groups.setdefault((elements, values), []).append(path)
        return list(groups.values())

    def _varied_rows(self) -> list[int]:
        """Sample rows, with the smallest and the largest, which may show a second price."""
        roots = {n: root_of(self.pairs[n].new) for n in self.wrong}
        sizes = {
            sum(1 for _ in root.iter()): n for n, root in roots.items() if isinstance(root, Element)
        }
        extremes = sample_evenly([sizes[size] for size in sorted(sizes)], 2)
        return sorted({*sample_evenly(self.wrong, _ROWS_SEARCHED), *extremes})

    def _check_deadline(self) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _try_path(self, path: SelectorPath) -> Candidate | None:
        self._check_deadline()
        read = self.ref.reader([path.selector, *self.ref.selectors])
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
        new = matches_of([path.selector], [pair.new for pair in self.pairs])
        old = matches_of([path.selector], [pair.old for pair in self.pairs])
        return Candidate(path, values, new, old)
