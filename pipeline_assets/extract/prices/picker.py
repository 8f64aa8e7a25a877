"""Weighs the amounts in a text, a card or a page, and picks the one that a buyer pays now."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import prod

from pipeline_assets.extract.html.text import AnyElement
from pipeline_assets.extract.prices.roles import NO_ROLES, Roles
from pipeline_assets.extract.prices.vocabulary import ASIDES, Role

# Amounts within this many characters of each other are about the same item.
SAME_BOX = 70
# The winner must weigh this many times as much as any other amount.
_MARGIN = 1.5

_FACTORS = {
    Role.CURRENT: 1.6,
    Role.CONVERTED: 0.1,
    Role.FORMER: 0.02,
    Role.RECURRING: 0.01,
    Role.EXTRA: 0.005,
    Role.NO_PRICE: 0.0,
}
# Prices that count only where none beside them is better, the most acceptable first.
_FALLBACKS = (Role.REGULAR, Role.NET, Role.CONVERTED, Role.RESTRICTED, Role.UNIT)
_OUTRANKED = 0.05
_LATER = 0.5
_CONFIRMED = 3.0
_CONTRADICTED = 0.3
_TAX_RATES = [Decimal(rate) for rate in (*range(5, 26), 27, "5.5", "7.7", "8.1", "25.5")]


@dataclass(slots=True, eq=False)
class Candidate:
    """An amount that is shown."""

    # None for a range or an unclear number, which can win so that a lesser amount does not.
    amount: Decimal | None
    currency: str | None = None
    roles: Roles = NO_ROLES
    # How prominent it is. A bare amount by the title has 1.
    weight: float = 1.0
    # In visible characters. Amounts with nothing between them have the same position.
    position: int = 0
    element: "AnyElement | None" = None
    # What an unclear number may mean, or the ends of a range.
    readings: tuple[Decimal, ...] = ()
    is_range: bool = False
    # Amounts in the same markup are rows of one list, whose order says nothing.
    shape: Hashable = None

    @property
    def is_aside(self) -> bool:
        """Whether it is not a price of this item at all."""
        return not ASIDES.isdisjoint(self.roles)

    @property
    def is_plain(self) -> bool:
        """Whether nothing that the page says of it casts doubt on it."""
        return self.roles <= {Role.PRICE, Role.CURRENT, Role.GROSS, Role.NEUTRAL, Role.QUALIFIED}


@dataclass(frozen=True, slots=True, eq=False)
class Claim:
    """An amount that structured data states."""

    amount: Decimal
    # What it weighs if the page does not show it.
    weight: float
    # The top of the range that begins at the amount.
    highest: Decimal | None = None

    def is_shown_as(self, shown: Candidate) -> bool:
        return shown.amount == self.amount or self.amount in shown.readings

    def allows(self, shown: Candidate) -> bool:
        if self.highest and shown.amount:
            return self.amount <= shown.amount <= self.highest
        return self.is_shown_as(shown)


@dataclass(frozen=True, slots=True)
class Choice:
    amount: Decimal | None
    weight: float
    shown: Candidate | None
    claim: Claim | None


def pick(
    candidates: Sequence[Candidate], claims: Sequence[Claim] = (), least: float = 0.0
) -> Choice | None:
    """The amount that weighs over `least` and clearly more than every other, if there is one."""
    standings = {candidate: standing(candidate, candidates) for candidate in candidates}
    choices: dict[Decimal | None, Choice] = {}
    for shown, weight in _weights(standings).items():
        claim = next((claim for claim in claims if claim.is_shown_as(shown)), None)
        if standings[shown] >= 1 and any(claim.allows(shown) for claim in claims):
            weight *= _CONFIRMED
        amount = claim.amount if claim else shown.amount
        if amount not in choices or weight > choices[amount].weight:
            choices[amount] = Choice(amount, weight, shown, claim)
    shown_weights = {amount: choice.weight for amount, choice in choices.items()}
    for claim in claims:
        known = choices.get(claim.amount, Choice(claim.amount, 0, None, claim))
        weight = claim.weight
        if known.shown and standings[known.shown] < 1:
            # The page calls it a former price, a net one or the like.
            weight *= _CONTRADICTED
        # A shop's several kinds of markup come from one record, so they do not add up.
        weight = max(known.weight, shown_weights.get(claim.amount, 0) + weight)
        choices[claim.amount] = Choice(claim.amount, weight, known.shown, known.claim)
    ranked = sorted(choices.values(), key=lambda choice: -choice.weight)
    if not ranked or ranked[0].weight <= (0 if ranked[0].claim else least):
        return None
    is_split = len(ranked) > 1 and ranked[0].weight < _MARGIN * ranked[1].weight
    # Only its place says that the markup's price is a former one.
    is_disputed = ranked[0].claim is None and any(
        choice.claim and choice.shown and Role.PRESUMED in choice.shown.roles for choice in ranked
    )
    return None if is_split or is_disputed else ranked[0]


def standing(candidate: Candidate, candidates: Sequence[Candidate]) -> float:
    """What its roles make of a candidate: under 1 for all but an ordinary or a sale price."""
    factor = _factor(candidate)
    if _rank(candidate) and any(_outranks(other, candidate) for other in candidates):
        factor *= _OUTRANKED
    return factor


def former_price(amount: Decimal, candidates: Sequence[Candidate]) -> Candidate | None:
    """The higher price that stands beside `amount` as its former or regular one."""
    paid = (c for c in candidates if amount in (c.amount, *c.readings) and _factor(c) >= 1)
    formers = (
        other
        for shown in paid
        for other in candidates
        if other.amount and other.amount > amount and _are_neighbours(shown, other)
        if not other.is_aside
        if Role.FORMER in other.roles or Role.REGULAR in other.roles
    )
    return next(formers, None)


def is_plus_tax(net: Decimal, gross: Decimal) -> bool:
    """Whether the two differ by some country's rate of value added tax."""
    return any(abs(net * (100 + rate) - 100 * gross) <= 1 for rate in _TAX_RATES)


def _weights(standings: dict[Candidate, float]) -> dict[Candidate, float]:
    """Of two prices that are alike, the earlier is the product's."""
    weights: dict[Candidate, float] = {}
    for candidate, factor in standings.items():
        weight = candidate.weight * factor
        is_later = any(
            0 <= earlier.position < candidate.position and weights[earlier] >= 0.75 * weight
            for earlier in weights
            if earlier.amount == candidate.amount or _are_in_order(earlier, candidate)
        )
        weights[candidate] = weight * _LATER if is_later else weight
    return weights


def _are_in_order(one: Candidate, other: Candidate) -> bool:
    """Order says nothing between rows of a list, or where a label that is not known might."""
    is_unknown = Role.QUALIFIED in one.roles | other.roles and _are_neighbours(one, other)
    return one.shape != other.shape and not is_unknown


def _factor(candidate: Candidate) -> float:
    factors = [_FACTORS[role] for role in candidate.roles if role in _FACTORS]
    return prod(factor for factor in factors if factor < 1 or len(factors) == 1)


def _rank(candidate: Candidate) -> int:
    return sum(1 << n for n, role in enumerate(_FALLBACKS) if role in candidate.roles)


def _outranks(other: Candidate, candidate: Candidate) -> bool:
    if other.amount == candidate.amount or not _are_neighbours(other, candidate):
        return False
    if _factor(other) < min(_factor(candidate), 1):
        return False
    # An amount and the same with tax are one price, whatever else is said of either.
    if (is_net := _is_net_of(candidate, other)) or _is_net_of(other, candidate):
        return is_net
    if _rank(other) >= _rank(candidate):
        return False
    if other.weight < 0.4 * candidate.weight:
        return False
    if not (other.amount and candidate.amount):
        return True
    reasons = candidate.roles.intersection(_FALLBACKS) - other.roles
    if reasons == {Role.UNIT} and Role.WORDED in other.roles:
        # "$5 each" is the price, where a bundle or a case is offered after it.
        return other.position < candidate.position
    if reasons == {Role.REGULAR}:
        return other.amount < candidate.amount
    return other.amount > candidate.amount if reasons == {Role.NET} else True


def _is_net_of(net: Candidate, gross: Candidate) -> bool:
    if Role.NET not in net.roles - gross.roles:
        return False
    return bool(net.amount and gross.amount and is_plus_tax(net.amount, gross.amount))


def _are_neighbours(one: Candidate, other: Candidate) -> bool:
    return abs(one.position - other.position) <= SAME_BOX
