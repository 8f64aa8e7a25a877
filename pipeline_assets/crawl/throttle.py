"""Throttles requests to one host: delay, concurrency, backoff and Retry-After."""

import asyncio
import random
import time
from email.utils import parsedate_to_datetime

from pipeline_assets.archive.pages import Response
from pipeline_assets.crawl.fetch_errors import HostGivenUp
from pipeline_assets.crawl.host_slots import Slots
from pipeline_assets.sources.fetch_spec import Fetch

MAX_PAUSE = 3600
MAX_BACKOFF = 60
_RECOVERY = 0.9
# A host that answers only 503 is given up after this many more than one page's retries,
_EXTRA_503S = 4
# or, where other hosts' rows wait for it, once its pauses come to this many seconds.
_MAX_MULTI_HOST_OUTAGE = 120


class Throttle:
    def __init__(
        self, slots: Slots, fetch: Fetch, sockets: asyncio.Semaphore, has_other_hosts: bool
    ) -> None:
        self._max_outage = _MAX_MULTI_HOST_OUTAGE if has_other_hosts else float("inf")
        # The 503s since the last other answer, and the pauses that they brought.
        self._503_count = 0
        self._outage = 0.0
        self._slots = slots
        self._fetch = fetch
        self._sockets = sockets
        self._queue = asyncio.Lock()
        self._crawl_delay = 0.0
        self._extra_delay = 0.0
        self._slowed_at = 0.0
        self._jitter = 0.0

    async def acquire(self) -> int:
        """Wait until a request may start. Returns the slot to `release`."""
        async with self._queue:
            # Each jitter cancels the previous one, so the mean delay does not drift.
            last, self._jitter = self._jitter, random.uniform(-0.25, 0.25)
            jittered = self._fetch.delay * (1 + self._jitter - last)
            while True:
                is_down = self._503_count >= self._fetch.retries + _EXTRA_503S
                if is_down or self._outage > self._max_outage:
                    raise HostGivenUp("the host is unavailable (it answers 503)")
                await self._sockets.acquire()
                slot = None
                try:
                    gap = max(jittered, self._crawl_delay) + self._extra_delay
                    slot, next_in, paused_for = self._slots.claim(gap)
                finally:
                    if slot is None:
                        self._sockets.release()
                if slot is not None:
                    return slot
                if paused_for > MAX_PAUSE:
                    raise HostGivenUp("the host asked for a pause of over an hour")
                # The random part gives waiting processes equal chances.
                wait = max(next_in, paused_for)
                await asyncio.sleep(
                    wait + random.uniform(0, 0.002) if wait > 0 else random.uniform(0.002, 0.02)
                )

    def release(self, slot: int) -> None:
        self._sockets.release()
        self._slots.release(slot)

    def slow_down(self, sent_at: float, response: Response) -> None:
        # Requests that were already in flight report the same overload.
        if is_new := sent_at > self._slowed_at:
            self._slowed_at = time.time()
            doubled = max(self._extra_delay * 2, self._fetch.backoff / 4)
            self._extra_delay = min(doubled, MAX_BACKOFF)
        asked = _retry_after_seconds(response.header("retry-after"), response.header("date"))
        pause = max(asked, self._extra_delay)
        if is_new and response.status == 503:
            self._503_count += 1
            self._outage += pause
        # Just over the limit is enough to end a crawl, and does not bar the host for years.
        self._slots.postpone(0, min(pause, MAX_PAUSE * 1.1))

    def speed_up(self) -> None:
        self._503_count, self._outage = 0, 0
        self._extra_delay = self._extra_delay * _RECOVERY if self._extra_delay > 0.001 else 0.0

    def obey_crawl_delay(self, seconds: float) -> None:
        """Applies a Crawl-delay, counting from the request for robots.txt."""
        self._crawl_delay = min(seconds, MAX_PAUSE)
        self._slots.postpone(self._crawl_delay, 0)


def _retry_after_seconds(retry_after: str, server_date: str) -> float:
    """Retry-After is seconds or a date (RFC 9110, 10.2.3), the latter by the server's clock."""
    if retry_after.isascii() and retry_after.strip().replace(".", "", 1).isdigit():
        return float(retry_after)
    try:
        now = parsedate_to_datetime(server_date).timestamp() if server_date else time.time()
        return parsedate_to_datetime(retry_after).timestamp() - now
    except (ValueError, OverflowError):
        return 0
