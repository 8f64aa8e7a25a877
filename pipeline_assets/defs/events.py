"""Dagster's events for single days, since one run may cover many."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import dagster as dg

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.defs import compat, metadata
from pipeline_assets.defs.outline import code_versions
from pipeline_assets.defs.scope import ASSETS, PARSED_RECORDS, RAW_PAGES, RECORDS, Scope
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source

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
    source: Source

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
        tags = compat.provenance_tags(version, code_versions(self.source)[position], parents)
        return dg.AssetMaterialization(
            self._key(asset), partition=str(crawl.day), metadata=entries, tags=tags
        )

    def blocked(self, run: dg.DagsterRun, day: date, verdict: Verdict) -> Event:
        """Puts the findings behind both buttons of the red day on `records`: logs and events."""
        findings = metadata.findings(self.scope, self.source, day, verdict)
        message = f"{day} is blocked by {', '.join(result.name for result in verdict.blockers)}."
        load_step = self.scope.step_name(self.source.name, RECORDS)
        compat.log_for_step(self.instance, run, load_step, message, findings)
        return dg.AssetObservation(self._key(RECORDS), message, findings, str(day))

    def checks(
        self, crawl: Crawl, verdict: Verdict, names: Collection[str], may_block: bool
    ) -> Iterator[Event]:
        """A result that blocks fails its whole step, so only a run of one day has them."""
        latest = self.latest(PARSED_RECORDS, crawl.day)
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
                description=f"{crawl.day}: {result.finding}",
                blocking=blocks and may_block,
                partition=str(crawl.day),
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
        entries = metadata.rows(Ledger.of(self.source).parsed(crawl), verdict)
        if not verdict.passed:
            entries = metadata.findings(self.scope, self.source, crawl.day, verdict) | entries
        return verdict.summary.rows_digest, entries

    def _key(self, asset: str) -> dg.AssetKey:
        return self.scope.key(self.source.name, asset)
