"""The checks that limit the share of bad rows: out of range, rejected, duplicated or invalid."""

from collections.abc import Iterator

import polars as pl

from pipeline_assets.extract.rows import OUTLIERS
from pipeline_assets.parse.crawl_parser import CONFLICT, scan
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.parse.row_writer import POSITION
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import HELD_REASON, CheckContext
from pipeline_assets.quality.checks.stuck import stuck
from pipeline_assets.quality.measures import (
    GROUP,
    OFFENDS,
    WHOLE,
    Measure,
    Rate,
    commonest_reasons,
    event,
)
from pipeline_assets.quality.row_validation import CHECK
from pipeline_assets.sources.check_spec import RateCheck

# A shop gives some things away. More zeros than this are a selector's fault.
_MAX_FREE = 0.25
_IS_FREE = (
    pl.col(REASON).str.contains(r"^\w+ is not above 0(; \w+ is not above 0)*$").fill_null(False)
)
_IF_FREE = "If items can be free, give the price `min: 0`."


def price_range(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    configured = context.spec.checks.price_range.max
    is_outlier = pl.col(OUTLIERS).list.len() > 0
    fix = "Fix the price's selector or `locale`, or its `min` and `max`."
    offends = is_outlier & ~(_IS_FREE & (configured is None))
    frame = context.audit.with_columns(offends.alias(OFFENDS))
    what = "rows have a price out of range"
    yield from Rate.of(configured, 0.01).measures(
        "range", frame, what, f"{fix} {_IF_FREE}" if configured is not None else fix
    )
    if configured is None and context.summary.rejects:
        free = context.audit.with_columns(_IS_FREE.alias(OFFENDS)).drop(REASON)
        what = "rows have a price of 0 or less, and are quarantined"
        fix = f"{_IF_FREE} Otherwise fix its selector."
        for measure in Rate(_MAX_FREE).measures("free", free, what, fix):
            if measure.measured:
                yield measure
                if measure.measured <= _MAX_FREE or measure.is_exempt:
                    finding = f"{measure.finding.partition(';')[0]}."
                    yield event("free", finding, _IF_FREE, measure.suspects, measure.group)


def rejection_rate(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    configured = context.spec.checks.rejection_rate.max
    is_rejected = pl.col(REASON).is_not_null() & ~(_IS_FREE & (configured is None))
    name = context.source.name
    fix = f"The reasons and raw values are in {name}.quarantine. Fix the source."
    frame = context.audit.with_columns(is_rejected.alias(OFFENDS))
    yield from Rate.of(configured, 0.05).measures("rejects", frame, "rows are quarantined", fix)
    yield from _general_failure("rejection_rate", context)

    def rejects(parsed: ParsedFiles) -> pl.LazyFrame | None:
        if not (context.summary.rejects and parsed.quarantine.exists()):
            return None
        is_held = pl.col(REASON).str.starts_with(HELD_REASON)
        return scan(parsed.quarantine).filter(~is_held, ~_IS_FREE)

    yield from stuck(context, absences, "quarantined", rejects, context.spec.key_columns, fix)


def duplicate_rate(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    conflicts = context.audit.filter(CONFLICT).select(GROUP, "_url", REASON)
    fix = "Choose a `key` that tells them apart, or a `duplicates` policy."
    rate = Rate.of(context.spec.checks.duplicate_rate.max, 0.01)
    yield from _offender_rates(context, rate, conflicts, "keys have rows that disagree", fix)


def row_check(name: str, context: CheckContext, absences: Absences) -> Iterator[Measure]:
    """For `one_of`, `pandera` and each of `rules`, whose offenders Pandera has found."""
    spec, violations = context.spec, context.violations
    what, fix = {
        "one_of": (
            "rows have a value outside `one_of`",
            "Add the new value there, or `map` it to an old one.",
        ),
        "pandera": (f"rows do not fit {spec.pandera}", "Fix the source, or the schema."),
    }.get(name, (f"rows break `{spec.rules.get(name)}`", "Fix the source, or the rule."))
    settings = spec.checks.named(name)
    assert isinstance(settings, RateCheck)
    offenders = context.grouped(violations.rows.lazy()).filter(pl.col(CHECK) == name)
    offenders = offenders.unique(POSITION, keep="first", maintain_order=True)
    fix += f" The rows are in {context.source.name}.quarantine."
    columns = [GROUP, "_url"] + [REASON] * (name not in spec.rules)
    rate = Rate.of(settings.max, 0.01)
    yield from _offender_rates(context, rate, offenders.select(columns), what, fix)
    yield from _general_failure(name, context)


def _general_failure(name: str, context: CheckContext) -> Iterator[Measure]:
    if name in context.violations.general and not context.by_group:
        finding = f"It fails as a whole: {context.violations.general[name]}"
        yield event("whole", finding, f"Correct `{name}` in the source file.", blocks=True)


def _offender_rates(
    context: CheckContext, rate: Rate, offenders: pl.LazyFrame, what: str, fix: str
) -> Iterator[Measure]:
    counts = dict(offenders.group_by(GROUP).len().sort(GROUP).collect().rows())
    reasons = commonest_reasons(offenders) if counts else {}
    for group, count in counts.items() or [(WHOLE, 0)] * (not context.by_group):
        total = count + context.row_counts.get(group, 0)
        more = reasons.get(group, "")
        yield rate.measure("rows", count, total, what, fix, offenders, group, more=more)
