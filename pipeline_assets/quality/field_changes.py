"""How one field differs from the last good day, and whether that is usual for it."""

from functools import cached_property
from statistics import median

import polars as pl

from pipeline_assets.extract.masked_emails import MASK
from pipeline_assets.frontier.page_parser import page_levels
from pipeline_assets.parse.stock import is_about_stock
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.checks.mojibake import has_turned_garbled
from pipeline_assets.quality.known_keys import Comparison, old
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE

_STEADY = 0.25
_UNIFORM = 0.9
_SAMPLE_ROWS = 5000


class FieldChanges:
    def __init__(self, context: CheckContext, name: str) -> None:
        self.name, self.spec = name, context.spec.all_fields[name]
        self.now, self.was = pl.col(name), pl.col(old(name))
        self.column = context.summary.columns[name]
        self.is_text = self.column.storage == "text" and not self.column.many
        self._context = context

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The rows in which the field went from one value to another."""
        return self._rows_of(self._context.comparison)

    def comparable(self, group: str) -> int:
        """How many of a group's known keys have a value for it."""
        return min(self._context.comparison.shared.get(group, 0), self._filled.get(group, 0))

    @property
    def is_name(self) -> bool:
        return self.name in self._context.comparison.names

    @property
    def is_inherited(self) -> bool:
        """Many rows share one extracted value, so a new category can change them all at once."""
        deepest = page_levels(self._context.spec)[-1]
        if self.is_name or self.name in deepest[-1].fields:
            return False
        is_on_page = any(self.name in level.fields for level in deepest)
        return not is_on_page or self.rows[old(self.name)].n_unique() < FEW

    @property
    def is_about_stock(self) -> bool:
        return is_about_stock(self.name, self.spec)

    @cached_property
    def known_values(self) -> pl.Series:
        known = self._context.all_known.select(self.now.drop_nulls().unique())
        return known.collect().to_series()

    def had(self, value: object) -> bool:
        """Whether it is one of a few texts that some rows had before, as a status is."""
        is_partial = len(self.rows) < _UNIFORM * self.comparable(WHOLE)
        return self.is_text and is_partial and value in self.known_values

    def is_mostly_renumbered(self, rows: pl.DataFrame) -> bool:
        """Whether only figures or tokens in the text changed, as in "3 days ago"."""
        now, was = (side.str.replace_all(r"\w*\d\w*", "0") for side in (self.now, self.was))
        return bool(rows.select((now == was).mean() > 0.5).item())

    @cached_property
    def past_rates(self) -> list[float]:
        habits = self._context.baseline.habits
        if not habits and (earlier := self._context.earlier_comparison):
            return [self._rate_in(earlier)]
        return [day.changed[self.name] for day in habits if self.name in day.changed]

    @property
    def is_steady(self) -> bool:
        rates = self.past_rates
        # Twice in the history is periodic, as of a figure that is published weekly.
        is_periodic = sum(rate > 0.5 for rate in rates) >= 2 and self.spec.type != "price"
        return not is_periodic and median(rates or [0]) <= _STEADY

    @property
    def has_changed_again(self) -> bool:
        """A fault changes a field once. A live one has changed again since the blocked day."""
        again = self._context.comparison_with_blocked_day
        return again is not None and self._rate_in(again) > 0.5

    @property
    def is_edited(self) -> bool:
        """Whether it is read otherwise than on the last good day, by an edit or an upgrade."""
        source, last = self._context.source, self._context.last
        assert last, "it has changed since then"
        # The release of format 3 began to read lazy images, and picks a page's product anew.
        is_from_schema = any(selector.schema_name for selector in self.spec.selectors)
        if last.verdict.format < 3 and (self.spec.type == "url" or is_from_schema):
            return True
        if digest := last.verdict.field_digests.get(self.name):
            return digest != source.field_digests[self.name]
        return last.verdict.rules != source.config_digest

    def was_once_everywhere(self, value: object) -> bool:
        """Whether nearly all rows once had this value, as with a sale badge between sales."""
        days = self._context.baseline.history
        return any(day.verdict.habits.uniform.get(self.name) == shown(value) for day in days)

    def _rate_in(self, comparison: Comparison) -> float:
        return len(self._rows_of(comparison)) / (sum(comparison.shared.values()) or 1)

    def _rows_of(self, comparison: Comparison) -> pl.DataFrame:
        if comparison.changed.is_empty():
            return comparison.changed
        if not self.spec.many:
            rows = comparison.changed.filter(self.now != self.was)
            if not self.is_text or rows.is_empty():
                return rows
            was_masked = self.was.str.contains(MASK, literal=True)
            return rows.filter(~has_turned_garbled(self.was, self.now), ~was_masked)
        # A list that keeps some of its items still means the same.
        is_replaced = self.now.list.set_intersection(self.was).list.len() == 0
        are_filled = (self.now.list.len() > 0) & (self.was.list.len() > 0)
        return comparison.changed.filter(are_filled, is_replaced)

    @cached_property
    def _filled(self) -> dict[str, int]:
        if self.rows.is_empty():
            return self._context.row_counts
        return dict(self._context.rows.group_by(GROUP).agg(self.now.count()).collect().rows())


def compared_fields(context: CheckContext) -> list[FieldChanges]:
    # A watchlist's columns are the owner's to change.
    has_watchlist = any(start.file for start in context.spec.start)
    return [
        FieldChanges(context, name)
        for name, field in context.spec.all_fields.items()
        if field.track and name not in context.spec.key_columns
        if not (has_watchlist and field.selectors and field.is_column)
    ]


def change_rates(context: CheckContext) -> dict[str, float]:
    totals = ((field, field.comparable(WHOLE)) for field in compared_fields(context))
    return {field.name: round(len(field.rows) / total, 4) for field, total in totals if total}


def uniform_values(context: CheckContext) -> dict[str, str]:
    """By field, the value that nearly all rows have."""
    names = [field.name for field in compared_fields(context) if not field.spec.many]
    sample = context.rows.select(names).head(_SAMPLE_ROWS).collect()
    uniform = {}
    for name in names:
        counts = sample[name].drop_nulls().alias("value").value_counts(sort=True, normalize=True)
        if len(counts) and counts.item(0, 1) >= _UNIFORM:
            uniform[name] = shown(counts.item(0, 0))
    return uniform


def shown(value: object) -> str:
    value = value.to_list() if isinstance(value, pl.Series) else value
    return " ".join(cell_text(value).split())[:60]
