"""The checks that count offenders among rows or pages."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from pipeline_assets.extract.rows import OUTLIERS
from pipeline_assets.parse.finishing import REASON
from pipeline_assets.parse.parsing import CONFLICT, scan
from pipeline_assets.project.display import counted
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.evidence import Evidence
from pipeline_assets.quality.known_keys import DAYS, STATUS
from pipeline_assets.quality.measures import (
    GROUP,
    OFFENDS,
    WHOLE,
    Measure,
    Rate,
    commonest_reasons,
    warning,
)
from pipeline_assets.quality.validation import CHECK
from pipeline_assets.sources.checks import RateCheck

# A shop gives some things away. More zeros than this are a selector's fault.
_MOST_FREE = 0.25
_IS_FREE = (
    pl.col(REASON).str.contains(r"^\w+ is not above 0(; \w+ is not above 0)*$").fill_null(False)
)
_IF_FREE = "If items can be free, give the price `min: 0`."
_STUCK_DAYS = 3


def price_range(evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    chosen = evidence.spec.checks.price_range.max
    is_outlier = pl.col(OUTLIERS).list.len() > 0
    fix = "Fix the price's selector or `locale`, or its `min` and `max`."
    frame = evidence.audit.with_columns(
        (is_outlier & ~(_IS_FREE & (chosen is None))).alias(OFFENDS)
    )
    what = "rows have a price out of range"
    yield from Rate.of(chosen, 0.01).measures(
        "range", frame, what, f"{fix} {_IF_FREE}" if chosen is not None else fix
    )
    if chosen is None and evidence.summary.rejects:
        free = evidence.audit.with_columns(_IS_FREE.alias(OFFENDS)).drop(REASON)
        what = "rows have a price of 0 or less, and are quarantined"
        for measure in Rate(_MOST_FREE).measures(
            "free", free, what, f"{_IF_FREE} Otherwise fix its selector."
        ):
            if measure.measured:
                yield measure
                if measure.measured <= _MOST_FREE or measure.is_forgiven:
                    finding = f"{measure.finding.partition(';')[0]}."
                    yield warning("free", finding, _IF_FREE, measure.suspects, measure.group)


def rejection_rate(evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    chosen = evidence.spec.checks.rejection_rate.max
    is_rejected = pl.col(REASON).is_not_null() & ~(_IS_FREE & (chosen is None))
    name = evidence.source.name
    fix = f"The reasons and raw values are in {name}.quarantine. Fix the source."
    frame = evidence.audit.with_columns(is_rejected.alias(OFFENDS))
    yield from Rate.of(chosen, 0.05).measures("rejects", frame, "rows are quarantined", fix)
    yield from _general_failure("rejection_rate", evidence)
    if not evidence.by_group:
        key = list(evidence.spec.key_columns)
        stuck = _every_day(evidence, "quarantine", key) if evidence.summary.rejects else None
        yield from _stuck(evidence, absences, "quarantined", stuck, key, fix)


def duplicate_rate(evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    conflicts = evidence.audit.filter(CONFLICT).select(GROUP, "_url", REASON)
    fix = "Choose a `key` that tells them apart, or a `duplicates` policy."
    rate = Rate.of(evidence.spec.checks.duplicate_rate.max, 0.01)
    yield from _beside_sound_rows(evidence, rate, conflicts, "keys have rows that disagree", fix)


def row_check(name: str, evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    """For `one_of`, `pandera` and each of `rules`, whose offenders Pandera has found."""
    spec, violations = evidence.spec, evidence.violations
    what, fix = {
        "one_of": (
            "rows have a value outside `one_of`",
            "Add the new value there, or `map` it to an old one.",
        ),
        "pandera": (f"rows do not fit {spec.pandera}", "Fix the source, or the schema."),
    }.get(name, (f"rows break `{spec.rules.get(name)}`", "Fix the source, or the rule."))
    settings = spec.checks.named(name)
    assert isinstance(settings, RateCheck)
    offenders = evidence.grouped(violations.rows.lazy()).filter(pl.col(CHECK) == name)
    offenders = offenders.unique("_position", keep="first", maintain_order=True)
    fix += f" The rows are in {evidence.source.name}.quarantine."
    columns = [GROUP, "_url"] + [REASON] * (name not in spec.rules)
    yield from _beside_sound_rows(
        evidence, Rate.of(settings.max, 0.01), offenders.select(columns), what, fix
    )
    yield from _general_failure(name, evidence)


def _general_failure(name: str, evidence: Evidence) -> Iterator[Measure]:
    if name in evidence.violations.general and not evidence.by_group:
        finding = f"It fails as a whole: {evidence.violations.general[name]}"
        yield warning("whole", finding, f"Correct `{name}` in the source file.", blocks=True)


def fetch_errors(evidence: Evidence, absences: Absences) -> Iterator[Measure]:
    chosen = evidence.spec.checks.fetch_errors.max
    pages = evidence.pages.select(GROUP, "_url", "is_needed", pl.col("failure").alias(REASON))
    has_failed = pl.col(REASON).is_not_null()
    fix = "Look at those pages. Only today's can be fetched again."
    # A group that is held has the same failures every day, and they go on counting.
    if chosen is None and not evidence.by_group and evidence.summary.failed_pages and evidence.last:
        has_failed &= ~pl.col("_url").is_in(_failed_urls(evidence, 0))
    frame = pages.with_columns(has_failed.alias(OFFENDS))
    measures = Rate.of(chosen, 0.02).measures("pages", frame, "pages failed", fix)
    gaps = pages.filter("is_needed", pl.col(REASON).is_not_null())
    reasons = dict(gaps.group_by(GROUP).agg(pl.col(REASON).first()).collect().rows())
    for measure in measures:
        if measure.group in reasons:
            finding = f"{_why_unfinished(evidence)} {measure.finding}"
            finding += f" It {reasons[measure.group]}." * (not measure.measured)
            measure = replace(
                measure, finding=finding, highest=-1, is_forgiven=False, suspects=gaps
            )
        yield measure
    if not evidence.by_group:
        stuck = _every_day(evidence, "pages", ["_url"]) if evidence.summary.failed_pages else None
        yield from _stuck(
            evidence,
            absences,
            "failed",
            stuck,
            ["_url"],
            "Correct their URLs, or take them out of the source.",
        )


def _why_unfinished(evidence: Evidence) -> str:
    summary, manifest = evidence.summary, evidence.manifest
    if not summary.never_archived:
        return "The crawl is unfinished: a page that gives links failed."
    if manifest.state == "open":
        return f"The crawl is unfinished: {manifest.stopped_because or 'it was stopped'}."
    return (
        f"The source needs {summary.never_archived:,} pages that were never archived, "
        "so this crawl cannot be replayed."
    )


def _beside_sound_rows(
    evidence: Evidence, rate: Rate, offenders: pl.LazyFrame, what: str, fix: str
) -> Iterator[Measure]:
    counts = dict(offenders.group_by(GROUP).len().sort(GROUP).collect().rows())
    reasons = commonest_reasons(offenders) if counts else {}
    for group, count in counts.items() or [(WHOLE, 0)] * (not evidence.by_group):
        total = count + evidence.row_counts.get(group, 0)
        yield rate.measure(
            "rows", count, total, what, fix, offenders, group, more=reasons.get(group, "")
        )


def _failed_urls(evidence: Evidence, days_back: int) -> list[str]:
    history = evidence.baseline.history
    if days_back >= len(history) or not history[days_back].parsed.pages.exists():
        return []
    failed = scan(history[days_back].parsed.pages).drop_nulls("failure")
    return failed.select("_url").collect()["_url"].to_list()


def _every_day(evidence: Evidence, file: str, identity: list[str]) -> pl.LazyFrame | None:
    """The failed pages or rejected rows that the last loaded days had too."""
    days = [evidence.parsed, *(own.parsed for own in evidence.baseline.history[: _STUCK_DAYS - 1])]
    paths = [getattr(parsed, file) for parsed in days]
    if len(paths) < _STUCK_DAYS or not all(path.exists() for path in paths):
        return None
    today, *earlier = (scan(p).drop_nulls("failure") if file == "pages" else scan(p) for p in paths)
    types = [today.collect_schema()[name] for name in identity]
    for frame in earlier:
        if [frame.collect_schema().get(name) for name in identity] != types:
            return None
        today = today.join(frame, on=identity, how="semi", maintain_order="left")
    if file == "quarantine":
        return today.filter(~pl.col(REASON).str.starts_with("held: "), ~_IS_FREE)
    return today.join(evidence.pages, on="_url", how="semi", maintain_order="left")


def _stuck(
    evidence: Evidence,
    absences: Absences,
    status: str,
    unloaded: pl.LazyFrame | None,
    identity: list[str],
    fix: str,
) -> Iterator[Measure]:
    """Known keys that have had this status for days, and what has never loaded at all."""
    columns = list(dict.fromkeys([*identity, "_url"]))
    keys = absences.keys.filter(pl.col(STATUS) == status, pl.col(DAYS) >= _STUCK_DAYS)
    frames = [keys.lazy(), *([] if unloaded is None else [unloaded])]
    stuck = (
        pl.concat(own.select(columns) for own in frames)
        .unique(identity, maintain_order=True)
        .collect()
    )
    if len(stuck):
        what = counted(len(stuck), "page" if status == "failed" else "key")
        finding = f"{status.capitalize()} for {_STUCK_DAYS} days or more: {what}."
        subjects = [repr(own) for own in stuck.select(identity).rows()]
        yield warning(f"stuck {status}", finding, fix, stuck.lazy(), subjects=subjects)
