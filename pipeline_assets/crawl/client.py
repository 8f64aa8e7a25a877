"""The crawler's HTTP client: robots.txt, throttling, redirects, retries and secrets."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial, reduce

import httpx

from pipeline_assets.archive.pages import Entry, Request, Response
from pipeline_assets.archive.redaction import redact
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.cookies import overridden
from pipeline_assets.crawl.credentials import Credentials, trusted_origins
from pipeline_assets.crawl.download_handlers import DownloadHandler, Send
from pipeline_assets.crawl.fetch_errors import (
    RATE_LIMITED,
    FetchError,
    stated_error,
    worth_retrying,
)
from pipeline_assets.crawl.host_slots import SlotServer
from pipeline_assets.crawl.http_handler import HttpHandler
from pipeline_assets.crawl.oauth import OAuthToken
from pipeline_assets.crawl.quota import Quota
from pipeline_assets.crawl.robots import Robots
from pipeline_assets.crawl.throttle import MAX_BACKOFF, Throttle
from pipeline_assets.crawl.transport import MAX_SOCKETS, NetworkTransport
from pipeline_assets.extract.urls import Masks, host_of, origin_of
from pipeline_assets.frontier.page_parser import FILE, SITEMAP, expecting_depths
from pipeline_assets.page_identity.responses import STALE, is_stale, redirect_target, response_fault
from pipeline_assets.sources.fetch_spec import API_KEY_NAMES, Rendering
from pipeline_assets.sources.source import Source

MAX_REDIRECTS = 10
_CHALLENGE = "www-authenticate"
_OVERLOADED = (*RATE_LIMITED, 503)
_REFUSED = (401, 403)
_NO_CACHE = {"cache-control": "no-cache", "pragma": "no-cache"}


class Client:
    def __init__(
        self,
        source: Source,
        masks: Masks,
        starts: Iterable[Request],
        transport: httpx.AsyncBaseTransport | None = None,
        guard: AddressGuard | None = None,
        quota: Quota | None = None,
    ) -> None:
        self.quota = quota or Quota(source.spec)
        self.retries: Counter[str] = Counter()
        self.masks = masks
        self._fetch = source.spec.fetch
        starts = list(starts)
        self._has_other_hosts = len({masks.host(start.url) for start in starts}) > 1
        self._has_other_hosts |= bool(source.spec.fetch.hosts)
        self._expecting = expecting_depths(source.spec)
        self._reads_headers = bool(source.spec.header_names)
        self._credentials = Credentials(source, masks, starts)
        self._secrets = self._credentials.secrets
        self._guard = guard or AddressGuard()
        self._api = source.spec.api
        # By depth. Pages at other depths are fetched directly.
        self._renderings: dict[int | None, Rendering] = {
            depth: rendering
            for depth, rendering in enumerate(source.spec.renderings)
            if rendering.via != "direct"
        }
        self._slot_server: SlotServer = source.project.backends.slot_server(source.project)
        self._slots = self._slot_server.slots
        self._open_handlers(source, transport)
        self._sockets = asyncio.Semaphore(MAX_SOCKETS)
        self._throttles: dict[str, Throttle] = {}
        self._robots: dict[str, asyncio.Task[Robots]] = {}
        oauth2 = source.spec.auth and source.spec.auth.oauth2
        self._token = OAuthToken(oauth2, self._secrets, self._ask_for_token) if oauth2 else None

    async def close(self) -> None:
        for task in self._robots.values():
            task.cancel()
        for handler in self._handlers.values():
            await handler.close()
        await self._direct.close()
        self._slot_server.close()

    async def fetch(
        self,
        request: Request,
        referrer: str = "",
        earlier: Entry | None = None,
        *,
        depth: int | None = 0,
        obey_robots: bool = True,
    ) -> Response:
        """One try, by the `via` of the pages at `depth`, or directly if that is None.

        With `earlier`, the answer may be 304 if the page is still that one.
        """
        if depth in (SITEMAP, FILE) and self._api and not self._credentials.has_secret(request):
            response = await self._fetch_file(request, referrer, obey_robots)
        else:
            rendering = self._renderings.get(depth)
            response = await self._follow(request, referrer, earlier, rendering, obey_robots)
        is_page = depth is not None and obey_robots
        if is_page and (
            reason := response_fault(response, self._fetch.max_age, depth in self._expecting)
        ):
            raise FetchError(reason, retry=reason != STALE)
        # Only the site can say what is wrong with a request, such as a page past its paging limit.
        is_rejected = is_page and response.status == 400 and 400 not in self._fetch.absent
        if is_rejected and (message := stated_error(response.body)):
            raise FetchError(f"answered 400 ({message})")
        return response

    async def _follow(
        self,
        request: Request,
        referrer: str,
        earlier: Entry | None,
        rendering: Rendering | None,
        obey_robots: bool,
    ) -> Response:
        kept_cookies: dict[str, str] = {}
        for _ in range(MAX_REDIRECTS + 1):
            origin = origin_of(self.masks.real(request.url))
            if referrer:
                await self._guard.check(self.masks.host(referrer), host_of(origin))
            if obey_robots and self._fetch.robots:
                (await self._robots_of(origin)).check(self.masks.real(request.url))
            if rendering:
                send = partial(self._send_with_handler, rendering, request, origin)
            else:
                send = partial(
                    self._send, self._direct.send, request, origin, earlier, kept_cookies
                )
            is_authorized = self._token and obey_robots and self._credentials.is_own(origin)
            response = await (self._with_renewal(send) if is_authorized else send())
            if obey_robots and not rendering and is_stale(response, self._fetch.max_age):
                response = await self._send(self._direct.send, request, origin, None, _NO_CACHE)
            if not (target := redirect_target(response)):
                return response
            referrer, request = request.url, self._redirected(request, response.status, target)
            # While this hop waits its turn, another request may put other values in the jar.
            header = self._direct.cookie_header(request._replace(url=self.masks.real(request.url)))
            kept_cookies = {"cookie": header.decode(errors="surrogateescape")} if header else {}
        raise FetchError(f"redirects more than {MAX_REDIRECTS} times")

    async def _with_renewal(self, send: Callable[[], Awaitable[Response]]) -> Response:
        """A token can be withdrawn before its time, or have no stated time at all."""
        assert self._token
        for _ in range(2):
            token = await self._token.current()
            response = await send()
            if response.status != 401 and "invalid_token" not in response.header(_CHALLENGE):
                return response
            self._token.refused(token)
        raise FetchError(f"answered {response.status}", retry=True)

    async def _ask_for_token(self, request: Request) -> Response:
        """It bypasses the throttle, whose slots are held by the requests that wait for it."""

        async def ask() -> Response:
            headers = self._credentials.headers_for("") | dict(request.headers)
            response = await self._direct.send(request._replace(jar="token"), headers)
            if worth_retrying(response.status):
                raise FetchError(f"answered {response.status}", retry=True)
            return response

        return await self._with_retries(ask)

    async def fetch_with_retries(
        self, request: Request, *, depth: int | None = 0, obey_robots: bool = True
    ) -> Response:
        fetch = partial(self.fetch, request, depth=depth, obey_robots=obey_robots)
        return await self._with_retries(fetch)

    async def _with_retries(self, fetch: Callable[[], Awaitable[Response]]) -> Response:
        attempt = 0
        while True:
            try:
                return await fetch()
            except FetchError as error:
                if (pause := self.pause_before_retry(error, attempt)) is None:
                    raise
            await asyncio.sleep(pause)
            attempt += 1

    def pause_before_retry(self, error: FetchError, attempt: int) -> float | None:
        """Counts the retry, or returns None if there is to be none."""
        if not error.retry or attempt >= self._fetch.retries:
            return None
        self.retries[error.reason] += 1
        return min(self._fetch.backoff * 2.0**attempt * random.uniform(0.75, 1.25), MAX_BACKOFF)

    def _open_handlers(self, source: Source, transport: httpx.AsyncBaseTransport | None) -> None:
        """Each handler's libraries load only for a source that uses it."""
        fetch, installation = self._fetch, None
        if any(rendering.via == "browser" for rendering in self._renderings.values()):
            from pipeline_assets.crawl.browser.installation import find_installation

            installation = find_installation(source.project.environment())
        proxy = fetch.proxy and self._secrets.reveal_url(fetch.proxy)
        transport = transport or NetworkTransport(self._guard, proxy)
        self._direct = HttpHandler(transport, fetch.timeout)
        self.jars = self._direct.jars
        self._handlers: dict[str, DownloadHandler] = {}
        if installation:
            from pipeline_assets.crawl.browser.pool import BrowserPool

            self._handlers["browser"] = BrowserPool(
                fetch, installation, self._credentials, self._guard, proxy, self.jars
            )
        if self._api:
            from pipeline_assets.crawl.apis.scrapeless import Scrapeless
            from pipeline_assets.crawl.apis.sparkproxy import SparkProxy

            account = Scrapeless if self._api == "scrapeless" else SparkProxy
            key_name = API_KEY_NAMES[self._api]
            self._handlers[self._api] = account(
                fetch, key_name, self._secrets, transport, self.quota, self._slots
            )

    async def _fetch_file(self, request: Request, referrer: str, obey_robots: bool) -> Response:
        """robots.txt, sitemaps and files are paid for only if a plain client is refused."""
        assert self._api
        with suppress(FetchError):
            response = await self._follow(request, referrer, None, None, obey_robots)
            if response.status not in _REFUSED:
                return response
        unrendered = Rendering(via=self._api, render=False)
        return await self._follow(request, referrer, None, unrendered, obey_robots)

    async def _send_with_handler(
        self, rendering: Rendering, request: Request, origin: str
    ) -> Response:
        if rendering.via == self._api and self._credentials.has_secret(request):
            raise FetchError("has a secret in its URL, which is never sent to a scraping API")
        async with self._handlers[rendering.via].acquire(request, origin, rendering) as send:
            return await self._send(send, request, origin, None, is_api=rendering.via == self._api)

    async def _send(
        self,
        send: Send,
        request: Request,
        origin: str,
        earlier: Entry | None,
        extra_headers: dict[str, str] | None = None,
        is_api: bool = False,
    ) -> Response:
        headers = dict(extra_headers or {})
        # An unchanged body says nothing about the headers that parsing needs.
        needs_response = request.body_type or self._reads_headers or (earlier and earlier.headers)
        if earlier and not needs_response and earlier.url == request.url:
            if earlier.etag:
                headers["if-none-match"] = earlier.etag
            elif earlier.last_modified:
                headers["if-modified-since"] = earlier.last_modified
        throttle = self._throttle(origin)
        slot = await throttle.acquire()
        try:
            if self.quota.requests >= self.quota.max_requests:
                await self.quota.stop_at_request_cap()
            self.quota.requests += 1
            # Only now, since a token can expire during the wait for a slot.
            if self._token and not is_api and self._credentials.is_own(origin):
                await self._token.current()
            outgoing = self._credentials.reveal(request, origin)
            outgoing = outgoing if is_api else self._credentials.with_api_key(outgoing, origin)
            usual = self._credentials.headers_for(origin, request.combination)
            sent_at = time.time()
            response = await send(outgoing, _merged(headers, usual, outgoing.headers))
            if response.status in _OVERLOADED:
                throttle.slow_down(sent_at, response)
        finally:
            throttle.release(slot)
        if response.status >= 400 and worth_retrying(response.status):
            raise FetchError(f"answered {response.status}", retry=True)
        throttle.speed_up()
        return redact(response, request.url, self._secrets)

    def _redirected(self, request: Request, status: int, target: str) -> Request:
        url = self.masks.page(request.url, self._secrets.conceal_url(target))
        if not url:
            raise FetchError("redirects to something that is not a web address")
        if origin_of(self.masks.real(url)) not in trusted_origins(self.masks.real(request.url)):
            request = request._replace(headers=())
        if status not in (307, 308) or not request.body_type:
            return request._replace(url=url, body="", body_type="")
        if self.masks.host(url) != self.masks.host(request.url):
            raise FetchError("redirects what was posted to another host")
        return request._replace(url=url)

    def _throttle(self, origin: str) -> Throttle:
        host = host_of(origin)
        if host not in self._throttles:
            slots = self._slots(host, self._fetch.concurrency)
            self._throttles[host] = Throttle(
                slots, self._fetch, self._sockets, self._has_other_hosts
            )
        return self._throttles[host]

    async def _robots_of(self, origin: str) -> Robots:
        if origin not in self._robots:
            self._robots[origin] = asyncio.create_task(self._read_robots(origin))
        task = self._robots[origin]
        return task.result() if task.done() else await asyncio.shield(task)

    async def _read_robots(self, origin: str) -> Robots:
        try:
            request = Request(f"{origin}/robots.txt", jar="robots")
            response = await self.fetch_with_retries(request, depth=SITEMAP, obey_robots=False)
            robots = Robots.from_response(response)
        except FetchError as error:
            # Section 2.3.1.2: a file behind too many redirects counts as not there.
            return Robots(unreachable="" if error.reason.startswith("redirects") else error.reason)
        if delay := robots.crawl_delay():
            self._throttle(origin).obey_crawl_delay(delay)
        return robots


def _merged(
    ours: dict[str, str], usual: dict[str, str], own: tuple[tuple[str, str], ...]
) -> dict[str, str]:
    """The client's headers, the source's and the request's own. Cookies are merged by name."""
    if not (ours or own):
        return usual
    layers = (ours, usual, dict(own))
    headers = usual | ours | layers[2]
    cookies = [h["cookie"].encode(errors="surrogateescape") for h in layers if "cookie" in h]
    if cookies:
        headers["cookie"] = reduce(overridden, cookies).decode(errors="surrogateescape")
    return headers
