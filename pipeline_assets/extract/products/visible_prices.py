"""Finds the visible prices near the heading."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from pipeline_assets.extract.html.browser_tree import BrowserElement, has_more_than
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.prices import vocabulary as patterns
from pipeline_assets.extract.prices.element_text import STRUCK_TAGS, price_text
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.products.availability import worded_availability
from pipeline_assets.extract.products.heading import Heading
from pipeline_assets.extract.products.nearby_text import (
    Line,
    in_other_product,
    lines_around,
    unshared_ancestors,
)
from pipeline_assets.extract.products.price_box import SAME_BOX, VisiblePrice
from pipeline_assets.extract.values.invalid import InvalidValue

_DIGIT = re.compile(r"\d")
_LETTERS = re.compile(r"[^\W\d]{2}")
_CENTS = re.compile(r"[.,]|[.,]?\d\d\W{0,3}")
_NAME_ATTRS = frozenset({"class", "id", "itemprop", "data-testid", "data-test", "data-price-type"})
_DASHES = ("-", "–", "—", "to", "bis", "~")
_MAX_LINE_LENGTH = 70
_MAX_BOX_ELEMENTS = 14
_LOOKAHEAD = 7
_MAX_PRICES = 8


class _Passage(NamedTuple):
    """Text that may hold prices, with the lines on either side of it."""

    line: Line
    text: str
    label: str
    following: list[str]


def visible_prices(heading: Heading, locale: str | None) -> list[VisiblePrice]:
    prices: list[VisiblePrice] = []
    read: set[BrowserElement] = set()
    limit = float("inf")
    for behind, line, ahead in _in_context(lines_around(heading)):
        if line.distance > limit or len(prices) >= _MAX_PRICES:
            break
        if len(line.text) > _MAX_LINE_LENGTH:
            continue
        if not _DIGIT.search(line.text):
            if line.distance >= 0 and worded_availability(line.text) == "OutOfStock":
                # Prices further down an unavailable product's page belong to its substitutes.
                limit = min(limit, line.distance + 2 * SAME_BOX)
        elif read.isdisjoint(_lineage(line.element)):
            text, following = line.text, list(ahead)
            if (box := _box_of_parts(" ".join(behind), line, following)) is not None:
                read.add(box)
                text = price_text(box) or element_text(box)
                following = [later for later in ahead if box not in _lineage(later.element)]
            passage = _Passage(line, text, _label(behind), [later.text for later in following[:3]])
            prices += _prices_in(passage, heading, locale)
            if any(price.marked and not price.former and price.distance >= 0 for price in prices):
                limit = min(limit, line.distance + SAME_BOX)
    return prices


def _in_context(lines: Iterator[Line]) -> Iterator[tuple[deque[str], Line, deque[Line]]]:
    behind: deque[str] = deque(maxlen=2)
    ahead = deque(islice(lines, _LOOKAHEAD))
    while ahead:
        line = ahead.popleft()
        ahead.extend(islice(lines, 1))
        yield behind, line, ahead
        behind.append(line.text)


def _label(behind: deque[str]) -> str:
    text = next((line for line in reversed(behind) if not patterns.SYMBOL.fullmatch(line)), "")
    return "" if len(text) > 30 or _DIGIT.search(text) else text


def _lineage(element: BrowserElement) -> list[BrowserElement]:
    return [element, *islice(element.iterancestors(), 3)]


def _box_of_parts(previous: str, line: Line, ahead: Sequence[Line]) -> BrowserElement | None:
    """The box of a price whose symbol or cents sit in elements of their own."""
    has_cents = bool(ahead and _CENTS.fullmatch(ahead[0].text))
    if not has_cents and not patterns.NUMBER.fullmatch(line.text):
        return None
    # Most bare numbers are counts and sizes: no need to look for their box.
    nearby = [previous, line.text, *(later.text for later in ahead[:3])]
    if not any(map(patterns.SYMBOL.search, nearby)):
        return None
    for box in _lineage(line.element):
        if has_more_than(box, _MAX_BOX_ELEMENTS):
            break
        whole = element_text(box)
        if len(whole) > _MAX_LINE_LENGTH:
            break
        if whole != line.text and patterns.SYMBOL.search(whole):
            return box if len(patterns.NUMBER.findall(price_text(box))) <= 1 else None
    return None


def _prices_in(passage: _Passage, heading: Heading, locale: str | None) -> Iterator[VisiblePrice]:
    line, text, label, following = passage
    matches = list(patterns.MONEY.finditer(text))
    bare = None if matches or len(text) < 2 else patterns.NUMBER.fullmatch(text)
    if not matches and not bare:
        return
    lineage = unshared_ancestors(line.element, heading)[:4]
    names = [_names(element) for element in lineage]
    if bare:
        # Cut off from its symbol or cents, a number would be read as another amount.
        is_part = following and (following[0][0] in "%.," or _CENTS.fullmatch(following[0]))
        if is_part or "price" not in "".join(names[:1]):
            return
        matches = [bare]
    close, wider = " | ".join(names[:3]), " | ".join(names)
    if patterns.OTHER_CLASS.search(wider) or in_other_product(line.element, heading):
        return
    struck = bool(patterns.FORMER_CLASS.search(close)) or any(map(_is_struck, lineage))
    for number, match in enumerate(matches):
        start = matches[number - 1].end() if number else 0
        before = (text[start : match.start()].strip() or ("" if number else label)).lower()
        rest = text[match.end() :].strip()
        after = rest or " ".join(following)
        unit = rest or (after if after.startswith(("/", "per ")) else "")
        if patterns.OTHER_BEFORE.search(before) or patterns.OTHER_AFTER.match(unit.lower()):
            continue
        dash = next((dash for dash in _DASHES if after.startswith(dash)), None)
        upper = patterns.MONEY.match(after.removeprefix(dash).lstrip()) if dash else None
        amount, currency = _read(match[0], locale)
        if upper and amount and (_read(upper[0], locale)[0] or 0) > amount:
            amount = None
        if amount != 0:
            marked = patterns.PRICE_CLASS.search(wider) or patterns.PRICE_LABEL.search(before)
            on_sale = patterns.SALE_CLASS.search(close) or patterns.SALE_LABEL.search(before)
            words = _LETTERS.search(before + rest) or patterns.TAX_LABEL.search(after[:12].lower())
            yield VisiblePrice(
                amount,
                currency,
                line.distance + match.start(),
                former=struck or bool(patterns.FORMER_LABEL.search(before)),
                marked=bool(marked),
                on_sale=bool(on_sale),
                has_words=bool(words),
            )


def _names(element: BrowserElement) -> str:
    names = " ".join(value[:200] for name, value in element.items() if name in _NAME_ATTRS)
    return patterns.normalise_names(names)


def _is_struck(element: BrowserElement) -> bool:
    return element.tag in STRUCK_TAGS or "line-through" in element.get("style", "")


def _read(text: str, locale: str | None) -> tuple[Decimal | None, str | None]:
    try:
        amount, currency = read_price(text.rstrip(".,"), locale)
    except InvalidValue:
        return None, None
    return amount, currency or patterns.shown_symbol(text)
