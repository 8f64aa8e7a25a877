"""The `completeness` check: was each list crawled to its end?"""

from collections import Counter, defaultdict
from collections.abc import Iterator

import polars as pl

from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.absences import FLAKY, IS_LOST, MISSING, SUDDEN, Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.incremental import hidden_by_lastmod
from pipeline_assets.quality.known_keys import DAYS, DOUBT, LISTS, NEEDS, STATUS
from pipeline_assets.quality.lists import (
    EMPTIED,
    EMPTY,
    FAILED,
    REPEATS,
    SHORT,
    SHOWS_NEXT,
    Doubt,
    Lists,
)
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE, Measure, Rate, event

_LISTS_SHOWN = 3
_KEPT = "The keys behind it are not removed for a week."
_IF_INTENDED = "If only a part of it is wanted, set `checks: {completeness: {action: warn}}`."
_NOTABLE_FLAKY_SHARE = 0.02


def completeness(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    group_of = _groups_of_lists(context, absences)
    # If a source's only list has lost most of its keys, `volume` or `key_churn` says so.
    skipped = EMPTIED if len(absences.lists.by_name) == 1 else None
    doubts = [d for d in absences.doubts if d.url in group_of and d.kind != skipped]
    yield from _totals(context, absences, doubts, group_of)
    by_kind: defaultdict[tuple[str, str], list[Doubt]] = defaultdict(list)
    for doubt in _worth_reporting(context, absences, doubts):
        by_kind[doubt.kind, group_of[doubt.url]].append(doubt)
    for (kind, group), alike in by_kind.items():
        default = _IF_INTENDED if kind == SHOWS_NEXT else _KEPT if kind != FAILED else ""
        fix = alike[0].fix or default
        if kind == SHORT:
            fix = f"{alike[0].fix} {_IF_INTENDED}".strip()
        subjects = [doubt.list for doubt in alike] if context.spec.is_snapshot else []
        yield event(kind, _describe(alike), fix, None, group, subjects, blocks=kind == SHOWS_NEXT)
    if not context.by_group and (hidden := hidden_by_lastmod(context)) and hidden[0]:
        fix = "This site's `lastmod` misses changes: remove `fetch.trust_lastmod`."
        yield event("lastmod", hidden[1], fix)
    if not context.by_group and context.spec.is_snapshot:
        yield from _keys_in_doubt(context, absences, is_reported=bool(by_kind))


def _totals(
    context: CheckContext, absences: Absences, doubts: list[Doubt], group_of: dict[str, str]
) -> Iterator[Measure]:
    lists = absences.lists.by_name
    stated, short = Counter[str](), Counter[str]()
    for state in lists.values():
        if state["total"] and state["url"] in group_of:
            stated[group_of[state["url"]]] += state["total"]
    for doubt in doubts:
        if doubt.kind == SHORT:
            short[group_of[doubt.url]] += lists[doubt.list]["total"] - lists[doubt.list]["listed"]
    if not stated and not context.by_group:
        yield Measure("total", f"{counted(len(lists), 'list')}, and no `total` to go by.", 0)
        if any(level.total for level in context.spec.levels) and context.summary.rows:
            yield event("no total", "`total` finds no number on any list.", "Correct its selector.")
    rate = Rate.of(context.spec.checks.completeness.max, 0.02)
    for group, total in stated.items():
        what = "stated items are not listed"
        yield rate.measure("total", short[group], total, what, "", None, group)


def _worth_reporting(
    context: CheckContext, absences: Absences, doubts: list[Doubt]
) -> Iterator[Doubt]:
    """A list that always repeats an advert, or is always empty, is named only if it costs keys."""
    recurring = (REPEATS, EMPTY)
    if not any(doubt.kind in recurring for doubt in doubts):
        yield from doubts
        return
    before = Lists(context.last_parsed).doubts(context.spec)
    as_before = {(doubt.list, doubt.kind) for doubt in before if doubt.kind in recurring}
    costly = set(absences.keys.filter(IS_LOST)[LISTS].explode())
    lists = absences.lists.by_name.items()
    dead = {name for name, state in lists if state["ending"] == "absent" and not state["pages"]}
    for doubt in doubts:
        if (doubt.list, doubt.kind) not in as_before or doubt.list in costly or doubt.list in dead:
            yield doubt


def _keys_in_doubt(
    context: CheckContext, absences: Absences, is_reported: bool
) -> Iterator[Measure]:
    waiting = absences.keys.filter(pl.col(STATUS) == MISSING, pl.col(DAYS) <= pl.col(NEEDS))
    flaky = waiting.filter(pl.col(DOUBT) == FLAKY)
    before = sum(context.comparison.before.values())
    lost_together = flaky.group_by(DAYS).len()["len"]
    if (lost_together >= max(FEW, _NOTABLE_FLAKY_SHARE * before)).any():
        finding = (
            f"{counted(len(flaky), 'key')} are missing from lists that have lately lost keys "
            "which then came back."
        )
        fix = "They are kept for a week or more. A fixed sort order often steadies a list."
        yield event(FLAKY, finding, fix, flaky.lazy())
    still = waiting.filter(~pl.col(DOUBT).is_in([FLAKY, SUDDEN]), pl.col(DAYS) > 1)
    if len(still) >= FEW and not is_reported:
        finding = f"Still missing from a list that was in doubt: {counted(len(still), 'key')}."
        # No topic, so no new alert: the cause was reported on its first day.
        yield event("", finding, "They are removed after a week.", still.lazy())


def _groups_of_lists(context: CheckContext, absences: Absences) -> dict[str, str]:
    """Each list's group, by URL. The lists of held groups are left out."""
    urls = {doubt.url for doubt in absences.doubts} | {
        state["url"] for state in absences.lists.by_name.values()
    }
    if not context.by_group and not context.held:
        return dict.fromkeys(urls, WHOLE)
    frame = pl.LazyFrame({"_url": sorted(urls)}, {"_url": pl.String})
    if context.spec.checks.by:
        grouped = context.pages.join(frame, on="_url", how="semi")
    else:
        grouped = context.grouped(frame)
    return dict(grouped.select("_url", GROUP).collect().rows())


def _describe(doubts: list[Doubt]) -> str:
    named = "; ".join(f"{doubt.url} {doubt.finding}" for doubt in doubts[:_LISTS_SHOWN])
    others = f"; and {len(doubts) - _LISTS_SHOWN:,} more" * (len(doubts) > _LISTS_SHOWN)
    return f"{counted(len(doubts), 'list')} in doubt: {named}{others}."
