"""The `key_churn` check: do keys come and go as they usually do?"""

from collections.abc import Iterator
from statistics import median

import polars as pl

from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.absences import IS_DROPPED, IS_LOST, MISSING, SUDDEN, Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import DAYS, DOUBT, NEEDS, STATUS, Comparison
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE, Measure, Rate, event, share

_MAX_REKEYED = 0.2
_NOTABLE_REKEYED = 0.02
_MAX_REPLACED = 0.5
_MIN_REPLACED = 5
_YOUNG_DAYS = 3


def key_churn(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    spec, comparison = context.spec, context.comparison
    if not (spec.is_snapshot and comparison.before):
        if not context.by_group:
            why = "There is no earlier day." if spec.is_snapshot else "Keys are only ever added."
            yield Measure("rekeyed", why, 0)
        return
    lost = absences.keys.filter(IS_LOST)
    rekeyed_rows = rekeyed(context, absences)
    blocks = not has_outgrown_baseline(context, absences)
    configured = spec.checks.key_churn.max
    key, name = ", ".join(spec.key_columns), context.source.name
    fix = (
        f"Choose a `key` that the site does not change. If you changed `{key}` on purpose, "
        f"run `pipeline rebuild {name}`."
    )
    for group, count in _by_group(rekeyed_rows).items() or [(WHOLE, 0)] * (not context.by_group):
        what, total = "keys come back under new ones", comparison.before.get(group, 0)
        limit = Rate.of(configured, _MAX_REKEYED)
        yield limit.measure("rekeyed", count, total, what, fix, rekeyed_rows.lazy(), group, blocks)
        if count >= FEW and count <= limit.limit * total:
            yield Rate(_NOTABLE_REKEYED).measure(
                "rekeyed", count, total, what, fix, rekeyed_rows.lazy(), group, False
            )
    fix = (
        "If this is a feed whose items scroll away, set `mode: append`. "
        "Otherwise check the key's selector."
    )
    if spec.has_content_key:
        fix = (
            "With `key: _content`, any change makes a new row. Give a field that always changes "
            f"`track: false`, or set `mode: append` for a feed. After a change to the fields, "
            f"run `pipeline rebuild {name}`."
        )
    for group, count in _by_group(lost.filter(~pl.col(IS_DROPPED))).items():
        count = min(count, comparison.added_counts.get(group, 0))
        total = comparison.before.get(group, 0)
        if (
            count >= min(_MIN_REPLACED, max(total, FEW))
            and count > _MAX_REPLACED * total
            and len(rekeyed_rows) < count / 2
        ):
            limit = Rate.of(configured, max(_MAX_REPLACED, 2 * _usual_turnover(context)))
            what = "keys are replaced by new ones"
            yield limit.measure("replaced", count, total, what, fix, lost.lazy(), group, blocks)
            if count <= limit.limit * total and _turnover_since_block(context) > _MAX_REPLACED:
                finding = (
                    f"{share(count, total, 'keys')} are replaced by new ones, as on the blocked "
                    "day before, so they are taken to change every day."
                )
                yield event("feed", finding, fix, lost.lazy(), group)
    if not context.by_group:
        yield from _sudden_loss(context, absences)


def rekeyed(context: CheckContext, absences: Absences) -> pl.DataFrame:
    """The rows of lost keys whose name or detail page now belongs to a new key."""
    lost, comparison = absences.keys.filter(IS_LOST), context.comparison
    # Under `_content`, that is what every edited row looks like.
    if lost.is_empty() or not comparison.added_counts or context.spec.has_content_key:
        return lost.clear()
    is_detail_page = not any(level.each for level in context.spec.levels[-1:])
    names = comparison.names + ["_url"] * (is_detail_page and lost["_url"].is_unique().all())
    added = comparison.added.select(names).collect()
    tests = (pl.col(name).is_in(added[name].implode()) for name in names)
    return lost.filter(pl.any_horizontal(False, *tests))


def keeps_known_keys(
    context: CheckContext, absences: Absences, or_their_rows: bool = False
) -> bool:
    lost = absences.keys[IS_LOST].sum() - (len(rekeyed(context, absences)) if or_their_rows else 0)
    return lost <= 0.2 * sum(context.comparison.before.values())


def has_outgrown_baseline(context: CheckContext, absences: Absences) -> bool:
    """Whether a new source has grown past its first days, which are often a small trial."""
    sizes = context.baseline.sizes
    is_young = 0 < len(sizes) < _YOUNG_DAYS and context.summary.rows > 2 * max(sizes)
    return is_young and keeps_known_keys(context, absences, or_their_rows=True)


def _usual_turnover(context: CheckContext) -> float:
    """The share of keys that new ones would replace in the days since the last good one."""
    baseline = context.baseline
    assert context.last
    shares = [day.replaced / day.known for day in baseline.habits]
    if not shares and (earlier := context.earlier_comparison):
        shares = [_turnover(earlier)]
    daily = max(median(shares or [0]), _turnover_since_block(context))
    return daily * (context.crawl.day - context.last.crawl.day).days


def _turnover_since_block(context: CheckContext) -> float:
    """A fault changes the keys once. A feed has changed them again since it was blocked."""
    again = context.comparison_with_blocked_day
    return _turnover(again) if again else 0


def _turnover(comparison: Comparison) -> float:
    replaced = min(len(comparison.absent), sum(comparison.added_counts.values()))
    return replaced / (sum(comparison.before.values()) or 1)


def _sudden_loss(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    days = pl.coalesce(NEEDS, context.spec.remove_after)
    keys = absences.keys.filter(
        pl.col(STATUS) == MISSING, pl.col(DOUBT) == SUDDEN, pl.col(DAYS) <= days
    )
    if len(keys) >= FEW:
        is_new = keys[IS_LOST].any()
        count = counted(len(keys.filter(IS_LOST)) if is_new else len(keys), "key")
        finding = (
            f"{count} are missing, far more than usual."
            if is_new
            else f"{count} that went missing at once are still not back."
        )
        wait = counted(keys.select(days.max()).item(), "loaded day")
        fix = f"They are removed once they have been missing for {wait}."
        yield event(SUDDEN * is_new, finding, fix, keys.lazy())


def _by_group(keys: pl.DataFrame) -> dict[str, int]:
    return dict(keys[GROUP].value_counts().sort(GROUP).rows())
