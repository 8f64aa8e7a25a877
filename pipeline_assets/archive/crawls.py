"""A source's archive: a folder per day, and in it a folder per crawl."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import count, islice
from pathlib import Path
from typing import Literal, Self, TypeVar

import orjson
import zstandard

from pipeline_assets.archive.pages import Entry
from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.integrity import is_whole
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import file_sizes, is_bulk, keep


@dataclass(slots=True)
class Seed:
    """A start URL with its date and watermark filled in, but not its paging placeholder."""

    url: str
    body: str = ""
    body_type: Literal["", "json", "form"] = ""
    sitemap: bool = False
    match: str | None = None
    dated: bool = False
    # The watchlist rows that name this URL.
    rows: list[dict[str, str]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    # Its combination of the `for_each` values.
    values: dict[str, int | str] = field(default_factory=dict)


_Line = TypeVar("_Line", Seed, Entry)
_STARTS, _MANIFEST, STUB = "starts.jsonl.zst", "manifest.json", "pruned.json"


class Manifest(JsonDocument):
    started_at: datetime
    kind: Literal["snapshot", "delta"]
    # An open crawl is running, was killed, or lacks pages that the next run is to fetch.
    state: Literal["open", "finished"] = "open"
    stopped_because: str | None = None
    full: bool = True
    watermark: str | None = None
    imported_from: str | None = None
    # Digests of the resolved starts, and of the file that was imported.
    starts: str = ""
    import_digest: str | None = None
    pages: int = 0
    failed: int = 0
    absent: int = 0
    unchanged: int = 0
    requests: int = 0
    retries: dict[str, int] = {}  # noqa: RUF012 - Pydantic copies defaults
    credits: int = 0
    seconds: float = 0

    @property
    def reached_its_end(self) -> bool:
        """True if finished, or left open only so that its failed pages are retried."""
        return self.state == "finished" or (self.stopped_because is None and self.pages > 0)


@dataclass(frozen=True)
class Crawl:
    folder: Path

    @classmethod
    def create(cls, archive: Path, day: date, manifest: Manifest, seeds: Iterable[Seed]) -> Self:
        crawl = cls(archive / day.isoformat() / crawl_id(manifest.started_at))
        crawl.write_seeds(seeds)
        crawl.write_manifest(manifest)
        return crawl

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def day(self) -> date:
        return date.fromisoformat(self.folder.parent.name)

    @property
    def name(self) -> str:
        """Its folder within the archive."""
        return f"{self.folder.parent.name}/{self.id}"

    @property
    def archive(self) -> Path:
        return self.folder.parent.parent

    def manifest(self) -> Manifest:
        if manifest := Manifest.read(self.folder / _MANIFEST):
            return manifest
        was_pruned = not (self.index_files() or self._starts_file.exists())
        raise Damaged(self.folder / (STUB if was_pruned else _MANIFEST))

    def write_manifest(self, manifest: Manifest) -> None:
        manifest.write(self.folder / _MANIFEST)

    def seeds(self) -> list[Seed]:
        return list(_read_lines(self._starts_file, Seed))

    def write_seeds(self, seeds: Iterable[Seed]) -> None:
        keep(self.folder / _STARTS, json_lines(seeds))

    def index_files(self) -> list[Path]:
        return sorted(self.folder.glob("pages-*.index.jsonl*"))

    def entries(self, limit: int | None = None) -> dict[str, Entry]:
        """The last response to each request: a resumed crawl's entries replace earlier failures."""
        entries = (entry for path in self.index_files() for entry in read_index(path))
        return {entry.key: entry for entry in islice(entries, limit)}

    def entries_with(self, text: str) -> list[Entry]:
        """Those of the index files that have that text, which spares decoding the others."""
        written = orjson.dumps(text)[1:-1]
        files = (path for path in self.index_files() if written in _content(path))
        return list({entry.key: entry for path in files for entry in read_index(path)}.values())

    def check(self) -> None:
        """Raises Damaged unless its manifest, starts and indexes are all there and whole."""
        self.manifest()
        self.check_starts()
        self.check_indexes()

    def check_starts(self) -> None:
        _content(self._starts_file)

    def check_indexes(self) -> None:
        """A lost index would otherwise read as pages that were never fetched."""
        indexes = self.index_files()
        lines = sum(_content(path).count(b"\n") for path in indexes)
        if lines >= self._pages_recorded():
            return
        indexed = {path.name.partition(".")[0] for path in indexes}
        segments = {p.name.partition(".")[0] for p in file_sizes(self.folder) if is_bulk(p)}
        lost = min(segments - indexed, default=None)
        # Shards may each count a page that only one of them stored.
        if lost or not any(name.count("-") > 1 for name in indexed):
            lost = lost or next(name for n in count() if (name := f"pages-{n:06}") not in indexed)
            suffix = self._starts_file.name.removeprefix("starts")
            raise Damaged(self.folder / f"{lost}.index{suffix}")

    def fingerprint(self) -> str:
        """Changes when the crawl gains pages or is finished."""
        sizes = [(path.name, path.stat().st_size) for path in self.index_files()]
        manifest = self.manifest()
        described = repr((self.id, sizes, manifest.state, manifest.starts))
        return hashlib.sha256(described.encode()).hexdigest()[:24]

    def stored_bytes(self) -> int:
        return sum(file_sizes(self.folder).values())

    @property
    def _starts_file(self) -> Path:
        plain = self.folder / "starts.jsonl"
        return plain if plain.exists() else self.folder / _STARTS

    def _pages_recorded(self) -> int:
        """0 if unknown. A crawl that was stopped may have counted pages that it never stored."""
        with tolerating_damage():
            manifest = self.manifest()
            return manifest.pages if manifest.reached_its_end else 0
        return 0


def crawl_id(started_at: datetime) -> str:
    return f"{started_at.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z"


def json_lines(items: Iterable[Seed | Entry]) -> bytes:
    """Compressed, with a checksum."""
    lines = b"".join(orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items)
    return zstandard.ZstdCompressor(write_checksum=True).compress(lines)


def crawls_on(archive: Path, day: date) -> list[Crawl]:
    """Those that have a whole manifest, oldest first."""
    crawls = []
    for crawl in unpruned_crawls_on(archive, day):
        with tolerating_damage():
            crawl.manifest()
            crawls.append(crawl)
    return crawls


def unpruned_crawls_on(archive: Path, day: date) -> list[Crawl]:
    """Oldest first, including those whose manifest is damaged or lost."""
    folders = sorted((archive / day.isoformat()).glob("[0-9]*/"))
    return [Crawl(f) for f in folders if (f / _MANIFEST).exists() or _has_lost_manifest(f)]


def _has_lost_manifest(folder: Path) -> bool:
    names = {path.name for path in folder.glob("[!.]*")}
    has_starts = not names.isdisjoint({_STARTS, "starts.jsonl"})
    has_index = any(".index." in name for name in names)
    # A crawl that never began has only starts, and an import that was killed has none.
    return STUB not in names and bool(names) and has_starts == has_index


def day_folders(folder: Path) -> list[date]:
    """The days that have a folder here, oldest first."""
    names = (path.name for path in folder.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"))
    return sorted(map(date.fromisoformat, names))


def crawls_backwards(archive: Path, last_day: date) -> Iterator[Crawl]:
    for day in reversed(day_folders(archive)):
        if day <= last_day:
            yield from reversed(crawls_on(archive, day))


def read_index(path: Path) -> Iterator[Entry]:
    return _read_lines(path, Entry)


def _read_lines(path: Path, kind: type[_Line]) -> Iterator[_Line]:
    try:
        for line in _content(path).splitlines():
            yield kind(**orjson.loads(line))
    except (ValueError, TypeError):
        raise Damaged(path) from None


def _content(path: Path) -> bytes:
    with suppress(FileNotFoundError, zstandard.ZstdError, MemoryError):
        stored = path.read_bytes()
        if path.suffix == ".zst":
            return zstandard.decompress(stored)
        # Format 1 does not compress them.
        if is_whole(path.name, stored):
            return stored
    raise Damaged(path)
