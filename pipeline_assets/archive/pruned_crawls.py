"""Prunes days from an archive, keeping the pages that other days refer to."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pipeline_assets.archive.crawls import Crawl, Manifest, crawls_on, day_folders
from pipeline_assets.archive.dictionaries import FOLDER, copies_of
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import discard, file_sizes

_STUB = "pruned.json"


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
    paths = sorted((archive / str(day)).glob(f"[0-9]*/{_STUB}"))
    return [PrunedCrawl(path.parent, stub) for path in paths if (stub := Stub.read(path))]


def unneeded_files(archive: Path, days: Collection[date]) -> dict[Path, int]:
    """The files that no crawl needs once these days are pruned, with their sizes."""
    all_days = day_folders(archive)
    kept = [crawl for day in all_days if day not in days for crawl in crawls_on(archive, day)]
    needed: set[str] = set()
    for entries in (crawl.entries().values() for crawl in kept):
        needed |= {entry.segment for entry in entries}
        needed.update(*map(copies_of, {entry.dictionary for entry in entries} - {""}))
    shared = {archive / name for name in needed}
    folders = {crawl.folder for day in days for crawl in crawls_on(archive, day)}
    folders |= {crawl.folder for day in all_days for crawl in pruned_crawls_on(archive, day)}
    folders -= {crawl.folder for crawl in kept}
    return {
        path: size
        for folder in (*sorted(folders), archive / FOLDER)
        for path, size in file_sizes(folder).items()
        if path not in shared
        and (path.name.startswith(("pages-", "starts.")) or folder.name == FOLDER)
    }


def mark_pruned(crawl: Crawl, key_choices: tuple[tuple[str, ...], ...]) -> None:
    """Replaces the manifest with a stub. Call it before deleting the crawl's files."""
    stub = Stub(manifest=crawl.manifest(), fingerprint=crawl.fingerprint(), key_choices=key_choices)
    stub.write(crawl.folder / _STUB)
    discard(crawl.folder / "manifest.json")
