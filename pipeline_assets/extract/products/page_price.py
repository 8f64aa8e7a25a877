"""Chooses a page's price, by weighing its structured data against its visible amounts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property

from pipeline_assets.extract.prices.currencies import lookup_sign
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.prices.picker import (
    SAME_BOX,
    Candidate,
    Choice,
    Claim,
    former_price,
    is_plus_tax,
    pick,
    standing,
)
from pipeline_assets.extract.prices.vocabulary import Role
from pipeline_assets.extract.products.buy_box import BuyBox
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.offer_claims import Claims, claims_of
from pipeline_assets.extract.products.offers import Offer, offers_of
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.price_search import (
    by_the_amount,
    by_the_buy_button,
    by_the_name,
)

# What a visible amount must weigh to be the price, and to end the search for a better one.
_LEAST_WEIGHT = 0.38
_SURE_WEIGHT = 1.3
# Shop software is careless with OpenGraph, and a script's data may be about anything.
_OPENGRAPH_WEIGHT = 0.6
_EMBEDDED_WEIGHT = 0.5
_EXPLAINED = 0.3
_SHOWN_ELSEWHERE = 2.0


class Pricing:
    """Reads no more of the page than it takes to be sure."""

    def __init__(self, page: PageData) -> None:
        self._page = page
        self._claims: Claims = {}
        self._unread = self._stated()
        self._candidates: list[Candidate] = []
        self._choice = self._choose()

    @cached_property
    def price(self) -> Found | None:
        choice = self._choice
        if choice is None or choice.amount is None:
            return None
        shown = choice.shown.currency if choice.shown else None
        if offer := self._offer:
            currency = offer.price.currency or self._page.currency or shown
            return offer.price._replace(currency=currency)
        stated = next((offer.price.currency for offer in self._claims.values()), None)
        return Found(
            choice.amount, "visible price", _currency(shown, stated or self._page.currency)
        )

    @cached_property
    def list_price(self) -> Found | None:
        if self.price is None:
            return None
        amount, currency = Decimal(self.price.value), self.price.currency
        if self._offer and self._offer.list_price:
            return self._offer.list_price._replace(currency=currency)
        former = former_price(amount, self._candidates)
        if former and former.amount:
            return Found(former.amount, "visible former price", currency)
        for offer in offers_of(self._page.opengraph, None):
            if offer.amount == amount and offer.list_price:
                return offer.list_price._replace(currency=currency)
        return None

    @property
    def has_candidates(self) -> bool:
        """Whether anything is called a price, even if none can be picked."""
        return any(Role.PRICE in shown.roles and self._stands(shown) for shown in self._candidates)

    @property
    def shown_currency(self) -> str | None:
        return next((candidate.currency for candidate in self._candidates), None)

    @property
    def _offer(self) -> Offer | None:
        choice = self._choice
        offers = (
            offer for claim, offer in self._claims.items() if choice and claim is choice.claim
        )
        return next(offers, None)

    def _stated(self) -> Iterator[Claims]:
        page = self._page
        yield claims_of(page.json_ld_products, page.url, page.locale)
        yield claims_of(page.microdata_products, page.url, page.locale)
        yield claims_of([page.opengraph], page.url, None, _OPENGRAPH_WEIGHT)

    def _choose(self) -> Choice | None:
        page, box = self._page, self._page.buy_box
        self._claims = next(filter(None, self._unread), {})
        if box:
            lines = box.first_lines(bool(self._claims))
            self._candidates = self._read(box, lines)
            if (choice := self._pick()) and self._is_sure(choice):
                return choice
            if len(more := box.all_lines(bool(self._claims))) > len(lines):
                self._candidates = box.candidates(more, page.styles)
        for claims in self._unread:
            self._claims |= claims
        # Where the buy box is by the heading and has no price, one elsewhere is another product's.
        is_by_the_heading = box is not None and (box.says_sold_out or box.has_buy_button)
        if not (is_by_the_heading or _has_price(self._candidates)):
            self._candidates = next(filter(_has_price, self._other_boxes()), self._candidates)
        choice = self._pick()
        if self._claims and not (choice and (choice.claim or self._is_confirmed(choice))):
            self._claims = {self._reweighed(c): offer for c, offer in self._claims.items()}
            choice = self._pick()
        if (choice is None or choice.amount is None) and (data := page.storefront or page.state):
            self._claims |= claims_of([data], page.url, None, _EMBEDDED_WEIGHT)
            return self._pick()
        return choice

    def _pick(self) -> Choice | None:
        return pick(self._candidates, list(self._claims), _LEAST_WEIGHT)

    def _other_boxes(self) -> Iterator[list[Candidate]]:
        if not self._claims:
            yield from by_the_name(self._page)
        yield by_the_buy_button(self._page)

    def _read(self, box: BuyBox, lines: Sequence[Line]) -> list[Candidate]:
        """Where the markup and all that is shown agree, no style could change the answer."""
        if stated := next(iter(self._claims), None):
            candidates = box.candidates(lines, None)
            if all(shown.is_aside or stated.is_shown_as(shown) for shown in candidates):
                return candidates
            if not box.is_styled(candidates, self._page.styles):
                return candidates
        return box.candidates(lines, self._page.styles)

    def _stands(self, shown: Candidate) -> bool:
        return standing(shown, self._candidates) >= 1

    def _is_confirmed(self, choice: Choice) -> bool:
        return any(choice.shown and claim.allows(choice.shown) for claim in self._claims)

    def _is_sure(self, choice: Choice) -> bool:
        if not (choice.shown and self._stands(choice.shown) and choice.shown.position >= -SAME_BOX):
            return False
        if self._claims:
            return self._is_confirmed(choice)
        is_prominent = choice.weight >= _SURE_WEIGHT and choice.shown.position >= 0
        return choice.amount is not None and is_prominent and choice.shown.is_plain

    def _reweighed(self, claim: Claim) -> Claim:
        """For markup that the amounts by the heading do not bear out."""
        # The known faults of markup: no tax, or a decimal mark lost or misread.
        scaled = (claim.amount / 100, claim.amount * 100, claim.amount * 1000)
        if any(
            shown.amount in scaled or is_plus_tax(claim.amount, shown.amount)
            for shown in self._candidates
            if shown.amount and self._stands(shown)
        ):
            return replace(claim, weight=claim.weight * _EXPLAINED)
        if claim.weight and any(
            claim.is_shown_as(shown) and standing(shown, box) >= 1
            for box in by_the_amount(self._page, claim.amount)
            for shown in box
        ):
            return replace(claim, weight=claim.weight * _SHOWN_ELSEWHERE)
        return claim


def _has_price(box: Sequence[Candidate]) -> bool:
    return any(shown.weight * standing(shown, box) > _LEAST_WEIGHT for shown in box)


def _currency(shown: str | None, stated: str | None) -> str | None:
    """The markup says which dollar a `$` is, unless the page converts from another currency."""
    sign = lookup_sign(shown, None) if shown else None
    return stated if stated and (sign is None or stated in sign.codes) else shown
