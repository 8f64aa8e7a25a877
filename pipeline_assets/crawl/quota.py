"""Counts a crawl's requests and API credits, and stops it at their caps."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NoReturn

from pipeline_assets.crawl.fetch_errors import CapReached
from pipeline_assets.sources.spec import Spec

_DEFAULT_MAX_PAID_REQUESTS = 10_000


class Quota:
    """The counts go on from those of the crawl's earlier runs, so resuming lifts no cap."""

    def __init__(self, spec: Spec, requests: int = 0, credits: int = 0) -> None:
        self.requests = requests
        self.credits = credits
        self.on_charge: Callable[[], None] = lambda: None
        default = _DEFAULT_MAX_PAID_REQUESTS if spec.api else math.inf
        self.max_requests = spec.fetch.max_requests or default
        self._max_credits = spec.fetch.max_credits
        self._highest_price = 0
        self._reserved = 0
        self._in_flight = 0
        self._call_ended = asyncio.Event()

    def charge(self, credits: int) -> None:
        self.credits += credits
        self._highest_price = max(self._highest_price, credits)
        self.on_charge()

    @asynccontextmanager
    async def reserve_credits(self) -> AsyncIterator[None]:
        """Reserves credits for one call. Raises once none are left and no call is in flight."""
        while cap := self._exceeded_cap():
            if not self._reserved:
                raise CapReached(cap)
            await self._wait_for_a_call()
        self._reserved += 1
        try:
            yield
        finally:
            self._reserved -= 1
            self._call_ended.set()

    @contextmanager
    def paid_call(self) -> Iterator[None]:
        """Marks a call as in flight. A cap waits for it, since it is billed anyway."""
        self._in_flight += 1
        try:
            yield
        finally:
            self._in_flight -= 1
            self._call_ended.set()

    async def stop_at_request_cap(self) -> NoReturn:
        while self._in_flight:
            await self._wait_for_a_call()
        raise CapReached(f"it made {self.requests:,} requests (`fetch.max_requests`)")

    def _exceeded_cap(self) -> str:
        if self._max_credits is None:
            return ""
        # A call's price is known only afterwards, so the first goes alone.
        price = self._highest_price or (math.inf if self._reserved else 1)
        if self.credits + (self._reserved + 1) * price <= self._max_credits:
            return ""
        return f"it spent {self.credits:,} of {self._max_credits:,} credits (`fetch.max_credits`)"

    async def _wait_for_a_call(self) -> None:
        self._call_ended.clear()
        await self._call_ended.wait()
