"""From an archived crawl to its verdict: parse, validate, hold the groups that fail, and check."""

import hashlib
from dataclasses import dataclass, replace
from datetime import UTC

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.parse.finishing import REASON
from pipeline_assets.parse.last_good import LastGood
from pipeline_assets.parse.parsed import Parsed, Summary
from pipeline_assets.parse.parsing import parse_crawl, scan, withhold, write_rows
from pipeline_assets.parse.staging import POSITION
from pipeline_assets.project.display import counted
from pipeline_assets.project.progress import Progress
from pipeline_assets.project.store import discard
from pipeline_assets.quality.absences import IS_DROPPED, IS_LOST, MISSING, SUDDEN, Absences
from pipeline_assets.quality.advice import next_step
from pipeline_assets.quality.baselines import Baseline, Earlier
from pipeline_assets.quality.checks import Measured, result_of
from pipeline_assets.quality.evidence import Evidence
from pipeline_assets.quality.known_keys import DOUBT, LISTS, STATUS, known_rows
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.measures import WHOLE, Measure, warning
from pipeline_assets.quality.null_rate import empty_counts
from pipeline_assets.quality.validation import validate_rows
from pipeline_assets.quality.value_drift import change_rates, uniform_values
from pipeline_assets.quality.verdicts import CheckResult, Fingerprint, Habits, Verdict, Waiver
from pipeline_assets.quality.volume import is_settled
from pipeline_assets.sources.source import digest_of
from pipeline_assets.walk.readings import Readings


@dataclass(frozen=True)
class Gate:
    ledger: Ledger
    readings: Readings
    progress: Progress

    def verdict(self, crawl: Crawl, baseline: Baseline, earlier_today: Earlier | None) -> Verdict:
        source, parsed = self.ledger.source, self.ledger.parsed(crawl)
        evidence = self._parsed(crawl, parsed, baseline, earlier_today)
        judged = Fingerprint(rows_digest=evidence.summary.rows_digest)
        groups = _Groups(evidence)
        if groups.failed or self.ledger.waivers(crawl):
            judged = fingerprint(evidence.spec.key_columns, parsed, evidence.summary)
        waiver = self.ledger.waiver(crawl, judged)
        evidence = groups.held_back(waiver)
        absences = Absences(evidence)
        results = groups.results(Measured(evidence, absences), waiver)
        hidden = _changes_behind_lastmod(evidence)
        if not judged.columns and any(result.blocks for result in results):
            judged = fingerprint(evidence.spec.key_columns, parsed, evidence.summary)
        summary = _store_absences(evidence, absences, earlier_today)
        verdict = Verdict(
            archive_fingerprint=crawl.fingerprint(),
            rules=source.rules,
            field_rules=source.field_rules,
            null_rates=_null_rates(evidence),
            habits=_habits(evidence, absences),
            is_settled=is_settled(evidence, absences),
            results=tuple(_with_hidden(own, hidden) for own in results),
            notes=() if hidden is None else (_about_hidden(hidden),),
            held=groups.unaccepted(waiver),
            judged=judged,
            waiver=waiver,
            next_step="",
            summary=summary,
            files_digest=parsed.files_digest(),
        )
        return verdict.model_copy(
            update={"next_step": next_step(source, crawl.day, verdict, baseline)}
        )

    def _parsed(
        self, crawl: Crawl, parsed: Parsed, baseline: Baseline, earlier_today: Earlier | None
    ) -> Evidence:
        source, spec = self.ledger.source, self.ledger.source.spec
        newest = earlier_today or baseline.last
        known = known_rows(spec, newest.parsed if newest else None)
        last_good = LastGood(newest.crawl, known) if newest else None
        summary = parse_crawl(source, crawl, parsed, self.readings, self.progress, last_good)
        violations = validate_rows(source, scan(parsed.rows), summary.columns, crawl.day, known)
        summary = withhold(source, parsed, summary, violations.reasons)
        masks, manifest = self.readings.masks, crawl.manifest()
        # On a source's first day, its earlier crawl is all that there is to compare with.
        is_same_start = earlier_today and earlier_today.crawl.manifest().starts == manifest.starts
        last = baseline.last or (earlier_today if is_same_start else None)
        return Evidence(source, masks, crawl, manifest, parsed, summary, baseline, last, violations)


def fingerprint(key: tuple[str, ...], parsed: Parsed, summary: Summary) -> Fingerprint:
    """From the values as text, so that it outlives an upgrade of any library."""
    columns = {}
    for name in dict.fromkeys([*key, *summary.columns]):
        rows = scan(parsed.rows).select(*dict.fromkeys([*key, name])).sort(key).collect()
        columns[name] = hashlib.sha256(rows.write_ndjson().encode()).hexdigest()[:24]
    return Fingerprint(rows_digest=summary.rows_digest, columns=columns)


class _Groups:
    """A source's hosts, or the values of its `checks.by` field, each checked alone."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._measured = None
        if len(evidence.groups) > 1:
            by_group = replace(evidence, by_group=True)
            self._measured = Measured(by_group, Absences(by_group))
        failed = self._measured.failed_groups() if self._measured else {}
        self.failed = {
            group: checks for group, checks in failed.items() if group in evidence.groups
        }

    def unaccepted(self, waiver: Waiver | None) -> dict[str, tuple[str, ...]]:
        return {g: own for g, own in self.failed.items() if not (waiver and g in waiver.groups)}

    def held_back(self, waiver: Waiver | None) -> Evidence:
        """Quarantines the held groups' rows, and gives the evidence about the others."""
        evidence, held = self._evidence, self.unaccepted(waiver)
        evidence = replace(evidence, is_shrink_accepted=bool(waiver and "volume" in waiver.checks))
        if not held or self._are_most(held):
            return evidence
        evidence = replace(evidence, held=frozenset(held))
        reasons = {
            group: f"held: {group} fails {', '.join(checks)}" for group, checks in held.items()
        }
        rows = scan(evidence.parsed.rows).with_row_index(POSITION).filter(evidence.is_held)
        rows = rows.select(POSITION, evidence.group.replace_strict(reasons).alias(REASON))
        summary = withhold(evidence.source, evidence.parsed, evidence.summary, rows.collect())
        standing = evidence.all_known.filter(evidence.is_held, pl.col(STATUS) != MISSING)
        gaps = evidence.pages.filter("is_needed", pl.col("failure").is_not_null())
        update = {
            "held_keys": standing.select(pl.len()).collect().item(),
            "unfinished": not gaps.collect().is_empty(),
        }
        return replace(evidence, summary=summary.model_copy(update=update))

    def results(self, whole: Measured, waiver: Waiver | None) -> list[CheckResult]:
        held = self.unaccepted(waiver)
        results = []
        for name, measures in whole.all.items():
            failing = list(whole.failing[name])
            said = {own.topic for own in failing}
            for own in self._measured.failing[name] if self._measured else ():
                if own.blocks and own.group in self.failed:
                    failing.append(self._as_held(own, held))
                elif own.group and own.group not in held and own.topic not in said:
                    failing.append(
                        replace(own, finding=f"{own.group}: {own.finding}", blocks=False)
                    )
            results.append(result_of(name, measures, failing))
        return results

    def _as_held(self, measure: Measure, held: dict[str, tuple[str, ...]]) -> Measure:
        group = measure.group
        if group not in held or self._are_most(held):
            # An accepted group shows as an accepted day does.
            return replace(measure, finding=f"{group}: {measure.finding}")
        return replace(
            measure,
            topic="held",
            subjects=(),
            finding=f"{group} is held: {measure.finding}",
            blocks=False,
        )

    def _are_most(self, held: dict[str, tuple[str, ...]]) -> bool:
        return len(held) > len(self._evidence.groups) / 2


def _store_absences(
    evidence: Evidence, absences: Absences, earlier_today: Earlier | None
) -> Summary:
    """Writes what the loader needs beside the rows, and completes the summary with it."""
    parsed, summary, key = evidence.parsed, evidence.summary, evidence.spec.key_columns
    # The day's own earlier crawl is no earlier day, and its keys are not counted as missing.
    unseen = absences.remembered() if evidence.baseline.last else absences.remembered().clear()
    discard(parsed.kept)
    if earlier_today and len(kept := _kept_rows(evidence, earlier_today)):
        write_rows(kept.lazy(), parsed.kept)
        unseen = unseen.join(kept, on=key, how="anti", maintain_order="left")
        update = {
            "kept": len(kept),
            "rows_digest": digest_of(summary.rows_digest, kept.select(*key, "_fetched_at").rows()),
        }
        summary = summary.model_copy(update=update)
    unseen.write_parquet(parsed.unseen)
    absences.spared_urls().write_parquet(parsed.spared)
    is_sure = not (absences.doubts or evidence.held or summary.unfinished)
    return summary.model_copy(update={"highest": _highest(evidence) if is_sure else {}})


def _kept_rows(evidence: Evidence, earlier: Earlier) -> pl.DataFrame:
    """The rows that the day's earlier crawl saw, and that this one could not."""
    key = evidence.spec.key_columns
    keys = Absences(replace(evidence, last=earlier)).remembered(every_key=True)
    is_in_doubt = pl.col(DOUBT).is_not_null() & (pl.col(DOUBT) != SUDDEN)
    stays = (pl.col(STATUS) != MISSING) | is_in_doubt | (evidence.spec.mode == "append")
    files = (path for path in (earlier.parsed.rows, earlier.parsed.kept) if path.exists())
    rows = pl.concat(
        (scan(path).drop(LISTS, strict=False) for path in files), how="diagonal_relaxed"
    )
    rows = rows.select(
        name for name in rows.collect_schema() if name in evidence.summary.columns or name[0] == "_"
    )
    return rows.join(keys.filter(stays).select(*key, LISTS).lazy(), on=key).sort(key).collect()


def _highest(evidence: Evidence) -> dict[str, str]:
    """A date that lies ahead is the site's mistake, and would hide every record until then."""
    if not evidence.spec.incremental:
        return {}
    name, now = evidence.spec.incremental.field, evidence.manifest.started_at.astimezone(UTC)
    values = pl.col(name)
    match evidence.summary.columns[name].storage:
        case "datetime":
            values = values.filter(values <= now.replace(tzinfo=None))
        case "date":
            values = values.filter(values <= now.date())
        case "text":
            is_date = values.str.contains(r"^\d{4}-\d\d-\d\d")
            values = values.filter(~is_date | (values.str.replace(" ", "T") <= f"{now:%FT%T}~"))
    highest = scan(evidence.parsed.rows).select(values.max()).collect().item()
    return {} if highest is None else {name: str(highest)}


def _null_rates(evidence: Evidence) -> dict[str, float]:
    counts = next(empty_counts(evidence).iter_rows(named=True), {})
    return {name: counts[name] / counts["_rows"] for name in list(counts)[2:]}


def _habits(evidence: Evidence, absences: Absences) -> Habits:
    comparison, uniform = evidence.comparison, uniform_values(evidence)
    if not evidence.baseline.last:
        return Habits(uniform=uniform)
    lost = len(absences.keys.filter(IS_LOST, ~pl.col(IS_DROPPED)))
    return Habits(
        known=comparison.before.get(WHOLE, 0),
        lost=lost,
        replaced=min(lost, comparison.added_counts.get(WHOLE, 0)),
        returns=absences.returns,
        late_returns=absences.late_returns,
        changed=change_rates(evidence),
        uniform=uniform,
    )


def _changes_behind_lastmod(evidence: Evidence) -> int | None:
    """On a full refresh, the changed rows of pages whose `lastmod` is as it was."""
    last = evidence.last
    if not (
        evidence.spec.fetch.trust_lastmod
        and evidence.manifest.full
        and last
        and last.parsed.lists.exists()
    ):
        return None
    dates = evidence.all_pages.lazy().select("_url", "lastmod").drop_nulls()
    same = dates.join(scan(last.parsed.pages), on=["_url", "lastmod"], how="semi").collect()
    return len(evidence.comparison.changed.join(same, on="_url", how="semi"))


def _about_hidden(count: int) -> str:
    return f"The full refresh found {counted(count, 'changed row')} that `lastmod` hid."


def _with_hidden(result: CheckResult, hidden: int | None) -> CheckResult:
    if result.name != "completeness" or not hidden or not result.passed:
        return result
    fix = "This site's `lastmod` misses changes: remove `fetch.trust_lastmod`."
    measure = warning("lastmod", _about_hidden(hidden), fix)
    return result_of(result.name, [measure], [measure])
