"""A source's run without Dagster: fetch, parse and check, load. The caller holds its lock."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Protocol

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.authoring.blocked_day_advice import Adviser
from pipeline_assets.crawl.plan import Plan, can_fetch, plan_crawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import report
from pipeline_assets.warehouse.connection import Connect
from pipeline_assets.warehouse.load_gate import DayStatus


def fetch(source: Source, days: Sequence[date], full: bool, progress: Progress) -> None:
    """Archive the site's pages, for those days that can still be fetched."""
    if fetchable := [day for day in days if can_fetch(source, day)]:
        _runner(source, progress).fetch(fetchable, full)


def archived(source: Source, days: Sequence[date]) -> list[Crawl]:
    """The latest crawl of each day that has one."""
    return [crawl for day in days for crawl in Ledger.of(source).crawls(day)[-1:]]


def parse(source: Source, days: Sequence[date], progress: Progress) -> None:
    """Fill the parse cache. `check` parses whatever this leaves."""
    _runner(source, progress).parse(archived(source, days))


def check(source: Source, days: Sequence[date], progress: Progress) -> Iterator[DayStatus]:
    """Assemble each archived day's rows, run the checks on them, and store the verdict."""
    # Imported late: the UI's code server needs neither Polars nor Pandera.
    from pipeline_assets.quality.validation import DayValidator

    ledger = Ledger.of(source)
    adviser = Adviser(ledger)
    with ParsePool(source) as parse_pool:
        validator = DayValidator(ledger, parse_pool, progress)
        damaged = []
        for day in days:
            try:
                if checked := validator.validate_day(day):
                    yield DayStatus(day, adviser.advised(*checked))
            except Damaged as damage:
                damaged.append(damage)
                if len(damaged) == len(days):
                    raise
                report(damage)


def load(
    source: Source, days: Sequence[date], connect: Connect, on_wait: Callable[[str], None]
) -> list[DayStatus]:
    """Load the days whose stored verdicts allow it, in one transaction, and log the others."""
    from pipeline_assets.warehouse.recovery import load_with_recovery

    return load_with_recovery(Ledger.of(source), days, connect, on_wait)


def no_archive_notice(source: Source, days: Sequence[date]) -> str:
    """Says which of the days have no archive; "" if all have one."""
    if not (empty := [day for day in days if not Ledger.of(source).crawls(day)]):
        return ""
    which = empty[0] if len(empty) == 1 else f"{len(empty)} days from {empty[0]} to {empty[-1]}"
    return (
        f"{source.name} has no archive for {which} (never fetched, or pruned), so nothing was "
        "stored. Only today can be fetched; `pipeline import` files a WARC under an earlier day."
    )


def plan_day(source: Source, day: date, full: bool) -> Plan:
    """A crawl's plan, given the loaded watermark and the pages that the checks found wrong."""
    ledger = Ledger.of(source)
    plan = plan_crawl(source, day, ledger.highest_loaded(before=day), full)
    reused = filter(None, (plan.resumed, plan.earlier))
    return replace(
        plan, soft_error_urls=frozenset(url for c in reused for url in ledger.stand_ins(c))
    )


class Runner(Protocol):
    """Where pages are fetched and parsed: on this machine, or on workers."""

    def fetch(self, days: Sequence[date], full: bool) -> None: ...

    def parse(self, crawls: Sequence[Crawl]) -> None: ...


@dataclass(frozen=True)
class LocalRunner:
    source: Source
    progress: Progress

    def fetch(self, days: Sequence[date], full: bool) -> None:
        # Imported late: a backfill needs no network library.
        from pipeline_assets.crawl.session import crawl_day

        with ParsePool(self.source) as parse_pool:
            for day in days:
                plan = plan_day(self.source, day, full)
                crawl_day(self.source, day, parse_pool, plan, progress=self.progress)
            parse_pool.finish()

    def parse(self, crawls: Sequence[Crawl]) -> None:
        """Left to `check`, which parses on every core while it assembles the rows."""


def _runner(source: Source, progress: Progress) -> Runner:
    runner: Runner = source.project.backends.runner(source, progress)
    return runner
