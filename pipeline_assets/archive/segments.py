"""Writes a crawl's pages as WARC segments."""

import re
import time
from collections.abc import Callable, Set
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache

from pipeline_assets.archive import warc
from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import (
    Entry,
    Outcome,
    Request,
    Response,
    body_digest,
    paging_headers,
)
from pipeline_assets.archive.records import read_record
from pipeline_assets.archive.spool import OpenSegment
from pipeline_assets.project.errors import PipelineError

# A kill loses the open segment, so these bound what is fetched twice.
_MAX_PAGES = 128
_MAX_BYTES = 32 * 2**20
_MAX_SECONDS = 20


def timestamp(moment: datetime | None = None) -> str:
    return _second_in_utc(int(moment.timestamp() if moment else time.time()))


@lru_cache(maxsize=1)
def _second_in_utc(second: int) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%SZ}"


def entry_for(
    request: Request,
    response: Response,
    outcome: Outcome,
    fetched_at: str,
    header_names: Set[str],
    lastmod: str = "",
) -> Entry:
    """A response's index entry, before it has a place in a segment."""
    modified = response.header("last-modified")
    return Entry(
        request.key,
        outcome,
        fetched_at,
        url=response.url,
        reason="" if outcome == "ok" else f"answered {response.status}",
        size=len(response.body),
        digest=body_digest(response.body),
        content_type=response.header("content-type"),
        etag=response.header("etag"),
        # In the second of its last change, a page can change again unseen (RFC 9110, 8.8.2).
        last_modified="" if modified == response.header("date") else modified,
        lastmod=lastmod,
        headers=paging_headers(response, header_names),
    )


class SegmentWriter:
    """Call `flush` at the end. An entry gets its body's offset when its segment is closed."""

    def __init__(
        self, crawl: Crawl, close: Callable[[OpenSegment], None] = OpenSegment.close, shard: int = 0
    ) -> None:
        """Concurrent writers of one crawl each need a different `shard` number."""
        self._suffix = f"-{shard}" if shard else ""
        self._crawl = crawl
        self._close = close
        # Segments close in any order, so a killed crawl may have gaps.
        numbers = (int(re.findall(r"\d+", path.name)[0]) for path in crawl.index_files())
        self._number = max(numbers, default=-1) + 1
        self._begin()

    def add_response(
        self,
        request: Request,
        response: Response,
        outcome: Outcome,
        fetched_at: str,
        *,
        lastmod: str = "",
        earlier: Entry | None = None,
        header_names: Set[str] = frozenset(),
        level: int = 0,
    ) -> Entry:
        entry = entry_for(request, response, outcome, fetched_at, header_names, lastmod)
        if earlier and earlier.digest == entry.digest and self._is_readable(earlier):
            entry.segment, entry.dictionary = earlier.segment, earlier.dictionary
            entry.offset, entry.length = earlier.offset, earlier.length
        else:
            # Until the segment is closed, this is only a suggestion.
            entry.dictionary = earlier.dictionary if earlier else ""
            self._segment.records.append(record := warc.response_record(response, entry))
            group = f"{response.url.split('/', 3)[2:3]} {level}"
            self._segment.owners.append((len(self._segment.entries), group))
            self._size += len(record)
        self._segment.entries.append(entry)
        return entry

    def add_unchanged(self, earlier: Entry, confirmed_at: str | None, lastmod: str) -> Entry:
        """Refer to an earlier copy. Without `confirmed_at`, the server was not asked."""
        entry = replace(earlier, fetched_at=confirmed_at or earlier.fetched_at, lastmod=lastmod)
        self._segment.entries.append(entry)
        return entry

    def add_failure(self, request: Request, reason: str, at: datetime | None = None) -> Entry:
        entry = Entry(request.key, "failed", timestamp(at), url=request.url, reason=reason)
        self._segment.entries.append(entry)
        return entry

    def flush_if_due(self) -> None:
        if (
            len(self._segment.entries) >= _MAX_PAGES
            or self._size >= _MAX_BYTES
            or time.monotonic() - self._begun_at >= _MAX_SECONDS
        ):
            self.flush()

    def flush(self) -> None:
        if self._segment.entries:
            self._close(self._segment)
            self._number += 1
            self._begin()

    def _begin(self) -> None:
        self._segment = OpenSegment(self._crawl, f"pages-{self._number:06}{self._suffix}")
        self._size = 0
        self._begun_at = time.monotonic()

    def _is_readable(self, entry: Entry) -> bool:
        try:
            read_record(self._crawl.archive, entry)
        except PipelineError:
            return False
        return True
