"""How new a shop's listings should be on a day."""

from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.sources.cron import cron_line, previous_tick
from pipeline_assets.sources.source import Source


def due_day(source: Source, day: date) -> date:
    """The newest day that the shop should have by then. Without a schedule, that is every day."""
    if not source.is_scheduled:
        return day
    zone, line = source.spec.timezone, cron_line(source.spec.schedule, source.name)
    until = min(datetime.now(UTC), datetime.combine(day, datetime.max.time(), ZoneInfo(zone)))
    crawled = (d for d in day_folders(source.project.archive(source.name)) if d <= day)
    return max(source.day_of(previous_tick(line, zone, until)), *crawled, date.min)
