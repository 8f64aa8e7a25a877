"""The base of the scraping API handlers: the key, the rate limit and the vendor's errors."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, ClassVar

import httpx
import orjson

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.download_handlers import Send
from pipeline_assets.crawl.fetch_errors import CannotFetch, FetchError, worth_retrying
from pipeline_assets.crawl.host_slots import Slots
from pipeline_assets.crawl.http_handler import HttpHandler
from pipeline_assets.crawl.quota import Quota
from pipeline_assets.crawl.throttle import Throttle
from pipeline_assets.project.secrets import Secrets
from pipeline_assets.sources.fetch_spec import Fetch, Rendering

_DEFAULT_TIMEOUT = 180
# The vendors document few error codes, so their messages are matched too.
_NO_BALANCE = re.compile(
    r"(insufficient|not enough|out of|no) (\w+ )?(balance|credits?|funds)"
    r"|(balance|credits?) (is |are )?(insufficient|not enough|exhausted|too low)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"(invalid|missing|expired) api[ _-]?(key|token)", re.IGNORECASE)


class Account:
    """A download handler for one vendor. A subclass sets the class variables and `fetch`."""

    vendor: ClassVar[str]
    default_endpoint: ClassVar[str]
    key_header: ClassVar[str]

    def __init__(
        self,
        fetch: Fetch,
        key_name: str,
        secrets: Secrets,
        transport: httpx.AsyncBaseTransport,
        quota: Quota,
        slots_for: Callable[[str, int], Slots],
    ) -> None:
        self.settings = fetch
        self.quota = quota
        self._key_name = key_name
        self._secrets = secrets
        self._key = secrets.reveal(f"${{{key_name}}}").strip()
        if not self._key.isprintable():
            raise CannotFetch(f"{key_name} has a line break", "Remove it.")
        self._endpoint = secrets.reveal_url(fetch.endpoint or self.default_endpoint).rstrip("/")
        timeout = fetch.timeout if "timeout" in fetch.model_fields_set else _DEFAULT_TIMEOUT
        self._http = HttpHandler(transport, timeout)
        # A rate limit is the account's, whichever sites the calls are for.
        unpaced = fetch.model_copy(update={"delay": 0})
        slots = slots_for(self._endpoint, fetch.concurrency)
        self._throttle = Throttle(slots, unpaced, asyncio.Semaphore(fetch.concurrency), False)

    async def fetch(self, url: str, rendering: Rendering) -> Response:
        """The site's response. Raises if the vendor itself failed."""
        raise NotImplementedError

    @asynccontextmanager
    async def acquire(
        self, request: Request, origin: str, rendering: Rendering
    ) -> AsyncIterator[Send]:
        slot = await self._throttle.acquire()
        try:
            async with self.quota.reserve_credits():
                yield partial(self._send, rendering)
        finally:
            self._throttle.release(slot)

    async def close(self) -> None:
        """Does nothing: the client closes the transport."""

    async def call(self, path: str, body: dict[str, Any] | None = None) -> Response:
        url = self._endpoint + path
        request = Request(url, orjson.dumps(body).decode(), "json") if body else Request(url)
        sent_at = time.time()
        try:
            reply = await self._http.send(request, {self.key_header: self._key})
        except FetchError as error:
            raise FetchError(f"{self.vendor}: {error.reason}", retry=error.retry) from None
        if reply.status == 429:
            self._throttle.slow_down(sent_at, reply)
        else:
            self._throttle.speed_up()
        return reply

    def failure(self, reply: Response) -> Exception:
        """What to raise for a reply that holds no page. It is never taken for the site's status."""
        envelope = envelope_of(reply)
        raw = next((envelope[key] for key in ("message", "msg", "error") if envelope.get(key)), "")
        message = " ".join(self._secrets.conceal(str(raw)).split())[:120]
        code = envelope.get("code") if reply.status == 200 else reply.status
        detail = ": ".join(str(item) for item in (code, message) if item and item != 200)
        if code == 402 or _NO_BALANCE.search(message):
            problem = f"the {self.vendor} balance is empty ({detail})"
            return CannotFetch(problem, "Top it up, then run again.")
        if code == 401 or reply.status == 403 or _BAD_KEY.search(message):
            problem = f"{self.vendor} refused the key ({detail})"
            return CannotFetch(problem, f"Check {self._key_name}, then run again.")
        retry = worth_retrying(reply.status) or (reply.status == 200 and code not in (400, 404))
        return FetchError(f"{self.vendor} failed ({detail or 'no page in its reply'})", retry=retry)

    async def _send(self, rendering: Rendering, request: Request, _: dict[str, str]) -> Response:
        """The source's headers and cookies are for the site, so the vendor gets none."""
        with self.quota.paid_call():
            return await self.fetch(request.url, rendering)


def envelope_of(reply: Response) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(envelope := orjson.loads(reply.body), dict):
            return envelope
    return {}
