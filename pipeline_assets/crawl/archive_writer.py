"""Archives fetched pages, leaving compression and parsing to the worker processes."""

import asyncio
from contextlib import suppress
from pathlib import Path

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.segments import SegmentWriter
from pipeline_assets.archive.spool import OpenSegment
from pipeline_assets.crawl.shards import Shard
from pipeline_assets.frontier.page_parser import ParseJob
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.parse_workers import worker_count

_SEGMENTS_PER_WORKER = 4


class ArchiveWriter:
    """Segments wait for the workers in `spool`, where a run after a kill finds them."""

    def __init__(
        self, crawl: Crawl, parse_pool: ParsePool, spool: Path, shard: Shard | None
    ) -> None:
        # A shard's pages are parsed afterwards, by all the machines.
        self._parses_ahead = shard is None
        self.crawl = crawl
        self._parse_pool = parse_pool
        self._spool = spool
        self._max_backlog = _SEGMENTS_PER_WORKER * worker_count()
        self._close_leftovers()
        self.writer = SegmentWriter(crawl, self._close, shard.number if shard else 0)
        # The pages to parse once the open segment is closed.
        self.unparsed: list[ParseJob] = []

    async def apply_backpressure(self) -> None:
        """Call after each page. Holds the crawl back while the workers are far behind."""
        self.writer.flush_if_due()
        while self._parse_pool.backlog() > self._max_backlog:
            await asyncio.sleep(0.02)

    def finish(self) -> None:
        self.writer.flush()
        self._parse_pool.wait()

    def _close(self, segment: OpenSegment) -> None:
        jobs = self.unparsed if self._parses_ahead else []
        self._parse_pool.close_and_prepare(segment, jobs, self._spool)
        self.unparsed = []

    def _close_leftovers(self) -> None:
        self._spool.mkdir(parents=True, exist_ok=True)
        for path in self._spool.iterdir():
            # The pages of a damaged one are fetched again.
            with suppress(ValueError):
                segment = OpenSegment.unspool(self.crawl, path)
                if not segment.index_file.exists():
                    segment.close()
            path.unlink()
