"""Finds one selector that matches an element and its counterparts in the other cards."""

import re
from collections.abc import Sequence

from pipeline_assets.authoring.new.draft import values_of
from pipeline_assets.authoring.repair.element_fingerprint import matches_of
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

ELLIPSIS = re.compile(r"\s*(?:\.\.\.|…)$")
_PATHS_TRIED = 12
_WHOLE_TEXTS = ("title", "aria-label", "data-title", "data-name", "alt")


def common_path(
    element: Element, card: Scope, cards: Sequence[Scope], needs: str = ""
) -> SelectorPath | None:
    """The most stable such selector. `needs` names an attribute that a match must have."""
    found: list[tuple[float, SelectorPath]] = []
    for path in paths_to(element):
        selector = path.of_attribute(needs).selector
        [hits] = matches_of([selector], [card])
        if hits[:1] == [element] and len(found) < _PATHS_TRIED:
            firsts = [matches[0] for matches in matches_of([selector], cards) if matches]
            # In a card that lacks the element, a loose selector finds something else.
            like = sum(_is_like(first, element) for first in firsts)
            missed = len(cards) - like + 3 * (len(firsts) - like)
            crowded = not all(_is_like(other, element) for other in hits) or element.tag == "td"
            found.append((path.cost + 40 * missed / len(cards) + 9 * crowded * len(hits[1:]), path))
    return min(found)[1] if found else None


def untruncated(path: SelectorPath, cards: Sequence[Scope]) -> SelectorPath:
    """For texts that end in an ellipsis, a selector of an attribute with the full text, if any."""
    texts = values_of(path.written, cards)
    cut = (card for card, t in zip(cards, texts, strict=True) if t and ELLIPSIS.search(t))
    if (card := next(cut, None)) is None:
        return path
    for name in _WHOLE_TEXTS:
        for element in (node for node in card.node.iter("*") if node.get(name)):
            if found := common_path(element, card, cards, name):
                whole = values_of(found.of_attribute(name).written, cards)
                pairs = [(t, w or "") for t, w in zip(texts, whole, strict=True) if t]
                if whole != texts and all(w.startswith(ELLIPSIS.sub("", t)) for t, w in pairs):
                    return found.of_attribute(name)
    return path


def _is_like(one: Element, other: Element) -> bool:
    classes = [set(element.get("class", "").split()) for element in (one, other)]
    return one.tag == other.tag and (classes[0] == classes[1] or bool(classes[0] & classes[1]))
