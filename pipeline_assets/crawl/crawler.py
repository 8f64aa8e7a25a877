"""The walk over the network: every page is fetched, reused or given up, and archived."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping

from pipeline_assets.archive.pages import Entry, Outcome, Response
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.failures import FetchError, HostGivenUp
from pipeline_assets.crawl.filing import Filing
from pipeline_assets.crawl.lanes import Lane
from pipeline_assets.extract.rows import FAULTS
from pipeline_assets.sources.fetching import Fetch
from pipeline_assets.walk.reading import Reading
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.route import Route, Visit


class TooManyPages(Exception):
    pass


class Crawler:
    """`earlier` is the previous crawl's index; `trust` allows skipping downloads by it."""

    def __init__(
        self,
        fetch: Fetch,
        filing: Filing,
        route: Route,
        readings: Readings,
        earlier: Mapping[str, Entry],
        trust: bool,
    ) -> None:
        self.counts: Counter[str] = Counter()
        self.lacks_links = False
        self._fetch = fetch
        self._route = route
        self._readings = readings
        self._earlier = earlier
        self._trust = trust
        self._filing = filing
        self._writer = filing.writer
        self._archived = filing.crawl.entries()
        self._lanes: defaultdict[str, Lane] = defaultdict(Lane)

    async def run(self, client: Client, starts: list[Visit]) -> None:
        self._client = client
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._add_all(starts)
        except BaseExceptionGroup as group:
            raise group.exceptions[0] from None
        finally:
            self._filing.finish()

    def _add_all(self, visits: list[Visit]) -> None:
        if self._route.discovered > self._fetch.max_pages:
            raise TooManyPages
        for visit in visits:
            self._add(visit, 0)

    def _add(self, visit: Visit, attempt: int) -> None:
        lane = self._lanes[self._readings.masks.host(visit.request.url)]
        lane.add(visit, attempt, self._route.gives_links(visit))
        if lane.workers < self._fetch.concurrency:
            lane.workers += 1
            self._tasks.create_task(self._work(lane))

    async def _add_later(self, visit: Visit, attempt: int, pause: float) -> None:
        await asyncio.sleep(pause)
        self._add(visit, attempt)

    async def _work(self, lane: Lane) -> None:
        while waiting := lane.pop():
            visit, attempt = waiting
            if attempt or not self._settle_from_archive(visit):
                await self._download(lane, visit, attempt)
            await self._filing.keep_up()
            # Pages that need no network would otherwise keep the loop from seeing a stop.
            if self.counts["pages"] % 64 == 0:
                await asyncio.sleep(0)
        lane.workers -= 1

    def _settle_from_archive(self, visit: Visit) -> bool:
        key = visit.request.key
        entry = self._archived.pop(key, None)
        if entry and not self._route.failure(visit, entry, self._reading(visit, entry)):
            self._settle(visit, entry)
            return True
        earlier = self._usable_earlier(visit)
        same_date = earlier and visit.lastmod and visit.lastmod == earlier.lastmod
        if earlier and same_date and not self._route.gives_links(visit):
            # A bot wall that was stored yesterday must not stand for the page today.
            reading = self._readings.read(self._route.job(visit, earlier))
            if reading.gave_something and not any(FAULTS in row for row in reading.rows):
                self.counts["unchanged"] += 1
                self._settle(visit, self._writer.add_unchanged(earlier, None, visit.lastmod))
                return True
        return False

    def _usable_earlier(self, visit: Visit) -> Entry | None:
        earlier = self._earlier.get(visit.request.key) if self._trust else None
        return earlier if earlier and earlier.outcome == "ok" else None

    async def _download(self, lane: Lane, visit: Visit, attempt: int) -> None:
        earlier = self._usable_earlier(visit)
        try:
            if lane.given_up:
                raise HostGivenUp(lane.given_up)
            response = await self._client.fetch(
                visit.request, visit.referrer, earlier, depth=visit.depth
            )
        except FetchError as error:
            await self._retry_or_fail(lane, visit, attempt, error)
            return
        lane.failures_in_a_row, lane.last_good = 0, visit
        if response.status == 304 and earlier:
            self.counts["unchanged"] += 1
            self._settle(visit, self._writer.add_unchanged(earlier, timestamp(), visit.lastmod))
        else:
            self._settle(visit, self._archive(visit, response), response.body)

    def _archive(self, visit: Visit, response: Response) -> Entry:
        outcome = outcome_of(response.status, self._fetch)
        earlier = self._earlier.get(visit.request.key)
        entry = self._writer.add_response(
            visit.request, response, outcome, timestamp(), lastmod=visit.lastmod, earlier=earlier
        )
        self.counts["unchanged"] += bool(earlier and earlier.digest == entry.digest)
        return entry

    async def _retry_or_fail(
        self, lane: Lane, visit: Visit, attempt: int, error: FetchError
    ) -> None:
        lane.failures_in_a_row += error.retry
        if (pause := self._client.pause_before_retry(error, attempt)) is not None:
            self._tasks.create_task(self._add_later(visit, attempt + 1, pause))
            return
        self.counts["given up"] += isinstance(error, HostGivenUp)
        self._settle(visit, self._writer.add_failure(visit.request, error.reason))
        if error.retry and lane.looks_dead and not await self._still_answers(lane):
            lane.given_up = f"the host stopped answering ({error.reason})"

    async def _still_answers(self, lane: Lane) -> bool:
        """A run of broken pages is no dead host: ask for one that worked."""
        lane.failures_in_a_row = 0
        if lane.last_good is None:
            return False
        try:
            await self._client.fetch_with_retries(
                lane.last_good.request, depth=lane.last_good.depth
            )
        except FetchError:
            return False
        return True

    def _reading(self, visit: Visit, entry: Entry, body: bytes | None = None) -> Reading | None:
        """Only a page whose content decides how the crawl goes on is read at once."""
        if entry.outcome == "ok" and (self._route.gives_links(visit) or self._route.expects(visit)):
            return self._readings.read(self._route.job(visit, entry), body)
        return None

    def _settle(self, visit: Visit, entry: Entry, body: bytes | None = None) -> None:
        reading = self._reading(visit, entry, body)
        self.counts["pages"] += 1
        if self._route.failure(visit, entry, reading):
            self.counts["failed"] += 1
            self.lacks_links |= self._route.gives_links(visit)
        elif entry.outcome == "absent":
            self.counts["absent"] += 1
        elif reading:
            self._add_all(self._route.onward(visit, entry, reading))
        else:
            self._filing.unread.append(self._route.job(visit, entry))


def outcome_of(status: int, fetch: Fetch) -> Outcome:
    if status in fetch.absent:
        return "absent"
    return "ok" if 200 <= status < 300 else "failed"
