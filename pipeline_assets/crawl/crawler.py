"""The walk over the network: every page is fetched, reused or given up, and archived."""

import asyncio
from collections import Counter, defaultdict
from datetime import datetime, timedelta

from pipeline_assets.archive.pages import Entry, Outcome, Response
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.failures import FetchError, HostGivenUp
from pipeline_assets.crawl.filing import Filing
from pipeline_assets.crawl.lanes import Lane
from pipeline_assets.crawl.planning import Plan
from pipeline_assets.extract.rows import FAULTS
from pipeline_assets.sources.fetching import Fetch
from pipeline_assets.sources.spec import Spec
from pipeline_assets.walk.reading import Reading
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.route import MISDIRECTED, Route, Visit

_LATEST_ZONE = timedelta(hours=12)


class TooManyPages(Exception):
    pass


class Crawler:
    def __init__(
        self, spec: Spec, plan: Plan, filing: Filing, route: Route, readings: Readings
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._fetch = spec.fetch
        self._header_names = spec.header_names
        self._route = route
        self._readings = readings
        self._earlier = plan.earlier.entries() if plan.earlier else {}
        self._distrusted = plan.distrusted
        # Whether downloads may be skipped by what the earlier crawl has.
        self._trust = not plan.manifest.full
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

    def is_worth_resuming(self, has_been_resumed: bool) -> bool:
        """A crawl that could load as it is gets one more try, so that later runs see new prices."""
        lanes = self._lanes.values()
        if sum(lane.has_broken_list or lane.had_outage for lane in lanes) > len(lanes) / 2:
            return True
        return not has_been_resumed and any(own.lacks_links or own.had_outage for own in lanes)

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
            if attempt or not self._settle_from_archive(lane, visit):
                await self._download(lane, visit, attempt)
            await self._filing.keep_up()
            # Pages that need no network would otherwise keep the loop from seeing a stop.
            if self.counts["pages"] % 64 == 0:
                await asyncio.sleep(0)
        lane.workers -= 1

    def _settle_from_archive(self, lane: Lane, visit: Visit) -> bool:
        entry = self._archived.pop(visit.request.key, None)
        is_there = entry and entry.outcome != "failed" and visit.request.url not in self._distrusted
        if (
            entry
            and is_there
            and not self._route.failure(visit, entry, self._reading(visit, entry))
        ):
            self._settle(lane, visit, entry)
            return True
        earlier = self._usable_earlier(visit) if self._fetch.trust_lastmod else None
        if earlier and _vouches(visit.lastmod, earlier) and not self._route.gives_links(visit):
            reading = self._readings.read(self._route.job(visit, earlier))
            if reading.listed and not any(FAULTS in row for row in reading.rows):
                self.counts["unchanged"] += 1
                self._settle(lane, visit, self._writer.add_unchanged(earlier, None, visit.lastmod))
                return True
        return False

    def _usable_earlier(self, visit: Visit) -> Entry | None:
        is_trusted = self._trust and visit.request.url not in self._distrusted
        earlier = self._earlier.get(visit.request.key) if is_trusted else None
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
            self._settle(
                lane, visit, self._writer.add_unchanged(earlier, timestamp(), visit.lastmod)
            )
            return
        entry = self._archive(visit, response)
        reading = self._reading(visit, entry, response.body)
        is_wall = reading and self._route.is_passing_wall(visit, reading)
        if not (is_wall and self._retry(visit, attempt, FetchError("met a wall", retry=True))):
            self._settle(lane, visit, entry, reading)

    def _archive(self, visit: Visit, response: Response) -> Entry:
        earlier = self._earlier.get(visit.request.key)
        entry = self._writer.add_response(
            visit.request,
            response,
            outcome_of(response.status, self._fetch),
            timestamp(),
            lastmod=visit.lastmod,
            earlier=earlier,
            header_names=self._header_names,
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
        self, lane: Lane, visit: Visit, attempt: int, error: FetchError
    ) -> None:
        lane.failures_in_a_row += error.retry
        if self._retry(visit, attempt, error):
            return
        lane.pages_given_up += isinstance(error, HostGivenUp)
        self._settle(lane, visit, self._writer.add_failure(visit.request, error.reason))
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

    def _settle(
        self, lane: Lane, visit: Visit, entry: Entry, reading: Reading | None = None
    ) -> None:
        reading = reading or self._reading(visit, entry)
        lane.pages += 1
        self.counts["pages"] += visit.via != "probe"
        if failure := self._route.failure(visit, entry, reading):
            self.counts["failed"] += 1
            lane.lacks_links |= self._route.gives_links(visit) and failure != MISDIRECTED
            lane.has_broken_list |= self._route.breaks_list(visit)
        elif entry.outcome == "ok" and not reading:
            self._filing.unread.append(self._route.job(visit, entry))
        else:
            self.counts["absent"] += entry.outcome == "absent" and visit.via != "probe"
            onward = self._route.onward(visit, entry, reading)
            # How a site counts its pages seldom changes, so only a full crawl asks.
            self._add_all([own for own in onward if own.via != "probe" or not self._trust])


def _vouches(lastmod: str, copy: Entry) -> bool:
    """A date without a time covers a whole day, in a zone that it does not name."""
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
