"""The candidates for a page's price: those near its heading."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from pipeline_assets.extract.html.browser_tree import BrowserElement
from pipeline_assets.extract.html.style_rules import StyleRules
from pipeline_assets.extract.prices.candidates import candidates_in
from pipeline_assets.extract.prices.line_amounts import MAX_LINE_LENGTH, Line, may_hold_an_amount
from pipeline_assets.extract.prices.options import is_selected
from pipeline_assets.extract.prices.picker import SAME_BOX, Candidate
from pipeline_assets.extract.prices.roles import says_buy
from pipeline_assets.extract.prices.vocabulary import Role
from pipeline_assets.extract.products.availability import worded_availability
from pipeline_assets.extract.products.heading import Heading
from pipeline_assets.extract.products.nearby_text import (
    NEARBY,
    NearbyText,
    in_other_product,
    unshared_ancestors,
)
from pipeline_assets.extract.products.page_urls import in_link_away
from pipeline_assets.extract.products.product_cards import SUBHEADINGS

# An amount this many characters from the heading weighs half as much as one right by it.
HALF_WEIGHT = 300
_BUTTON_REACH = 150
_BY_THE_BUTTON = 1.4
_PAST_THE_BUTTON = 0.6
_ABOVE_THE_HEADING = 0.6
_UNEXPLAINED = 0.55


class BuyBox:
    def __init__(self, text: NearbyText, url: str, locale: str | None) -> None:
        self._text = text
        self._url = url
        self._locale = locale
        # What the lines that were last read show. A button right by the name is a sticky bar's.
        self.says_sold_out = self.has_buy_button = False

    def first_lines(self, is_stated: bool) -> list[Line]:
        """The text up to the first amount and its neighbours."""
        return self._lines(is_stated, past_first_amount=SAME_BOX)

    def all_lines(self, is_stated: bool) -> list[Line]:
        return self._lines(is_stated, past_first_amount=NEARBY)

    def _lines(self, is_stated: bool, past_first_amount: int) -> list[Line]:
        """With a price `is_stated` in the markup, none is looked for far below the button."""
        lines = []
        self.says_sold_out = self.has_buy_button = False
        end, has_amount = NEARBY, False
        for line in self._text:
            text, element, distance = line
            is_new_section = self.says_sold_out and element.tag in SUBHEADINGS
            if distance > end or (is_new_section and not has_amount):
                break
            lines.append(line)
            if distance < 0 or len(text) > MAX_LINE_LENGTH:
                continue
            if may_hold_an_amount(text):
                end, has_amount = min(end, distance + len(text) + past_first_amount), True
            # Prices further down belong to accessories, or to substitutes for what is sold out.
            elif says_buy(text):
                self.has_buy_button |= distance > SAME_BOX
                end = min(end, distance + _BUTTON_REACH) if has_amount or is_stated else end
            elif worded_availability(text) == "OutOfStock":
                end, self.says_sold_out = min(end, distance + _BUTTON_REACH), True
        return lines

    def candidates(self, lines: Sequence[Line], styles: StyleRules | None) -> list[Candidate]:
        candidates = own_candidates(lines, self._text.heading, styles, self._url, self._locale)
        if not candidates:
            return []
        first = candidates[0].position
        buttons = [
            line.distance for line in lines if line.distance >= first and says_buy(line.text)
        ]
        if _is_a_list(candidates, buttons):
            return []
        button = next(iter(buttons), None)
        for candidate in candidates:
            distance = candidate.position
            if Role.WORDED in candidate.roles and Role.PRICE not in candidate.roles:
                candidate.weight *= _UNEXPLAINED
            if distance < 0:
                candidate.weight *= _ABOVE_THE_HEADING
            if button is not None and distance > button + SAME_BOX:
                candidate.weight *= _PAST_THE_BUTTON
            elif button is not None and distance >= button - _BUTTON_REACH:
                candidate.weight *= _BY_THE_BUTTON
                distance = min(distance, HALF_WEIGHT)
            candidate.weight /= 1 + abs(distance) / HALF_WEIGHT
        return candidates

    def is_styled(self, candidates: Sequence[Candidate], styles: StyleRules) -> bool:
        """Whether a rule hides or strikes out any of them."""
        return any(
            styles.hides(box) or styles.strikes(box)
            for shown in candidates
            if not shown.is_aside
            for box in unshared_ancestors(cast(BrowserElement, shown.element), self._text.heading)
        )


def _is_a_list(candidates: Sequence[Candidate], buttons: Sequence[int]) -> bool:
    """Whether the first price's markup repeats, with another amount and another buy button."""
    first = candidates[0]
    return any(
        other.shape == first.shape and other.amount != first.amount
        for other in candidates[1:]
        if len(buttons) > 1 and buttons[0] < other.position <= buttons[-1]
    )


def own_candidates(
    lines: Sequence[Line], anchor: Heading, styles: StyleRules | None, url: str, locale: str | None
) -> list[Candidate]:
    """Those that are neither in another product's card nor in a link to another page."""
    is_foreign = partial(_is_elsewhere, anchor=anchor, url=url)
    return candidates_in(lines, anchor.lineage, styles, locale, is_foreign)


def _is_elsewhere(element: BrowserElement, anchor: Heading, url: str) -> bool:
    links = (box for box in unshared_ancestors(element, anchor) if box.tag == "a")
    others = (link for link in links if not is_selected(link))
    return in_link_away(others, url) or in_other_product(element, anchor)
