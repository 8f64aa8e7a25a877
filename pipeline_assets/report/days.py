"""A source's days, from its verdict files, which outlive both pruning and the warehouse."""

from dataclasses import dataclass
from datetime import date, timedelta

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.quality.ledger import Ledger, last_verdict
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source


@dataclass(frozen=True)
class Day:
    date: date
    verdict: Verdict | None = None
    is_archived: bool = False

    @property
    def state(self) -> str:
        if self.verdict is None:
            return "unchecked" if self.is_archived else "none"
        label = self.verdict.label
        return "warned" if label == "passed" and self.verdict.warnings else label


def days_of(source: Source, count: int) -> list[Day]:
    """Every day up to today, run or not, oldest first."""
    ledger, today = Ledger.of(source), source.today()
    stored = {*ledger.archived_days(), *day_folders(ledger.folder)}
    dates = (today - timedelta(days=ago) for ago in reversed(range(count)))
    return [_day(ledger, day) if day in stored else Day(day) for day in dates]


def _day(ledger: Ledger, day: date) -> Day:
    if crawls := ledger.crawls(day):
        return Day(day, ledger.verdict(crawls[-1]), is_archived=True)
    return Day(day, last_verdict(ledger.source.project, ledger.source.name, day))
