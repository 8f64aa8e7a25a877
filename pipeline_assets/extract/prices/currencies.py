"""Recognises a currency beside a number, and settles which one a shared sign such as `$` means.

Babel is imported on first use: the common signs need none of it.
"""

import re
from functools import cache, lru_cache

from pipeline_assets.extract.prices.currency_signs import SIGNS, SMALL_UNITS, WORDLIKE_CODES, Sign
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.locales import cldr, countries, decimal_mark
from pipeline_assets.extract.values.numerals import normalise

_MAX_SIGN_LENGTH = 10
_SPACED_DOLLAR = re.compile(r"^(\w{2,3}) \$$|^\$ (\w{2,3})$")


@lru_cache(maxsize=4096)
def lookup_sign(spelling: str, locale: str | None) -> Sign | None:
    spelling = _SPACED_DOLLAR.sub(lambda match: match[0].replace(" ", ""), spelling)
    spelling = spelling.removesuffix(".")
    sign = SIGNS.get(spelling) or (SIGNS.get(spelling.lower()) if len(spelling) > 1 else None)
    local = _local_symbols(locale).get(spelling) if locale else None
    if local and not (sign and local in sign.codes and not sign.hundredths):
        return Sign((local,))
    if sign:
        return sign
    code = spelling.strip("$") if len(spelling) == 4 else spelling
    if len(code) == 3 and code.isalpha():
        if code in _codes_ever_used():
            return Sign((code,))
        if code.upper() in _codes_in_use() and code.upper() not in WORDLIKE_CODES:
            return Sign((code.upper(),))
    return None


@lru_cache(maxsize=4096)
def leading_sign(text: str, locale: str | None) -> tuple[Sign | None, str]:
    """The longest sign that the text starts with, and the text after it."""
    for end in range(min(len(text), _MAX_SIGN_LENGTH), 0, -1):
        if not _splits_word(text, end) and (sign := lookup_sign(text[:end], locale)):
            return sign, text[end:]
    return None, text


@lru_cache(maxsize=4096)
def trailing_sign(text: str, locale: str | None) -> tuple[Sign | None, str]:
    """The longest sign that the text ends with, and the text before it."""
    for start in range(max(0, len(text) - _MAX_SIGN_LENGTH), len(text)):
        if not _splits_word(text, start) and (sign := lookup_sign(text[start:], locale)):
            # Cents follow their number. In front, "¢" stands in for the colón or the cedi.
            if sign.hundredths:
                return (Sign(("CRC", "GHS"), False), text[:start]) if "¢" in text else (None, text)
            return sign, text[:start]
    return None, text


def combine_signs(first: Sign | None, second: Sign | None) -> Sign | None:
    """Combine two signs on one amount, as in `$5 CAD`."""
    if first is None or second is None or first == second:
        return first or second
    codes = tuple(code for code in first.codes if code in second.codes)
    if not codes:
        raise InvalidValue("names two currencies for one amount")
    return Sign(codes, len(codes) == 1, first.hundredths or second.hundredths)


@lru_cache(maxsize=4096)
def resolve_currency(sign: Sign | None, setting: str | None, locale: str | None) -> str | None:
    """The ISO code of a sign: its only one, else the setting's, else the locale's."""
    if sign and len(sign.codes) == 1:
        return sign.codes[0]
    stated = read_currency(setting, locale) if setting else None
    if sign is None or stated in sign.codes:
        return stated
    local = _codes_in_use(locale).intersection(sign.codes) if locale else frozenset()
    if len(local) == 1:
        return next(iter(local))
    return sign.codes[0] if sign.has_default else None


@lru_cache(maxsize=1024)
def read_currency(text: str, locale: str | None) -> str | None:
    """The ISO 4217 code that a code, symbol or short label names, if it names just one."""
    text = normalise(text)
    if text.upper() in WORDLIKE_CODES:
        return text.upper()
    sign = lookup_sign(text, locale)
    if sign is None:
        try:
            for word in re.split(r"[\s\d,:()]+", text):
                found = lookup_sign(word, locale)
                if found and not found.hundredths:
                    sign = combine_signs(sign, found)
        except InvalidValue:
            return None
    return resolve_currency(sign, None, locale)


@cache
def decimal_places(code: str) -> int:
    from babel.numbers import get_currency_precision

    return get_currency_precision(code)


def has_thousandths(code: str) -> bool:
    """Whether a price in it may run to three decimals, as those of fuel and small parts do."""
    return code not in SMALL_UNITS and decimal_places(code) > 0


@cache
def home_decimal_mark(code: str) -> str | None:
    """The decimal mark of the countries that use the currency, if they agree."""
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global

    # These three are also used in a few places that write numbers the other way.
    if code in ("USD", "GBP", "EUR"):
        return "," if code == "EUR" else "."
    marks = set()
    for country in get_global("all_currencies").get(code, ()):
        try:
            marks.add(decimal_mark(str(Locale.parse(f"und_{country}"))))
        except UnknownLocaleError:
            continue
    return marks.pop() if len(marks) == 1 else None


def _splits_word(text: str, index: int) -> bool:
    # Chinese, Japanese and Korean put no spaces around a currency.
    pair = text[index - 1 : index + 1] if index else ""
    return len(pair) == 2 and pair.isalpha() and max(pair) < "\u2e80"


@cache
def _codes_ever_used() -> frozenset[str]:
    from babel.core import get_global

    return frozenset(get_global("all_currencies")) - {"XXX", "XTS"}


@cache
def _codes_in_use(locale: str | None = None) -> frozenset[str]:
    """Legal tender in the locale's countries or, with no locale, anywhere."""
    from babel.core import get_global

    # Not get_territory_currencies: its answer depends on today's date, and parsing must not.
    histories = get_global("territory_currencies")
    return frozenset(
        code
        for country in (countries(locale) if locale else histories)
        for code, _, withdrawn, is_tender in histories.get(country, ())
        if is_tender and withdrawn is None
    )


@cache
def _local_symbols(locale: str) -> dict[str, str]:
    """CLDR's symbols in this locale, such as `L` in Honduras or `$ US` in Quebec."""
    return {
        normalise(symbol).removesuffix("."): code
        for code, symbol in cldr(locale).currency_symbols.items()
        if code in _codes_in_use() and normalise(symbol)
    }
