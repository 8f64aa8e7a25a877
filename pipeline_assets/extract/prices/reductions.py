"""Tells a former price from the current one by how the two amounts relate."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise, permutations

from pipeline_assets.extract.prices.entries import PLAIN, UNKNOWN, Entry, touches
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.prices.picker import Candidate, is_plus_tax
from pipeline_assets.extract.prices.vocabulary import SALE_PRICE, Role

_PERCENTAGE = re.compile(r"(\d\d?)(?:[.,]\d+)? ?%")


def mark_reductions(entries: list[Entry], lines: Sequence[Line]) -> None:
    """Of two prices side by side, the higher is the former one, though only a style may say so."""
    for previous, entry in pairwise(entries):
        left, right = previous.candidate, entry.candidate
        if entry.gap is None or not left.amount or not right.amount or left.amount == right.amount:
            continue
        if None not in (previous.option, entry.option) and previous.option != entry.option:
            continue
        low, high = (left, right) if left.amount < right.amount else (right, left)
        assert low.amount and high.amount
        if low.currency != high.currency or not low.roles <= PLAIN:
            continue
        cut = 100 * (1 - low.amount / high.amount)
        if Role.FORMER in high.roles and Role.PRICE not in low.roles and cut < 50:
            low.roles |= {Role.PRICE}
            low.weight = max(low.weight, 1.0)
        if not high.roles <= PLAIN:
            continue
        if Role.GROSS in high.roles - low.roles and is_plus_tax(low.amount, high.amount):
            low.roles |= {Role.NET}
            continue
        if Role.CURRENT in high.roles - low.roles or low.roles & UNKNOWN:
            continue
        around = lines[max(previous.source.first - 1, 0) : entry.source.last + 3]
        percentages = _PERCENTAGE.findall(" ".join(line.text for line in around))
        adds_up = any(abs(cut - int(percentage)) <= 1 for percentage in percentages)
        # After a price, a far smaller amount is more likely the saving.
        is_plausible = touches(entry) and cut < (50 if low is right else 75)
        # "Our price" is the current one until a "Sale price" follows it.
        is_undercut = low is right and _is_only_sale(previous, entry, lines)
        if adds_up or is_undercut or Role.CURRENT in low.roles - high.roles:
            high.roles |= {Role.FORMER}
        elif is_plausible and not _may_be_net(low.amount, high.amount):
            high.roles |= {Role.FORMER, Role.PRESUMED}
        else:
            continue
        low.weight = max(low.weight, high.weight)


def _is_only_sale(first: Entry, second: Entry, lines: Sequence[Line]) -> bool:
    """Whether the second is labelled as a sale price, and the first is not."""
    label = first.source.before or lines[max(first.source.first - 1, 0)].text
    return bool(SALE_PRICE.fullmatch(second.gap or "")) and not SALE_PRICE.search(label)


def _may_be_net(low: Decimal, high: Decimal) -> bool:
    """Whether the lower has the odd cents of the higher less a common rate of tax."""
    is_odd = low * 100 % 10 not in (0, 5, 9)
    return is_odd and Decimal("1.185") < high / low < Decimal("1.235") and is_plus_tax(low, high)


def mark_savings(candidates: list[Candidate]) -> None:
    """Where one price less a stated saving is another, the first is the former price."""
    savings = {c.amount for c in candidates if Role.NO_PRICE in c.roles}
    prices = [c for c in candidates if c.roles <= PLAIN] if savings else []
    for high, low in permutations(prices, 2):
        adds_up = high.amount and low.amount and high.amount - low.amount in savings
        # The lower may be what a coupon would leave.
        if adds_up and Role.WORDED not in low.roles and Role.CURRENT not in high.roles - low.roles:
            high.roles |= {Role.FORMER}
