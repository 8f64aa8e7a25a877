"""The `completeness` check: is each list whole?"""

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

_NAMED = 3
_KEPT = "The keys behind it are not removed for a week."
_IF_MEANT = "If only a part of it is wanted, set `checks: {completeness: {action: warn}}`."
_NOTABLE_FLAKY_SHARE = 0.02


def completeness(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    group_of = _groups_of_lists(context, absences)
    # If a source's only list has lost most of its keys, `volume` or `key_churn` says so.
    unsaid = EMPTIED if len(absences.lists.by_name) == 1 else None
    doubts = [own for own in absences.doubts if own.url in group_of and own.kind != unsaid]
    yield from _totals(context, absences, doubts, group_of)
    by_kind: defaultdict[tuple[str, str], list[Doubt]] = defaultdict(list)
    for doubt in _worth_saying(context, absences, doubts):
        by_kind[doubt.kind, group_of[doubt.url]].append(doubt)
    for (kind, group), alike in by_kind.items():
        fix = alike[0].fix or (_IF_MEANT if kind == SHOWS_NEXT else _KEPT if kind != FAILED else "")
        if kind == SHORT:
            fix = f"{alike[0].fix} {_IF_MEANT}".strip()
        subjects = [own.list for own in alike] if context.spec.is_snapshot else []
        yield event(kind, _named(alike), fix, None, group, subjects, blocks=kind == SHOWS_NEXT)
    if not context.by_group and (hidden := hidden_by_lastmod(context)) and hidden[0]:
        fix = "This site's `lastmod` misses changes: remove `fetch.trust_lastmod`."
        yield event("lastmod", hidden[1], fix)
    if not context.by_group and context.spec.is_snapshot:
        yield from _keys_in_doubt(context, absences, is_said=bool(by_kind))


def _totals(
    context: CheckContext, absences: Absences, doubts: list[Doubt], group_of: dict[str, str]
) -> Iterator[Measure]:
    lists = absences.lists.by_name
    stated, short = Counter[str](), Counter[str]()
    for own in lists.values():
        if own["total"] and own["url"] in group_of:
            stated[group_of[own["url"]]] += own["total"]
    for doubt in doubts:
        if doubt.kind == SHORT:
            short[group_of[doubt.url]] += lists[doubt.list]["total"] - lists[doubt.list]["listed"]
    if not stated and not context.by_group:
        yield Measure("total", f"{counted(len(lists), 'list')}, and no `total` to go by.", 0)
        if any(level.total for level in context.spec.levels) and context.summary.rows:
            yield event("no total", "`total` finds no number on any list.", "Correct its selector.")
    rate = Rate.of(context.spec.checks.completeness.max, 0.02)
    for group, total in stated.items():
        yield rate.measure(
            "total", short[group], total, "stated items are not listed", "", None, group
        )


def _worth_saying(
    context: CheckContext, absences: Absences, doubts: list[Doubt]
) -> Iterator[Doubt]:
    """A list that always repeats an advert, or is always empty, is named only if it costs keys."""
    standing = (REPEATS, EMPTY)
    if not any(own.kind in standing for own in doubts):
        yield from doubts
        return
    before = Lists(context.last_parsed).own_doubts(context.spec)
    as_before = {(own.list, own.kind) for own in before if own.kind in standing}
    costly = set(absences.keys.filter(IS_LOST)[LISTS].explode())
    dead = {
        name
        for name, own in absences.lists.by_name.items()
        if own["ending"] == "absent" and not own["pages"]
    }
    for doubt in doubts:
        if (doubt.list, doubt.kind) not in as_before or doubt.list in costly or doubt.list in dead:
            yield doubt


def _keys_in_doubt(context: CheckContext, absences: Absences, is_said: bool) -> Iterator[Measure]:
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
    if len(still) >= FEW and not is_said:
        finding = f"Still missing from a list that was in doubt: {counted(len(still), 'key')}."
        # Its cause was news on the day that it began.
        yield event("", finding, "They are removed after a week.", still.lazy())


def _groups_of_lists(context: CheckContext, absences: Absences) -> dict[str, str]:
    """By URL. The lists of held groups are left out."""
    urls = {own.url for own in absences.doubts} | {
        own["url"] for own in absences.lists.by_name.values()
    }
    if not context.by_group and not context.held:
        return dict.fromkeys(urls, WHOLE)
    frame = pl.LazyFrame({"_url": sorted(urls)}, {"_url": pl.String})
    grouped = (
        context.pages.join(frame, on="_url", how="semi")
        if context.spec.checks.by
        else context.grouped(frame)
    )
    return dict(grouped.select("_url", GROUP).collect().rows())


def _named(doubts: list[Doubt]) -> str:
    named = "; ".join(f"{own.url} {own.finding}" for own in doubts[:_NAMED])
    others = f"; and {len(doubts) - _NAMED:,} more" * (len(doubts) > _NAMED)
    return f"{counted(len(doubts), 'list')} in doubt: {named}{others}."
