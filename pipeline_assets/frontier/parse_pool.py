"""Parses archived pages through the parse cache, on all cores when there are many."""

import asyncio
import hashlib
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Self

import orjson

from pipeline_assets.archive.spool import OpenSegment
from pipeline_assets.frontier.page_parser import ParsedPage, ParseJob
from pipeline_assets.frontier.parse_cache import ParseCache
from pipeline_assets.frontier.parse_workers import (
    Batch,
    CacheEncoder,
    close_in_worker,
    frame_in_worker,
    parse_in_worker,
    start_workers,
)
from pipeline_assets.frontier.seeds import masks_of
from pipeline_assets.project.errors import TransientError
from pipeline_assets.sources.source import Source, digest_of

_BATCH_PAGES = 128
_BATCH_BYTES = 8 * 2**20
# In bytes of pages. Below this, parsing in this process is quicker than starting workers.
_MIN_BYTES_FOR_WORKERS = 40 * 2**20
_PAGE_OVERHEAD = 8000


def parse_cache_file(source: Source) -> Path:
    return source.project.cache(source.name) / "readings"


class ParsePool:
    def __init__(self, source: Source, *, clear_cache: bool = False, explain: bool = False) -> None:
        self.masks = masks_of(source)
        self._setup = (source.spec, self.masks, source.project.archive(source.name))
        self._encoder = CacheEncoder(*self._setup, explain)
        # A page is parsed differently beside a watchlist, and once it has been scrolled.
        spec = source.spec
        has_watchlist = any(start.file for start in spec.start)
        context = has_watchlist, [rendering.extends for rendering in spec.renderings]
        self._config_digest = digest_of(
            source.extraction_digest, context, self.masks, _code_digest()
        )
        fields = source.spec.all_fields.values()
        # On an unchanged page, "yesterday" is another date tomorrow, and a sale ends by the month.
        self._moment_length: int | None = None
        if not any(field.type in ("date", "datetime") for field in fields):
            reads_schema = any(s.schema_name for field in fields for s in field.selectors)
            self._moment_length = len("YYYY-MM") * reads_schema
        path = parse_cache_file(source)
        if clear_cache:
            path.unlink(missing_ok=True)
        self._cache = ParseCache(path)
        self._workers: ProcessPoolExecutor | None = None
        self._waiting: dict[bytes, ParseJob] = {}
        self._bytes_of_work = 0
        self._is_shared = False
        self._sent: set[bytes] = set()
        self._futures: deque[Future[list[bytes]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._workers:
            # Waited for: a child process that exits first can strand them, and then hangs on them.
            self._workers.shutdown(cancel_futures=True)
        self._cache.close(keep_only_used=kind is None and not self._is_shared)

    def prepare(self, jobs: Iterable[ParseJob]) -> None:
        """Starts parsing pages that will be asked for. Their segments must be on disk."""
        for key, job in self.uncached(jobs):
            self._waiting[key] = job
            self._bytes_of_work += job.entry.body_size + _PAGE_OVERHEAD
        if not self._workers and self._bytes_of_work >= _MIN_BYTES_FOR_WORKERS:
            self._workers = start_workers(*self._setup)
        if self._workers:
            self._send(self._workers)
        self.backlog()

    def close_and_prepare(self, segment: OpenSegment, jobs: list[ParseJob], spool: Path) -> None:
        """Once there are workers, one of them closes the segment, and parses its pages."""
        if self._workers:
            batch = dict(self.uncached(jobs))
            self._submit(self._workers, batch, close_in_worker, segment.crawl, segment.spool(spool))
        else:
            segment.close()
            self._bytes_of_work += len(segment.entries) * _PAGE_OVERHEAD
            self.prepare(jobs)

    async def parse_in_worker(self, key: bytes, job: ParseJob, body: bytes) -> None:
        """Caches a page that is not archived yet."""
        self._workers = self._workers or start_workers(*self._setup)
        with _worker_errors():
            frame = await asyncio.wrap_future(self._workers.submit(frame_in_worker, key, job, body))
        self._cache.add([frame])

    def backlog(self) -> int:
        """How many tasks the workers have yet to finish."""
        while self._futures and self._futures[0].done():
            self._collect()
        return len(self._futures)

    def wait(self) -> None:
        while self._futures:
            self._collect()

    def abandon(self) -> None:
        """Forgets the prepared pages, so that one crawl's error does not meet the next."""
        for pending in (self._futures, self._sent, self._waiting):
            pending.clear()

    def finish(self) -> None:
        """Caches all prepared pages, for another process to read."""
        self._is_shared = True
        self.wait()
        self._cache.add(self._encoder.frame(key, job) for key, job in self._waiting.items())
        self._waiting.clear()

    def read(self, job: ParseJob, body: bytes | None = None) -> ParsedPage:
        key = self._key(job)
        while key in self._sent:
            self._collect()
        if (content := self._cache.get(key)) is None:
            self._waiting.pop(key, None)
            self._cache.add([self._encoder.frame(key, job, body)])
            content = self._cache.get(key) or b""
        return ParsedPage.from_json(orjson.loads(content))

    def _key(self, job: ParseJob) -> bytes:
        entry = job.entry
        moment = entry.fetched_at[: self._moment_length]
        page = (entry.url, entry.content_type, entry.digest, moment, entry.headers)
        described = orjson.dumps(
            (self._config_digest, page, job.depth, job.watchlist_rows, job.wants_cursor, job.values)
        )
        return hashlib.blake2b(described, digest_size=16).digest()

    def uncached(self, jobs: Iterable[ParseJob]) -> Iterator[tuple[bytes, ParseJob]]:
        """The jobs that are neither cached nor in progress, with their cache keys."""
        for job in jobs:
            key = self._key(job)
            if key not in self._cache and key not in self._sent:
                yield key, job

    def _send(self, workers: ProcessPoolExecutor) -> None:
        batch: Batch = {}
        size = 0
        for position, (key, job) in enumerate(self._waiting.items(), start=1):
            batch[key] = job
            size += job.entry.body_size
            if len(batch) == _BATCH_PAGES or size >= _BATCH_BYTES or position == len(self._waiting):
                self._submit(workers, batch, parse_in_worker)
                batch, size = {}, 0
        self._waiting.clear()

    def _submit(
        self,
        workers: ProcessPoolExecutor,
        batch: Batch,
        task: Callable[..., list[bytes]],
        *arguments: object,
    ) -> None:
        with _worker_errors():
            self._futures.append(workers.submit(task, batch, *arguments))
        self._sent.update(batch)

    def _collect(self) -> None:
        with _worker_errors():
            frames = self._futures.popleft().result()
        self._cache.add(frames)
        self._sent.difference_update(frame[:16] for frame in frames)


@contextmanager
def _worker_errors() -> Iterator[None]:
    try:
        yield
    except BrokenProcessPool:
        raise TransientError(
            "A parsing process died, perhaps for lack of memory. Nothing was lost: run again."
        ) from None


@cache
def _code_digest() -> str:
    """A digest of the parsing code, since an upgrade may parse the same page differently."""
    package = Path(__file__).parent.parent
    folders = ("extract", "frontier", "page_identity")
    files = sorted(path for folder in folders for path in (package / folder).rglob("*.py"))
    code = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    # Every installed library's name and version, since many take part in reading a value.
    places = {Path(entry) for entry in sys.path if entry.endswith("-packages")}
    libraries = sorted(path.name for place in places for path in place.glob("*.dist-info"))
    return digest_of(code, libraries)
