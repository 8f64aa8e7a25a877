"""The `int` and `decimal` types: the one number in a text."""

import re
from decimal import Decimal

from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.locales import decimal_mark
from pipeline_assets.extract.values.numerals import (
    NUMERAL,
    is_ambiguous,
    normalise,
    numeral_value,
    refuse_if_scaled,
    structured_value,
)

_BIGINT = range(-(2**63), 2**63)
_SIMPLE_DECIMAL = re.compile(r"-?[0-9]{1,18}(?:\.[0-9]{1,2})?")
# As R, pandas and spreadsheets write it. Without its sign, `1e3` may be a code.
_SCIENTIFIC = re.compile(r"-?[0-9](?:[.,][0-9]{1,18})?[eE][+-][0-9]{2}")
# A hyphen that follows a word, as in "SKU-12", is no minus.
_MINUS = re.compile(r"(?<![\w-])[-–](?:[$€£¥₹] ?)?$")
_LOOSE_DASH = re.compile(r"[-–] [$€£¥₹]? ?")
_MINUS_REACH = 3


def read_int(raw: Raw, locale: str | None) -> int:
    if isinstance(raw, str) and len(raw) <= 18 and raw.isdecimal():
        return int(raw)
    # No site writes a count with a decimal comma and three places, so "1,299" needs no locale.
    value = _number(raw, locale, comma_groups=True)
    whole = int(value)
    if whole != value:
        raise InvalidValue("is not a whole number")
    if whole not in _BIGINT:
        raise InvalidValue("is too large for `int`: use `text`")
    return whole


def read_decimal(raw: Raw, locale: str | None) -> Decimal:
    if isinstance(raw, str) and _SIMPLE_DECIMAL.fullmatch(raw):
        return Decimal(raw)
    if isinstance(raw, str) and _SCIENTIFIC.fullmatch(raw):
        return structured_value(Decimal(raw.replace(",", ".")))
    return _number(raw, locale, comma_groups=False)


def _number(raw: Raw, locale: str | None, *, comma_groups: bool) -> Decimal:
    if not isinstance(raw, str):
        return structured_value(raw)
    text = normalise(raw)
    value = None
    previous_end = 0
    for match in NUMERAL.finditer(text):
        refuse_if_scaled(text, match.end())
        numeral = match[0]
        mark = None
        if is_ambiguous(numeral):
            mark = decimal_mark(locale) if locale else None
            if mark is None and comma_groups and "," in numeral:
                mark = "."
        found = numeral_value(numeral, mark)
        if is_negative(text, match.start()):
            found = found.copy_negate()
        # "5 out of 5" repeats a number, while "10:10" and "2 x 2" are made of two.
        between = text[previous_end : match.start()]
        if value is not None and (found != value or len(between.strip()) < 2):
            raise InvalidValue("holds several numbers: pick one with `regex`")
        value, previous_end = found, match.end()
    if value is None:
        raise InvalidValue("holds no number")
    return value


def is_negative(text: str, start: int) -> bool:
    if _LOOSE_DASH.fullmatch(text, 0, start):
        raise InvalidValue("starts with a dash that may or may not be a minus")
    return _MINUS.search(text, max(0, start - _MINUS_REACH), start) is not None
