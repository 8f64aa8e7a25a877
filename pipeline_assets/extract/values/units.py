"""Recognises a unit of measure in a site's text, and converts between units."""

import re
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from pipeline_assets.extract.values.locales import cldr, countries
from pipeline_assets.extract.values.numerals import NUMERAL, normalise
from pipeline_assets.sources.unit_names import UNITS, spelling_key, spellings_of

if TYPE_CHECKING:
    from pint import UnitRegistry

_US_OR_IMPERIAL = ("fluid_ounce", "pint", "quart", "gallon")
_IMPERIAL_COUNTRIES = frozenset({"GB", "IE", "CA", "AU", "NZ"})
# No more letters follow, unless they are the `x` of "20cmx30cm" or of a script without spaces.
_WORD_END = r"(?!(?![xх] ?\d)[^\W\d_\u0e00-\u0eff\u3000-\ud7ff]|[²³])"
# "5 in stock" and "2 in 1" have no inches.
_NOT_A_WORD = {"in": r"(?![ -](?!x\b)\w)"}


class UnitFinder:
    """Knows the English spellings of units, and those of one locale."""

    def __init__(self, locale: str | None) -> None:
        self._exact: dict[str, list[str]] = {}
        self._folded: dict[str, list[str]] = {}
        patterns = set()
        for unit in UNITS:
            for spelling in (*spellings_of(unit), *_local_spellings(unit, locale)):
                key = spelling_key(spelling)
                for units in (
                    self._exact.setdefault(key, []),
                    self._folded.setdefault(key.casefold(), []),
                ):
                    units += [unit] * (unit not in units)
                patterns.add((-len(key), _pattern(spelling)))
        longest_first = "|".join(pattern for _, pattern in sorted(patterns))
        self._unit = re.compile(rf"[ -]?({longest_first}){_WORD_END}", re.IGNORECASE)

    def at(self, text: str, position: int) -> tuple[list[str], int]:
        """What the unit that begins there may be, as `m` may be metres or minutes; and its end."""
        if not (match := self._unit.match(text, position)):
            return [], position
        key = spelling_key(match[1])
        return self._exact.get(key) or self._folded.get(key.casefold(), []), match.end()


@cache
def unit_finder(locale: str | None) -> UnitFinder:
    return UnitFinder(locale)


@lru_cache(maxsize=4096)
def unit_of_number(text: str, locale: str | None) -> str | None:
    """The unit of measure that follows the first number, if any does."""
    text = normalise(text)
    number = NUMERAL.search(text)
    has_more = number and number.end() < len(text)
    units = unit_finder(locale).at(text, number.end())[0] if number and has_more else []
    return units[0] if units and units[0] != "count" else None


def _pattern(spelling: str) -> str:
    words = (re.escape(word) for word in re.split(r"[ .]+", spelling.strip(".")))
    pattern = r"\.? ?".join(words) + _NOT_A_WORD.get(spelling, "")
    # The 2 of "1m20" is no power.
    return re.sub("[2²]$", r"(?:²|2(?!\\d))", re.sub("[3³]$", r"(?:³|3(?!\\d))", pattern))


def _local_spellings(unit: str, locale: str | None) -> set[str]:
    if not locale or not UNITS[unit].cldr:
        return set()
    # Babel's `format_unit` gives one form at a time, and reading needs them all.
    lengths = cldr(locale)._data["unit_patterns"].get(UNITS[unit].cldr, {})
    forms = (form for length in ("long", "short") for form in lengths.get(length, {}).values())
    return {" ".join(form[3:].split()) for form in forms if form.startswith("{0}")} - {""}


def is_undecided(unit: str, locale: str | None) -> bool:
    """Whether it differs between the US and the UK, and the locale names no country."""
    return unit in _US_OR_IMPERIAL and not (locale and len(countries(locale)) == 1)


def convert(amount: Decimal, unit: str, to: str, locale: str | None) -> Decimal:
    """An undecided unit is taken as the US one."""
    if unit == to:
        return amount
    scale, offset = _conversion(unit, to, locale)
    return amount * scale + offset


@cache
def _conversion(unit: str, to: str, locale: str | None) -> tuple[Decimal, Decimal]:
    unit, to = _in_locale(unit, locale), _in_locale(to, locale)
    zero, one = (_registry().Quantity(Fraction(n), unit).m_as(to) for n in (0, 1))
    scale, offset = (
        Decimal(n.numerator) / n.denominator for n in map(Fraction, (one - zero, zero))
    )
    return scale, offset


def _in_locale(unit: str, locale: str | None) -> str:
    is_imperial = locale and unit in _US_OR_IMPERIAL and {*countries(locale)} <= _IMPERIAL_COUNTRIES
    return f"imperial_{unit}" if is_imperial else unit


@cache
def _registry() -> "UnitRegistry[Fraction]":
    # Imported late: a site that writes the wanted unit needs no conversion.
    from pint import UnitRegistry

    return UnitRegistry(non_int_type=Fraction)
