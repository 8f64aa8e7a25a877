"""The selectors for what a card's product costs now, whether or not it is on sale."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from pipeline_assets.authoring.new.draft import (
    YamlValue,
    values_of,
    with_price_limits,
    written_field,
)
from pipeline_assets.authoring.repair.selector_refs import Value
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import is_former_price
from pipeline_assets.extract.prices.element_text import amount_text, is_struck_out
from pipeline_assets.extract.prices.vocabulary import (
    MONEY,
    NUMBER,
    OTHER_CLASS,
    PRICE_CLASS,
    SALE_CLASS,
)
from pipeline_assets.extract.selectors import Scope

_MAX_PRICE_LENGTH = 40
_CARDS_TRACED = 6
_MAX_SELECTORS = 3
_ITSELF = {"xpath": ".", "type": "price"}


def price_field(cards: Sequence[Scope]) -> YamlValue | None:
    paid = list(map(_current_price, cards))
    wanted = [value for _, value in paid]
    if sum(value is not None for value in wanted) < len(cards) / 2:
        return None
    # One card of each layout, so that the few on sale are among them.
    layouts = {
        (element.tag, element.get("class"), sum(1 for _ in card.node.iter())): element
        for card, (element, _) in zip(cards, paid, strict=True)
        if element is not None
    }
    kinds = {layout[:2]: element for layout, element in layouts.items()}
    traced = [*kinds.values(), *layouts.values()][:_CARDS_TRACED]
    boxes = [(box, depth) for element in traced for depth, box in enumerate(_price_boxes(element))]
    paths = sorted(
        {
            replace(path, cost=path.cost + depth / 2)
            for box, depth in boxes
            for path in paths_to(box, {"price"})
        }
    )
    values_by_path = {path: values_of(written_field([path], type="price"), cards) for path in paths}
    chosen: list[SelectorPath] = []
    left = set(range(len(cards)))
    while len(chosen) < _MAX_SELECTORS:
        right = {
            path: {n for n in left if values[n] is not None}
            for path, values in values_by_path.items()
            if all(values[n] in (None, wanted[n]) for n in left)
        }
        best = max(right, key=lambda path: (not path.positional, len(right[path])), default=None)
        if best and not right[best]:
            best = max(right, key=lambda path: len(right[path]))
        if not best or not right[best]:
            break
        chosen.append(best)
        left -= right[best]
    return with_price_limits(written_field(chosen, type="price"), cards) if chosen else None


def _price_boxes(element: Element) -> list[Element]:
    """The element, and its ancestors that hold nothing but prices."""
    return [element, *takewhile(_has_no_words, element.iterancestors())][:4]


def _has_no_words(element: Element) -> bool:
    return not re.search(r"[^\W\d]", MONEY.sub("", amount_text(element)))


def _current_price(card: Scope) -> tuple[Element | None, Value]:
    priced: dict[Element, Value] = {}
    for element in card.node.iterdescendants("*"):
        names = " ".join(box.get("class", "") for box in (element, element.getparent())).lower()
        text = amount_text(element) if len(element) < 8 else ""
        is_amount = MONEY.search(text) or (PRICE_CLASS.search(names) and NUMBER.fullmatch(text))
        is_title = element.tag in ("h2", "h3") and not MONEY.fullmatch(text)
        is_other = OTHER_CLASS.search(names) or is_title
        if is_amount and len(text) <= _MAX_PRICE_LENGTH and not is_other:
            [value] = values_of(_ITSELF, [Scope(card.document, {}, element)])
            if value and not is_struck_out(element):
                priced[element] = value
    wrappers = {
        box for node in priced if MONEY.search(amount_text(node)) for box in node.iterancestors()
    }
    priced = {node: v for node, v in priced.items() if node not in wrappers or _has_no_words(node)}
    paid = {node: value for node, value in priced.items() if not is_former_price(node)}
    # A "regular price" is the one paid, on a card that has no other.
    priced = paid or (priced if len(set(priced.values())) == 1 else {})
    # The innermost element that has the whole price, currency and cents included.
    outer = [node for node in priced if priced.keys().isdisjoint(node.iterancestors())]
    on_sale = (node for node in outer if SALE_CLASS.search(node.get("class", "").lower()))
    if (box := next(on_sale, next(iter(outer), None))) is None:
        return None, None
    return [node for node in box.iter("*") if priced.get(node) == priced[box]][-1], priced[box]
