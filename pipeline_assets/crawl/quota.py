"""What a crawl has spent, and the caps that stop it."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NoReturn

from pipeline_assets.crawl.fetch_errors import CapReached
from pipeline_assets.sources.spec import Spec

_USUAL_PAID_REQUESTS = 10_000


class Quota:
    """The counts go on from those of the crawl's earlier runs, so resuming lifts no cap."""

    def __init__(self, spec: Spec, requests: int = 0, credits: int = 0) -> None:
        self.requests = requests
        self.credits = credits
        self.on_charge: Callable[[], None] = lambda: None
        self.max_requests = spec.fetch.max_requests or (
            _USUAL_PAID_REQUESTS if spec.api else math.inf
        )
        self._max_credits = spec.fetch.max_credits
        self._dearest = 0
        self._promised = 0
        self._under_way = 0
        self._call_ended = asyncio.Event()

    def charge(self, credits: int) -> None:
        self.credits += credits
        self._dearest = max(self._dearest, credits)
        self.on_charge()

    @asynccontextmanager
    async def room_for_call(self) -> AsyncIterator[None]:
        """Sets credits aside for one call. Raises once none are left and no call is under way."""
        while cap := self._cap_in_the_way():
            if not self._promised:
                raise CapReached(cap)
            await self._next_end()
        self._promised += 1
        try:
            yield
        finally:
            self._promised -= 1
            self._call_ended.set()

    @contextmanager
    def paid_call(self) -> Iterator[None]:
        """No cap cuts a call short, since it is paid for either way."""
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
            self._call_ended.set()

    async def stop_at_request_cap(self) -> NoReturn:
        while self._under_way:
            await self._next_end()
        raise CapReached(f"it made {self.requests:,} requests (`fetch.max_requests`)")

    def _cap_in_the_way(self) -> str:
        if self._max_credits is None:
            return ""
        # A call's price is known only afterwards, so the first goes alone.
        price = self._dearest or (math.inf if self._promised else 1)
        if self.credits + (self._promised + 1) * price <= self._max_credits:
            return ""
        return f"it spent {self.credits:,} of {self._max_credits:,} credits (`fetch.max_credits`)"

    async def _next_end(self) -> None:
        self._call_ended.clear()
        await self._call_ended.wait()
