"""Finds the day, month and year in a text, in digits or with the month's name."""

import re
from datetime import date
from functools import cache

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.locales import cldr
from pipeline_assets.extract.values.numerals import normalise

# Outside these, a year is of another calendar: Persian, Islamic or Buddhist.
_YEARS = range(1500, 2400)
_YEARS_AHEAD = 20
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)$")
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?(\d{4}|\d\d?)(?!\d)")


def find_day(text: str, locale: str | None, this_year: int) -> date | None:
    """None if the text has no complete date. `this_year` gives a two-digit year its century."""
    if match := _YEAR_FIRST.search(text) or _COMPACT.match(text):
        year, month, day = match.groups()
    elif match := _YEAR_LAST.search(text):
        year, month, day = _in_order(match[1], match[3], match[4], locale)
    elif match := _search_named(text.lower(), locale):
        text = match.string
        year, month, day = match["year"], _months(locale)[match["month"]], match["day"]
        if len(year) == 2 and _field_order(locale) not in ("dmy", "mdy"):
            raise InvalidValue("has a year of two digits: set a `locale` with a country")
    else:
        return None
    if any(map(str.isdecimal, text[: match.start()] + text[match.end() :])):
        raise InvalidValue("holds other dates or numbers too: pick one date with `regex`")
    full_year = int(year)
    if len(year) <= 2:
        latest = this_year + _YEARS_AHEAD
        full_year = latest - (latest - full_year) % 100
    if full_year not in _YEARS:
        raise InvalidValue("has a year that does not look Gregorian")
    try:
        return date(full_year, int(month), int(day))
    except ValueError:
        raise InvalidValue("is not a real date, or not in the order that `locale` says") from None


def _in_order(first: str, second: str, third: str, locale: str | None) -> tuple[str, str, str]:
    order = _field_order(locale)
    if order == "ymd" and len(first) == 2 and len(third) <= 2:
        return first, second, third
    if len(third) == 1:
        raise InvalidValue("has no year")
    if order not in ("dmy", "mdy"):
        is_either = max(int(first), int(second)) <= 12 and int(first) != int(second)
        if is_either or len(third) == 2:
            raise InvalidValue("is ambiguous: set a `locale` that says if day or month comes first")
        order = "dmy" if int(first) > 12 else "mdy"
    return (third, second, first) if order == "dmy" else (third, first, second)


def _search_named(text: str, locale: str | None) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(text) for pattern in _named_patterns(locale))), None)


@cache
def _field_order(locale: str | None) -> str | None:
    # CLDR reads plain "en" as American, which half of English sites are not.
    if locale is None or locale == "en":
        return None
    pattern = re.sub(r"'[^']*'", "", cldr(locale).date_formats["short"].pattern)
    return "".join(dict.fromkeys(re.findall("[dMy]", pattern))).lower()


@cache
def _months(locale: str | None) -> dict[str, str]:
    months = {"sept": "9"}
    for language in ("en", locale or "en"):
        for context in ("stand-alone", "format"):
            for width in ("abbreviated", "wide"):
                for number, name in cldr(language).months[context][width].items():
                    months[normalise(name.lower()).rstrip(".")] = str(number)
    return {name: number for name, number in months.items() if not name.isdecimal()}


@cache
def _named_patterns(locale: str | None) -> list[re.Pattern[str]]:
    names = "|".join(map(re.escape, sorted(_months(locale), key=len, reverse=True)))
    # Hebrew writes "in" as a letter joined to the month.
    month = rf"(?<![^\W\dב])(?P<month>{names})(?![^\W\d]|'[^\W\d])(?!(?<=\d)\d)"
    day = r"(?<!\d)(?P<day>\d\d?)(?!\d)"
    year = r"(?<!\d)(?P<year>\d{4})(?!\d)"
    short_year = r"(?P<year>\d\d)(?!\d)"
    # Room for "th of", " de " or ". gada ".
    gap = r"\D{0,8}?"
    return [
        re.compile(pattern)
        for pattern in (
            day + gap + month + gap + year,
            month + gap + day + gap + year,
            year + gap + month + gap + day,
            year + gap + day + gap + month,
            day + "[- ]" + month + r"\.?[- ]'?" + short_year + "$",
        )
    ]
