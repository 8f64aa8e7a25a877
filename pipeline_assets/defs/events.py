"""Dagster's events for single days, since one run may cover many."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import dagster as dg

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.defs import compat, metadata
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import ASSETS, PARSED_RECORDS, RAW_PAGES, RECORDS, Scope
from pipeline_assets.quality.ledger import last_verdict, parsed_files
from pipeline_assets.quality.verdicts import Verdict

Event = (
    dg.MaterializeResult[object]
    | dg.AssetMaterialization
    | dg.AssetObservation
    | dg.AssetCheckEvaluation
    | dg.Output[None]
)


@dataclass(frozen=True)
class Events:
    instance: dg.DagsterInstance
    scope: Scope
    outline: Outline

    def result(self, asset: str, crawl: Crawl, verdict: Verdict | None) -> Event:
        """For a run of one day. In a longer run, it would count for the blocked days too."""
        version, entries = self._describe(asset, crawl, verdict)
        return dg.MaterializeResult(
            asset_key=self._key(asset), metadata=entries, data_version=dg.DataVersion(version)
        )

    def materialized(self, asset: str, crawl: Crawl, verdict: Verdict | None) -> Event:
        version, entries = self._describe(asset, crawl, verdict)
        position = ASSETS.index(asset)
        parents = {self._key(a): self.latest(a, crawl.day) for a in ASSETS[:position][-1:]}
        tags = compat.provenance_tags(version, self.outline.code_versions[position], parents)
        return dg.AssetMaterialization(
            self._key(asset), partition=str(crawl.day), metadata=entries, tags=tags
        )

    def blocked(self, day: date, verdict: Verdict) -> Event:
        """The findings, for the red day on `records`."""
        findings = metadata.findings(self.scope, self.outline.name, day, verdict)
        message = f"{day} is blocked by {', '.join(result.name for result in verdict.blockers)}."
        return dg.AssetObservation(self._key(RECORDS), message, findings, str(day))

    def checks(
        self, day: date, verdict: Verdict, names: Collection[str], may_block: bool
    ) -> Iterator[Event]:
        """A result that blocks fails its whole step, so only a run of one day has them."""
        latest = self.latest(PARSED_RECORDS, day)
        for result in (result for result in verdict.results if result.name in names):
            blocks = result in verdict.blockers
            warns = not result.passed and not blocks
            yield dg.AssetCheckEvaluation(
                self._key(PARSED_RECORDS),
                result.name,
                result.passed,
                metadata=metadata.check(result, verdict),
                target_materialization_data=latest and compat.check_target(latest),
                severity=dg.AssetCheckSeverity.WARN if warns else dg.AssetCheckSeverity.ERROR,
                description=f"{day}: {result.finding}",
                blocking=blocks and may_block,
                partition=str(day),
            )

    def unchanged_checks(self, day: date) -> Iterator[Event]:
        """For a day that the run cannot check: its stored results, or that there is nothing.

        One day without a result would make the UI show every check as failed, for good.
        """
        if verdict := last_verdict(self.scope.project, self.outline.name, day):
            yield from self.checks(day, verdict, self.outline.checks, False)
            return
        for name in self.outline.checks:
            yield dg.AssetCheckEvaluation(
                self._key(PARSED_RECORDS),
                name,
                True,
                description=f"{day}: there are no rows to check.",
                partition=str(day),
            )

    def latest(self, asset: str, day: date) -> dg.EventLogRecord | None:
        wanted = dg.AssetRecordsFilter(self._key(asset), asset_partitions=[str(day)])
        return next(iter(self.instance.fetch_materializations(wanted, 1).records), None)

    def _describe(
        self, asset: str, crawl: Crawl, verdict: Verdict | None
    ) -> tuple[str, metadata.Metadata]:
        """The data version and the metadata."""
        if asset == RAW_PAGES:
            return crawl.fingerprint(), metadata.crawl(crawl)
        assert verdict
        parsed = parsed_files(self.scope.project.parsed(self.outline.name), crawl)
        entries = metadata.rows(parsed, verdict)
        if not verdict.passed:
            entries = metadata.findings(self.scope, self.outline.name, crawl.day, verdict) | entries
        return verdict.summary.rows_digest, entries

    def _key(self, asset: str) -> dg.AssetKey:
        return self.scope.key(self.outline.name, asset)
