"""Getting fetched pages archived and read, at the least cost to the fetching process."""

import asyncio
from contextlib import suppress
from pathlib import Path

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.open_segments import OpenSegment
from pipeline_assets.archive.segments import SegmentWriter
from pipeline_assets.crawl.parts import Part
from pipeline_assets.walk.reading import Job
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.workers import worker_count

_SEGMENTS_PER_WORKER = 4


class Filing:
    """Segments wait for the workers in `spool`, where a run after a kill finds them."""

    def __init__(self, crawl: Crawl, readings: Readings, spool: Path, part: Part | None) -> None:
        # The pages of a part are read afterwards, by all the machines.
        self._reads_ahead = part is None
        self.crawl = crawl
        self._readings = readings
        self._spool = spool
        self._most_waiting = _SEGMENTS_PER_WORKER * worker_count()
        self._close_leftovers()
        self.writer = SegmentWriter(crawl, self._close, part.number if part else 0)
        # The pages that are to be read once the open segment is closed.
        self.unread: list[Job] = []

    async def keep_up(self) -> None:
        """Call after each page. Holds the crawl back while the workers are far behind."""
        self.writer.flush_if_due()
        while self._readings.backlog() > self._most_waiting:
            await asyncio.sleep(0.02)

    def finish(self) -> None:
        self.writer.flush()
        self._readings.wait()

    def _close(self, segment: OpenSegment) -> None:
        jobs = self.unread if self._reads_ahead else []
        self._readings.close_and_prepare(segment, jobs, self._spool)
        self.unread = []

    def _close_leftovers(self) -> None:
        self._spool.mkdir(parents=True, exist_ok=True)
        for path in self._spool.iterdir():
            # The pages of a damaged one are fetched again.
            with suppress(ValueError):
                segment = OpenSegment.unspool(self.crawl, path)
                if not segment.index_file.exists():
                    segment.close()
            path.unlink()
