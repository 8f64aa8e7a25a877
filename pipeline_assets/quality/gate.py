"""Produces a crawl's verdict: parses it, validates rows, holds failed groups and runs checks."""

from dataclasses import dataclass, replace

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.crawl_parser import parse_crawl, quarantine_rows, scan, write_rows
from pipeline_assets.parse.parsed_files import Summary
from pipeline_assets.parse.url_history import LastGood
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.absences import IS_DROPPED, IS_LOST, Absences
from pipeline_assets.quality.acceptance import fingerprint
from pipeline_assets.quality.baselines import Baseline, PastCrawl
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.check_runner import CheckRun
from pipeline_assets.quality.checks.null_rate import null_rates
from pipeline_assets.quality.checks.volume import is_settled
from pipeline_assets.quality.field_changes import change_rates, uniform_values
from pipeline_assets.quality.groups import Groups
from pipeline_assets.quality.incremental import hidden_by_lastmod, highest_values
from pipeline_assets.quality.kept_rows import kept_rows
from pipeline_assets.quality.known_keys import known_rows
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.measures import WHOLE
from pipeline_assets.quality.next_steps import next_step
from pipeline_assets.quality.row_validation import validate_rows
from pipeline_assets.quality.verdicts import Fingerprint, Habits, Verdict
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.format import FORMAT_VERSION
from pipeline_assets.storage.store import discard


@dataclass(frozen=True)
class Gate:
    ledger: Ledger
    parse_pool: ParsePool
    progress: Progress

    def verdict(self, crawl: Crawl, baseline: Baseline, earlier_today: PastCrawl | None) -> Verdict:
        """`earlier_today` is the last crawl of the same day that passed."""
        source, parsed = self.ledger.source, self.ledger.parsed(crawl)
        context = self._parse(crawl, baseline, earlier_today)
        groups = Groups(context)
        checked = Fingerprint(rows_digest=context.summary.rows_digest)
        if groups.failed or self.ledger.waivers(crawl):
            checked = fingerprint(source, parsed, context.summary)
        waiver = self.ledger.waiver(crawl, checked)
        context = replace(context, is_shrink_accepted=bool(waiver and "volume" in waiver.checks))
        context = groups.hold(context, waiver)
        absences = Absences(context)
        measured = CheckRun(context, absences)
        groups.add_findings(measured, waiver)
        summary = _store_absences(context, absences, earlier_today)
        hidden = hidden_by_lastmod(context)
        verdict = Verdict(
            archive_fingerprint=crawl.fingerprint(),
            rules=source.config_digest,
            field_digests=source.field_digests,
            files_digest=parsed.files_digest(),
            summary=summary,
            null_rates=null_rates(context),
            habits=_habits(context, absences),
            is_settled=is_settled(context, absences),
            results=measured.results(),
            notes=(hidden[1],) if hidden and not hidden[0] else (),
            held=groups.held(waiver),
            judged=checked,
            waiver=waiver,
            next_step="",
            format=FORMAT_VERSION,
        )
        advice = next_step(source, crawl.day, verdict, baseline)
        return verdict.model_copy(update={"next_step": advice})

    def _parse(
        self, crawl: Crawl, baseline: Baseline, earlier_today: PastCrawl | None
    ) -> CheckContext:
        source, parsed = self.ledger.source, self.ledger.parsed(crawl)
        newest = earlier_today or baseline.last
        known = known_rows(source.spec, newest.parsed if newest else None)
        soft_errors = newest.verdict.summary.stand_ins if newest else ()
        last_good = LastGood(newest.crawl, known, soft_errors) if newest else None
        summary = parse_crawl(source, crawl, parsed, self.parse_pool, self.progress, last_good)
        violations = validate_rows(source, scan(parsed.rows), summary.columns, crawl.day, known)
        summary = quarantine_rows(source, parsed, summary, violations.reasons)
        masks, manifest = self.parse_pool.masks, crawl.manifest()
        # On a source's first day, its earlier crawl is all that there is to compare with.
        # If its manifest is lost, a needless comparison is safer than none.
        is_same_start = True
        if earlier_today:
            with tolerating_damage():
                is_same_start = earlier_today.crawl.manifest().starts == manifest.starts
        last = baseline.last or (earlier_today if is_same_start else None)
        return CheckContext(
            source, masks, crawl, manifest, parsed, summary, baseline, last, violations
        )


def _store_absences(
    context: CheckContext, absences: Absences, earlier_today: PastCrawl | None
) -> Summary:
    """Writes what the loader needs beside the rows, and completes the summary with it."""
    parsed, summary, key = context.parsed, context.summary, context.spec.key_columns
    unseen = absences.to_store()
    # The day's own earlier crawl is no earlier day, and its keys are not counted as missing.
    unseen = unseen if context.baseline.last else unseen.clear()
    discard(parsed.kept)
    if earlier_today and len(kept := kept_rows(context, earlier_today)):
        write_rows(kept.lazy(), parsed.kept)
        unseen = unseen.join(kept, on=key, how="anti", maintain_order="left")
        digest = digest_of(summary.rows_digest, kept.select(*key, "_fetched_at").rows())
        summary = summary.model_copy(update={"kept": len(kept), "rows_digest": digest})
    unseen.write_parquet(parsed.unseen)
    absences.protected_urls().write_parquet(parsed.spared)
    if context.baseline.has_gap:
        # Nothing says why a key that only the lost day showed is absent, so none counts as missing.
        summary = summary.model_copy(update={"unfinished": True})
    is_sure = not (absences.doubts or context.held or summary.unfinished)
    return summary.model_copy(update={"highest": highest_values(context) if is_sure else {}})


def _habits(context: CheckContext, absences: Absences) -> Habits:
    comparison, uniform = context.comparison, uniform_values(context)
    if not context.baseline.last:
        return Habits(uniform=uniform)
    lost = len(absences.keys.filter(IS_LOST, ~pl.col(IS_DROPPED)))
    return Habits(
        known=comparison.before.get(WHOLE, 0),
        lost=lost,
        replaced=min(lost, comparison.added_counts.get(WHOLE, 0)),
        returns=absences.returns,
        late_returns=absences.late_returns,
        changed=change_rates(context),
        uniform=uniform,
    )
