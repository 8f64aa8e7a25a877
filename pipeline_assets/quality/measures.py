"""What the checks measure, and Pandera's verdict on each measure against its limits."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import pandera.polars as pa
import polars as pl
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaErrors

from pipeline_assets.parse.item_pipeline import REASON

GROUP, OFFENDS = "_group", "_offends"
# The group of every row while the source is checked as a whole.
WHOLE = ""
# Fewer offenders than this are noise in a small table, unless they are most of it.
FEW = 3
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Measure:
    # The same from day to day while the cause is, so that it alerts once.
    topic: str
    finding: str
    measured: float
    group: str = WHOLE
    lowest: float | None = None
    highest: float | None = None
    # Past its limits, a measure that does not block warns.
    blocks: bool = True
    # Too few rows offend for a default limit to apply.
    is_exempt: bool = False
    fix: str = ""
    # Rows with a `_url`, and maybe a `_group`. They are read only if the measure fails.
    suspects: pl.LazyFrame | None = field(default=None, compare=False)
    # The things it is about. A new one causes a new alert.
    subjects: tuple[str, ...] = ()
    # It is something that happened, and its numbers mean nothing.
    is_event: bool = False

    def sample_urls(self) -> list[str]:
        if (rows := self.suspects) is None:
            return []
        if self.group and GROUP in rows.collect_schema():
            rows = rows.filter(pl.col(GROUP) == self.group)
        return rows.select("_url").unique(maintain_order=True).head(3).collect()["_url"].to_list()


@dataclass(frozen=True)
class Rate:
    """The share of rows that may offend. A limit that the user set is applied strictly."""

    limit: float
    is_default: bool = True

    @classmethod
    def of(cls, configured: float | None, default: float) -> "Rate":
        return cls(default) if configured is None else cls(configured, False)

    def measure(
        self,
        topic: str,
        count: int,
        total: int,
        what: str,
        fix: str,
        suspects: pl.LazyFrame | None,
        group: str = WHOLE,
        blocks: bool = True,
        more: str = "",
    ) -> Measure:
        fraction = count / total if total else 0
        is_exempt = self.is_default and count < FEW and fraction <= 0.5
        finding = f"{share(count, total, what)}; the limit is {percent(min(self.limit, 1))}"
        finding += f", from {FEW} of them on." if is_exempt and fraction > self.limit else "."
        highest = min(self.limit, 1)
        return Measure(
            topic, finding + more, fraction, group, None, highest, blocks, is_exempt, fix, suspects
        )

    def measures(
        self, topic: str, frame: pl.LazyFrame, what: str, fix: str, blocks: bool = True
    ) -> Iterator[Measure]:
        """For the whole, or for each group that has offenders. `frame` marks them in `_offends`."""
        offenders = frame.filter(OFFENDS)
        counts = frame.group_by(GROUP).agg(pl.col(OFFENDS).sum(), pl.len()).sort(GROUP).collect()
        reasons = commonest_reasons(offenders) if counts[OFFENDS].sum() else {}
        for group, count, total in counts.rows() or [(WHOLE, 0, 0)]:
            if count or group == WHOLE:
                more = reasons.get(group, "")
                yield self.measure(topic, count, total, what, fix, offenders, group, blocks, more)


def event(
    topic: str,
    finding: str,
    fix: str,
    suspects: pl.LazyFrame | None = None,
    group: str = WHOLE,
    subjects: Sequence[str] = (),
    blocks: bool = False,
) -> Measure:
    """A measure of what should not happen at all."""
    return Measure(
        topic, finding, 1, group, None, 0, blocks, False, fix, suspects, tuple(subjects), True
    )


def validating() -> AbstractContextManager[None]:
    """Environment variables could otherwise switch Pandera off."""
    return config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA)


def _within_limits(data: pa.PolarsData) -> pl.LazyFrame:
    above = pl.col("measured") > pl.col("highest") + _ROUNDING
    outside = (above | (pl.col("measured") < pl.col("lowest"))).fill_null(False)
    return data.lazyframe.select(~outside | pl.col("is_exempt"))


_LIMITS = pa.DataFrameSchema(checks=pa.Check(_within_limits, n_failure_cases=1))


def are_failing(measures: Sequence[Measure]) -> list[bool]:
    numbers = dict.fromkeys(("measured", "lowest", "highest"), pl.Float64())
    types = numbers | {"is_exempt": pl.Boolean()}
    columns = {name: [getattr(measure, name) for measure in measures] for name in types}
    frame = pl.DataFrame(columns, types, strict=False)
    with validating():
        try:
            _LIMITS.validate(frame, lazy=True)
        except SchemaErrors as errors:
            return [not passes for passes in errors.schema_errors[0].check_output.to_series()]
    return [False] * len(measures)


def share(count: int, total: int, what: str) -> str:
    return f"{count:,} of {total:,} {what} ({percent(count / total if total else 0)})"


def percent(fraction: float) -> str:
    return f"{round(fraction * 100, 2):g}%"


def commonest_reasons(offenders: pl.LazyFrame) -> dict[str, str]:
    if REASON not in offenders.collect_schema():
        return {}
    counts = offenders.group_by(GROUP, REASON).len().sort("len", REASON, descending=True)
    by_group: dict[str, list[str]] = {}
    commonest = counts.group_by(GROUP, maintain_order=True).head(3)
    for group, reason, count in commonest.collect().rows():
        by_group.setdefault(group, []).append(f"{reason} ({count:,})")
    return {group: f" Mostly: {'; '.join(reasons)}." for group, reasons in by_group.items()}
