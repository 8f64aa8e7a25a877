"""The candidates for a page's price: those near its heading or its buy button."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from pipeline_assets.extract.html.browser_tree import BrowserElement, has_more_than, select
from pipeline_assets.extract.html.style_rules import StyleRules
from pipeline_assets.extract.prices.candidates import candidates_in
from pipeline_assets.extract.prices.line_amounts import MAX_LINE_LENGTH, Line
from pipeline_assets.extract.prices.picker import SAME_BOX, Candidate
from pipeline_assets.extract.prices.roles import says_buy
from pipeline_assets.extract.prices.vocabulary import SYMBOL, Role
from pipeline_assets.extract.products.availability import worded_availability
from pipeline_assets.extract.products.heading import Heading
from pipeline_assets.extract.products.nearby_text import (
    NEARBY,
    NearbyText,
    in_other_product,
    is_shown,
    lines_in,
    unshared_ancestors,
)
from pipeline_assets.extract.products.page_urls import leads_away

# An amount this many characters from the heading weighs half as much as one right by it.
_HALF_WEIGHT = 300
_BUTTON_REACH = 150
_BY_THE_BUTTON = 1.4
_PAST_THE_BUTTON = 0.6
_ABOVE_THE_HEADING = 0.6
_MAX_BUY_BUTTONS = 4
_MAX_BOX_ELEMENTS = 600


class BuyBox:
    def __init__(self, text: NearbyText, url: str, locale: str | None) -> None:
        self._text = text
        self._heading = text.heading
        self._url = url
        self._locale = locale

    def first_lines(self, is_stated: bool) -> list[Line]:
        """The text up to the first amount and its neighbours."""
        return self._lines(is_stated, past_first_amount=SAME_BOX)

    def all_lines(self, is_stated: bool) -> list[Line]:
        return self._lines(is_stated, past_first_amount=NEARBY)

    def _lines(self, is_stated: bool, past_first_amount: int) -> list[Line]:
        """With a price `is_stated` in the markup, none is looked for far below the button."""
        lines = []
        end, has_price = NEARBY, is_stated
        for line in self._text:
            text, _, distance = line
            if distance > end:
                break
            lines.append(line)
            if distance < 0 or len(text) > MAX_LINE_LENGTH:
                continue
            if SYMBOL.search(text):
                end, has_price = min(end, distance + len(text) + past_first_amount), True
            # Prices further down belong to accessories, or to substitutes for what is sold out.
            elif (has_price and says_buy(text)) or worded_availability(text) == "OutOfStock":
                end = min(end, distance + _BUTTON_REACH)
        return lines

    def candidates(self, lines: Sequence[Line], styles: StyleRules | None) -> list[Candidate]:
        candidates = self._own(lines, self._heading, styles)
        if not candidates:
            return []
        first = candidates[0].position
        buttons = (line for line in lines if line.distance >= first and says_buy(line.text))
        button = next((line.distance for line in buttons), None)
        for candidate in candidates:
            distance = candidate.position
            if distance < 0:
                candidate.weight *= _ABOVE_THE_HEADING
            if button is not None and distance > button + SAME_BOX:
                candidate.weight *= _PAST_THE_BUTTON
            elif button is not None and distance >= button - _BUTTON_REACH:
                candidate.weight *= _BY_THE_BUTTON
                distance = min(distance, _HALF_WEIGHT)
            candidate.weight /= 1 + abs(distance) / _HALF_WEIGHT
        return candidates

    def further_down(self, after: Sequence[Line], styles: StyleRules) -> list[Candidate]:
        return self._own(list(islice(self._text, len(after), None)), self._heading, styles)

    def by_the_button(self, root: BrowserElement, styles: StyleRules) -> list[Candidate]:
        """The prices around the page's buy button, which some layouts put far from the heading."""
        buttons = list(islice(self._buy_buttons(root), _MAX_BUY_BUTTONS + 1))
        if not 0 < len(buttons) <= _MAX_BUY_BUTTONS:
            return []
        for box in unshared_ancestors(buttons[0], self._heading)[1:]:
            if has_more_than(box, _MAX_BOX_ELEMENTS):
                break
            candidates = self._own(lines_in(box), Heading(box, ""), styles)
            if any(Role.PRICE in candidate.roles for candidate in candidates):
                for candidate in candidates:
                    candidate.weight *= _ABOVE_THE_HEADING / (1 + candidate.position / _HALF_WEIGHT)
                return candidates
        return []

    def _buy_buttons(self, root: BrowserElement) -> Iterator[BrowserElement]:
        for button in select(root, 'button, input[type="submit"]'):
            if not says_buy(
                (button.get("value", "") if button.tag == "input" else button.node.text).strip()
            ):
                continue
            if is_shown(button, self._heading) and not in_other_product(button, self._heading):
                yield button

    def _own(
        self, lines: Sequence[Line], anchor: Heading, styles: StyleRules | None
    ) -> list[Candidate]:
        candidates = candidates_in(lines, anchor.lineage, styles, self._locale)
        return [c for c in candidates if not self._is_elsewhere(cast(BrowserElement, c.element))]

    def _is_elsewhere(self, element: BrowserElement) -> bool:
        """Whether it is in another product's card, or in a link to another page."""
        links = (box for box in unshared_ancestors(element, self._heading) if box.tag == "a")
        return any(
            leads_away(link.get("href", ""), self._url) for link in links
        ) or in_other_product(element, self._heading)
