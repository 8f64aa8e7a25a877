"""Looks beyond the heading for prices, where a layout puts them far from it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice

from pipeline_assets.extract.html.browser_tree import (
    BrowserElement,
    holders_of,
    input_label,
    select,
    text_of,
)
from pipeline_assets.extract.html.text import has_more_than
from pipeline_assets.extract.prices.line_amounts import MAX_LINE_LENGTH
from pipeline_assets.extract.prices.picker import Candidate
from pipeline_assets.extract.prices.roles import says_buy
from pipeline_assets.extract.prices.vocabulary import Role
from pipeline_assets.extract.products.buy_box import HALF_WEIGHT, BuyBox, own_candidates
from pipeline_assets.extract.products.heading import Heading, similarity
from pipeline_assets.extract.products.nearby_text import (
    NearbyText,
    in_other_product,
    is_shown,
    lines_before,
    lines_in,
    unshared_ancestors,
)
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.page_urls import in_link_away

_BUTTONS = (
    'button, input:is([type="submit"], [type="button"], [type="image"]), '
    'a:is([class*="btn"], [class*="button"], [role="button"])'
)
_TITLE_PARTS = re.compile(r"\s[-–—|:·•]\s|[|｜]|: ")
_BY_A_DISTANT_BUTTON = 0.6
_MAX_BUTTONS = 1000
_MAX_BUY_BUTTONS = 4
_MAX_BOX_ELEMENTS = 600
_MAX_MENTIONS = 40
_MAX_BOXES = 4


def by_the_buy_button(page: PageData) -> list[Candidate]:
    """The amounts around the page's buy buttons. A page with many is a list."""
    buttons = list(islice(_buy_buttons(page), _MAX_BUY_BUTTONS + 1))
    if len(buttons) > _MAX_BUY_BUTTONS:
        return []
    candidates = [shown for button in buttons for shown in _around(button, page)]
    for shown in candidates:
        shown.weight *= _BY_A_DISTANT_BUTTON / (1 + abs(shown.position) / HALF_WEIGHT)
    return candidates


def _around(button: BrowserElement, page: PageData) -> list[Candidate]:
    """The amounts just above the button, or else in the smallest box around it that has a price."""
    above = own_candidates(
        lines_before(button), Heading(button, ""), page.styles, page.url, page.locale
    )
    if any(shown.is_plain for shown in above):
        return above
    for box in unshared_ancestors(button, page.heading)[1:]:
        if has_more_than(box, _MAX_BOX_ELEMENTS):
            break
        candidates = _inside(box, page)
        if any(Role.PRICE in candidate.roles for candidate in candidates):
            return candidates
    return []


def by_the_name(page: PageData) -> Iterator[list[Candidate]]:
    """The amounts after each other place where the page writes the product's name."""
    for element in islice(_namesakes(page), _MAX_BOXES):
        box = BuyBox(NearbyText(Heading(element, "")), page.url, page.locale)
        yield box.candidates(box.first_lines(is_stated=False), page.styles)


def by_the_amount(page: PageData, amount: Decimal) -> Iterator[list[Candidate]]:
    """The amounts around each place where the page may show that one."""
    whole = str(int(amount))
    digits = re.compile(r"(?<![\d.,])" + r"[.,'’\s]?".join(whole) + r"(?!\d)")
    holders = (
        holder
        for holder in holders_of(page.root, whole[-3:])
        if len(text := holder.node.text.strip()) <= MAX_LINE_LENGTH and digits.search(text)
    )
    for holder in islice(holders, _MAX_MENTIONS):
        if _is_own(holder, page):
            boxes = unshared_ancestors(holder, page.heading)[:3]
            small = [box for box in boxes if not has_more_than(box, _MAX_MENTIONS)]
            yield _inside(small[-1], page) if small else []


def _buy_buttons(page: PageData) -> Iterator[BrowserElement]:
    for button in select(page.root, _BUTTONS)[:_MAX_BUTTONS]:
        text = input_label(button.node) if button.tag == "input" else button.node.text
        if says_buy(text.strip()) and _is_own(button, page):
            yield button


def _namesakes(page: PageData) -> Iterator[BrowserElement]:
    heading = page.heading
    parts = [part.strip() for title in page.titles for part in _TITLE_PARTS.split(title)]
    name = max(parts, key=len, default="")
    if heading and (not name or any(similarity(heading.text, part) >= 0.5 for part in parts)):
        name = heading.text
    if not (word := max(name.split(), key=len, default="")):
        return
    for element in islice(holders_of(page.root, word), _MAX_MENTIONS):
        if has_more_than(element, 5) or similarity(text_of(element), name) < 0.75:
            continue
        lineage = [element, *element.iterancestors()]
        if any(box.tag == "th" for box in lineage):
            continue  # a table that compares it with other products
        is_heading = heading is not None and heading.element in lineage
        if not (is_heading or in_link_away(lineage, page.url)) and _is_own(element, page):
            yield element


def _inside(box: BrowserElement, page: PageData) -> list[Candidate]:
    return own_candidates(lines_in(box), Heading(box, ""), page.styles, page.url, page.locale)


def _is_own(element: BrowserElement, page: PageData) -> bool:
    return is_shown(element, page.heading) and not in_other_product(element, page.heading)
