"""The crawl loop: downloads or reuses each page in the frontier, and archives it."""

import asyncio
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import partial

from pipeline_assets.archive.pages import Entry, Outcome, Request, Response
from pipeline_assets.archive.records import still_stored
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.crawl.archive_writer import ArchiveWriter
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.fetch_errors import FetchError, HostGivenUp
from pipeline_assets.crawl.host_queue import HostQueue
from pipeline_assets.crawl.list_jars import ListJars, Opened
from pipeline_assets.crawl.plan import Plan
from pipeline_assets.crawl.read_ahead import ReadAhead
from pipeline_assets.extract.rows import FAULTS
from pipeline_assets.frontier.frontier import BAD_REDIRECT, Frontier
from pipeline_assets.frontier.page_parser import FILE, ParsedPage
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.sources.fetch_spec import Fetch
from pipeline_assets.sources.spec import Spec

_LATEST_ZONE = timedelta(hours=12)


class TooManyPages(Exception):
    pass


class Crawler:
    def __init__(
        self,
        spec: Spec,
        plan: Plan,
        archive_writer: ArchiveWriter,
        frontier: Frontier,
        parse_pool: ParsePool,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._spec = spec
        self._fetch = spec.fetch
        self._header_names = spec.header_names
        self._frontier = frontier
        self._parse_pool = parse_pool
        self._earlier = (
            still_stored(plan.earlier.archive, plan.earlier.entries()) if plan.earlier else {}
        )
        self._soft_error_urls = plan.soft_error_urls
        # Whether downloads may be skipped by what the earlier crawl has.
        self._may_reuse = not plan.manifest.full
        self._archive_writer = archive_writer
        self._writer = archive_writer.writer
        self._archived = archive_writer.crawl.entries()
        self._queues: defaultdict[str, HostQueue] = defaultdict(HostQueue)

    async def run(self, client: Client, starts: list[Visit]) -> None:
        self._client = client
        self._list_jars = ListJars(self._spec, self._frontier, client.jars, starts, client.masks)
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._read_ahead = ReadAhead(
                    self._spec, self._frontier, self._parse_pool, self._tasks, self._get_page
                )
                self._add_all(starts)
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            self._archive_writer.finish()

    def is_worth_resuming(self, has_been_resumed: bool) -> bool:
        """A crawl that could load as it is gets one more try, so that later runs see new prices."""
        queues = self._queues.values()
        if sum(queue.has_broken_list or queue.had_outage for queue in queues) > len(queues) / 2:
            return True
        has_gaps = any(queue.lacks_links or queue.had_outage for queue in queues)
        return has_gaps and not has_been_resumed

    def _add_all(self, visits: list[Visit]) -> None:
        if self._frontier.discovered > self._fetch.max_pages:
            raise TooManyPages
        for visit in visits:
            self._add(visit, 0)

    def _queue_of(self, visit: Visit) -> HostQueue:
        return self._queues[self._parse_pool.masks.host(visit.request.url)]

    def _add(self, visit: Visit, attempt: int) -> None:
        queue = self._queue_of(visit)
        queue.add(visit, attempt, self._frontier.gives_links(visit))
        if queue.workers < self._fetch.concurrency:
            queue.workers += 1
            self._tasks.create_task(self._work(queue))

    async def _add_later(self, visit: Visit, attempt: int, pause: float) -> None:
        await asyncio.sleep(pause)
        self._add(visit, attempt)

    async def _work(self, queue: HostQueue) -> None:
        while waiting := queue.pop():
            visit, attempt = waiting
            if attempt or not self._reuse_archived(queue, visit):
                await self._download(queue, visit, attempt)
            await self._archive_writer.apply_backpressure()
            # Pages that need no network would otherwise keep the loop from seeing a stop.
            if self.counts["pages"] % 64 == 0:
                await asyncio.sleep(0)
        queue.workers -= 1

    def _reuse_archived(self, queue: HostQueue, visit: Visit) -> bool:
        entry = self._archived.pop(visit.request.key, None)
        is_sound = entry and entry.outcome != "failed" and not self._was_soft_error(visit)
        # Cookies are not archived, so the page that set them is asked for again.
        if entry and is_sound and entry.jar is None:
            page = self._parse_if_needed(visit, entry)
            if not self._frontier.failure(visit, entry, page):
                self._list_jars.note(visit)
                self._complete(queue, visit, entry)
                return True
        earlier = self._usable_earlier(visit) if self._fetch.trust_lastmod else None
        is_unchanged = earlier and _is_unchanged(visit.lastmod, earlier)
        if earlier and is_unchanged and not self._frontier.gives_links(visit):
            page = self._parse_pool.read(self._frontier.job(visit, earlier))
            if page.listed and not any(FAULTS in row for row in page.rows):
                self.counts["unchanged"] += 1
                entry = self._writer.add_unchanged(earlier, None, visit.lastmod)
                self._complete(queue, visit, entry)
                return True
        return False

    def _was_soft_error(self, visit: Visit) -> bool:
        return visit.request.address in self._soft_error_urls

    def _usable_earlier(self, visit: Visit) -> Entry | None:
        is_trusted = self._may_reuse and not self._was_soft_error(visit)
        earlier = self._earlier.get(visit.request.key) if is_trusted else None
        return earlier if earlier and earlier.outcome == "ok" else None

    async def _download(self, queue: HostQueue, visit: Visit, attempt: int) -> None:
        try:
            if self._list_jars.may_need_jar(visit):
                response, jar = await self._open_list(visit)
                fetched_at = timestamp()
            else:
                (response, fetched_at), jar = await self._read_ahead.fetch(visit), None
        except FetchError as error:
            await self._retry_or_fail(queue, visit, attempt, error)
            return
        queue.failures_in_a_row, queue.last_good = 0, visit
        if response.status == 304 and (earlier := self._usable_earlier(visit)):
            self.counts["unchanged"] += 1
            entry = self._writer.add_unchanged(earlier, fetched_at, visit.lastmod)
            entry.jar = jar
            self._complete(queue, visit, entry)
            return
        entry = self._archive(visit, response, fetched_at)
        entry.jar = jar
        page = self._parse_if_needed(visit, entry, response.body)
        is_blocked = page and self._frontier.is_temporary_block(visit, page)
        if not (is_blocked and self._retry(visit, attempt, FetchError("met a wall", retry=True))):
            self._complete(queue, visit, entry, page)

    async def _get_page(self, visit: Visit) -> Response:
        return await self._get(visit, visit.request, self._usable_earlier(visit))

    async def _get(self, visit: Visit, request: Request, earlier: Entry | None) -> Response:
        if reason := self._queue_of(visit).given_up:
            raise HostGivenUp(reason)
        fetch = partial(self._client.fetch, request, visit.referrer, earlier, depth=visit.depth)
        return await self._list_jars.in_turn(visit, fetch)

    async def _open_list(self, visit: Visit) -> Opened:
        earlier = self._usable_earlier(visit)
        # The cookies that came with the earlier copy may not come with a 304.
        earlier = earlier if earlier and earlier.jar is None else None
        return await self._list_jars.open(visit, lambda request: self._get(visit, request, earlier))

    def _archive(self, visit: Visit, response: Response, fetched_at: str) -> Entry:
        earlier = self._earlier.get(visit.request.key)
        entry = self._writer.add_response(
            visit.request,
            response,
            outcome_of(response.status, self._fetch),
            fetched_at,
            lastmod=visit.lastmod,
            earlier=earlier,
            header_names=self._header_names,
            level=visit.depth,
        )
        self.counts["unchanged"] += bool(earlier and earlier.digest == entry.digest)
        return entry

    def _retry(self, visit: Visit, attempt: int, error: FetchError) -> bool:
        """Whether there will be another try."""
        pause = None if visit.via == "probe" else self._client.pause_before_retry(error, attempt)
        if pause is not None:
            self._tasks.create_task(self._add_later(visit, attempt + 1, pause))
        return pause is not None

    async def _retry_or_fail(
        self, queue: HostQueue, visit: Visit, attempt: int, error: FetchError
    ) -> None:
        queue.failures_in_a_row += error.retry
        if self._retry(visit, attempt, error):
            return
        queue.pages_given_up += isinstance(error, HostGivenUp)
        self._complete(queue, visit, self._writer.add_failure(visit.request, error.reason))
        if error.retry and queue.looks_dead and not await self._host_is_up(queue):
            queue.given_up = f"the host stopped answering ({error.reason})"

    async def _host_is_up(self, queue: HostQueue) -> bool:
        """Refetches a page that worked, since a run of broken pages need not be an outage."""
        queue.failures_in_a_row = 0
        if queue.last_good is None:
            return False
        try:
            await self._client.fetch_with_retries(
                queue.last_good.request, depth=queue.last_good.depth
            )
        except FetchError:
            return False
        return True

    def _parse_if_needed(
        self, visit: Visit, entry: Entry, body: bytes | None = None
    ) -> ParsedPage | None:
        """Parses a page at once only if its content decides what is crawled next."""
        if entry.outcome == "ok" and self._frontier.decides_crawl(visit):
            return self._parse_pool.read(self._frontier.job(visit, entry), body)
        return None

    def _complete(
        self, queue: HostQueue, visit: Visit, entry: Entry, page: ParsedPage | None = None
    ) -> None:
        page = page or self._parse_if_needed(visit, entry)
        queue.pages += 1
        self.counts["pages"] += visit.via != "probe"
        if failure := self._frontier.failure(visit, entry, page):
            self.counts["failed"] += 1
            queue.lacks_links |= self._frontier.gives_links(visit) and failure != BAD_REDIRECT
            queue.has_broken_list |= self._frontier.breaks_list(visit)
        elif entry.outcome == "ok" and not page and visit.depth != FILE:
            self._archive_writer.unparsed.append(self._frontier.job(visit, entry))
        else:
            self.counts["absent"] += entry.outcome == "absent" and visit.via != "probe"
            next_visits = self._frontier.next_visits(visit, entry, page)
            next_visits += self._frontier.file_visits(visit, entry, page)
            # How a site counts its pages seldom changes, so only a full crawl asks.
            self._add_all([v for v in next_visits if v.via != "probe" or not self._may_reuse])


def _is_unchanged(lastmod: str, copy: Entry) -> bool:
    """Whether `lastmod` shows the copy is current. A bare date covers a day in any zone."""
    if not lastmod or lastmod != copy.lastmod:
        return False
    if "T" in lastmod or ":" in lastmod:
        return True
    fetched_on = (datetime.fromisoformat(copy.fetched_at) - _LATEST_ZONE).date().isoformat()
    return lastmod < fetched_on[: len(lastmod)]


def outcome_of(status: int, fetch: Fetch) -> Outcome:
    if status in fetch.absent:
        return "absent"
    return "ok" if 200 <= status < 300 else "failed"
