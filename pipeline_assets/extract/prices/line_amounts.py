"""Finds the amounts in a run of visible texts, and joins those that markup has split."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from pipeline_assets.extract.html.text import (
    BLOCK_TAGS,
    AnyElement,
    has_more_than,
    self_and_ancestors,
)
from pipeline_assets.extract.prices.currencies import lookup_sign
from pipeline_assets.extract.prices.element_text import is_small, joined_text
from pipeline_assets.extract.prices.mentions import may_end_a_name
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.prices.vocabulary import MONEY, NUMBER, SYMBOL, shown_symbol
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.numerals import is_ambiguous, normalise

MAX_LINE_LENGTH = 90
_LEVELS = 4
_DIGIT = re.compile(r"\d")
_CENTS = re.compile(r"[.,]? ?(?:\d\d|[-–]{1,2})(?!\d|[.,]\d)")
_EURO_CENTS = re.compile(r"€ ?\d\d$")
_HAS_CENTS = re.compile(r"[.,](?:\d\d|[-–]+)$")
_SIGN_AT_END = re.compile(rf"(?:{SYMBOL.pattern})$")
_LONE_NUMBER = re.compile(rf"(?:[^\d:]{{3,18}}: ?)?({NUMBER.pattern})")
_AFFIXED_NUMBER = re.compile(rf"(?:([^\d\s]{{1,8}}) ?)?{NUMBER.pattern}(?(1)| ?([^\d\s]{{1,8}}))")
_GROUPS = re.compile(r"\d{1,3}(?:[ .,]\d{3})*")
_THOUSANDS = re.compile(r"\d{3}(?:[.,]\d\d)?")
_MAX_BOX_ELEMENTS = 12
_NOT_MONEY_AFTER = re.compile(r"[%x×]|stars?\b|reviews?\b")


class Line(NamedTuple):
    """A text node."""

    text: str
    # A card's or a page's kind of element.
    element: Any
    # Visible characters between it and the heading; negative before the heading.
    distance: int


class LineAmount(NamedTuple):
    """An amount, which runs from line `first` to line `last`."""

    text: str
    first: int
    last: int
    # The text before and after it on those lines, up to the neighbouring amounts.
    before: str
    after: str
    # The innermost element that holds all of it, and the one that holds its leading digits.
    element: AnyElement
    digits: AnyElement
    has_sign: bool


class Reading(NamedTuple):
    amount: Decimal | None
    currency: str | None
    # What it may mean, where it has no one amount.
    options: tuple[Decimal, ...] = ()


def normalised(lines: Sequence[Line]) -> list[Line]:
    """Without direction marks and full-width digits, where a line is short enough to matter."""
    return [
        line
        if line.text.isascii() or len(line.text) > MAX_LINE_LENGTH
        else Line(normalise(line.text), line.element, line.distance)
        for line in lines
    ]


def has_cents(text: str) -> bool:
    return _HAS_CENTS.search(text) is not None


def may_hold_an_amount(text: str) -> bool:
    """Whether a line has a currency sign, with a number or all but alone."""
    return (len(text) <= 4 or bool(_DIGIT.search(text))) and bool(SYMBOL.search(text))


def amounts_in(lines: Sequence[Line]) -> Iterator[LineAmount]:
    """Every amount with a currency sign, and every number that stands alone."""
    free = 0
    for index, (text, element, _) in enumerate(lines):
        if index < free or len(text) > MAX_LINE_LENGTH or not _DIGIT.search(text):
            continue
        matches = [] if text.isdecimal() else list(MONEY.finditer(text))
        number = None if matches else _LONE_NUMBER.match(text)
        if number and (amount := _from_parts(lines, index, free, number, has_sign=False)):
            free = amount.last + 1
            yield amount._replace(before=amount.before or text[: number.start(1)])
        elif not matches and _has_a_rare_sign(text):
            yield LineAmount(text, index, index, "", "", element, element, has_sign=False)
        edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
        for order, match in enumerate(matches):
            before = text[edges[2 * order] : match.start()]
            amount = (
                _from_parts(lines, index, free, match, True) if match.end() == len(text) else None
            )
            after = text[match.end() : edges[2 * order + 3]]
            amount = amount or LineAmount(match[0], index, index, "", after, element, element, True)
            free = amount.last + 1
            yield amount._replace(before=before)


def _has_a_rare_sign(text: str) -> bool:
    """As in "KD 12.500" or "99 din", whose letters mean a currency only in a price's place."""
    match = _AFFIXED_NUMBER.fullmatch(text)
    sign = match and lookup_sign(match[1] or match[2], None)
    return bool(sign and not sign.hundredths)


def _from_parts(
    lines: Sequence[Line], index: int, free: int, match: re.Match[str], has_sign: bool
) -> LineAmount | None:
    """The amount in `match` with its sign and cents from the lines around, from `free` on."""
    line = lines[index]
    written = match[match.lastindex or 0]
    parts = [(written, line.element)]
    first = last = index
    before, after = "", line.text[match.end() :]
    if not after:
        last = _add_thousands(lines, index, parts)
    # "Points: 100" in a block of its own is whole, though a price of two digits follows it.
    is_whole = written != match[0] and line.element.tag in BLOCK_TAGS and not len(line.element)
    if not (after or is_whole or has_cents(parts[0][0])):
        last, after = _add_cents(lines, last, parts)
    if not has_sign:
        may_have_sign = index > free and written == match[0]
        leading = _SIGN_AT_END.search(lines[index - 1].text[-8:]) if may_have_sign else None
        rest, holder = (after.lstrip(), lines[last]) if after else _text_after(lines, last)
        trailing = SYMBOL.match(rest)
        ahead = _levels(line, holder) if trailing and not _DIGIT.match(rest, trailing.end()) else 9
        behind = _levels(line, lines[index - 1]) if leading else 9
        if leading and behind <= min(ahead, _LEVELS):
            first, before = index - 1, lines[index - 1].text.removesuffix(leading[0])
            parts.insert(0, (leading[0], lines[first].element))
        elif trailing and ahead <= _LEVELS:
            last, after = last + (not after), rest[trailing.end() :]
            parts.append((f" {trailing[0]}", line.element))
        elif after or len(parts[0][0]) < 2 or _NOT_MONEY_AFTER.match(rest):
            return None
        has_sign = first < index or bool(trailing and ahead <= _LEVELS) or "€" in parts[-1][0]
    if len(parts) == 1:
        element = _common_box(line.element, lines[last].element) if last > index else line.element
        return LineAmount(parts[0][0], index, last, "", after, element, line.element, has_sign)
    element = _common_box(lines[first].element, lines[last].element, line.element)
    text = joined_text(parts)
    return LineAmount(text, first, last, before, after, element, line.element, has_sign)


def _add_thousands(lines: Sequence[Line], index: int, parts: list[tuple[str, AnyElement]]) -> int:
    """Extend the first part by groups of three digits in like elements. Returns the last line."""
    text, element = parts[0]
    while element.tag not in BLOCK_TAGS and _GROUPS.fullmatch(text):
        following = lines[index + 1 : index + 3]
        mark = following[0].text if following and following[0].text in (".", ",") else ""
        line = next(iter(following[len(mark) :]), None)
        if not (line and _THOUSANDS.fullmatch(line.text) and _are_alike(element, line.element)):
            break
        text, index = f"{text}{mark or ' '}{line.text}", index + 1 + len(mark)
        parts[0] = text, element
    return index


def _are_alike(one: AnyElement, other: AnyElement) -> bool:
    kinds = [(box.getparent(), box.tag, box.get("class")) for box in (one, other)]
    return kinds[0] == kinds[1]


def _add_cents(
    lines: Sequence[Line], index: int, parts: list[tuple[str, AnyElement]]
) -> tuple[int, str]:
    """Append the cents that follow. Returns the amount's last line and the text left on it."""
    following = lines[index + 1 : index + 3]
    marks = following[:1] if following and following[0].text in (".", ",") else []
    if len(following) > len(marks):
        line = following[len(marks)]
        cents = _CENTS.match(line.text) or (is_small(line.element) and _EURO_CENTS.match(line.text))
        rest = line.text[cents.end() :] if cents else ""
        is_alone = not rest.strip(" *") or SYMBOL.match(rest.lstrip()) or rest.lstrip()[0] == "/"
        # Two signs make two amounts.
        is_alone = is_alone and not (SYMBOL.search(rest) and SYMBOL.search(parts[0][0]))
        if cents and is_alone and cents[0] not in "-–" and _levels(lines[index], line) <= 2:
            parts += [(mark.text, mark.element) for mark in marks]
            parts.append((cents[0], line.element))
            return index + 1 + len(marks), rest
    return index, ""


def _text_after(lines: Sequence[Line], index: int) -> tuple[str, Line]:
    return (
        (lines[index + 1].text, lines[index + 1]) if index + 1 < len(lines) else ("", lines[index])
    )


def _levels(one: Line, other: Line) -> int:
    """How far above the first text the two meet. Texts in a large box's blocks never do."""
    above = set(self_and_ancestors(other.element, _LEVELS))
    lineage = self_and_ancestors(one.element, _LEVELS)
    level = next((level for level, box in enumerate(lineage) if box in above), None)
    if level is None:
        return _LEVELS + 1
    is_block = not BLOCK_TAGS.isdisjoint(box.tag for box in lineage[:level])
    return _LEVELS + 1 if is_block and has_more_than(lineage[level], _MAX_BOX_ELEMENTS) else level


def _common_box(*elements: AnyElement) -> AnyElement:
    lineages = [self_and_ancestors(element, 2 * _LEVELS) for element in elements]
    shared = (box for box in lineages[0] if all(box in lineage for lineage in lineages[1:]))
    return next(shared, elements[-1])


def read_amount(amount: LineAmount, locale: str | None) -> Reading:
    reading = _reading(amount.text.rstrip(".,"), locale)
    whole, _, rest = amount.text.partition(" ")
    is_spaced = whole.isdecimal() and rest[:3].isdecimal()
    if reading.amount and is_spaced and may_end_a_name(amount.before):
        return Reading(None, reading.currency, (reading.amount, *_options(rest, locale)))
    return reading


@lru_cache(maxsize=1024)
def _reading(text: str, locale: str | None) -> Reading:
    try:
        amount, currency = read_price(text, locale)
    except InvalidValue:
        return Reading(None, shown_symbol(text), _options(text, locale))
    return Reading(amount, currency or shown_symbol(text))


def _options(text: str, locale: str | None) -> tuple[Decimal, ...]:
    numerals = NUMBER.findall(text)
    if len(numerals) == 1 and is_ambiguous(numerals[0]):
        thousands = Decimal(re.sub(r"\D", "", numerals[0]))
        return thousands, thousands.scaleb(-3)
    try:
        # "$19 99", whose cents nothing marks as such
        return (read_price("٫".join(numerals), locale).amount,)
    except InvalidValue:
        return ()
