"""The report's line charts, as coordinates that `macros.html` draws in SVG."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby
from math import ceil, floor, log10

from pipeline_assets.quality.days import Day
from pipeline_assets.quality.verdicts import Verdict

# A day and its value. None leaves a gap in the line.
Point = tuple[date, float | None]
_MAX_DOTS = 31
# No source can have this name.
_US = "our prices"


@dataclass
class Chart:
    """Positions are percentages of the plot area, so a chart fits any width."""

    days: Sequence[date]
    bottom: float = 0
    top: float = 1
    unit: str = ""
    max_ticks: int = 5
    # A value that gets a stronger grid line.
    level: float | None = None
    lines: dict[str, Sequence[Point]] = field(default_factory=dict)
    tooltips: dict[date, str] = field(default_factory=dict)
    # For each day, the lowest and the highest value that passes.
    band: dict[date, tuple[float, float]] = field(default_factory=dict)
    blocked: list[Point] = field(default_factory=list)

    def x(self, day: date, plus_days: float = 0) -> float:
        span = (self.days[-1] - self.days[0]).days
        margin = max(0.5, span / 60)
        offset = (day - self.days[0]).days + plus_days + margin
        return round(100 * offset / (span + 2 * margin), 2)

    def y(self, value: float) -> float:
        return round(100 * (self.top - value) / (self.top - self.bottom), 2)

    def path(self, points: Sequence[Point]) -> str:
        commands, follows_gap = [], True
        for day, value in points:
            if value is not None:
                command = "M{} {}" if follows_gap else "L{} {}"
                commands.append(command.format(self.x(day), self.y(value)))
            follows_gap = value is None
        return "".join(commands)

    def dots(self, points: Sequence[Point]) -> list[Point]:
        """All points of a short line. Of a long one, those that no line segment reaches."""
        runs = [list(run) for is_gap, run in groupby(points, lambda p: p[1] is None) if not is_gap]
        return [point for run in runs if len(points) <= _MAX_DOTS or len(run) == 1 for point in run]

    def x_ticks(self) -> list[date]:
        """The first days of months if there are several; otherwise evenly spaced days."""
        span = (self.days[-1] - self.days[0]).days
        days = [self.days[-1] - timedelta(days=ago) for ago in range(span + 1)]
        months = [day for day in days if day.day == 1]
        ticks = months if len(months) > 1 else days
        return ticks[:: ceil(len(ticks) / self.max_ticks)]

    def y_ticks(self) -> dict[float, str]:
        """Round values and their labels."""
        min_step = (self.top - self.bottom) / self.max_ticks
        magnitude = 10.0 ** floor(log10(min_step))
        step = next(n * magnitude for n in (1, 2, 5, 10) if n * magnitude >= min_step)
        decimals = max(0, -floor(log10(step)))
        values = (n * step for n in range(ceil(self.bottom / step), floor(self.top / step) + 1))
        return {value: f"{value:,.{decimals}f}{self.unit}" for value in values}


def rows_chart(days: Sequence[Day]) -> Chart:
    """Each day's rows, and the band in which `volume` passed."""
    rows = [(day.date, day.verdict.summary.rows if day.verdict else None) for day in days]
    verdicts = {day.date: day.verdict for day in days if day.verdict}
    volumes = {day: r for day, v in verdicts.items() for r in v.results if r.name == "volume"}
    limits = (limit for volume in volumes.values() for limit in (volume.lowest, volume.highest))
    # At least 3, so that every tick is a whole number of rows.
    top = 1.05 * max(filter(None, [3, *limits, *(count for _, count in rows)]))
    chart = Chart([day.date for day in days], top=top, lines={"rows": rows})
    for day, verdict in verdicts.items():
        low, high = volumes[day].lowest or 0, volumes[day].highest
        chart.band[day] = low, top if high is None else high
        passes = f"{low:,.0f} or more" if high is None else f"{low:,.0f} to {high:,.0f}"
        chart.tooltips[day] = f"rows: {verdict.summary.rows:,}\npasses: {passes}"
        if not verdict.passed:
            chart.blocked.append((day, verdict.summary.rows))
            chart.tooltips[day] += "\nblocked"
    return chart


def rates_chart(days: Sequence[Day]) -> Chart:
    """Each day's null, reject and duplicate rates, in percent."""
    rates = {day.date: _rates(day.verdict) for day in days if day.verdict}
    top = 1.08 * max(1, *(rate for of_day in rates.values() for _, rate in of_day))
    chart = Chart([day.date for day in days], -top / 40, top, unit="%")
    for n, name in enumerate(("emptiest field", "rejects", "duplicates")):
        chart.lines[name] = [(d, rates[d][n][1] if d in rates else None) for d in chart.days]
    for day, of_day in rates.items():
        chart.tooltips[day] = "\n".join(f"{label}: {round(rate, 2):g}%" for label, rate in of_day)
    return chart


def _rates(verdict: Verdict) -> list[tuple[str, float]]:
    summary, nulls = verdict.summary, verdict.null_rates
    emptiest = max(nulls, key=nulls.__getitem__, default="fields")
    return [
        (f"{emptiest} empty", 100 * nulls.get(emptiest, 0)),
        ("rejects", 100 * summary.rejects / (summary.extracted or 1)),
        ("duplicates", 100 * summary.duplicates / (summary.extracted or 1)),
    ]


def index_chart(indexes: Mapping[date, Mapping[str | None, float]]) -> Chart:
    """Each seller's price index by day. Ours, under None, comes first."""
    first, last = min(indexes), max(indexes)
    days = [first + timedelta(days=n) for n in range((last - first).days + 1)]
    sellers = sorted({seller for of_day in indexes.values() for seller in of_day}, key=_ours_first)
    values = [100, *(value for of_day in indexes.values() for value in of_day.values())]
    margin = max(1, (max(values) - min(values)) / 10)
    chart = Chart(days, min(values) - margin, max(values) + margin, level=100)
    for seller in sellers:
        chart.lines[seller or _US] = [(day, indexes.get(day, {}).get(seller)) for day in days]
    for day, of_day in indexes.items():
        lines = (f"{s or _US}: {of_day[s]:.1f}" for s in sellers if s in of_day)
        chart.tooltips[day] = "\n".join(lines)
    return chart


def _ours_first(seller: str | None) -> str:
    return seller or ""
