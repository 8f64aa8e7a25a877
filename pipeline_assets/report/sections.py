"""What the report says of each source and comparison: first from files, then from the warehouse."""

from dataclasses import dataclass, field
from datetime import date
from itertools import dropwhile, groupby

from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.quality.days import Day
from pipeline_assets.quality.health import Health
from pipeline_assets.quality.problems import Problem
from pipeline_assets.report.comparisons import Standing
from pipeline_assets.report.listings import Row
from pipeline_assets.report.recent_changes import RecentChanges
from pipeline_assets.report.search_index import SearchIndex
from pipeline_assets.sources.source import Source

_RECENT_DAYS = 14


@dataclass
class SourceSection:
    source: Source
    health: Health
    days: list[Day]
    problems: list[Problem]
    changes: RecentChanges | None = None
    quarantine: list[Row] = field(default_factory=list)
    index: SearchIndex | None = None

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def status(self) -> str:
        """What the warehouse showed to be wrong outranks what the files say."""
        found = (problem.kind for problem in self.problems if problem not in self.health.problems)
        return next(found, self.health.status)

    @property
    def last_crawled(self) -> Day | None:
        return next((day for day in reversed(self.days) if day.state != "no crawl"), None)

    @property
    def recent_days(self) -> list[Day]:
        return self.days[-_RECENT_DAYS:]

    @property
    def earlier_months(self) -> list[tuple[date, list[Day]]]:
        """From the first crawl up to the recent days, newest month first."""
        days = dropwhile(lambda day: day.state == "no crawl", self.days[:-_RECENT_DAYS])
        months = groupby(days, lambda day: day.date.replace(day=1))
        return [(month, list(of_month)) for month, of_month in months][::-1]

    @property
    def charted_days(self) -> list[Day]:
        """From the first day that has a verdict."""
        return list(dropwhile(lambda day: not day.verdict, self.days))


@dataclass
class ComparisonSection:
    comparison: Comparison
    problems: list[Problem]
    standing: Standing | None = None
    index: SearchIndex | None = None

    @property
    def name(self) -> str:
        return self.comparison.name
