from datetime import UTC, date, datetime

import pytest

from pipeline_assets.extract.values.dates import read_date, read_datetime
from pipeline_assets.extract.values.invalid import InvalidValue

# In New York it is 22:30 on the 9th, a day after the clocks went forward.
NOW = datetime(2026, 3, 10, 2, 30, tzinfo=UTC)
ZONE = "America/New_York"


@pytest.mark.parametrize(
    ("raw", "locale", "expected"),
    [
        ("2026-03-04", "de_DE", "2026-03-04"),
        (20260304, None, "2026-03-04"),
        ("03/04/2026", "en_US", "2026-03-04"),
        ("03/04/2026", "en_GB", "2026-04-03"),
        ("25/12/2026", None, "2026-12-25"),
        ("04-Mar-99", "en_GB", "1999-03-04"),
        ("Posted on March 3rd, 2026", None, "2026-03-03"),
        ("mar, 3 feb 2026", "es", "2026-02-03"),
        ("2026年3月4日", None, "2026-03-04"),
        ("today", None, "2026-03-09"),
        ("gestern", "de", "2026-03-08"),
        ("a week ago", None, "2026-03-02"),
        ("2026-03-04T02:00:00Z", None, "2026-03-03"),
        ("2026-03-04T00:00:00Z", None, "2026-03-04"),
        ("2026-03-04T01:00:00+01:00", None, "2026-03-04"),
    ],
)
def test_date(raw, locale, expected):
    assert read_date(raw, locale, ZONE, NOW) == date.fromisoformat(expected)


@pytest.mark.parametrize(
    ("raw", "locale", "reason"),
    [
        ("03/04/2026", None, "ambiguous"),
        ("03/04/2026", "en", "ambiguous"),
        ("25/12/26", None, "ambiguous"),
        ("25/12/2026", "en_US", "not in the order"),
        ("2026-02-30", None, "not a real date"),
        ("March 2026", None, "no whole date"),
        ("March 3", None, "no whole date"),
        ("Monday", None, "no whole date"),
        ("10:30", None, "no whole date"),
        (True, None, "no whole date"),
        ("3-5 March 2026", None, "other dates"),
        ("4/3/2569", "th_TH", "Gregorian"),
        ("2 months ago", None, "vague"),
        ("1 year 2 days ago", None, "vague"),
        ("letzte Woche", "de", "vague"),
        ("3 days", None, "length of time"),
    ],
)
def test_date_refusals(raw, locale, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_date(raw, locale, ZONE, NOW)


@pytest.mark.parametrize(
    ("raw", "locale", "expected"),
    [
        ("2026-03-04T10:00:00+05:30", None, "2026-03-04 04:30"),
        ("2026-03-04 10:00", None, "2026-03-04 15:00"),
        ("Tue, 03 Mar 2026 10:00:00 +0100", None, "2026-03-03 09:00"),
        ("March 3, 2026 at 5pm", None, "2026-03-03 22:00"),
        ("March 3, 2026 12:15 a.m. PT", None, "2026-03-03 08:15"),
        ("November 1, 2026 1:30 AM EST", None, "2026-11-01 06:30"),
        ("12:30 am 3. März 2026", "de", "2026-03-03 17:30"),
        ("le 3 mars 2026 à 14h30", "fr", "2026-03-03 19:30"),
        ("4.3.2026 klo 15.05", "fi", "2026-03-04 20:05"),
        ("2026年3月4日 午後3:05", None, "2026-03-04 20:05"),
        (1772591400, None, "2026-03-04 02:30"),
        ("1772591400000", None, "2026-03-04 02:30"),
        ("Posted 2 hours ago", None, "2026-03-10 00:30"),
        ("48 hours ago", None, "2026-03-08 02:30"),
        ("yesterday at 10:30", None, "2026-03-08 14:30"),
        ("just now", None, "2026-03-10 02:30"),
    ],
)
def test_datetime(raw, locale, expected):
    moment = read_datetime(raw, locale, ZONE, NOW)
    assert moment == datetime.fromisoformat(expected + "Z")
    assert moment.tzinfo is UTC


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        ("2026-03-04", "no time of day"),
        ("yesterday", "no time of day"),
        ("2026-03-08 02:30", "clock change"),
        ("2026-11-01 01:30", "clock change"),
        ("March 3, 2026 10:00 CST", "time zone"),
        ("March 3, 2026 10:00 Pacific Time", "time zone"),
        ("March 3, 2026 10:00-11:00", "range of times"),
        ("March 3, 2026, 10:30 at night", "before or after noon"),
        ("March 3, 2026 25:00", "not a real time"),
    ],
)
def test_datetime_refusals(raw, reason):
    with pytest.raises(InvalidValue, match=reason):
        read_datetime(raw, None, ZONE, NOW)


def test_the_source_zone_settles_a_shared_abbreviation():
    moment = read_datetime("March 3, 2026 10:00 CST", None, "Asia/Shanghai", NOW)
    assert moment == datetime(2026, 3, 3, 2, tzinfo=UTC)
