"""What became of each of a source's days, from files that outlive pruning and the warehouse."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.quality.ledger import Ledger, last_verdict
from pipeline_assets.quality.verdicts import Receipt, Verdict
from pipeline_assets.sources.source import Source

DayState = Literal["passed", "warned", "accepted", "not loaded", "blocked", "unchecked", "no crawl"]


@dataclass(frozen=True)
class Day:
    date: date
    # Of its latest crawl.
    verdict: Verdict | None = None
    receipt: Receipt | None = None
    is_archived: bool = False

    @property
    def awaits_load(self) -> bool:
        """It passed, but the table shows other rows or none."""
        if not (self.verdict and self.verdict.passed):
            return False
        summary = self.verdict.summary
        return not self.receipt or bool(
            summary.rows and self.receipt.rows_digest != summary.rows_digest
        )

    @property
    def state(self) -> DayState:
        if self.verdict is None:
            return "unchecked" if self.is_archived else "no crawl"
        if self.awaits_load:
            return "not loaded"
        label = self.verdict.label
        return "warned" if label == "passed" and self.verdict.warnings else label


def read_day(ledger: Ledger, day: date) -> Day:
    receipt = shown_receipt(ledger, day)
    if crawls := ledger.crawls(day):
        return Day(day, ledger.verdict(crawls[-1]), receipt, is_archived=True)
    return Day(day, last_verdict(ledger.source.project, ledger.source.name, day), receipt)


def last_days(source: Source, count: int) -> list[Day]:
    """Every day up to today, run or not, oldest first."""
    ledger, today = Ledger.of(source), source.today()
    stored = {*ledger.archived_days(), *day_folders(ledger.folder)}
    dates = (today - timedelta(days=ago) for ago in reversed(range(count)))
    return [read_day(ledger, day) if day in stored else Day(day) for day in dates]


def shown_receipt(ledger: Ledger, day: date) -> Receipt | None:
    """A receipt counts only while there is a warehouse."""
    return ledger.receipt(day) if ledger.source.project.warehouse.exists() else None
