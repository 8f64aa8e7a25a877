"""The `volume` check: are there rows, and about as many as usual?"""

from collections import Counter
from collections.abc import Iterator
from math import ceil, floor
from statistics import median

import polars as pl

from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.absences import IS_DROPPED, MISSING, Absences
from pipeline_assets.quality.baselines import BASELINE_DAYS, medians_of_thirds
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.checks.key_churn import has_outgrown_baseline, keeps_known_keys
from pipeline_assets.quality.known_keys import DAYS, HELD, SEEN, STATUS
from pipeline_assets.quality.lists import EMPTIED, EMPTY, ENDS_EARLY
from pipeline_assets.quality.measures import FEW, GROUP, Measure, event, percent

_MIN_SHARE, _MAX_FACTOR = 0.75, 2
_DECAYED_SHARE = 0.85


def volume(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    if context.by_group:
        yield from _group_volumes(context, absences)
        return
    configured, summary = context.spec.checks.volume, context.summary
    rows, baseline = summary.rows + summary.held_keys, context.baseline
    is_delta = context.manifest.kind == "delta"
    usual = baseline.usual_rows if context.spec.mode != "append" and not is_delta else None
    lows = {configured.min: "`min`"} if configured.min is not None else {0 if is_delta else 1: ""}
    highs = {configured.max: "`max`"} if configured.max is not None else {}
    if usual is not None and baseline.fewest_usual_rows is not None:
        if is_settled(context, absences):
            finding = (
                f"There have been about {rows:,} rows for a week, in place of {usual:,.0f}. "
                "That is the baseline from now on."
            )
            yield event("settled", finding, "If rows are lost on the site's pages, fix the source.")
        else:
            fewest = baseline.fewest_usual_rows
            lows.setdefault(_fewest_passing(fewest), f"the usual {fewest:,.0f}")
        most = max(floor(usual * _MAX_FACTOR), ceil(usual + FEW) - 1)
        if rows <= most or not (
            keeps_known_keys(context, absences) or has_outgrown_baseline(context, absences)
        ):
            highs.setdefault(most, f"the usual {usual:,.0f}")
        elif rows > _MAX_FACTOR * baseline.sizes[0]:
            finding = (
                f"{counted(rows, 'row')}, up from the usual {usual:,.0f}; "
                "the known keys are still there."
            )
            fix = "Check that the new rows belong."
            yield event("growth", finding, fix, context.comparison.added)
    lowest, highest = max(lows), min(highs, default=None)
    if highest is not None and rows > highest:
        limit = f"the most that passes is {highest:,}, going by {highs[highest]}"
    else:
        basis = f", going by {lows[lowest]}" if lows[lowest] else ""
        limit = f"the least that passes is {lowest:,}{basis}"
    rejected = f" ({summary.rejects:,} more are quarantined)" * bool(summary.rejects)
    yield Measure(
        "rows",
        f"{counted(rows, 'row')}{rejected}; {limit}.",
        rows,
        lowest=lowest,
        highest=highest,
        fix=f"See with `pipeline try {context.source.name}` what the pages give, and fix it.",
        suspects=context.pages.sort(pl.col("failure").is_null(), maintain_order=True),
    )
    is_explained = any(doubt.kind != EMPTIED for doubt in absences.doubts)
    if usual is not None and lowest <= rows < usual and not is_explained:
        level = max(medians_of_thirds(baseline.sizes))
        if rows < _DECAYED_SHARE * level and level - rows >= FEW:
            fallen_to = percent(rows / level)
            finding = f"The rows have fallen to {fallen_to} of the {level:,.0f} of earlier days."
            fix = "If the site still shows them, a selector is losing them."
            yield event("decay", finding, fix)


def is_settled(context: CheckContext, absences: Absences) -> bool:
    """Whether a week of days were blocked for nothing but a smaller size that has stayed."""
    week = [day.verdict for day in context.baseline.blocked[:BASELINE_DAYS]]
    rows, usual = context.summary.rows, context.baseline.fewest_usual_rows
    if len(week) < BASELINE_DAYS or usual is None or not 0 < rows < _fewest_passing(usual):
        return False
    is_only_volume = all([result.name for result in day.blockers] == ["volume"] for day in week)
    size = median(verdict.size for verdict in week)
    is_steady = _MIN_SHARE * size <= rows <= size / _MIN_SHARE
    is_complete = all(doubt.kind in (EMPTIED, EMPTY, ENDS_EARLY) for doubt in absences.doubts)
    return is_only_volume and is_steady and is_complete


def _fewest_passing(usual: float) -> int:
    return min(ceil(usual * _MIN_SHARE), floor(usual - FEW) + 1)


def _group_volumes(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    if not context.spec.is_snapshot:
        return
    known = context.grouped(context.all_known).filter((pl.col(STATUS) == SEEN) | pl.col(HELD))
    days_held = pl.col(DAYS).filter(HELD).min().fill_null(0)
    usuals = known.group_by(GROUP).agg(pl.len(), days_held).sort(GROUP).collect()
    dropped = absences.keys.filter(IS_DROPPED, pl.col(STATUS) == MISSING, pl.col(DAYS) == 1)
    taken_out = Counter(dict(dropped[GROUP].value_counts().rows()))
    # A key whose field now names another group has not been lost.
    taken_out.update(context.comparison.moved_out)
    fix = f"See with `pipeline try {context.source.name} URL` what its pages give."
    is_by_field = bool(context.spec.checks.by)
    for group, usual, days in usuals.iter_rows():
        rows, usual = context.row_counts.get(group, 0), usual - taken_out.get(group, 0)
        if rows < usual and (usual >= FEW if is_by_field else group in context.groups):
            lowest = max(_fewest_passing(usual), 1)
            finding = (
                f"{counted(rows, 'row')}; the least that passes is {lowest:,}, "
                f"going by the usual {usual:,}."
            )
            is_recent = days < BASELINE_DAYS
            yield Measure(
                "rows", finding, rows, group, lowest, blocks=is_recent, fix=fix, suspects=known
            )
