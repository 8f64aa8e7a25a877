"""A run, from fetch to load."""

from collections.abc import Callable, Iterator
from datetime import date
from importlib import import_module

from pipeline_assets.authoring.blocked_day_advice import Adviser
from pipeline_assets.crawl.plan import can_fetch
from pipeline_assets.defs.events import Event, Events
from pipeline_assets.defs.resources import Observer
from pipeline_assets.defs.specs import PARSED_RECORDS, RAW_PAGES, RECORDS
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.quality.fetching import fetch_day
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.warehouse.connection import Connect
from pipeline_assets.warehouse.load import load_days
from pipeline_assets.warehouse.load_gate import CheckedCrawl, DayStatus, raise_if_blocked


def run_days(
    events: Events, observer: Observer, connect: Connect, *, fetch: bool, full: bool
) -> Iterator[Event]:
    source, ledger = events.source, Ledger.of(events.source)
    adviser = Adviser(ledger)
    if observer.head_start:
        # Loaded now, while there is nothing to do but wait.
        import_module("pipeline_assets.quality.validation")
        observer.head_start(observer.progress)
        fetch = False
    with ParsePool(source) as parse_pool:
        judge = _judge(ledger, parse_pool, observer) if events.needs_verdicts else None
        for day in events.days:
            if events.selects(RAW_PAGES):
                if fetch and can_fetch(source, day):
                    fetch_day(source, day, parse_pool, full, observer.progress)
                if crawls := ledger.crawls(day):
                    yield events.raw_pages(crawls[-1])

            if judge and (judged := judge(day)):
                crawl, verdict = adviser.advised(*judged)
                observer.statuses.append(DayStatus(day, (crawl, verdict)))
                if verdict.passed and events.selects(PARSED_RECORDS):
                    yield events.rows(PARSED_RECORDS, crawl, verdict)
                yield from events.checks(day, verdict)

    if events.selects(RECORDS):
        observer.statuses = load_days(ledger, events.days, connect, observer.say)
        for status in observer.statuses:
            if status.loadable and not status.is_refused:
                yield events.rows(RECORDS, *status.loadable)

    if empty := [day for day in events.days if not ledger.crawls(day)]:
        observer.say(_nothing_archived(source.name, empty))
    raise_if_blocked(source, observer.statuses)


def _judge(
    ledger: Ledger, parse_pool: ParsePool, observer: Observer
) -> Callable[[date], CheckedCrawl | None]:
    # Imported late: the UI's code server needs neither Polars nor Pandera.
    from pipeline_assets.quality.validation import DayValidator

    return DayValidator(ledger, parse_pool, observer.progress).validate_day


def _nothing_archived(source: str, days: list[date]) -> str:
    which = days[0] if len(days) == 1 else f"{len(days)} days from {days[0]} to {days[-1]}"
    return (
        f"{source} has no archive for {which} (never fetched, or pruned), so nothing was stored. "
        "Only today can be fetched; `pipeline import` files a WARC under an earlier day."
    )
