"""Finds the selectors that read the wanted value in every card."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import eq

from pipeline_assets.authoring.new.draft import Rejected, YamlValue, outcomes_of, written_field
from pipeline_assets.authoring.new.outline import kind_of
from pipeline_assets.authoring.repair.selector_refs import Value
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_LAYOUTS_TRACED = 4
_MAX_WRONG = 0.1


@dataclass(frozen=True)
class Unknown:
    """As a wanted value: the card may well have one, though it was not found."""

    # A value that it is likely not.
    unlike: Value = None


def traced_paths(elements: Iterable[Element | None], hint: str = "") -> list[SelectorPath]:
    """The selectors for one element of each layout."""
    layouts: dict[object, Element] = {}
    for element in (element for element in elements if element is not None):
        around = [element, *element.iterancestors()][:4]
        layouts.setdefault(tuple(map(kind_of, around)), element)
    traced = list(layouts.values())[:_LAYOUTS_TRACED]
    # The XPaths go by the text before an element, which in a card is seldom a label.
    return [p for element in traced for p in paths_to(element, {hint}) if p.language == "query"]


def fit_selectors(
    paths: Iterable[SelectorPath],
    rows: Sequence[Scope],
    wanted: Sequence[Value],
    as_field: Callable[[list[SelectorPath]], YamlValue] = written_field,
    *,
    at_most: int = 2,
    tries: int = 40,
    is_same: Callable[[Value, Value], bool] = eq,
) -> list[SelectorPath]:
    """Selectors in the order to try them. Each serves rows that those before it leave empty."""
    cheapest = {replace(path, cost=0): path for path in sorted(paths, reverse=True)}
    ranked = sorted(cheapest.values())[:tries]
    read: dict[SelectorPath, list[Value]] = {}
    chosen: list[SelectorPath] = []
    left = list(range(len(rows)))
    while len(chosen) < at_most and any(_is_known(wanted[n]) for n in left):
        best, least = None, float("inf")
        for path in ranked:
            if path.cost >= least:
                break
            if path not in read:
                read[path] = outcomes_of(as_field([path]), rows)
            loss = path.cost + _loss([(read[path][n], wanted[n]) for n in left], is_same)
            if loss < least:
                best, least = path, loss
        if best is None:
            break
        chosen.append(best)
        left = [n for n in left if read[best][n] is None]
    return chosen


def _loss(pairs: list[tuple[Value, Value]], is_same: Callable[[Value, Value], bool]) -> float:
    """Of what was read against what is wanted. A wrong value costs far more than a missing one."""
    due = [(got, wanted) for got, wanted in pairs if _is_known(wanted)]
    right = sum(_has_value(got) and is_same(got, wanted) for got, wanted in due)
    stray = sum(_has_value(got) for got, wanted in pairs if wanted is None)
    wrong = sum(got is not None for got, _ in due) - right + stray
    unknown = [(got, wanted) for got, wanted in pairs if isinstance(wanted, Unknown)]
    unread = sum(not _has_value(got) for got, _ in unknown)
    wrong += sum(
        _has_value(got) and is_same(got, wanted.unlike) for got, wanted in unknown if wanted.unlike
    )
    if not right or wrong > _MAX_WRONG * right:
        return float("inf")
    return 10 * wrong + (300 * wrong + 30 * (len(due) - right) + 5 * unread) / len(due)


def _is_known(wanted: Value) -> bool:
    return wanted is not None and not isinstance(wanted, Unknown)


def _has_value(outcome: Value) -> bool:
    return outcome is not None and not isinstance(outcome, Rejected)
