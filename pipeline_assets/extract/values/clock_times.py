"""Finds the time of day in a text, with its zone if one is written."""

import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.extract.values.locales import cldr
from pipeline_assets.extract.values.numerals import normalise

# Not CST, IST or BST, each of which names several zones.
_HOURS_FROM_UTC = {
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1},
    **{"MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_SEASONAL_ZONES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
_ZONE = re.compile(
    r" ?\(?(?:(?:GMT|UTC)(?P<short>[-+]\d\d?)(?![\d:])"
    r"|(?:GMT|UTC)? ?(?P<hours>[-+]\d\d?):?(?P<minutes>[0-5]\d)(?!\d)(?: \([^)]*\))?"
    r"|(?P<name>[A-Za-z]+/[A-Za-z_/]+|[A-Z]{2,5}|Z|(?i:utc|gmt|[ecmp][sd]t|ces?t))\b)\)?"
)
# "10:00-11:00" would otherwise pass for an offset from UTC.
_END_OF_RANGE = re.compile(r" ?[-–] ?\d\d?:\d\d")
# Nordic sites write "kl. 15.05". Only the prefix distinguishes that from a day and month.
_DOTTED_TIME = re.compile(r"(\d{4},?|\bklo?\.?) (\d\d?)\.(\d\d)(?:\.(\d\d))?$")
_ZONE_IN_WORDS = re.compile(r"\b(?:eastern|central|mountain|pacific|\w+ time)\b", re.IGNORECASE)


class Clock(NamedTuple):
    time: time
    # An offset, a zone's name or abbreviation, or None for the source's own zone.
    zone: timedelta | str | None


def split_clock(text: str, locale: str | None) -> tuple[Clock | None, str]:
    """The time of day, and the text without it."""
    if dotted := _DOTTED_TIME.search(text):
        text = f"{text[: dotted.end(1)]} {dotted[2]}:{dotted[3]}:{dotted[4] or '00'}"
    match = _clock_pattern(locale).search(text)
    if match is None:
        return None, text
    hour = int(match["hour"])
    if meridiem := match["half_before"] or match["half_after"]:
        is_afternoon = _meridiems(locale)[meridiem.lower()]
        if hour > 12 and not is_afternoon:
            raise InvalidValue("is not a real time of day")
        hour = hour % 12 + 12 * is_afternoon if hour <= 12 else hour
    microseconds = int((match["fraction"] or "")[:6].ljust(6, "0"))
    after = text[match.end() :]
    if not match["second"] and _END_OF_RANGE.match(after):
        raise InvalidValue("holds a range of times")
    if not meridiem and hour <= 12 and _stray_meridiem(locale).search(text):
        raise InvalidValue("does not say clearly if the time is before or after noon")
    zone, rest = _split_zone(after)
    try:
        clock = time(hour, int(match["minute"] or 0), int(match["second"] or 0), microseconds)
    except ValueError:
        raise InvalidValue("is not a real time of day") from None
    return Clock(clock, zone), f"{text[: match.start()]} {rest}".strip(" ,")


def in_utc(local: datetime, zone: timedelta | str | None, source_zone: ZoneInfo) -> datetime:
    """Convert a wall-clock time to UTC."""
    if isinstance(zone, timedelta):
        return (local - zone).replace(tzinfo=UTC)
    if zone:
        # The abbreviation also disambiguates a time that a clock change repeats.
        for fold in (0, 1):
            moment = local.replace(tzinfo=source_zone, fold=fold)
            if moment.tzname() == zone:
                return moment.astimezone(UTC)
    moment = local.replace(tzinfo=_zone_named(zone) if zone else source_zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise InvalidValue("is a time that a clock change skips or repeats")
    return moment.astimezone(UTC)


def _zone_named(name: str) -> tzinfo:
    if name in _HOURS_FROM_UTC:
        return timezone(timedelta(hours=_HOURS_FROM_UTC[name]))
    if name in _SEASONAL_ZONES or "/" in name:
        try:
            return ZoneInfo(_SEASONAL_ZONES.get(name, name))
        except (KeyError, ValueError, OSError):
            pass
    raise InvalidValue("names an unknown or ambiguous time zone: set `timezone` to it")


def _split_zone(text: str) -> tuple[timedelta | str | None, str]:
    match = _ZONE.match(text)
    if match is None:
        in_words = _ZONE_IN_WORDS.search(text)
        return in_words[0] if in_words else None, text
    rest = text[match.end() :]
    if name := match["name"]:
        return name if "/" in name else name.upper(), rest
    hours = match["short"] or match["hours"]
    if abs(int(hours)) > 14:
        return None, text
    offset = timedelta(hours=abs(int(hours)), minutes=int(match["minutes"] or 0))
    return -offset if hours[0] == "-" else offset, rest


@cache
def _meridiems(locale: str | None) -> dict[str, bool]:
    """Words for before and after noon, and whether each means after."""
    meridiems = {"am": False, "a.m.": False, "a.m": False, "pm": True, "p.m.": True, "p.m": True}
    meridiems |= dict.fromkeys(["上午", "凌晨", "午前", "오전"], False)
    meridiems |= dict.fromkeys(["下午", "晚上", "午後", "오후"], True)
    periods = cldr(locale).day_periods["format"]["abbreviated"] if locale else {}
    for period, word in periods.items():
        if period.startswith(("am", "pm", "morning", "afternoon", "evening")):
            meridiems[normalise(word.lower())] = not period.startswith(("am", "morning"))
    if locale and cldr(locale).language == "de":
        # There it means "on": "12:30 am 3. März".
        del meridiems["am"]
    return meridiems


@cache
def _stray_meridiem(locale: str | None) -> re.Pattern[str]:
    """A word for before or after noon that stands apart from the time."""
    words = map(re.escape, _meridiems(locale))
    return re.compile(rf"afternoon|evening|night|\b(?:{'|'.join(words)})(?!\w)", re.IGNORECASE)


@cache
def _clock_pattern(locale: str | None) -> re.Pattern[str]:
    meridiems = "|".join(map(re.escape, sorted(_meridiems(locale), key=len, reverse=True)))
    # Only other scripts put the word in front of the time.
    leading = (
        "|".join(re.escape(word) for word in _meridiems(locale) if not word.isascii()) or "(?!)"
    )
    after = rf" ?(?:{meridiems})(?![^\W\d])"
    return re.compile(
        rf"(?:(?P<half_before>{leading}) ?)?T?(?<![\d:.])(?P<hour>\d\d?)"
        rf"(?:(?::| ?h ?|[時时시] ?|\.(?=\d\d(?:{after}| Uhr)))(?P<minute>\d\d)[分분]?"
        r"(?::(?P<second>\d\d)(?:\.(?P<fraction>\d+))?)?(?![\d:])"
        rf"|(?={after}))(?: ?(?P<half_after>{meridiems})(?![^\W\d]))?(?: Uhr)?",
        re.IGNORECASE,
    )
