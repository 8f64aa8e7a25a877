"""A source's days, from its verdict files, which outlive both pruning and the warehouse."""

from dataclasses import dataclass
from datetime import date, timedelta

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.quality.ledger import Ledger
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
        return (
            "warned"
            if self.verdict.warnings and self.verdict.label == "passed"
            else self.verdict.label
        )


def days_of(source: Source, count: int) -> list[Day]:
    """Every day up to today, run or not, oldest first."""
    ledger, today = Ledger.of(source), source.today()
    stored = {*ledger.archived_days(), *day_folders(ledger.folder)}
    dates = (today - timedelta(days=ago) for ago in reversed(range(count)))
    return [_day(ledger, day) if day in stored else Day(day) for day in dates]


def _day(ledger: Ledger, day: date) -> Day:
    if crawls := ledger.crawls(day):
        return Day(day, ledger.verdict(crawls[-1]), is_archived=True)
    last = max((ledger.folder / str(day)).glob("*/verdict.json"), default=None)
    return Day(day, Verdict.read(last) if last else None)


def chart_series(days: list[Day]) -> dict[str, list[object]]:
    """From the first day that was checked. A day without a verdict is a gap."""
    first = next((index for index, day in enumerate(days) if day.verdict), len(days))
    points = [_point(day) for day in days[first:]]
    names = dict.fromkeys(name for point in points for name in point)
    return {name: [point.get(name) for point in points] for name in names}


def _point(day: Day) -> dict[str, object]:
    point: dict[str, object] = {"day": day.date, "state": day.state}
    if verdict := day.verdict:
        summary = verdict.summary
        volume = next(result for result in verdict.results if result.name == "volume")
        emptiest = max(verdict.null_rates, key=verdict.null_rates.__getitem__, default=None)
        point |= {
            "rows": summary.rows,
            "lowest": volume.lowest,
            "highest": volume.highest,
            "emptiest": emptiest,
            "nulls": round(verdict.null_rates.get(emptiest or "", 0), 5),
            "rejects": round(summary.rejects / (summary.extracted or 1), 5),
            "duplicates": round(summary.duplicates / (summary.extracted or 1), 5),
        }
    return point
