"""A source's verdicts, waivers and load receipts, as files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Self, TypeVar

from pipeline_assets.archive.crawls import Crawl, crawls_on, day_folders, unpruned_crawls_on
from pipeline_assets.archive.pruned_crawls import PrunedCrawl, pruned_crawls_on
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.project.errors import Damaged, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.verdicts import Fingerprint, Receipt, Verdict, Waiver, Waivers
from pipeline_assets.sources.field_spec import NUMERIC_TYPES
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import report, set_aside, tolerating_damage
from pipeline_assets.storage.integrity import has_parquet_footer
from pipeline_assets.storage.store import discard, share

_VERDICT, _WAIVERS = "verdict.json", "accepted.json"
_Document = TypeVar("_Document", Verdict, Receipt, Waivers)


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

    def unpruned_crawls(self, day: date) -> list[Crawl]:
        """Like `crawls`, with those whose manifest is damaged."""
        return unpruned_crawls_on(self.source.project.archive(self.source.name), day)

    def all_crawls(self, day: date) -> Sequence[Crawl]:
        """Like `crawls`, with the pruned ones."""
        pruned = pruned_crawls_on(self.source.project.archive(self.source.name), day)
        by_id = {crawl.id: crawl for crawl in (*pruned, *self.crawls(day))}
        return [by_id[crawl_id] for crawl_id in sorted(by_id)]

    def needed_crawls(self, day: date) -> list[Crawl]:
        """Like `crawls`, for a day that the user asked for."""
        if not (crawls := self.crawls(day)):
            raise UsageError(
                f"{self.source.name} has no archive for {day} (never fetched, or pruned). "
                "`pipeline status` lists its days."
            )
        return crawls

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
        return _read(Verdict, self.verdict_path(crawl))

    def has_whole_files(self, crawl: Crawl, verdict: Verdict) -> bool:
        """Whether none of its Parquet files is missing or cut. Warns of those that are."""
        lost = [path for path in self.parquet_files(crawl, verdict) if not has_parquet_footer(path)]
        for path in lost:
            report(Damaged(path, Verdict.FIX))
        return not lost

    def parquet_files(self, crawl: Crawl, verdict: Verdict) -> list[Path]:
        """Those that were written with the verdict."""
        parsed = self.parsed(crawl)
        paths = [parsed.rows, parsed.quarantine, parsed.audit, parsed.pages, parsed.spared]
        # Format 1 has neither these files nor the fields' digests.
        paths += [parsed.lists, parsed.unseen] if verdict.field_digests else []
        return paths + ([parsed.kept] if verdict.summary.kept else [])

    def check_waivers(self, crawl: Crawl, verdict: Verdict | None) -> None:
        """Raises Damaged if the crawl's acceptances are damaged, or lost since the verdict."""
        path = crawl.folder / _WAIVERS
        if not Waivers.read(path) and verdict and verdict.waiver:
            raise Damaged(path, Waivers.FIX)

    def stale_reason(self, crawl: Crawl, verdict: Verdict | None) -> str:
        """Why the verdict cannot be relied on, or "" if it is about these rows and these rules."""
        if verdict is None:
            return "it has not been checked"
        if verdict.rules != self.source.config_digest and not isinstance(crawl, PrunedCrawl):
            return "the source file has changed since it was checked"
        return self.mismatch(crawl, verdict)

    def mismatch(self, crawl: Crawl, verdict: Verdict) -> str:
        """Why the verdict is not about the crawl as it is stored, or "" if it is."""
        if verdict.archive_fingerprint != crawl.fingerprint():
            return "its crawl has gone on since it was checked"
        if verdict.files_digest != self.parsed(crawl).files_digest():
            return "its parsed rows are not the ones that were checked"
        if _terms(verdict.waiver) != _terms(self.waiver(crawl, verdict.fingerprint)):
            return "its record of acceptance has changed since it was checked"
        return ""

    def revoke(self, crawl: Crawl) -> None:
        discard(self.verdict_path(crawl))

    def record(self, crawl: Crawl, verdict: Verdict) -> None:
        share(self.parsed(crawl).folder.glob("*.parquet"))
        verdict.write(self.verdict_path(crawl))

    def waiver(self, crawl: Crawl, checked: Fingerprint) -> Waiver | None:
        return next((w for w in reversed(self.waivers(crawl)) if w.covers(checked)), None)

    def waivers(self, crawl: Crawl) -> tuple[Waiver, ...]:
        return (_read(Waivers, crawl.folder / _WAIVERS) or Waivers()).waivers

    def stand_ins(self, crawl: Crawl) -> tuple[str, ...]:
        """The URLs whose copies in that crawl were found not to be their pages."""
        return verdict.summary.stand_ins if (verdict := self.verdict(crawl)) else ()

    def add_waiver(self, crawl: Crawl, waiver: Waiver) -> None:
        path = crawl.folder / _WAIVERS
        if not (earlier := self.waivers(crawl)):
            set_aside(self.source.project, path)
        Waivers(waivers=(*earlier, waiver)).write(path)

    def receipt(self, day: date) -> Receipt | None:
        return _read(Receipt, self.receipt_path(day))

    def receipt_path(self, day: date) -> Path:
        return self.folder / day.isoformat() / "loaded.json"

    def last_loaded(self, until: date) -> tuple[date, Receipt] | None:
        """The newest loaded day by then, with its receipt."""
        days = (day for day in reversed(day_folders(self.folder)) if day <= until)
        return next(((day, receipt) for day in days if (receipt := self.receipt(day))), None)

    def highest_loaded(self, before: date) -> str | None:
        """The `incremental` field's highest value that was loaded on an earlier day."""
        if not (incremental := self.source.spec.incremental):
            return None
        receipts = (self.receipt(day) for day in day_folders(self.folder) if day < before)
        marks = ((r.highest.get(incremental.field), r) for r in receipts if r)
        values = [value for value, receipt in marks if value and not _lies_ahead(value, receipt)]
        is_number = self.source.spec.all_fields[incremental.field].type in NUMERIC_TYPES
        return max(values, key=Decimal if is_number else str, default=None)

    def verdict_path(self, crawl: Crawl) -> Path:
        return self.parsed(crawl).folder / _VERDICT


def parsed_files(folder: Path, crawl: Crawl) -> ParsedFiles:
    return ParsedFiles(folder / crawl.day.isoformat() / crawl.id)


def last_verdict(project: Project, source: str, day: date) -> Verdict | None:
    """As stored and unverified, for showing only. It needs no valid source file."""
    paths = sorted((project.parsed(source) / day.isoformat()).glob(f"*/{_VERDICT}"))
    return _read(Verdict, paths[-1]) if paths else None


def _read(kind: type[_Document], path: Path) -> _Document | None:
    """A damaged one counts as none, which lets no day through the gate."""
    with tolerating_damage():
        return kind.read(path)
    return None


def _terms(waiver: Waiver | None) -> object:
    return waiver and waiver.model_dump(exclude={"columns"})


def _lies_ahead(value: str, receipt: Receipt) -> bool:
    """A receipt in format 1 may hold a date that the site got wrong."""
    is_date = re.match(r"\d{4}-\d\d-\d\d", value)
    return bool(is_date) and value[:10] > str(receipt.fetched_at.date() + timedelta(days=1))
