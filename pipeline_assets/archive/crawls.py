"""A source's archive: a folder per day, and in it a folder per crawl."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path
from typing import Literal, Self, TypeVar

import orjson
import zstandard

from pipeline_assets.archive.pages import Entry
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import file_sizes, keep


@dataclass(slots=True)
class Seed:
    """A start URL with its date and watermark filled in, but not `{page}` or `{cursor}`."""

    url: str
    body: str = ""
    body_type: Literal["", "json", "form"] = ""
    sitemap: bool = False
    match: str | None = None
    dated: bool = False
    # The watchlist rows that name this URL.
    rows: list[dict[str, str]] = field(default_factory=list)


_Line = TypeVar("_Line", Seed, Entry)
_STARTS = "starts.jsonl.zst"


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
        manifest = Manifest.read(self.folder / "manifest.json")
        if manifest is None:
            raise PipelineError(f"{self.folder} has lost its manifest. Restore it from a backup.")
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        manifest.write(self.folder / "manifest.json")

    def seeds(self) -> list[Seed]:
        plain = self.folder / "starts.jsonl"
        return list(_read_lines(plain if plain.exists() else self.folder / _STARTS, Seed))

    def write_seeds(self, seeds: Iterable[Seed]) -> None:
        keep(self.folder / _STARTS, json_lines(seeds))

    def index_files(self) -> list[Path]:
        return sorted(self.folder.glob("pages-*.index.jsonl*"))

    def entries(self, limit: int | None = None) -> dict[str, Entry]:
        """The last response to each request: a resumed crawl's entries replace earlier failures."""
        entries = (entry for path in self.index_files() for entry in _read_lines(path, Entry))
        return {entry.key: entry for entry in islice(entries, limit)}

    def fingerprint(self) -> str:
        """Changes when the crawl gains pages or is finished."""
        sizes = [(path.name, path.stat().st_size) for path in self.index_files()]
        manifest = self.manifest()
        described = repr((self.id, sizes, manifest.state, manifest.starts))
        return hashlib.sha256(described.encode()).hexdigest()[:24]

    def stored_bytes(self) -> int:
        return sum(file_sizes(self.folder).values())


def crawl_id(started_at: datetime) -> str:
    return f"{started_at.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z"


def json_lines(items: Iterable[Seed | Entry]) -> bytes:
    """Compressed, with a checksum."""
    lines = b"".join(orjson.dumps(item, option=orjson.OPT_APPEND_NEWLINE) for item in items)
    return zstandard.ZstdCompressor(write_checksum=True).compress(lines)


def crawls_on(archive: Path, day: date) -> list[Crawl]:
    """Oldest first."""
    manifests = (archive / day.isoformat()).glob("[0-9]*/manifest.json")
    return [Crawl(path.parent) for path in sorted(manifests)]


def day_folders(folder: Path) -> list[date]:
    """The days that have a folder here, oldest first."""
    names = (path.name for path in folder.glob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"))
    return sorted(map(date.fromisoformat, names))


def crawls_backwards(archive: Path, last_day: date) -> Iterator[Crawl]:
    for day in reversed(day_folders(archive)):
        if day <= last_day:
            yield from reversed(crawls_on(archive, day))


def _read_lines(path: Path, kind: type[_Line]) -> Iterator[_Line]:
    try:
        stored = path.read_bytes()
        # Format 1 does not compress them.
        for line in (
            zstandard.decompress(stored) if path.suffix == ".zst" else stored
        ).splitlines():
            yield kind(**orjson.loads(line))
    except (ValueError, TypeError, zstandard.ZstdError):
        raise PipelineError(f"{path} is damaged. Restore it from a backup.") from None
