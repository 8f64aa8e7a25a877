"""The `value_drift` check: does each field still mean what it did?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from pipeline_assets.extract.prices.old_price_lookup import Shown
from pipeline_assets.parse.stock import is_in_stock_flag
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.checks.lookups import old_prices, stock_wordings
from pipeline_assets.quality.checks.mojibake import has_turned_garbled, looks_garbled
from pipeline_assets.quality.field_changes import FieldChanges, compared_fields, shown
from pipeline_assets.quality.known_keys import old
from pipeline_assets.quality.measures import FEW, GROUP, Measure, event, share

# In fewer rows than this, "most of them" happens by chance.
_MIN_ROWS = 5
# Shares of the rows.
_NOTABLE_CHANGE = 0.2
_SOME_COLLAPSED = 0.1
_NEARLY_ALL = 0.9
_PRICES_WORTH_A_LOOK = 0.05
_MAX_GARBLED = 0.01
_SMALL_STEP = 0.25
_MAX_SOLD_OUT = 15
_SAMPLE_ROWS = 5000
_DATES = ("date", "datetime")


def value_drift(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    comparison, fields = context.comparison, compared_fields(context)
    if not context.by_group:
        changed, shared = len(comparison.changed), sum(comparison.shared.values())
        finding = f"{share(changed, shared, 'known keys changed')}."
        yield Measure("", finding, changed / (shared or 1))
        yield from filter(None, (_mojibake_in_new_rows(context, f) for f in fields if f.is_text))
    by_group: dict[str, list[_Change]] = {}
    for field in (field for field in fields if len(field.rows)):
        for (group,), rows in field.rows.group_by(GROUP, maintain_order=True):
            total = max(field.comparable(group), len(rows))
            by_group.setdefault(group, []).append(_Change(context, field, group, rows, total))
    for changes in by_group.values():
        explained = set()
        for one, other in combinations(changes, 2):
            if swap := one.swap_with(other):
                explained |= {one.field.name, other.field.name}
                yield swap
        for change in (change for change in changes if change.field.name not in explained):
            moved = change.price_move if change.field.spec.type == "price" else change.mass_change
            if found := change.mojibake() or change.collapse() or moved():
                yield found


def _mojibake_in_new_rows(context: CheckContext, field: FieldChanges) -> Measure | None:
    """New keys have no old text to be compared with."""
    if not context.comparison.added_counts:
        return None
    new = context.comparison.added.head(_SAMPLE_ROWS).filter(looks_garbled(field.now)).collect()
    if len(new) < FEW:
        return None
    example = _quoted(new[field.name][0])
    finding = f"`{field.name}` looks like mojibake in {len(new):,} new rows, as {example}."
    return event(f"new mojibake {field.name}", finding, "Check the site's encoding.", new.lazy())


@dataclass(frozen=True)
class _Change:
    """The rows of one group in which a field changed, out of `total` in which it could have."""

    context: CheckContext
    field: FieldChanges
    group: str
    rows: pl.DataFrame
    total: int

    def swap_with(self, other: "_Change") -> Measure | None:
        one, two = self.field, other.field
        if one.column != two.column or one.spec.type == "bool":
            return None
        rows = self.rows.filter(one.now == two.was, two.now == one.was)
        total = min(self.total, other.total)
        if len(rows) < FEW and len(rows) <= total / 2:
            return None
        what = f"and `{two.name}` have swapped values in {share(len(rows), total, 'rows')}"
        return self._event("swap", what, rows, blocks=True)

    def mojibake(self) -> Measure | None:
        field = self.field
        if not field.is_text:
            return None
        rows = self.rows.filter(has_turned_garbled(field.now, field.was))
        if not (count := len(rows)):
            return None
        blocks = count > _MAX_GARBLED * self.total and (count >= FEW or count > self.total / 2)
        fix = "The site is sending text in another encoding than it declares."
        what = self._with_example("has turned to mojibake", rows)
        return self._event("mojibake", what, rows, blocks, fix)

    def collapse(self) -> Measure | None:
        field, total = self.field, self.total
        if field.spec.many or len(self.rows) < FEW:
            return None
        counts = self.rows[field.name].alias("value").value_counts()
        value, count = counts.sort("count", "value").row(-1)
        if count < FEW or not (field.is_name or self._is_suspicious(value)):
            return None
        rows = self.rows.filter(field.now == value)
        variety = rows[old(field.name)].n_unique()
        what = f"has become {_quoted(value)} in {share(count, total, 'rows')}"
        if field.spec.type == "bool":
            # A phrase that stops matching makes rows false. Nothing makes them all true.
            return None if value else self._flags_off(rows, what)
        is_varied = variety >= max(FEW, count / 2) and count > _SOME_COLLAPSED * total
        if field.is_name:
            return self._event("collapse", what, rows, True) if is_varied else None
        is_most = variety >= FEW and count > total / 2 and count >= min(_MIN_ROWS, total)
        if field.spec.type == "price" and (is_most or (is_varied and count >= _MIN_ROWS)):
            prices = old_prices(self.context, field.name, rows, is_most)
            is_sale = prices[Shown.FORMER] > prices.total() / 2
            is_wrong = is_most or prices[Shown.CURRENT] > prices.total() / 2
            return self._event("collapse", what, rows, is_wrong and not is_sale)
        blocks = field.spec.type not in _DATES and not (field.is_inherited or field.had(value))
        return self._event("collapse", what, rows, blocks) if is_most else None

    def mass_change(self) -> Measure | None:
        field, count = self.field, len(self.rows)
        notable = _NOTABLE_CHANGE if field.is_text else 0.5
        is_enough = count >= _MIN_ROWS or (field.is_name and FEW <= count == self.total)
        if not is_enough or count <= notable * self.total or self._only_changes_are_listed:
            return None
        what = self._with_example("has changed", self.rows)
        if field.has_changed_again:
            fix = "It changed on the blocked day before too, so it is taken to change every day."
            return self._event("change", what, self.rows, False, fix)
        if not field.is_steady:
            return None
        if field.is_edited:
            rebuild = f"pipeline rebuild {self.context.source.name}"
            fix = (
                f"`{field.name}` was edited, or is read anew since an upgrade. "
                f"To read earlier days alike, run `{rebuild}`."
            )
            return self._event("change", what, self.rows, False, fix)
        fix = f"{self._default_fix} If it is meant to change all the time, give it `track: false`."
        return self._event("change", what, self.rows, self._is_implausible(), fix)

    def price_move(self) -> Measure | None:
        field, count = self.field, len(self.rows)
        is_most = count > self.total / 2
        if not is_most and count < max(FEW, _PRICES_WORTH_A_LOOK * self.total):
            return None
        what = self._with_example("has moved", self.rows)
        is_all_along = is_most and not self._only_changes_are_listed
        prices = old_prices(self.context, field.name, self.rows, is_all_along)
        if (unchanged := prices[Shown.CURRENT]) > prices.total() / 2:
            what += (
                f", but the last good price still stands as the current one for {unchanged} of "
                f"the {prices.total()} that were looked up"
            )
            return self._event("slip", what, self.rows, unchanged >= FEW and not field.is_edited)
        topic = f"move on {self.context.crawl.day}"
        if prices[Shown.PLAIN] > prices.total() / 2:
            fix = f"The pages still show the old prices too, as in a sale. {self._default_fix}"
            return self._event(topic, what, self.rows, False, fix)
        if is_all_along and count >= FEW and field.is_steady:
            fix = "The pages no longer show the old prices as current, so this looks real."
            return self._event(topic, what, self.rows, False, fix)
        return None

    @property
    def _only_changes_are_listed(self) -> bool:
        """A record comes up under `{watermark}` because it has changed."""
        return self.context.spec.incremental is not None

    def _is_suspicious(self, value: object) -> bool:
        return not (self._only_changes_are_listed or self.field.was_once_everywhere(value))

    def _flags_off(self, rows: pl.DataFrame, what: str) -> Measure | None:
        field, count = self.field, len(rows)
        still = self.context.rows.filter(pl.col(GROUP) == self.group, field.now)
        is_all = count >= _NEARLY_ALL * (count + still.select(pl.len()).collect().item())
        if not is_all and count <= _SOME_COLLAPSED * self.total:
            return None
        means_in_stock = is_in_stock_flag(field.name, field.spec)
        if field.spec.contains is None or not means_in_stock:
            blocks = count >= max(_MIN_ROWS, (0.5 if means_in_stock else _NEARLY_ALL) * self.total)
            return self._event("collapse", what, rows, blocks) if is_all else None
        wordings = stock_wordings(self.context, field.name, rows)
        if wordings[True] > wordings.total() / 2:
            return self._event("collapse", f"{what}, whose pages say in stock", rows, True)
        # A shop can sell out, but hardly of everything in a night unless it is tiny.
        is_real = wordings[False] > wordings.total() / 2 and count <= _MAX_SOLD_OUT
        return self._event("collapse", what, rows, not is_real) if is_all else None

    def _is_implausible(self) -> bool:
        """Whether a change in so many rows can hardly be real."""
        field, fraction = self.field, len(self.rows) / self.total
        if fraction <= 0.5 or field.spec.type in _DATES or field.is_inherited:
            return False
        if field.spec.type == "bool":
            # Stock comes and goes in bulk, but nearly all flags do not turn over both ways.
            return fraction > _NEARLY_ALL and self.rows[field.name].n_unique() == 2
        if self.context.by_group:
            # The source's history says little about one shop's stock notes or image addresses.
            return field.is_name and field.spec.type == "text"
        if field.column.storage != "text" and not field.spec.many:
            # It takes a day or two to learn whether a number moves, and a small step is no error.
            now, was = (side.cast(pl.Float64) for side in (field.now, field.was))
            step = self.rows.select(((now - was).abs() / was.abs()).median()).item()
            return bool(field.past_rates) and step > _SMALL_STEP
        if field.spec.many:
            return True
        was_known = self.rows[field.name].is_in(field.known_values.implode()).mean()
        are_known = isinstance(was_known, float) and was_known > 0.5
        only_numbers = field.is_mostly_renumbered(self.rows)
        if field.is_name:
            # Known names on other rows are rows that have slipped against their keys.
            return are_known or not (only_numbers and not field.past_rates)
        is_worded = field.is_about_stock and fraction < _NEARLY_ALL
        return not (
            only_numbers
            or is_worded
            or (are_known and fraction < _NEARLY_ALL)
            or field.was_once_everywhere(self.rows[field.name][0])
        )

    @property
    def _default_fix(self) -> str:
        command = f"pipeline try {self.context.source.name}"
        return f"See with `{command}` what the selector of `{self.field.name}` now reads."

    def _with_example(self, what: str, rows: pl.DataFrame) -> str:
        was, now = map(_quoted, rows.select(self.field.was, self.field.now).row(0))
        return f"{what} in {share(len(rows), self.total, 'rows')}, as from {was} to {now}"

    def _event(
        self, kind: str, what: str, rows: pl.DataFrame, blocks: bool, fix: str = ""
    ) -> Measure:
        name = self.field.name
        finding = f"`{name}` {what}."
        fix = fix or self._default_fix
        return event(f"{kind} {name}", finding, fix, rows.lazy(), self.group, blocks=blocks)


def _quoted(value: object) -> str:
    return f'"{shown(value)}"' if isinstance(value, str | list) else shown(value)
