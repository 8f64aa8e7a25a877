"""The current and the former price on a product's card in a list."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple, cast

from pipeline_assets.extract.html.style_rules import StyleRules, is_hidden_inline
from pipeline_assets.extract.html.text import AnyElement, fold, texts_inside
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.candidates import candidates_in
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.prices.picker import Candidate, former_price, pick

_SKIPPED_TAGS = frozenset("script style template noscript svg select textarea".split())
# Enough for an amount among any words, but not for a former price or an instalment.
_LEAST_WEIGHT = 0.2


class CardPrice(NamedTuple):
    # The innermost element that holds the whole amount, and perhaps other text.
    element: Element
    amount: Decimal
    currency: str | None


class CardPrices(NamedTuple):
    current: CardPrice | None = None
    former: CardPrice | None = None
    # Whether `current` is the low end of a range.
    is_range: bool = False


def card_prices(card: Element, locale: str | None) -> CardPrices:
    """No price where the card has none, or its amounts leave it open."""
    outside = [card, *card.iterancestors()]
    candidates = candidates_in(list(_lines(card)), outside, _styles(outside[-1]), locale)
    choice = pick(candidates, least=_LEAST_WEIGHT)
    if choice is None or choice.shown is None or not (current := _price(choice.shown)):
        return CardPrices()
    former = former_price(current.amount, candidates)
    return CardPrices(current, _price(former) if former else None, choice.shown.is_range)


def _price(shown: Candidate) -> CardPrice | None:
    amount = min(shown.readings) if shown.is_range else shown.amount
    return CardPrice(cast(Element, shown.element), amount, shown.currency) if amount else None


@lru_cache(maxsize=1)
def _styles(root: Element) -> StyleRules:
    return StyleRules(root.iter("style"))


def _lines(card: Element) -> Iterator[Line]:
    distance = 0
    for text, holder in _texts(card):
        if text := fold(text):
            yield Line(text, holder, distance)
            distance += len(text)


def _texts(card: Element) -> Iterator[tuple[str, AnyElement]]:
    holders: list[AnyElement] = [card]
    held = card.text or ""
    for node, text, depth_change in texts_inside(card, _is_skipped):
        # The texts on either side of a comment are one.
        if depth_change:
            yield held, holders[-1]
            held = ""
            holders = [*holders, node] if depth_change > 0 else holders[:-1]
        held += text or ""
    yield held, card


def _is_skipped(node: AnyElement) -> bool:
    return node.tag in _SKIPPED_TAGS or is_hidden_inline(node.get)
