"""Reads a source's parsed files, verdicts and acceptances back, for `pipeline verify`."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import polars as pl

from pipeline_assets.archive.crawls import STUB, Crawl, day_folders
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.project.errors import Damaged
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.storage.damage import Finding

_NO_PAGES = "Its day cannot be replayed, so restore it from a backup."


def verify_parsed(ledger: Ledger, parse_pool: ParsePool) -> Iterator[Finding]:
    """Parses and checks again each day whose files are damaged, oldest first."""
    for day in sorted({*ledger.archived_days(), *day_folders(ledger.folder)}):
        yield from map(Finding, _lost_records(ledger, day))
        if not (damaged := _damaged_files(ledger, day)):
            continue
        validator = DayValidator(ledger, parse_pool, suspect=frozenset(damaged.values()))
        validator.validate_if_whole(day)
        left = _damaged_files(ledger, day)
        for path in damaged:
            yield Finding(Damaged(path, _NO_PAGES), "" if path in left else "It was made again.")


def _lost_records(ledger: Ledger, day: date) -> Iterator[Damaged]:
    """The files of the archive that only a verdict or a receipt shows to be missing."""
    for crawl in _crawls(ledger, day):
        try:
            ledger.check_waivers(crawl, ledger.verdict(crawl))
        except Damaged as damage:
            yield damage
        has_record = any((crawl.folder / name).exists() for name in (STUB, "manifest.json"))
        if not has_record and ledger.verdict(crawl):
            try:
                crawl.manifest()
            except Damaged as damage:
                yield damage if crawl.folder.exists() else Damaged(crawl.folder)


def _damaged_files(ledger: Ledger, day: date) -> dict[Path, Crawl]:
    damaged: dict[Path, Crawl] = {}
    receipt = ledger.receipt(day)
    for crawl in _crawls(ledger, day):
        parsed, paths = ledger.parsed(crawl), []
        if verdict := ledger.verdict(crawl):
            paths = _damaged_parquet(ledger, crawl, verdict)
        # An unchecked crawl has none. The pages' table is written once all of them are parsed.
        elif (
            ledger.verdict_path(crawl).exists()
            or parsed.pages.exists()
            or (receipt and receipt.crawl == crawl.id)
        ):
            paths = [ledger.verdict_path(crawl)]
        damaged |= dict.fromkeys(paths, crawl)
    return damaged


def _damaged_parquet(ledger: Ledger, crawl: Crawl, verdict: Verdict) -> list[Path]:
    parsed = ledger.parsed(crawl)
    if paths := [path for path in ledger.parquet_files(crawl, verdict) if not _can_read(path)]:
        return paths
    # The digest is of several files, and cannot say which has changed.
    return [] if parsed.files_digest() == verdict.files_digest else [parsed.folder]


def _can_read(path: Path) -> bool:
    """Every value is decoded, a batch at a time."""
    try:
        for _ in scan(path).collect_batches():
            pass
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return False
    return True


def _crawls(ledger: Ledger, day: date) -> list[Crawl]:
    """All that have left a trace, whether pruned, damaged or whole."""
    archive = ledger.source.project.archive(ledger.source.name) / str(day)
    folders = (*archive.glob("[0-9]*/"), *(ledger.folder / str(day)).glob("[0-9]*/"))
    return [Crawl(archive / name) for name in sorted({folder.name for folder in folders})]
