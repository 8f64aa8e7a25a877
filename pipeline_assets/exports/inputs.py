"""How current the tables are that an export reads, on one day."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.compare.receipts import read_receipt
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.cron import cron_line, next_tick
from pipeline_assets.sources.source import Source


@dataclass(frozen=True)
class Input:
    """A source or a comparison."""

    name: str
    # For the export's reader, as in "figures of 2026-03-01".
    state: str
    # It should have figures of the day, and has older ones or none, at least in part.
    is_behind: bool = True
    is_loaded: bool = False
    # Its schedule or a crawl gives reason to expect the day.
    is_due: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {self.state}."


def source_input(source: Source, day: date) -> Input:
    ledger, name = Ledger.of(source), source.name
    crawls = ledger.remembered_crawls(day)
    if receipt := ledger.receipt(day):
        verdict = next((ledger.verdict(c) for c in crawls if c.id == receipt.crawl), None)
        held = ", ".join(verdict.held if verdict else ())
        but = f", but older ones for {held}, which failed the checks" if held else ""
        return Input(name, f"figures of {day}{but}", bool(held), True, True)
    last = last_loaded(source, day)
    if last and not crawls and _next_day(source, last) > day:
        return Input(name, f"figures of {last}, its last scheduled day", is_behind=False)
    verdict = ledger.verdict(crawls[-1]) if crawls else None
    if verdict and not verdict.passed:
        cause = f"its crawl of {day} failed the checks"
    else:
        cause = f"{day} was not loaded" if source.spec.enabled else "it is paused"
    figures = f"its last figures are of {last}" if last else "it has no figures"
    return Input(name, f"{figures}, since {cause}", is_due=bool(crawls) or source.is_scheduled)


def comparison_input(comparison: Comparison, day: date, sources: Iterable[Input]) -> Input:
    name = comparison.name
    if not (receipt := read_receipt(comparison.project, name, day)):
        return Input(name, f"it was not compared for {day}")
    is_loaded = any(each.is_loaded for each in sources if each.name in comparison.spec.sources)
    is_behind = receipt.version != comparison.version(day)
    state = "what it compares has changed since it was made" if is_behind else f"compared for {day}"
    return Input(name, state, is_behind, is_loaded)


def last_loaded(source: Source, until: date) -> date | None:
    last = Ledger.of(source).last_loaded(until)
    return last[0] if last else None


def _next_day(source: Source, day: date) -> date:
    """The day of its first run after that one. Without a schedule, it counts as daily."""
    spec = source.spec
    end = datetime.combine(day, datetime.max.time(), ZoneInfo(spec.timezone))
    return source.day_of(next_tick(cron_line(spec.schedule, source.name), spec.timezone, end))
