"""A source's health, read from its files. `status`, the report and the alerts all ask here."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from operator import attrgetter
from typing import Literal
from zoneinfo import ZoneInfo

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.quality import problems
from pipeline_assets.quality.days import Day, read_day, shown_receipt
from pipeline_assets.quality.failures import BACKFILL, failures_of_parts, last_failure
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.problems import Problem
from pipeline_assets.quality.verdicts import Receipt
from pipeline_assets.sources.cron import cron_line, next_tick
from pipeline_assets.sources.source import Source, digest_of

# How long after its tick a run may take to load, besides its last crawl's own time.
GRACE = timedelta(hours=1)
_RANK = attrgetter("rank")
Freshness = Literal["fresh", "stale", "never loaded", "paused"]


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
    # The kind of the gravest problem with its newest data, or else its freshness.
    status: str
    freshness: Freshness
    last_loaded_day: date | None
    last_fetched_at: datetime | None
    # When it turns stale, unless a newer crawl is loaded.
    due_by: datetime | None
    # Gravest first. A paused source has none.
    problems: list[Problem]
    days: list[DayHealth]


def health_of(source: Source, last_days: int) -> Health:
    ledger = Ledger.of(source)
    shown = ledger.archived_days()[-last_days:] if last_days else []
    days = [_day_health(read_day(ledger, day)) for day in shown if ledger.crawls(day)]
    waiting = _waiting_days(ledger)
    found = [*_failures(source), *_stored_problems(ledger)]
    loaded = ((day, shown_receipt(ledger, day)) for day in reversed(day_folders(ledger.folder)))
    day, receipt = next((pair for pair in loaded if pair[1]), (None, None))
    freshness: Freshness = "never loaded"
    due_by = None
    if day and receipt and not source.spec.enabled:
        freshness = "paused"
    elif day and receipt:
        due_by = _due_by(ledger, day, receipt)
        freshness = "stale" if datetime.now(UTC) > due_by else "fresh"
        found += [problems.stale(source, day, receipt.fetched_at)] * (freshness == "stale")
    elif not found and not waiting:
        found.append(problems.never_loaded(source.name))
    # A gap in the past leaves the newest data as good as it is.
    gaps = [problems.not_loaded(source.name, waiting)] if waiting else []
    current = found if day and waiting and waiting[-1] < day else found + gaps
    status = min(current, key=_RANK).kind if current else freshness
    found = sorted(found + gaps, key=_RANK)
    if not source.spec.enabled:
        status, found = "paused", []
    fetched_at = receipt.fetched_at if receipt else None
    return Health(source.name, status, freshness, day, fetched_at, due_by, found, days)


def _failures(source: Source) -> Iterator[Problem]:
    project, name = source.project, source.name
    if failure := last_failure(project, name):
        yield problems.failed(f"{name}'s run", failure)
    targets = set(map(digest_of, source.spec.deliver))
    for part, failure in failures_of_parts(project, name).items():
        if part == BACKFILL:
            yield problems.failed(f"{name}'s backfill", failure)
        elif failure.target in targets:
            yield problems.failed(f"{name}'s delivery {part}", failure)


def _stored_problems(ledger: Ledger) -> Iterator[Problem]:
    source, dates = ledger.source, ledger.archived_days()
    days = (read_day(ledger, day) for day in reversed(dates))
    newest = next((day for day in days if day.state != "no crawl"), None)
    if newest and (problem := problems.of_day(source.name, newest)):
        yield problem
    if _is_warehouse_lost(ledger):
        yield problems.no_warehouse(source.project, source.name)


def _is_warehouse_lost(ledger: Ledger) -> bool:
    receipts = (ledger.receipt_path(day).exists() for day in day_folders(ledger.folder))
    return not ledger.source.project.warehouse.exists() and any(receipts)


def _waiting_days(ledger: Ledger) -> list[date]:
    """Those that passed but are not in the table."""
    dates = [] if _is_warehouse_lost(ledger) else ledger.archived_days()
    # Reading a year's verdicts would slow every sensor tick.
    suspects = (day for day in dates if day == dates[-1] or not ledger.receipt_path(day).exists())
    days = (read_day(ledger, day) for day in suspects)
    return [day.date for day in days if day.is_archived and day.awaits_load]


def _day_health(day: Day) -> DayHealth:
    loaded_rows = day.receipt.rows if day.receipt else None
    if (verdict := day.verdict) is None:
        return DayHealth(day.date, "unchecked", None, None, loaded_rows, {})
    failed = {result.name: result.finding for result in verdict.results if not result.passed}
    rows, rejects = verdict.summary.rows, verdict.summary.rejects
    return DayHealth(day.date, verdict.label, rows, rejects, loaded_rows, failed, day.awaits_load)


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
