"""When a source is due, by the clock that Dagster's scheduler uses."""

import zlib
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from dagster._utils.schedules import get_latest_completed_cron_tick

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.cron import cron_line, next_tick
from pipeline_assets.sources.source import Source


def last_tick(source: Source, now: datetime) -> datetime:
    line = cron_line(source.spec.schedule, source.name)
    return get_latest_completed_cron_tick(line, now, source.spec.timezone).astimezone(UTC)


def splayed(source: Source, tick: datetime) -> datetime:
    """A moment soon after the tick, well before both midnight and the next tick."""
    spec = source.spec
    tomorrow = source.day_of(tick) + timedelta(days=1)
    midnight = datetime.combine(tomorrow, time(), ZoneInfo(spec.timezone)).astimezone(UTC)
    limit = min(midnight, next_tick(cron_line(spec.schedule, source.name), spec.timezone, tick))
    window = min(timedelta(seconds=spec.splay), (limit - tick) / 2)
    return tick + window * (zlib.crc32(f"{source.name} {tick.timestamp()}".encode()) / 2**32)


def has_crawled_since(source: Source, moment: datetime) -> bool:
    """Whether today's latest crawl got its pages, and was at work at that moment or later."""
    ledger = Ledger.of(source)
    if not (crawls := ledger.crawls(source.today())):
        return False
    manifest, verdict = crawls[-1].manifest(), ledger.verdict(crawls[-1])
    blockers = [result.name for result in verdict.blockers] if verdict else []
    if manifest.state != "finished" or "fetch_errors" in blockers:
        return False
    if manifest.started_at >= moment:
        return True
    # A resumed crawl keeps the time when it began, so its pages tell when it ended.
    pages = crawls[-1].entries().values()
    return any(datetime.fromisoformat(page.fetched_at) >= moment for page in pages)
