"""Keeps a wrong clock from filing a crawl before those that the archive already has."""

from datetime import UTC, date, datetime, timedelta

from pipeline_assets.archive.crawls import crawls_on, day_folders
from pipeline_assets.sources.source import Source


def future_days(source: Source) -> list[date]:
    """The archived days that have not begun, by this clock and the source's time zone."""
    archive, today = source.project.archive(source.name), source.today()
    return [
        day
        for day in day_folders(archive)
        if day > today and any((archive / str(day)).glob("*/*.json"))
    ]


def future_days_notice(source: Source) -> str:
    """Says why today cannot be fetched; "" if it can."""
    if not (days := future_days(source)):
        return ""
    return (
        f"{source.name} has a crawl of {days[-1]}, but by this clock it is {source.today()} in "
        f"{source.spec.timezone}, so today is not fetched. If the clock is behind, set it. If "
        "`timezone` was moved west, wait for that day to begin. If the clock was ahead for that "
        f"crawl: pipeline drop {source.name} --from {days[0]}"
    )


def start_time(source: Source, day: date) -> datetime:
    """Now, or just after the day's last crawl if that is later: crawls are ordered by this."""
    now = datetime.now(UTC)
    if not (crawls := crawls_on(source.project.archive(source.name), day)):
        return now
    try:
        last = datetime.fromisoformat(crawls[-1].id).astimezone(UTC)
    except ValueError:
        return now
    return max(now, last + timedelta(microseconds=1))
