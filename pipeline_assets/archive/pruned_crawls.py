"""Prunes days from an archive, keeping the pages that other days refer to."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pipeline_assets.archive.crawls import (
    STUB,
    Crawl,
    Manifest,
    crawls_on,
    day_folders,
    unpruned_crawls_on,
)
from pipeline_assets.archive.dictionaries import FOLDER, copies_of, made_on
from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.damage import report, tolerating_damage
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import discard, file_sizes, is_bulk


class Stub(JsonDocument):
    """What remains of a pruned crawl: enough to verify its verdict and rows."""

    manifest: Manifest
    fingerprint: str
    key_choices: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class PrunedCrawl(Crawl):
    stub: Stub

    def manifest(self) -> Manifest:
        return self.stub.manifest

    def fingerprint(self) -> str:
        return self.stub.fingerprint


def pruned_crawls_on(archive: Path, day: date) -> list[PrunedCrawl]:
    """Oldest first."""
    crawls = []
    for path in sorted((archive / str(day)).glob(f"[0-9]*/{STUB}")):
        with tolerating_damage():
            if stub := Stub.read(path):
                crawls.append(PrunedCrawl(path.parent, stub))
    return crawls


def unneeded_files(archive: Path, days: Collection[date]) -> dict[Path, int]:
    """The files that no crawl needs once these days are pruned, with their sizes."""
    all_days = day_folders(archive)
    going = {crawl for day in days for crawl in crawls_on(archive, day)}
    kept = [c for day in all_days for c in unpruned_crawls_on(archive, day) if c not in going]
    needed: set[str] = set()
    # An index that is restored may refer to any page up to its own day.
    in_doubt_until = date.min
    for crawl in kept:
        try:
            crawl.check_indexes()
            entries = crawl.entries().values()
        except Damaged as damage:
            fix = f"{damage.fix} Until then, or until its day is pruned, older pages are kept."
            report(Damaged(damage.path, fix))
            in_doubt_until = crawl.day
            continue
        needed |= {entry.segment for entry in entries}
        needed.update(*map(copies_of, {entry.dictionary for entry in entries} - {""}))
    shared = {archive / name for name in needed}
    folders = {crawl.folder for crawl in going}
    folders |= {crawl.folder for day in all_days for crawl in pruned_crawls_on(archive, day)}
    folders -= {crawl.folder for crawl in kept}
    return {
        path: size
        for folder in (*sorted(folders), archive / FOLDER)
        for path, size in file_sizes(folder).items()
        if path not in shared
        and (path.name.startswith(("pages-", "starts.")) or folder.name == FOLDER)
        and not (is_bulk(path) and _day_of(path) <= in_doubt_until)
    }


def _day_of(path: Path) -> date:
    """When a segment or a dictionary was made."""
    return made_on(path.name) if path.parent.name == FOLDER else Crawl(path.parent).day


def mark_pruned(crawl: Crawl, key_choices: tuple[tuple[str, ...], ...]) -> None:
    """Replaces the manifest with a stub. Call it before deleting the crawl's files."""
    stub = Stub(manifest=crawl.manifest(), fingerprint=crawl.fingerprint(), key_choices=key_choices)
    stub.write(crawl.folder / STUB)
    discard(crawl.folder / "manifest.json")
