"""A source's `schedule`, checked without importing Dagster."""

import zlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice, pairwise
from typing import Annotated
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator

from pipeline_assets.sources.base_model import SpecError

_CLOCK_CHANGE = timedelta(hours=2)


def _schedule(written: str) -> str:
    line = " ".join(written.lower().split()).removeprefix("@")
    if line in ("daily", "hourly"):
        return line
    try:
        if len(line.split()) == 5 and next(CronSim(line, datetime(2000, 1, 1)), None):
            return line
    except CronSimError:
        pass
    raise SpecError(
        f"`{written}` is not a schedule. Write daily, hourly, or a cron line of minute, hour, "
        'day, month and weekday, such as "17 6 * * *".'
    )


def cron_line(schedule: str | None, source_name: str) -> str:
    """`daily` and `hourly` get a minute of the source's own, so that sources are spread out."""
    hour, minute = divmod(zlib.crc32(source_name.encode()) % 120, 60)
    # From 04:00 on, which no daylight-saving change skips or repeats.
    lines = {"daily": f"{minute} {4 + hour} * * *", "hourly": f"{minute} * * * *"}
    return lines.get(schedule or "daily", schedule or "")


def next_tick(line: str, timezone: str, after: datetime) -> datetime:
    return next(tick for tick in _ticks(line, timezone, after - _CLOCK_CHANGE) if tick > after)


def previous_tick(line: str, timezone: str, now: datetime) -> datetime:
    """The latest one at or before `now`."""
    ticks = _ticks(line, timezone, now + _CLOCK_CHANGE, reverse=True)
    return next(tick for tick in ticks if tick <= now)


def _ticks(line: str, timezone: str, start: datetime, reverse: bool = False) -> Iterator[datetime]:
    """In UTC, as Dagster's scheduler fires them."""
    zone = ZoneInfo(timezone)
    if line.split()[1] == "*":
        yield from (tick.astimezone(UTC) for tick in CronSim(line, start.astimezone(zone), reverse))
        return
    for time in CronSim(line, start.astimezone(zone).replace(tzinfo=None), reverse):
        # A time that the clocks skip runs after the gap, and one that they repeat the second time.
        while (tick := time.replace(tzinfo=zone, fold=1).astimezone(UTC)).astimezone(
            zone
        ).hour != time.hour:
            time += timedelta(minutes=1)
        yield tick


def longest_gap(line: str) -> timedelta:
    """Between two ticks, to within an hour."""
    return _longest_gap_on_the_hour(f"0 {line.partition(' ')[2]}")


@cache
def _longest_gap_on_the_hour(line: str) -> timedelta:
    # Enough ticks for a week of an hourly line, or a year of a daily one.
    ticks = islice(CronSim(line, datetime(2000, 1, 1)), 400)
    return max(later - earlier for earlier, later in pairwise(ticks))


Schedule = Annotated[str, AfterValidator(_schedule)]
