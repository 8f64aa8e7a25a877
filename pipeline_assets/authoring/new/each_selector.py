"""The most stable selector that matches a group of cards, and little else."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from pipeline_assets.authoring.css_steps import Step, steps_to
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_PATHS_TRIED = 25
_FAR_ANCESTORS = 12
_PARTS_READ = 80
_NAMES_AN_ITEM = re.compile(
    r"(?:produ[ck]t|item|card|tile|post|article|result|entry|listing|teaser)\W*$", re.IGNORECASE
)
# A class that all cards have today, and that the next one may lack.
_NAMES_A_STATE = re.compile(
    r"[.\"](?:has|is|no|not|with|status|format|category|product_cat|tag|type)[-_]"
    r"|stock|sale(?![a-z])|taxable|purchasable|visible|loaded|available|featured|[a-z]--[a-z]"
)


class Fit(NamedTuple):
    path: SelectorPath
    matches: list[Element]
    # The share of the members and matches that are both.
    agreement: float

    @property
    def loss(self) -> float:
        return self.path.cost + 100 * (1 - self.agreement) + 3 * (self.agreement < 1)


def each_selector(members: list[Element], page: Scope) -> Fit | None:
    wanted = set(members)

    def fit(path: SelectorPath) -> Fit:
        matches = path.matches(page)
        return Fit(path, matches, len(wanted.intersection(matches)) / len(wanted.union(matches)))

    fits: list[Fit] = []
    for path in _shared_paths(members):
        if fits and path.cost >= min(found.loss for found in fits):
            break
        fits.append(fit(path))
    covering = [found for found in fits if wanted < set(found.matches)]
    if covering and min(fits, key=lambda found: found.loss).agreement < 1:
        fits += map(fit, _narrowed(min(covering, key=lambda found: found.loss), members))
    best = min(fits, key=lambda found: found.loss, default=None)
    return best if best and best.agreement >= 0.5 else None


def _shared_paths(members: list[Element]) -> list[SelectorPath]:
    """Those that suit the first, the middle and the last member, the cheapest first."""
    counts: Counter[str] = Counter()
    cheapest: dict[str, SelectorPath] = {}
    for member in dict.fromkeys([members[0], members[len(members) // 2], members[-1]]):
        paths = [p for p in paths_to(member) if p.language == "query" and not p.positional]
        counts.update({path.text for path in paths})
        cheapest |= {path.text: _as_each(path) for path in reversed(paths)}
    ranked = sorted(cheapest.values(), key=lambda path: (-counts[path.text], path))
    return sorted(ranked[:_PATHS_TRIED])


def _as_each(path: SelectorPath) -> SelectorPath:
    last = path.text.rpartition(" ")[2]
    extra = 4 * bool(_NAMES_A_STATE.search(last)) + 0.3 * (not _NAMES_AN_ITEM.search(last))
    return replace(path, cost=path.cost + extra + len(path.text) / 1000)


def _narrowed(fit: Fit, members: list[Element]) -> Iterator[SelectorPath]:
    """The selector within a box that holds the members, or with a part that only they have."""
    path, others = fit.path, set(fit.matches) - set(members)
    around = set(members[-1].iterancestors())
    for box in [box for box in members[0].iterancestors() if box in around][:_FAR_ANCESTORS]:
        if not others.issubset(box.iter()):
            for step in steps_to(box)[:2]:
                yield SelectorPath(path.cost + step.cost, "query", f"{step.css} {path.text}")
    theirs = {step.css for other in fit.matches[:200] if other in others for step in _parts(other)}
    ours = set.intersection(*(set(_parts(member)) for member in members[:: len(members) // 8 + 1]))
    for step in sorted(step for step in ours if step.css not in theirs)[:3]:
        yield SelectorPath(path.cost + step.cost / 2 + 1, "query", f"{path.text}:has({step.css})")


def _parts(card: Element) -> Iterator[Step]:
    for element in islice(card.iterdescendants("*"), _PARTS_READ):
        yield from (step for step in steps_to(element) if not {"[", "#"} & set(step.css))
