"""Picks the current and the former price among those visible near the heading."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

# Distances, in visible characters.
TOUCHING = 14
SAME_BOX = 60
NEAR = 350


@dataclass(frozen=True)
class VisiblePrice:
    # None for a range or an ambiguous number, which must not be skipped for a later price.
    amount: Decimal | None
    currency: str | None
    distance: int
    former: bool
    # Whether a class or a label calls it a price, and a sale price.
    marked: bool
    on_sale: bool
    has_words: bool


def current_price(prices: Sequence[VisiblePrice]) -> VisiblePrice | None:
    current = [price for price in prices if not price.former]
    after = [price for price in current if price.distance >= 0]
    before = [price for price in current if price.distance < 0]
    ranked = [
        *(price for price in after if price.marked and price.distance <= NEAR),
        *(price for price in before if price.marked),
        *(price for price in after if price.distance <= NEAR),
        *(price for price in after if price.marked),
        *(price for price in before if price.distance > -SAME_BOX and not price.has_words),
    ]
    if not ranked or ranked[0].amount is None:
        return None
    return next((price for price in current if _replaces(price, ranked[0])), ranked[0])


def former_price(prices: Sequence[VisiblePrice], amount: Decimal) -> VisiblePrice | None:
    """The struck-out price in the same box as this amount."""
    for paid in (price for price in prices if price.amount == amount and not price.former):
        for price in prices:
            beside = abs(price.distance - paid.distance) <= SAME_BOX
            higher = price.amount is not None and price.amount > amount
            if beside and higher and (price.former or _replaces(paid, price)):
                return price
    return None


def _replaces(lower: VisiblePrice, higher: VisiblePrice) -> bool:
    """Whether `lower` is a sale price after one that only a style sheet strikes out."""
    if not lower.amount or not higher.amount or lower.amount >= higher.amount:
        return False
    gap = lower.distance - higher.distance
    if lower.on_sale and not higher.on_sale:
        return 0 < gap <= SAME_BOX
    # A far smaller amount is more likely the saving.
    return 0 < gap <= TOUCHING and not lower.has_words and 2 * lower.amount > higher.amount
