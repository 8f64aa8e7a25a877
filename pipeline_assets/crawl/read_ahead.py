"""Fetches a list's next pages before the frontier asks, so that workers parse them side by side.

The frontier must parse a page to know the next, which would keep long lists on one core.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import NamedTuple

from pipeline_assets.archive.pages import Response
from pipeline_assets.archive.segments import entry_for, timestamp
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import PageParser, ParseJob, page_levels
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.visits import PagePosition, Visit
from pipeline_assets.sources.request_spec import Submit
from pipeline_assets.sources.spec import Spec

# Fewer are parsed sooner than workers start.
_MIN_ROWS = 5000
# Pages that are never asked for stay held, so this also caps a crawl's needless requests.
_MAX_HELD = 32


class Fetched(NamedTuple):
    response: Response
    at: str


class ReadAhead:
    """A page is archived only when the frontier asks for it, so it decides as it would have."""

    def __init__(
        self,
        spec: Spec,
        frontier: Frontier,
        parse_pool: ParsePool,
        tasks: asyncio.TaskGroup,
        get: Callable[[Visit], Awaitable[Response]],
    ) -> None:
        self._frontier, self._parse_pool, self._tasks, self._get = frontier, parse_pool, tasks, get
        self._header_names = spec.header_names
        level = page_levels(spec)[-1][0]
        # With a delay, the site sets the pace. A form or a function may change the site's state.
        is_free = not (spec.fetch.delay or spec.fetch.max_requests or level.paging_function)
        is_plain = spec.renderings[-1].via == "direct" and not isinstance(level.next, Submit)
        self._is_on = is_free and is_plain and bool(level.each) and not level.is_table
        # They read no row: only the next link and, for a numbered page, whether there is a row.
        self._link_parser, self._numbered_parser = (
            PageParser(Spec.model_construct(start=(), next=level.next, expect=e), parse_pool.masks)
            for e in ((), level.each)
        )
        self._rows = 0
        # By request key: pages under way or waiting, and those that there was no room for.
        self._held: dict[str, asyncio.Task[Fetched | FetchError]] = {}
        self._waiting: dict[str, Visit] = {}

    async def fetch(self, visit: Visit) -> Fetched:
        if not self._reads_ahead(visit):
            return Fetched(await self._get(visit), timestamp())
        self._waiting.pop(visit.request.key, None)
        page = self._held.pop(visit.request.key, None) or self._fetch_and_parse(visit)
        self._start_waiting()
        if isinstance(fetched := await page, FetchError):
            raise fetched
        return fetched

    def _reads_ahead(self, visit: Visit) -> bool:
        listing = visit.listing
        if not (self._is_on and listing and visit.position and visit.paging != "offset"):
            return False
        # JSON is parsed here sooner than it is handed over.
        if listing.kind != "html":
            return False
        self._rows += listing.last_size
        return self._rows >= _MIN_ROWS and visit.depth == self._frontier.deepest

    async def _fetch_and_parse(self, visit: Visit) -> Fetched | FetchError:
        try:
            response, at = fetched = Fetched(await self._get(visit), timestamp())
        except FetchError as error:
            return error
        if response.status == 200:
            entry = entry_for(visit.request, response, "ok", at, self._header_names)
            for key, job in self._parse_pool.uncached([self._frontier.job(visit, entry)]):
                if further := self._next_page(visit, job, response.body):
                    self._waiting[further.request.key] = further
                    self._start_waiting()
                await self._parse_pool.parse_in_worker(key, job, response.body)
        return fetched

    def _next_page(self, visit: Visit, job: ParseJob, body: bytes) -> Visit | None:
        """None unless the page leads to just one new page."""
        assert visit.position
        parser = self._numbered_parser if visit.is_counted else self._link_parser
        page = parser.read(replace(job, depth=0, watchlist_rows=()), body)
        number = visit.position.number + 1
        visits = [*filter(None, self._frontier.further_pages(visit, job.entry, page, number))]
        if len(visits) != 1 or not self._frontier.is_unseen(further := visits[0]):
            return None
        further.position = PagePosition(number, 0, 0)
        return further

    def _start_waiting(self) -> None:
        while self._waiting and len(self._held) < _MAX_HELD:
            key, visit = self._waiting.popitem()
            if key not in self._held:
                self._held[key] = self._tasks.create_task(self._fetch_and_parse(visit))
