"""Runs the checks. A result says what was measured, its limit, where to look and what to do."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.checks.completeness import completeness
from pipeline_assets.quality.checks.fetch_errors import fetch_errors
from pipeline_assets.quality.checks.key_churn import key_churn
from pipeline_assets.quality.checks.null_rate import null_rate
from pipeline_assets.quality.checks.price_drift import price_drift
from pipeline_assets.quality.checks.rates import (
    duplicate_rate,
    price_range,
    rejection_rate,
    row_check,
)
from pipeline_assets.quality.checks.value_drift import value_drift
from pipeline_assets.quality.checks.volume import volume
from pipeline_assets.quality.measures import Measure, are_failing
from pipeline_assets.quality.verdicts import CheckResult
from pipeline_assets.sources.source import digest_of

Check = Callable[[CheckContext, Absences], Iterator[Measure]]
_BUILT_IN: dict[str, Check] = {
    check.__name__: check
    for check in (
        *(volume, null_rate, price_range, price_drift, rejection_rate, duplicate_rate),
        *(fetch_errors, completeness, key_churn, value_drift),
    )
}
_FINDINGS_SHOWN = 6
_MAX_TOPICS = 2000


class CheckRun:
    """Every check's measures, and those among them that are past their limits."""

    def __init__(self, context: CheckContext, absences: Absences) -> None:
        spec = context.spec
        self.all: dict[str, list[Measure]] = {}
        for name in spec.check_descriptions:
            measures = _BUILT_IN.get(name, partial(row_check, name))(context, absences)
            only_warns = spec.checks.named(name).action == "warn"
            self.all[name] = [replace(m, blocks=False) if only_warns else m for m in measures]
        named = [(name, m) for name, measures in self.all.items() for m in measures]
        self.failing: defaultdict[str, list[Measure]] = defaultdict(list)
        for (name, measure), fails in zip(named, are_failing([m for _, m in named]), strict=True):
            if fails:
                self.failing[name].append(measure)

    def results(self) -> tuple[CheckResult, ...]:
        return tuple(_result(name, found, self.failing[name]) for name, found in self.all.items())


def _result(name: str, measures: Sequence[Measure], failing: Sequence[Measure]) -> CheckResult:
    # One measure represents the check in its chart: the first, or the emptiest field's.
    numeric = [m for m in measures if not m.is_event]
    main = max(numeric, key=lambda m: (m in failing, m.measured * (name == "null_rate")))
    numbers = {"measured": main.measured, "lowest": main.lowest, "highest": main.highest}
    if not failing:
        return CheckResult(name=name, passed=True, finding=main.finding, **numbers)
    failing = sorted(failing, key=lambda m: not m.blocks)
    shown, others = failing[:_FINDINGS_SHOWN], len(failing) - _FINDINGS_SHOWN
    urls = dict.fromkeys(url for m in shown for url in m.sample_urls())
    return CheckResult(
        name=name,
        passed=False,
        blocks=failing[0].blocks,
        finding=" ".join(m.finding for m in shown) + f" And {others:,} more." * (others > 0),
        sample_urls=tuple(urls)[:3],
        fix=" ".join(dict.fromkeys(filter(None, (m.fix for m in shown)))),
        topics=tuple(islice(_topics(name, failing), _MAX_TOPICS)),
        **numbers,
    )


def _topics(name: str, failing: Iterable[Measure]) -> Iterator[str]:
    for measure in failing:
        for subject in (measure.subjects or [""]) if measure.topic else ():
            yield f"{name} {measure.topic} {digest_of(measure.group, subject)[:10]}"
