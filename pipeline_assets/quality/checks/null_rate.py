"""The `null_rate` check: is any field emptier than it should be?"""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

import polars as pl

from pipeline_assets.extract.rows import EMPTY
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.baselines import BASELINE_DAYS, medians_of_thirds
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import old
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE, Measure, Rate, event, percent, share

_REQUIRED_LIMIT = 0.05
_EMPTIER_BY = 0.2
_DECAYED_BY = 0.15
_RECENT_DAYS = 3
_JUST_UNDER_ALL = 1 - 1e-10
# A field that is empty in at most this share of rows is one that pages can be expected to have.
_DEPENDABLE = 0.1


def null_rates(context: CheckContext) -> dict[str, float]:
    counts = next(context.empty_counts.iter_rows(named=True), {})
    return {name: counts[name] / counts["_rows"] for name in list(counts)[2:]}


def null_rate(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    counts = context.empty_counts
    if counts.is_empty() and not context.by_group:
        yield Measure("", "There are no rows to measure.", 0)
    by_group = counts.rows(named=True)
    for name in counts.columns[2:]:
        found = ((row[GROUP], row[name], row["_rows"]) for row in by_group)
        if lacking := [
            (group, count, total) for group, count, total in found if count or group == WHOLE
        ]:
            yield from _FieldCheck(context, name).measures(lacking)


class _FieldCheck:
    def __init__(self, context: CheckContext, name: str) -> None:
        spec = context.spec
        self._context, self._name = context, name
        self._field = field = spec.all_fields.get(name)
        self._is_required = field is None or field.required or name in spec.key_columns
        self._configured = (
            field.max_null if field and field.max_null is not None else spec.checks.null_rate.max
        )
        self._history = context.baseline.null_rates(name)
        self._usual = median(self._history[:BASELINE_DAYS]) if self._history else None
        self._suspects = context.audit.filter(pl.col(EMPTY).list.contains(name))
        self._fix = f"Fix the selector of `{name}`, or give it a `max_null` if it is often empty."

    def measures(self, lacking: list[tuple[str, int, int]]) -> Iterator[Measure]:
        emptied = None
        for group, count, total in lacking:
            if self._is_required:
                yield self._measure(Rate.of(self._configured, _REQUIRED_LIMIT), count, total, group)
            elif group != WHOLE:
                emptied = self._emptied() if emptied is None else emptied
                yield from self._of_group(group, emptied.get(group, 0), count, total)
            elif self._configured is not None:
                yield self._measure(Rate(self._configured, False), count, total)
            elif self._usual is None:
                measure = self._measure(Rate(_JUST_UNDER_ALL), count, total)
                finding = measure.finding.partition(";")[0]
                finding += "; with no baseline yet, the limit is that some row has it."
                yield replace(measure, finding=finding)
            else:
                yield from self._against_baseline(self._usual, count, total)

    def _against_baseline(self, usual: float, count: int, total: int) -> Iterator[Measure]:
        rate, blocks = count / total, True
        if rate >= usual + _EMPTIER_BY - 1e-9:
            # As when a sale ends, and as when a new range lacks what the old rows still have.
            was_so_before = rate < max(self._history[_RECENT_DAYS:], default=0) + _EMPTIER_BY - 1e-9
            blocks = not was_so_before and self._known_rows_lost_it()
        yield self._measure(Rate(usual + _EMPTIER_BY - 1e-9), count, total, blocks=blocks)
        level = min(medians_of_thirds(self._history))
        if usual < rate < usual + _EMPTIER_BY and rate >= level + _DECAYED_BY and count >= FEW:
            finding = (
                f"`{self._name}` has slowly emptied, from {percent(level)} of rows to "
                f"{percent(rate)}."
            )
            yield event(f"decay {self._name}", finding, self._fix, self._suspects)

    def _of_group(self, group: str, emptied: int, count: int, total: int) -> Iterator[Measure]:
        """A group has no baseline of its own, and may be a shop that never shows this field."""
        is_price = self._field is not None and self._field.type == "price"
        if self._usual is None and is_price and count == total:
            finding = f"`{self._name}` is empty in every row."
            yield event(f"none {self._name}", finding, self._fix, self._suspects, group)
        if not (emptied := min(emptied, count)) or (usual := self._usual) is None:
            return
        if usual <= _DEPENDABLE or (usual**emptied < 0.001 and emptied == total):
            rate = Rate.of(self._configured, usual + _EMPTIER_BY)
            blocks = (is_price or emptied >= FEW) and usual <= _DEPENDABLE
            yield self._measure(rate, emptied, total, group, blocks, "has become empty")

    def _known_rows_lost_it(self) -> bool:
        comparison, field = self._context.comparison, self._field
        shared, before = (sum(counts.values()) for counts in (comparison.shared, comparison.before))
        is_hidden = field is None or field.default is not None or field.contains is not None
        if is_hidden or shared <= before / 2:
            return True
        return sum(self._emptied().values()) >= _DEPENDABLE * shared

    def _emptied(self) -> dict[str, int]:
        """By group, the known keys that had a value and now have none."""
        name, fields = self._name, self._context.spec.all_fields
        now, was = pl.col(name), pl.col(old(name))
        if fields[name].many:
            lost = (now.list.len() == 0) & (was.list.len() > 0)
        else:
            lost = now.is_null() & was.is_not_null()
        if fields[name].type == "price":
            # When a sale ends, the list price becomes the price.
            prices = (n for n, field in fields.items() if field.type == "price" and n != name)
            others = (n for n in prices if old(n) in self._context.comparison.changed.columns)
            moved = ((pl.col(n) == was) & (pl.col(old(n)) != was) for n in others)
            lost &= ~pl.any_horizontal(False, *moved).fill_null(False)
        return dict(self._context.comparison.changed.filter(lost)[GROUP].value_counts().rows())

    def _measure(
        self,
        rate: Rate,
        count: int,
        total: int,
        group: str = WHOLE,
        blocks: bool = True,
        state: str = "is empty",
    ) -> Measure:
        measure = rate.measure(
            self._name, count, total, "rows", self._fix, self._suspects, group, blocks
        )
        limit = percent(min(rate.limit, 1))
        finding = f"`{self._name}` {state} in {share(count, total, 'rows')}; the limit is {limit}."
        return replace(measure, finding=finding)
