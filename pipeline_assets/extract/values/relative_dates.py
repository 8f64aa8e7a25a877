"""Parses a relative date, such as "3 days ago" or "gestern", to an offset from now."""

import re
from datetime import datetime, timedelta
from functools import cache, lru_cache

from dateparser.data.languages_info import language_order
from dateparser.date import DateDataParser

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.locales import cldr

# dateparser rebuilds its tables for each new base, so phrases are measured from a fixed one.
_BASE = datetime(2000, 1, 15, 12)
_SHORTEST_MONTH = timedelta(days=28)
_FURTHEST = timedelta(days=36_500)
_COUNT = re.compile(r"\d+|\b(?:an?|one)\b", re.IGNORECASE)
_LABEL = re.compile(
    r"^(?:[^\d:]+: |(?:last )?(?:posted|updated|published|added|listed|edited) )", re.IGNORECASE
)
_OPEN_ENDED = re.compile(r"[+<>]|\d ?[-–] ?\d|\b(?:over|than|last|next|this)\b", re.IGNORECASE)
# dateparser reads a bare "3 days" as past, and "5m" could be minutes or months.
_NO_DIRECTION = re.compile(r"\d+ ?[^\W\d]+\.?")


@lru_cache(maxsize=4096)
def relative_offset(text: str, locale: str | None) -> timedelta | None:
    phrase = _LABEL.sub("", text)
    try:
        found = _parser(locale).get_date_data(phrase)
    except (OverflowError, ValueError):
        return None
    if found.date_obj is None or found.date_obj.tzinfo:
        return None
    offset = found.date_obj - _BASE
    counts = len(_COUNT.findall(phrase))
    is_vague = (
        found.period in ("month", "year")
        # "Last week", and "1 year 2 days ago", whose period is given as a day.
        or (found.period == "week" and not counts)
        or (counts > 1 and abs(offset) >= _SHORTEST_MONTH)
        or abs(offset) > _FURTHEST
    )
    if is_vague or _OPEN_ENDED.search(phrase):
        raise InvalidValue("is too vague to give a day")
    if phrase.isascii() and _NO_DIRECTION.fullmatch(phrase):
        raise InvalidValue("is a length of time, not a date")
    return offset


@cache
def _parser(locale: str | None) -> DateDataParser:
    language = cldr(locale).language if locale else "en"
    return DateDataParser(
        languages=list(dict.fromkeys([language if language in language_order else "en", "en"])),
        use_given_order=True,
        try_previous_locales=False,
        settings={"PARSERS": ["relative-time"], "RELATIVE_BASE": _BASE, "TIMEZONE": "UTC"},
    )
