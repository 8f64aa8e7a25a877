"""The seven checks. Each says what it measured, its limit, where to look and what to do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor
from typing import Any

import polars as pl

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.extract.rows import EMPTY, OUTLIERS
from pipeline_assets.parse.finishing import REASON
from pipeline_assets.parse.parsed import Parsed, Summary
from pipeline_assets.parse.parsing import CONFLICT
from pipeline_assets.project.display import counted
from pipeline_assets.quality.baselines import Baseline
from pipeline_assets.quality.limits import FEW, Rate, count_column, failing_columns
from pipeline_assets.quality.verdicts import CheckResult
from pipeline_assets.sources.source import Source

_OFFENDS, _POSITION = "_offends", "_position"
_DRIFT_FACTOR = 5
_EMPTIER_BY = 0.2
_ALL_BUT_ALWAYS = 1 - 1e-10


@dataclass
class Evidence:
    source: Source
    crawl: Crawl
    manifest: Manifest
    parsed: Parsed
    summary: Summary
    baseline: Baseline

    @property
    def audit(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.parsed.audit, glob=False)

    @property
    def pages(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.parsed.pages, glob=False)

    @cached_property
    def empty(self) -> pl.DataFrame:
        """For each extracted row, which fields it lacked."""
        spec = self.source.spec
        names = [*spec.all_fields, *({"_key"} & set(spec.key_columns))]
        return self.audit.select(**{n: pl.col(EMPTY).list.contains(n) for n in names}).collect()

    @cached_property
    def null_rates(self) -> dict[str, float]:
        return self.empty.mean().row(0, named=True) if len(self.empty) else {}


def run_checks(evidence: Evidence) -> tuple[CheckResult, ...]:
    results = []
    for check in _CHECKS:
        details = check(evidence)
        # URLs are the widest column, so they are read only for a check that fails.
        suspects = details.pop("suspects", None)
        details |= {"fix": ""} if details["passed"] else {"sample_urls": _sample(suspects)}
        action = getattr(evidence.source.spec.checks, check.__name__).action
        blocks = not details["passed"] and action == "block"
        results.append(CheckResult(name=check.__name__, blocks=blocks, **details))
    return tuple(results)


def volume(evidence: Evidence) -> dict[str, Any]:
    chosen, rows = evidence.source.spec.checks.volume, evidence.summary.rows
    is_delta = evidence.manifest.kind == "delta"
    usual = None if is_delta else evidence.baseline.rows
    lows = {chosen.min: "`min`"} if chosen.min is not None else {0 if is_delta else 1: ""}
    highs = {chosen.max: "`max`"} if chosen.max is not None else {}
    if usual is not None:
        lows.setdefault(min(ceil(usual * 0.75), floor(usual - FEW) + 1), f"the usual {usual:,.0f}")
        highs.setdefault(max(floor(usual * 2), ceil(usual + FEW) - 1), f"the usual {usual:,.0f}")
    lowest, highest = max(lows), min(highs, default=None)
    passed = not failing_columns(
        pl.DataFrame({"rows": [rows]}), {"rows": count_column(lowest, highest)}
    )
    if highest is not None and rows > highest:
        limit = f"the most that passes is {highest:,}, going by {highs[highest]}"
    else:
        limit = f"the least that passes is {lowest:,}" + f", going by {lows[lowest]}" * bool(
            lows[lowest]
        )
    rejected = f" ({evidence.summary.rejects:,} more are quarantined)" * bool(
        evidence.summary.rejects
    )
    return {
        "passed": passed,
        "finding": f"{counted(rows, 'row')}{rejected}; {limit}.",
        "measured": rows,
        "lowest": lowest,
        "highest": highest,
        "suspects": evidence.pages.sort(pl.col("failure").is_null(), maintain_order=True),
        "fix": f"See with `pipeline try {evidence.source.name}` what the pages give, and mend it.",
    }


def null_rate(evidence: Evidence) -> dict[str, Any]:
    limits = {name: _null_limit(evidence, name) for name in evidence.null_rates}
    failing = failing_columns(evidence.empty, {n: rate.column() for n, rate in limits.items()})
    rates, total = evidence.null_rates, len(evidence.empty)
    if not rates:
        return {"passed": True, "finding": "There are no rows to measure.", "measured": 0}
    worst = max(failing or rates, key=lambda name: rates[name])
    findings = [
        f"`{name}` is empty in {_share(round(rates[name] * total), total, 'rows')}; "
        f"{_null_limit_in_words(limits[name])}."
        for name in failing or [worst]
    ]
    return {
        "passed": not failing,
        "finding": " ".join(findings),
        "measured": rates[worst],
        "highest": min(limits[worst].limit, 1),
        "suspects": evidence.audit.filter(pl.col(EMPTY).list.contains(worst)),
        "fix": f"Mend the selector of `{worst}`, or give it a `max_null` if it is often empty.",
    }


def _null_limit(evidence: Evidence, name: str) -> Rate:
    spec = evidence.source.spec
    field = spec.all_fields.get(name)
    chosen = field.max_null if field and field.max_null is not None else spec.checks.null_rate.max
    if field is None or field.required or name in spec.key_columns:
        return Rate.of(chosen, 0.05)
    usual = evidence.baseline.null_rate(name)
    return Rate.of(chosen, _ALL_BUT_ALWAYS if usual is None else usual + _EMPTIER_BY - 1e-9)


def _null_limit_in_words(rate: Rate) -> str:
    if rate.limit == _ALL_BUT_ALWAYS:
        return "with no baseline yet, the limit is that some row has it"
    return f"the limit is {_percent(min(rate.limit, 1))}"


def price_range(evidence: Evidence) -> dict[str, Any]:
    frame = evidence.audit.with_columns((pl.col(OUTLIERS).list.len() > 0).alias(_OFFENDS))
    return _rate_check(
        frame,
        Rate.of(evidence.source.spec.checks.price_range.max, 0.01),
        "rows have a price out of range",
        "Mend the price's selector or `locale`, or its `min` and `max`.",
    )


def price_drift(evidence: Evidence) -> dict[str, Any]:
    moves = _price_moves(evidence)
    details = _rate_check(
        moves,
        Rate.of(evidence.source.spec.checks.price_drift.max, 0.05),
        f"keys of the last good day moved over {_DRIFT_FACTOR}x in price or changed currency",
        "Check that the selector still finds the price, and the `locale` and `currency`.",
    )
    return details | {"suspects": moves.filter(_OFFENDS).sort(_POSITION)}


def _price_moves(evidence: Evidence) -> pl.LazyFrame:
    spec = evidence.source.spec
    last_rows = evidence.baseline.parsed[0].rows if evidence.baseline.parsed else None
    none_shared = pl.LazyFrame(
        schema={"_url": pl.String, _POSITION: pl.UInt32, _OFFENDS: pl.Boolean}
    )
    if last_rows is None or not last_rows.exists():
        return none_shared
    now, before = (pl.scan_parquet(path, glob=False) for path in (evidence.parsed.rows, last_rows))
    common = {name for name, _ in now.collect_schema().items() & before.collect_schema().items()}
    prices = [
        name for name, own in spec.all_fields.items() if own.type == "price" and name in common
    ]
    if not prices or not common.issuperset(spec.key_columns):
        return none_shared

    def moved(name: str) -> pl.Expr:
        new, old = (pl.col(column).cast(pl.Float64) for column in (name, f"{name}:old"))
        other_currency = pl.col(f"{name}_currency") != pl.col(f"{name}_currency:old")
        factor = _DRIFT_FACTOR + 1e-9
        return (new > old * factor) | (old > new * factor) | other_currency

    compared = [column for name in prices for column in (name, f"{name}_currency")]
    # Numbers join twice as fast as text, and a collision would only add one pair to a rate.
    key = {f"{name}:hash": pl.col(name).hash() for name in spec.key_columns}
    old = before.select(pl.col(compared).name.suffix(":old"), **key)
    offends = pl.any_horizontal(map(moved, prices)).fill_null(False).alias(_OFFENDS)
    shared = now.with_row_index(_POSITION).with_columns(**key).join(old, on=list(key))
    return shared.select("_url", _POSITION, offends)


def rejection_rate(evidence: Evidence) -> dict[str, Any]:
    return _rate_check(
        evidence.audit.with_columns(pl.col(REASON).is_not_null().alias(_OFFENDS)),
        Rate.of(evidence.source.spec.checks.rejection_rate.max, 0.05),
        "rows are quarantined",
        f"The reasons and raw values are in {evidence.source.name}.quarantine. Mend the source.",
    )


def duplicate_rate(evidence: Evidence) -> dict[str, Any]:
    conflicts = evidence.audit.filter(CONFLICT).select("_url", REASON, pl.lit(True).alias(_OFFENDS))
    sound_keys = pl.select(pl.repeat(False, evidence.summary.rows).alias(_OFFENDS)).lazy()
    return _rate_check(
        pl.concat([conflicts, sound_keys], how="diagonal"),
        Rate.of(evidence.source.spec.checks.duplicate_rate.max, 0.01),
        "keys have rows that disagree",
        "Choose a `key` that tells them apart, or a `duplicates` policy.",
    )


def fetch_errors(evidence: Evidence) -> dict[str, Any]:
    pages = evidence.pages.select("_url", pl.col("failure").alias(REASON))
    details = _rate_check(
        pages.with_columns(pl.col(REASON).is_not_null().alias(_OFFENDS)),
        Rate.of(evidence.source.spec.checks.fetch_errors.max, 0.02),
        "pages failed",
        "Look at those pages. Only today's can be fetched again.",
    )
    if not evidence.summary.unfinished:
        return details
    manifest = evidence.manifest
    if not evidence.summary.never_archived:
        why = "The crawl is unfinished: a page that gives links failed."
    elif manifest.state == "open":
        why = f"The crawl is unfinished: {manifest.stopped_because or 'it was stopped'}."
    else:
        why = (
            f"The source needs {evidence.summary.never_archived:,} pages that were never archived, "
            "so this crawl cannot be replayed."
        )
    return details | {"passed": False, "finding": f"{why} {details['finding']}"}


def _rate_check(frame: pl.LazyFrame, rate: Rate, what: str, fix: str) -> dict[str, Any]:
    marks, offenders = frame.select(_OFFENDS).collect(), frame.filter(_OFFENDS)
    count, total = int(marks[_OFFENDS].sum()), len(marks)
    share = count / total if total else 0
    passed = not failing_columns(marks, {_OFFENDS: rate.column()})
    finding = f"{_share(count, total, what)}; the limit is {_percent(rate.limit)}"
    finding += f", from {FEW} of them on." if passed and share > rate.limit else "."
    if count and REASON in frame.collect_schema():
        counts = offenders.group_by(REASON).len().sort("len", REASON, descending=True).head(3)
        finding += f" Mostly: {'; '.join(f'{why} ({n:,})' for why, n in counts.collect().rows())}."
    return {
        "passed": passed,
        "finding": finding,
        "measured": share,
        "highest": rate.limit,
        "suspects": offenders,
        "fix": fix,
    }


def _share(count: int, total: int, what: str) -> str:
    return f"{count:,} of {total:,} {what} ({_percent(count / total if total else 0)})"


def _percent(share: float) -> str:
    return f"{round(share * 100, 2):g}%"


def _sample(frame: pl.LazyFrame) -> tuple[str, ...]:
    return tuple(frame.select("_url").unique(maintain_order=True).head(3).collect()["_url"])


_CHECKS: tuple[Callable[[Evidence], dict[str, Any]], ...] = (
    volume,
    null_rate,
    price_range,
    price_drift,
    rejection_rate,
    duplicate_rate,
    fetch_errors,
)
