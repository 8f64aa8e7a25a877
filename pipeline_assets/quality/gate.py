"""From an archived crawl to its verdict: parse, validate, hold the groups that fail, and check."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.parse.last_good import LastGood
from pipeline_assets.parse.parsed import Summary
from pipeline_assets.parse.parsing import parse_crawl, scan, withhold, write_rows
from pipeline_assets.project.progress import Progress
from pipeline_assets.project.store import discard
from pipeline_assets.quality.absences import IS_DROPPED, IS_LOST, Absences
from pipeline_assets.quality.accepting import fingerprint
from pipeline_assets.quality.advice import next_step
from pipeline_assets.quality.baselines import Baseline, Earlier
from pipeline_assets.quality.checks.null_rate import null_rates
from pipeline_assets.quality.checks.volume import is_settled
from pipeline_assets.quality.evidence import Evidence
from pipeline_assets.quality.field_changes import change_rates, uniform_values
from pipeline_assets.quality.groups import Groups
from pipeline_assets.quality.incremental import hidden_by_lastmod, highest_values
from pipeline_assets.quality.kept_rows import kept_rows
from pipeline_assets.quality.known_keys import known_rows
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.measures import WHOLE
from pipeline_assets.quality.results import Measured
from pipeline_assets.quality.validation import validate_rows
from pipeline_assets.quality.verdicts import Fingerprint, Habits, Verdict
from pipeline_assets.sources.source import digest_of
from pipeline_assets.walk.readings import Readings


@dataclass(frozen=True)
class Gate:
    ledger: Ledger
    readings: Readings
    progress: Progress

    def verdict(self, crawl: Crawl, baseline: Baseline, earlier_today: Earlier | None) -> Verdict:
        """`earlier_today` is the last crawl of the same day that passed."""
        source, parsed = self.ledger.source, self.ledger.parsed(crawl)
        evidence = self._parsed(crawl, baseline, earlier_today)
        groups = Groups(evidence)
        judged = Fingerprint(rows_digest=evidence.summary.rows_digest)
        if groups.failed or self.ledger.waivers(crawl):
            judged = fingerprint(source, parsed, evidence.summary)
        waiver = self.ledger.waiver(crawl, judged)
        evidence = replace(evidence, is_shrink_accepted=bool(waiver and "volume" in waiver.checks))
        evidence = groups.hold(evidence, waiver)
        absences = Absences(evidence)
        measured = Measured(evidence, absences)
        groups.add_findings(measured, waiver)
        summary = _store_absences(evidence, absences, earlier_today)
        hidden = hidden_by_lastmod(evidence)
        verdict = Verdict(
            archive_fingerprint=crawl.fingerprint(),
            rules=source.rules,
            field_rules=source.field_rules,
            files_digest=parsed.files_digest(),
            summary=summary,
            null_rates=null_rates(evidence),
            habits=_habits(evidence, absences),
            is_settled=is_settled(evidence, absences),
            results=measured.results(),
            notes=(hidden[1],) if hidden and not hidden[0] else (),
            held=groups.held(waiver),
            judged=judged,
            waiver=waiver,
            next_step="",
        )
        advice = next_step(source, crawl.day, verdict, baseline)
        return verdict.model_copy(update={"next_step": advice})

    def _parsed(self, crawl: Crawl, baseline: Baseline, earlier_today: Earlier | None) -> Evidence:
        source, parsed = self.ledger.source, self.ledger.parsed(crawl)
        newest = earlier_today or baseline.last
        known = known_rows(source.spec, newest.parsed if newest else None)
        last_good = (
            LastGood(newest.crawl, known, newest.verdict.summary.stand_ins) if newest else None
        )
        summary = parse_crawl(source, crawl, parsed, self.readings, self.progress, last_good)
        violations = validate_rows(source, scan(parsed.rows), summary.columns, crawl.day, known)
        summary = withhold(source, parsed, summary, violations.reasons)
        masks, manifest = self.readings.masks, crawl.manifest()
        # On a source's first day, its earlier crawl is all that there is to compare with.
        is_same_start = earlier_today and earlier_today.crawl.manifest().starts == manifest.starts
        last = baseline.last or (earlier_today if is_same_start else None)
        return Evidence(source, masks, crawl, manifest, parsed, summary, baseline, last, violations)


def _store_absences(
    evidence: Evidence, absences: Absences, earlier_today: Earlier | None
) -> Summary:
    """Writes what the loader needs beside the rows, and completes the summary with it."""
    parsed, summary, key = evidence.parsed, evidence.summary, evidence.spec.key_columns
    unseen = absences.remembered()
    # The day's own earlier crawl is no earlier day, and its keys are not counted as missing.
    unseen = unseen if evidence.baseline.last else unseen.clear()
    discard(parsed.kept)
    if earlier_today and len(kept := kept_rows(evidence, earlier_today)):
        write_rows(kept.lazy(), parsed.kept)
        unseen = unseen.join(kept, on=key, how="anti", maintain_order="left")
        digest = digest_of(summary.rows_digest, kept.select(*key, "_fetched_at").rows())
        summary = summary.model_copy(update={"kept": len(kept), "rows_digest": digest})
    unseen.write_parquet(parsed.unseen)
    absences.spared_urls().write_parquet(parsed.spared)
    is_sure = not (absences.doubts or evidence.held or summary.unfinished)
    return summary.model_copy(update={"highest": highest_values(evidence) if is_sure else {}})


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
