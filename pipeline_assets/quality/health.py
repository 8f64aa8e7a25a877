"""A source's freshness and recent verdicts, read from its files without the warehouse."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Receipt
from pipeline_assets.sources.cron import cron_line, next_tick
from pipeline_assets.sources.source import Source

# How long after its tick a run may take to load, besides its last crawl's own time.
GRACE = timedelta(hours=1)


@dataclass(frozen=True)
class DayHealth:
    day: date
    verdict: Literal["passed", "accepted", "blocked", "unchecked"]
    rows: int | None
    quarantined: int | None
    loaded_rows: int | None
    failed_checks: dict[str, str]
    # It passed, but the table shows other rows or none.
    awaits_load: bool = False


@dataclass(frozen=True)
class Health:
    source: str
    freshness: Literal["fresh", "stale", "never loaded", "paused"]
    last_loaded_day: date | None
    last_fetched_at: datetime | None
    days: list[DayHealth]


def health_of(source: Source, last_days: int) -> Health:
    ledger = Ledger.of(source)
    shown = ledger.archived_days()[-last_days:] if last_days else []
    days = [health for day in shown if (health := day_health(ledger, day))]
    loaded = ((day, _receipt(ledger, day)) for day in reversed(day_folders(ledger.folder)))
    day, receipt = next((pair for pair in loaded if pair[1]), (None, None))
    if day is None or receipt is None:
        return Health(source.name, "never loaded", None, None, days)
    if not source.spec.enabled:
        return Health(source.name, "paused", day, receipt.fetched_at, days)
    is_stale = datetime.now(UTC) > _due_by(ledger, day, receipt)
    return Health(source.name, "stale" if is_stale else "fresh", day, receipt.fetched_at, days)


def day_health(ledger: Ledger, day: date) -> DayHealth | None:
    if not (crawls := ledger.crawls(day)):
        return None
    verdict, receipt = ledger.verdict(crawls[-1]), _receipt(ledger, day)
    loaded_rows = receipt.rows if receipt else None
    if verdict is None:
        return DayHealth(day, "unchecked", None, None, loaded_rows, {})
    failed = {result.name: result.finding for result in verdict.results if not result.passed}
    summary = verdict.summary
    is_shown = receipt and (receipt.rows_digest == summary.rows_digest or not summary.rows)
    awaits = verdict.passed and not is_shown
    return DayHealth(day, verdict.label, summary.rows, summary.rejects, loaded_rows, failed, awaits)


def _receipt(ledger: Ledger, day: date) -> Receipt | None:
    return ledger.receipt(day) if ledger.source.project.warehouse.exists() else None


def _due_by(ledger: Ledger, day: date, receipt: Receipt) -> datetime:
    """When the run after this one should have loaded."""
    source = ledger.source
    zone = ZoneInfo(source.spec.timezone)
    # An old day that was fetched lately, by its date, is still an old day.
    fetched_at = min(receipt.fetched_at, datetime.combine(day, datetime.max.time(), zone))
    line = cron_line(source.spec.schedule, source.name)
    tick = next_tick(line, source.spec.timezone, fetched_at)
    if source.spec.schedule is None:
        tick = fetched_at + timedelta(days=1)
    seconds = max((crawl.manifest().seconds for crawl in ledger.crawls(day)), default=0)
    return tick + GRACE + timedelta(seconds=2 * seconds + source.spec.splay)
