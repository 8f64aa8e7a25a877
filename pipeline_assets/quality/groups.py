"""A source's hosts, or the values of `checks.by`: each is checked alone, and held if it fails."""

from collections import Counter
from dataclasses import replace

import polars as pl

from pipeline_assets.parse.crawl_parser import quarantine_rows, scan
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.parse.row_writer import POSITION
from pipeline_assets.quality.absences import MISSING, Absences
from pipeline_assets.quality.check_context import HELD_REASON, CheckContext
from pipeline_assets.quality.check_runner import CheckRun
from pipeline_assets.quality.known_keys import STATUS
from pipeline_assets.quality.measures import GROUP, Measure
from pipeline_assets.quality.verdicts import Waiver

_MIN_HELD_SHARE = 0.25


class Groups:
    def __init__(self, context: CheckContext) -> None:
        self._count = len(context.groups)
        self._failing: dict[str, list[Measure]] = {}
        self._sizes = Counter[str]()
        if self._count > 1:
            by_group = replace(context, by_group=True)
            known = by_group.grouped(context.all_known.filter(pl.col(STATUS) != MISSING))
            for frame in (known, by_group.audit, by_group.pages):
                self._sizes |= Counter(dict(frame.group_by(GROUP).len().collect().rows()))
            for name, measures in CheckRun(by_group, Absences(by_group)).failing.items():
                self._failing[name] = [m for m in measures if m.group in context.groups]
        failed: dict[str, dict[str, None]] = {}
        for name, measures in self._failing.items():
            for measure in (m for m in measures if m.blocks):
                failed.setdefault(measure.group, {})[name] = None
        # Each with the checks that it fails.
        self.failed = {group: tuple(failed[group]) for group in sorted(failed)}

    def held(self, waiver: Waiver | None) -> dict[str, tuple[str, ...]]:
        accepted = waiver.groups if waiver else ()
        return {group: checks for group, checks in self.failed.items() if group not in accepted}

    def hold(self, context: CheckContext, waiver: Waiver | None) -> CheckContext:
        """Quarantines the held groups' rows, and returns the context for the other groups."""
        if not (held := self.held(waiver)) or self._blocks_day(waiver):
            return context
        context = replace(context, held=frozenset(held))
        reasons = {g: f"{HELD_REASON}{g} fails {', '.join(checks)}" for g, checks in held.items()}
        rows = scan(context.parsed.rows).with_row_index(POSITION).filter(context.is_held)
        rows = rows.select(POSITION, context.group.replace_strict(reasons).alias(REASON))
        summary = quarantine_rows(context.source, context.parsed, context.summary, rows.collect())
        present = context.all_known.filter(context.is_held, pl.col(STATUS) != MISSING)
        gaps = context.pages.filter("is_needed", pl.col("failure").is_not_null())
        update = {
            "held_keys": present.select(pl.len()).collect().item(),
            "unfinished": not gaps.collect().is_empty(),
        }
        return replace(context, summary=summary.model_copy(update=update))

    def add_findings(self, whole: CheckRun, waiver: Waiver | None) -> None:
        held, blocks_day = self.held(waiver), self._blocks_day(waiver)
        for name, measures in self._failing.items():
            reported = {m.topic for m in whole.failing[name]}
            for measure in measures:
                if measure.blocks and measure.group in held and not blocks_day:
                    finding = f"{measure.group} is held: {measure.finding}"
                    measure = replace(
                        measure, topic="held", subjects=(), finding=finding, blocks=False
                    )
                # An accepted group's finding still blocks, and the acceptance waives it.
                elif measure.blocks or (
                    measure.group not in held and measure.topic not in reported
                ):
                    measure = replace(measure, finding=f"{measure.group}: {measure.finding}")
                else:
                    continue
                whole.failing[name].append(measure)

    def _blocks_day(self, waiver: Waiver | None) -> bool:
        """Whether most groups are held, and they are a large enough share of the source."""
        held = self.held(waiver)
        if len(held) <= self._count / 2:
            return False
        return sum(self._sizes[group] for group in held) >= _MIN_HELD_SHARE * self._sizes.total()
