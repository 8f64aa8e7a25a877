"""A source's verdicts, waivers and load receipts, as files."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Self

from pipeline_assets.archive.crawls import Crawl, crawls_on, day_folders
from pipeline_assets.archive.pruned_crawls import PrunedCrawl, pruned_crawls_on
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.verdicts import Fingerprint, Receipt, Verdict, Waiver, Waivers
from pipeline_assets.sources.field_spec import NUMERIC_TYPES
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import discard, share

_VERDICT = "verdict.json"


@dataclass(frozen=True)
class Ledger:
    source: Source
    folder: Path

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(source, source.project.parsed(source.name))

    def archived_days(self) -> list[date]:
        return day_folders(self.source.project.archive(self.source.name))

    def crawls(self, day: date) -> list[Crawl]:
        return crawls_on(self.source.project.archive(self.source.name), day)

    def remembered_crawls(self, day: date) -> list[Crawl]:
        """Like `crawls`; and for a pruned day, the last crawl that had passed."""
        if crawls := self.crawls(day):
            return crawls
        for crawl in reversed(pruned_crawls_on(self.source.project.archive(self.source.name), day)):
            verdict = self.verdict(crawl)
            if verdict and verdict.passed and verdict.archive_fingerprint == crawl.fingerprint():
                return [crawl]
        return []

    def parsed(self, crawl: Crawl) -> ParsedFiles:
        # A rebuild works aside, where a pruned day's rows cannot be made again.
        ledger = Ledger.of(self.source) if isinstance(crawl, PrunedCrawl) else self
        return parsed_files(ledger.folder, crawl)

    def verdict(self, crawl: Crawl) -> Verdict | None:
        return Verdict.read(self._verdict_path(crawl))

    def stale_reason(self, crawl: Crawl, verdict: Verdict | None) -> str:
        """Why the verdict cannot be relied on, or "" if it is about these rows and these rules."""
        if verdict is None:
            return "it has not been checked"
        if verdict.rules != self.source.config_digest and not isinstance(crawl, PrunedCrawl):
            return "the source file has changed since it was checked"
        if verdict.archive_fingerprint != crawl.fingerprint():
            return "its crawl has gone on since it was checked"
        if verdict.files_digest != self.parsed(crawl).files_digest():
            return "its parsed rows are not the ones that were checked"
        if _terms(verdict.waiver) != _terms(self.waiver(crawl, verdict.fingerprint)):
            return "its record of acceptance has changed since it was checked"
        return ""

    def revoke(self, crawl: Crawl) -> None:
        discard(self._verdict_path(crawl))

    def record(self, crawl: Crawl, verdict: Verdict) -> None:
        share(self.parsed(crawl).folder.glob("*.parquet"))
        verdict.write(self._verdict_path(crawl))

    def waiver(self, crawl: Crawl, checked: Fingerprint) -> Waiver | None:
        return next((w for w in reversed(self.waivers(crawl)) if w.covers(checked)), None)

    def waivers(self, crawl: Crawl) -> tuple[Waiver, ...]:
        return (Waivers.read(crawl.folder / "accepted.json") or Waivers()).waivers

    def stand_ins(self, crawl: Crawl) -> tuple[str, ...]:
        """The URLs whose copies in that crawl were found not to be their pages."""
        # An earlier day's damage is no reason not to fetch today.
        with suppress(PipelineError):
            if verdict := self.verdict(crawl):
                return verdict.summary.stand_ins
        return ()

    def add_waiver(self, crawl: Crawl, waiver: Waiver) -> None:
        Waivers(waivers=(*self.waivers(crawl), waiver)).write(crawl.folder / "accepted.json")

    def receipt(self, day: date) -> Receipt | None:
        return Receipt.read(self.receipt_path(day))

    def receipt_path(self, day: date) -> Path:
        return self.folder / day.isoformat() / "loaded.json"

    def highest_loaded(self, before: date) -> str | None:
        """The `incremental` field's highest value that was loaded on an earlier day."""
        if not (incremental := self.source.spec.incremental):
            return None
        receipts = (self.receipt(day) for day in day_folders(self.folder) if day < before)
        marks = ((r.highest.get(incremental.field), r) for r in receipts if r)
        values = [value for value, receipt in marks if value and not _lies_ahead(value, receipt)]
        is_number = self.source.spec.all_fields[incremental.field].type in NUMERIC_TYPES
        return max(values, key=Decimal if is_number else str, default=None)

    def _verdict_path(self, crawl: Crawl) -> Path:
        return self.parsed(crawl).folder / _VERDICT


def parsed_files(folder: Path, crawl: Crawl) -> ParsedFiles:
    return ParsedFiles(folder / crawl.day.isoformat() / crawl.id)


def last_verdict(project: Project, source: str, day: date) -> Verdict | None:
    """As stored and unverified, for showing only. It needs no valid source file."""
    paths = sorted((project.parsed(source) / day.isoformat()).glob(f"*/{_VERDICT}"))
    return Verdict.read(paths[-1]) if paths else None


def _terms(waiver: Waiver | None) -> object:
    return waiver and waiver.model_dump(exclude={"columns"})


def _lies_ahead(value: str, receipt: Receipt) -> bool:
    """A receipt in format 1 may hold a date that the site got wrong."""
    is_date = re.match(r"\d{4}-\d\d-\d\d", value)
    return bool(is_date) and value[:10] > str(receipt.fetched_at.date() + timedelta(days=1))
