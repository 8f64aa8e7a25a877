"""The `value_drift` check: does each field still mean what it did?"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from statistics import median_low

import polars as pl

from pipeline_assets.project.display import cell_text
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.evidence import Evidence
from pipeline_assets.quality.known_keys import SEEN, STATUS, Comparison, known_rows, old
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE, Measure, share, warning
from pipeline_assets.quality.standing_prices import standing_prices

# In fewer rows than this, "most of them" happens by chance.
_ENOUGH = 5
_STEADY = 0.25
_UNIFORM = 0.9
_NOTABLE_SHARE = 0.2
_NAMES_COLLAPSED = 0.1
_PRICES_WORTH_A_LOOK = 0.05
_MOST_GARBLED = 0.01
_SAMPLE_ROWS = 5000
# UTF-8 read as Latin-1 or Windows-1252: a lead byte, then continuation bytes.
_CONTINUATION = r"[\u{80}-\u{BF}€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = rf"[ÂÃÄÅÐÑ]{_CONTINUATION}|[à-ï]{_CONTINUATION}{{2}}"


def value_drift(evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    fields = [_Field(evidence, name) for name in compared_fields(evidence)]
    if not evidence.by_group:
        shared = sum(evidence.comparison.shared.values())
        yield Measure(
            "", f"{len(evidence.comparison.changed):,} of {shared:,} known keys changed.", 0
        )
    changed = [field for field in fields if len(field.changes)]
    swapped = set()
    for one, other in combinations(changed, 2):
        for measure in one.swapped_with(other):
            swapped |= {(one.name, measure.group), (other.name, measure.group)}
            yield measure
    for field in fields:
        yield from (own for own in field.measures() if (field.name, own.group) not in swapped)


def compared_fields(evidence: Evidence) -> list[str]:
    fields = evidence.spec.all_fields
    # A watchlist's columns are the owner's to change.
    has_watchlist = any(start.file for start in evidence.spec.start)
    owners = {
        name for name, own in fields.items() if has_watchlist and own.selectors and own.is_column
    }
    return [
        n
        for n in evidence.comparison.columns
        if n in fields and fields[n].track and n not in owners
    ]


def change_rates(evidence: Evidence) -> dict[str, float]:
    fields = (_Field(evidence, name) for name in compared_fields(evidence))
    return {
        own.name: round(len(own.changes) / own.rows_in(WHOLE), 4)
        for own in fields
        if own.rows_in(WHOLE)
    }


def uniform_values(evidence: Evidence) -> dict[str, str]:
    names = [name for name in compared_fields(evidence) if not evidence.spec.all_fields[name].many]
    sample = evidence.rows.select(names).head(_SAMPLE_ROWS).collect()
    counts = (
        sample[name].drop_nulls().alias("value").value_counts(sort=True, normalize=True)
        for name in names
    )
    tops = {name: own.row(0) for name, own in zip(names, counts, strict=True) if len(own)}
    return {name: _shown(value) for name, (value, part) in tops.items() if part >= _UNIFORM}


class _Field:
    def __init__(self, evidence: Evidence, name: str) -> None:
        self.name = name
        self._evidence = evidence
        self._spec = evidence.spec.all_fields[name]
        self._now, self._was = pl.col(name), pl.col(old(name))
        self._is_text = evidence.summary.columns[name].storage == "text" and not self._spec.many

    @cached_property
    def changes(self) -> pl.DataFrame:
        """The rows in which it went from one value to another."""
        return _changes(self._evidence.comparison, self.name, self._spec.many)

    def rows_in(self, group: str) -> int:
        """The known keys that have a value for it."""
        return min(self._evidence.comparison.shared.get(group, 0), self._filled.get(group, 0))

    def measures(self) -> Iterator[Measure]:
        garbled = set()
        for measure in self._garbled() if self._is_text else ():
            garbled.add(measure.group)
            yield measure
        for (group,), changes in self.changes.group_by(GROUP, maintain_order=True):
            total = max(self.rows_in(group), len(changes))
            if group in garbled or (len(changes) < FEW and self._spec.type != "price"):
                continue
            if collapse := self._collapse(changes, total, group):
                yield collapse
            elif self._spec.type == "price":
                yield from self._price_move(changes, total, group)
            else:
                yield from self._mass_change(changes, total, group)

    def swapped_with(self, other: "_Field") -> Iterator[Measure]:
        columns = self._evidence.summary.columns
        if columns[self.name] != columns[other.name] or self._spec.type == "bool":
            return
        swaps = self.changes.filter(self._now == other._was, other._now == self._was)
        for (group,), rows in swaps.group_by(GROUP, maintain_order=True):
            total = max(min(self.rows_in(group), other.rows_in(group)), len(rows))
            if len(rows) >= FEW or len(rows) > total / 2:
                finding = (
                    f"`{self.name}` and `{other.name}` have swapped values in "
                    f"{share(len(rows), total, 'rows')}."
                )
                yield self._found("swap", finding, rows, group, blocks=True)

    def _collapse(self, changes: pl.DataFrame, total: int, group: str) -> Measure | None:
        if self._spec.many:
            return None
        value, count = (
            changes[self.name].alias("value").value_counts().sort("count", "value").row(-1)
        )
        rows = changes.filter(self._now == value)
        habits = (own.verdict.habits for own in self._evidence.baseline.history)
        if count < FEW or any(
            own.uniform.get(self.name) == _shown(value) for own in habits if not self._is_name
        ):
            return None
        if self._spec.type == "bool":
            others = self._evidence.rows.filter(pl.col(GROUP) == group, self._now != value)
            is_all = others.select(pl.len()).collect().item() <= 0.02 * total
            has_collapsed = is_all and count >= max(_ENOUGH, _STEADY * total)
            # A phrase that stops matching makes every row false. Nothing makes them all true.
            blocks = not value
        else:
            were_varied = rows[old(self.name)].n_unique() >= (
                max(FEW, count / 2) if self._is_name else FEW
            )
            enough = (
                _NAMES_COLLAPSED * total
                if self._is_name
                else max(total / 2, min(_ENOUGH, total) - 1)
            )
            has_collapsed = were_varied and count > enough
            blocks = self._spec.type not in ("date", "datetime") or self._is_steady
        if not has_collapsed:
            return None
        finding = f"`{self.name}` has become {_quoted(value)} in {share(count, total, 'rows')}."
        return self._found("collapse", finding, rows, group, blocks)

    def _mass_change(self, changes: pl.DataFrame, total: int, group: str) -> Iterator[Measure]:
        count, kind = len(changes), self._spec.type
        if count < _ENOUGH or count <= _NOTABLE_SHARE * total or not self._is_steady:
            return
        value = changes[self.name][0]
        habits = (own.verdict.habits for own in self._evidence.baseline.history)
        is_return = not self._spec.many and any(
            own.uniform.get(self.name) == _shown(value) for own in habits
        )
        # Stock comes and goes in bulk, and dates move on; nearly all flags turning over does not.
        is_most = count > (_UNIFORM if kind == "bool" else 0.5) * total
        is_inverted = kind == "bool" and changes[self.name].n_unique() == 2
        blocks = (
            is_most
            and kind not in ("date", "datetime")
            and (is_inverted or (kind != "bool" and not is_return))
        )
        if self._is_text or count > total / 2:
            finding = (
                f"`{self.name}` has changed in {share(count, total, 'rows')}, "
                f"as {self._example(changes)}."
            )
            yield self._found("change", finding, changes, group, blocks)

    def _price_move(self, changes: pl.DataFrame, total: int, group: str) -> Iterator[Measure]:
        count, is_most = len(changes), len(changes) > total / 2
        if not is_most and count < max(FEW, _PRICES_WORTH_A_LOOK * total):
            return
        moved = (
            f"`{self.name}` has moved in {share(count, total, 'rows')}, as {self._example(changes)}"
        )
        standing, looked_at = standing_prices(self._evidence, self.name, changes)
        if standing > looked_at / 2:
            finding = (
                f"{moved}, but the last good price still stands as the current one on {standing} "
                f"of {looked_at} pages or rows that were looked at."
            )
            yield self._found("slip", finding, changes, group, blocks=standing >= FEW)
        elif is_most and count >= FEW and self._is_steady:
            fix = "The pages no longer show the old prices as current, so this looks real."
            yield warning(
                f"move {self.name}",
                f"{moved}.",
                fix,
                changes.lazy(),
                group,
                [str(self._evidence.crawl.day)],
            )

    def _garbled(self) -> Iterator[Measure]:
        now, was, comparison = self._now, self._was, self._evidence.comparison

        def plain(text: pl.Expr) -> pl.Expr:
            return text.str.replace_all(r"[^!-~]|\?", "")

        def lost(text: pl.Expr) -> pl.Expr:
            return text.str.count_matches(r"[?\u{FFFD}]")

        # In any one-byte encoding, each byte of the old text becomes a character of the new.
        is_misread = (was.str.len_bytes() == now.str.len_chars()) | (lost(now) > lost(was))
        is_misread &= (plain(now) == plain(was)) & (was.str.len_bytes() > was.str.len_chars())
        is_new = now.str.contains(_MOJIBAKE) & ~was.str.contains(_MOJIBAKE)
        rows = self.changes.filter(is_misread | is_new)
        for (group,), own in rows.group_by(GROUP, maintain_order=True):
            total = max(self.rows_in(group), len(own))
            finding = (
                f"`{self.name}` has turned to mojibake in {share(len(own), total, 'rows')}, "
                f"as {self._example(own)}."
            )
            blocks = len(own) > _MOST_GARBLED * total and (len(own) >= FEW or len(own) > total / 2)
            fix = "The site is sending text in another encoding than it declares."
            yield warning(f"mojibake {self.name}", finding, fix, own.lazy(), group, blocks=blocks)
        if rows.is_empty() and comparison.added_counts and not self._evidence.by_group:
            new = comparison.added.head(_SAMPLE_ROWS).filter(now.str.contains(_MOJIBAKE)).collect()
            if len(new) >= FEW:
                finding = (
                    f"`{self.name}` looks like mojibake in {len(new):,} new rows, "
                    f"as {_quoted(new[self.name][0])}."
                )
                yield warning(
                    f"new mojibake {self.name}", finding, "Check the site's encoding.", new.lazy()
                )

    @cached_property
    def _is_steady(self) -> bool:
        baseline = self._evidence.baseline
        rates = [own.changed[self.name] for own in baseline.habits if self.name in own.changed]
        if not rates and not (
            self._is_text or self._spec.many or self._spec.type in ("price", "bool")
        ):
            return False
        # Twice in the history is a rhythm, as of a figure that is published weekly.
        has_rhythm = sum(rate > 0.5 for rate in rates) >= 2 and self._spec.type != "price"
        if has_rhythm or median_low(rates or [0]) > _STEADY:
            return False
        if baseline.blocked and not baseline.is_established:
            # A fault changes a field once. A live one has changed again since the blocked day.
            evidence = self._evidence
            blocked = known_rows(evidence.spec, baseline.blocked[0].parsed).filter(
                pl.col(STATUS) == SEEN
            )
            again = Comparison(evidence.spec, evidence.rows, evidence.grouped(blocked))
            return (
                len(_changes(again, self.name, self._spec.many)) <= sum(again.shared.values()) / 2
            )
        return True

    @property
    def _is_name(self) -> bool:
        return self.name in self._evidence.comparison.names

    @cached_property
    def _filled(self) -> dict[str, int]:
        if self.changes.is_empty() and not self._evidence.by_group:
            return self._evidence.row_counts
        return dict(self._evidence.rows.group_by(GROUP).agg(self._now.count()).collect().rows())

    def _found(
        self, kind: str, finding: str, rows: pl.DataFrame, group: str, blocks: bool
    ) -> Measure:
        evidence, name = self._evidence, self.name
        fix = (
            f"See with `pipeline try {evidence.source.name}` what the selector of `{name}` now "
            "reads."
        )
        if kind == "change":
            fix += " If it is meant to change all the time, give it `track: false`."
        assert evidence.last
        last = evidence.last.verdict
        was = last.field_rules.get(name)
        is_edited = (
            was != evidence.source.field_rules[name] if was else last.rules != evidence.source.rules
        )
        if is_edited and kind == "change":
            fix = (
                f"`{name}` was edited. To read earlier days alike: "
                f"pipeline rebuild {evidence.source.name}"
            )
            blocks = False
        return warning(f"{kind} {name}", finding, fix, rows.lazy(), group, blocks=blocks)

    def _example(self, rows: pl.DataFrame) -> str:
        was, now = rows.select(self._was, self._now).row(0)
        return f"from {_quoted(was)} to {_quoted(now)}"


def _changes(comparison: Comparison, name: str, is_list: bool) -> pl.DataFrame:
    now, was = pl.col(name), pl.col(old(name))
    if not is_list:
        return comparison.changed.filter(now != was)
    # A list that keeps some of its items still means the same.
    is_replaced = now.list.set_intersection(was).list.len() == 0
    return comparison.changed.filter(now.list.len() > 0, was.list.len() > 0, is_replaced)


def _shown(value: object) -> str:
    return " ".join(cell_text(value).split())[:60]


def _quoted(value: object) -> str:
    return f'"{_shown(value)}"' if isinstance(value, str | list) else _shown(value)
