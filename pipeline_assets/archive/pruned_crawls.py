"""Taking days out of an archive, without the pages that the other days share with them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pipeline_assets.archive.crawls import Crawl, Manifest, crawls_on, day_folders
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import discard, file_sizes

_STUB = "pruned.json"


class Stub(JsonDocument):
    """What is left of a crawl: enough to tell that its verdict and its rows are its own."""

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


def spare_files(archive: Path, days: Collection[date]) -> dict[Path, int]:
    """With their sizes, the files that no crawl needs once these days too are pruned."""
    all_days = day_folders(archive)
    kept = [crawl for day in all_days if day not in days for crawl in crawls_on(archive, day)]
    shared = {
        archive / segment for c in kept for segment in {e.segment for e in c.entries().values()}
    }
    folders = {crawl.folder for day in days for crawl in crawls_on(archive, day)}
    folders |= {crawl.folder for day in all_days for crawl in pruned_crawls_on(archive, day)}
    folders -= {crawl.folder for crawl in kept}
    return {
        path: size
        for folder in sorted(folders)
        for path, size in file_sizes(folder).items()
        if path.name.startswith(("pages-", "starts.")) and path not in shared
    }


def retire(crawl: Crawl, key_choices: tuple[tuple[str, ...], ...]) -> None:
    """Do this before its files go: without its manifest, a folder is no crawl."""
    stub = Stub(manifest=crawl.manifest(), fingerprint=crawl.fingerprint(), key_choices=key_choices)
    stub.write(crawl.folder / _STUB)
    discard(crawl.folder / "manifest.json")
