"""The `date` and `datetime` types. A part that the text lacks is never filled in."""

import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pipeline_assets.extract.values.calendar_days import find_day
from pipeline_assets.extract.values.clock_times import Clock, in_utc, split_clock
from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.numerals import normalise

_MAX_TEXT_LENGTH = 200
_NO_DATE = "holds no whole date (day, month and year), or needs `locale` for its language"
_ISO_DATETIME = re.compile(r"[12]\d{3}-?\d\d-?\d\d[T ]\d\d:?\d\d[\d:.,]*(?:Z|[-+][\d:]+)?")
# Seconds or milliseconds since 1970. Shorter numbers are more likely to be something else.
_TIMESTAMP = re.compile(r"([1-9]\d{8,9}(?:\.\d+)?)|([1-9]\d{11,12})")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)


class _ParsedDate(NamedTuple):
    day: date
    clock: Clock | None


def read_date(raw: Raw, locale: str | None, timezone: str, now: datetime) -> date:
    """The day as written. A time in UTC is taken as a timestamp, and converted to `timezone`."""
    zone = ZoneInfo(timezone)
    day, clock = _read(raw, locale, zone, now)
    # Midnight UTC is how many APIs write a plain date.
    if clock and clock.zone in (timedelta(), "Z", "UTC", "GMT") and clock.time != time():
        return datetime.combine(day, clock.time, UTC).astimezone(zone).date()
    return day


def read_datetime(raw: Raw, locale: str | None, timezone: str, now: datetime) -> datetime:
    """The moment, in UTC. A time without a zone is in `timezone`."""
    zone = ZoneInfo(timezone)
    day, clock = _read(raw, locale, zone, now)
    if clock is None:
        raise InvalidValue("has no time of day: use `type: date`")
    return in_utc(datetime.combine(day, clock.time), clock.zone, zone)


def _read(raw: Raw, locale: str | None, zone: ZoneInfo, now: datetime) -> _ParsedDate:
    text = normalise(str(raw))
    if len(text) > _MAX_TEXT_LENGTH:
        raise InvalidValue("is too long to be a date: narrow the selector")
    if stamp := _TIMESTAMP.fullmatch(text):
        microseconds = Decimal(stamp[0]) * (1_000_000 if stamp[1] else 1000)
        return _from_datetime(_EPOCH + timedelta(microseconds=int(microseconds)))
    if _ISO_DATETIME.fullmatch(text):
        try:
            return _from_datetime(datetime.fromisoformat(text))
        except ValueError:
            raise InvalidValue("is not a real date and time") from None
    clock, rest = split_clock(text, locale)
    if day := find_day(rest, locale, now.year):
        return _ParsedDate(day, clock)
    return _relative(now.astimezone(zone), rest, clock, locale)


def _relative(now: datetime, phrase: str, clock: Clock | None, locale: str | None) -> _ParsedDate:
    # dateparser is slow to import, and most sources never need it.
    from pipeline_assets.extract.values.relative_dates import relative_offset

    offset = relative_offset(phrase, locale)
    if offset is None:
        raise InvalidValue(_NO_DATE)
    # "3 days ago" counts from the fetch, while "yesterday" names a day and no time in it.
    is_counted = offset % _DAY or "now" in phrase.lower() or any(map(str.isdecimal, phrase))
    if clock is None and is_counted:
        return _from_datetime((now.astimezone(UTC) + offset).astimezone(now.tzinfo))
    return _ParsedDate(now.date() + offset, clock)


def _from_datetime(moment: datetime) -> _ParsedDate:
    return _ParsedDate(moment.date(), Clock(moment.time(), moment.utcoffset()))
