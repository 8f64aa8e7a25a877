"""The baseline: a source's earlier days, against which a crawl is checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, median_low

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.quality.verdicts import Habits, Verdict

BASELINE_DAYS = 7
HISTORY_DAYS = 90


@dataclass(frozen=True)
class PastCrawl:
    """An earlier crawl with its parsed files and its verdict."""

    crawl: Crawl
    parsed: ParsedFiles
    verdict: Verdict
    # False if its parsed files are lost for good. Its verdict still says what is usual.
    has_rows: bool = True


@dataclass(frozen=True)
class Baseline:
    # The earlier days that passed, newest first.
    history: tuple[PastCrawl, ...] = ()
    # The days that were blocked since the last of those, newest first.
    blocked: tuple[PastCrawl, ...] = ()
    # A recent day that was loaded is lost, and with it the keys that only it showed.
    has_gap: bool = False

    @property
    def last(self) -> PastCrawl | None:
        return next(iter(self.with_rows), None)

    @property
    def with_rows(self) -> list[PastCrawl]:
        """The days of `history` whose parsed files can be read."""
        return [day for day in self.history if day.has_rows]

    @property
    def habits(self) -> list[Habits]:
        """The day-to-day changes of each day that had an earlier one to compare with."""
        return [day.verdict.habits for day in self.history if day.verdict.habits.known]

    @property
    def is_established(self) -> bool:
        return len(self.habits) >= BASELINE_DAYS

    @property
    def sizes(self) -> list[int]:
        """A day without rows says nothing about how many to expect."""
        return [verdict.size for verdict in self._since_reset if verdict.size]

    @property
    def fewest_usual_rows(self) -> float | None:
        return median_low(sizes) if (sizes := self.sizes[:BASELINE_DAYS]) else None

    @property
    def usual_rows(self) -> float | None:
        return median(sizes) if (sizes := self.sizes[:BASELINE_DAYS]) else None

    def null_rates(self, field: str) -> list[float]:
        by_day = (verdict.null_rates for verdict in self._since_reset)
        return [rates[field] for rates in by_day if field in rates]

    @property
    def _since_reset(self) -> list[Verdict]:
        verdicts = [day.verdict for day in self.history]
        resets = (n for n, verdict in enumerate(verdicts, start=1) if verdict.is_new_baseline)
        return verdicts[: next(resets, None)]


def medians_of_thirds(values: Sequence[float]) -> list[float]:
    """The medians of a history's thirds, in which a sale or a bad week counts for little."""
    size = max(len(values) // 3, 1)
    return [median(values[max(end - size, 0) : end]) for end in range(len(values), 0, -size)][:3]
