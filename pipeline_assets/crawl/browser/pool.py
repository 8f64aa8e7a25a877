"""`via: browser`: one Chromium with a few tabs, each replaced when it crashes or hangs."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

import httpx
from playwright.async_api import BrowserContext, Error

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.browser.chromium import SECONDS_TO_CLOSE, Chromium
from pipeline_assets.crawl.browser.cookie_exchange import from_browser, to_browser
from pipeline_assets.crawl.browser.installation import Installation
from pipeline_assets.crawl.browser.socks_proxy import SocksProxy
from pipeline_assets.crawl.browser.tab import Tab
from pipeline_assets.crawl.cookies import CookieJars
from pipeline_assets.crawl.credentials import Credentials
from pipeline_assets.crawl.download_handlers import Send
from pipeline_assets.crawl.fetch_errors import UNTRUSTED, CannotFetch, FetchError
from pipeline_assets.extract.urls import host_of
from pipeline_assets.sources.fetch_spec import HARMLESS_HEADERS, Fetch, Rendering

# A tab's memory grows with each page, and a new tab costs several pages' time.
_LOADS_PER_TAB = 100
_SECONDS_TO_OPEN = 60
_SPARE_PROFILES = 3


@dataclass
class _Profile:
    """Cookies, cache and idle tabs. Each cookie jar has one for public sites, one for private."""

    chromium: Chromium
    context: BrowserContext
    socks: SocksProxy
    idle: list[Tab] = field(default_factory=list)
    tabs_in_use: int = 0


@dataclass(eq=False)
class BrowserPool:
    fetch: Fetch
    installation: Installation
    credentials: Credentials
    guard: AddressGuard
    proxy: str | None
    jars: CookieJars

    def __post_init__(self) -> None:
        self._tabs = asyncio.Semaphore(self.fetch.concurrency)
        self._starting = asyncio.Lock()
        self._launch: asyncio.Task[Chromium] | None = None
        self._profiles: dict[tuple[bool, str, str], _Profile] = {}

    @asynccontextmanager
    async def acquire(
        self, request: Request, origin: str, rendering: Rendering
    ) -> AsyncIterator[Send]:
        async with self._tabs:
            profile, tab = await self._take_tab(request, origin)
            try:
                yield partial(self._load_and_keep_cookies, profile, tab, rendering)
            finally:
                profile.tabs_in_use -= 1
                if tab.is_reusable and tab.loads < _LOADS_PER_TAB:
                    profile.idle.append(tab)
                else:
                    await _discard(tab, profile.chromium)

    async def close(self) -> None:
        launch, self._launch = self._launch, None
        profiles, self._profiles = self._profiles, {}
        for profile in profiles.values():
            await profile.socks.close()
        if launch:
            await asyncio.wait([launch])
            if not launch.exception():
                await launch.result().close()

    async def _load_and_keep_cookies(
        self, profile: _Profile, tab: Tab, rendering: Rendering, request: Request, _: dict[str, str]
    ) -> Response:
        """The jar outlives the profile, and serves the levels that are fetched directly."""
        response = await _load(tab, rendering, self.fetch, request)
        with suppress(Error):
            cookies = map(from_browser, await profile.context.cookies())
            self.jars.of(request).add(httpx.URL(request.url).port, cookies)
        return response

    async def _take_tab(self, request: Request, origin: str) -> tuple[_Profile, Tab]:
        chromium = await self._running_chromium()
        try:
            async with asyncio.timeout(_SECONDS_TO_OPEN):
                profile = await self._profile_for(chromium, request, host_of(origin))
                usual = self.credentials.headers_for(origin, request.combination)
                own = dict(self.credentials.reveal(request, origin).headers)
                if cookies := ";".join(h["cookie"] for h in (usual, own) if "cookie" in h):
                    pairs = (pair.strip().partition("=") for pair in cookies.split(";"))
                    await profile.context.add_cookies(
                        [{"name": n, "value": v, "url": origin} for n, _, v in pairs if n]
                    )
                if profile.idle:
                    return profile, profile.idle.pop()
                pause_all = any(map(_is_per_origin, self.credentials.private_header_names))
                page = await profile.chromium.new_window(profile.context)
                headers = partial(self._private_headers, request.combination)
                return profile, await Tab.open(page, headers, pause_all)
        except Exception:
            # With its driver dead, Playwright raises plain exceptions.
            chromium.hung = True
            raise FetchError("the browser crashed", retry=True) from None

    async def _running_chromium(self) -> Chromium:
        async with self._starting:
            if self._launch and not (await asyncio.shield(self._launch)).alive:
                await self.close()
            # A task of its own, so that a crawl that stops meanwhile can still close it.
            self._launch = self._launch or asyncio.create_task(Chromium.launch(self.installation))
            return await asyncio.shield(self._launch)

    async def _profile_for(self, chromium: Chromium, request: Request, host: str) -> _Profile:
        name = await self.guard.is_private(host), request.combination, request.jar
        async with self._starting:
            if not (profile := self._profiles.pop(name, None)):
                await self._close_unused_profiles()
                socks = SocksProxy(self.guard, host, self.proxy)
                try:
                    public = self.credentials.headers_for("", request.combination)
                    context = await chromium.new_context(await socks.open(), public)
                    await context.add_cookies([*map(to_browser, self.jars.of(request))])
                except BaseException:
                    await socks.close()
                    raise
                profile = _Profile(chromium, context, socks)
            self._profiles[name] = profile
            profile.tabs_in_use += 1
            return profile

    async def _close_unused_profiles(self) -> None:
        """Those that were used longest ago, since each has processes of its own."""
        unused = [name for name, profile in self._profiles.items() if not profile.tabs_in_use]
        for name in unused[:-_SPARE_PROFILES]:
            profile = self._profiles.pop(name)
            await profile.context.close()
            await profile.socks.close()

    def _private_headers(self, combination: str, origin: str) -> dict[str, str]:
        public = self.credentials.headers_for("", combination)
        private = self.credentials.headers_for(origin, combination).items() - public.items()
        return {name: value for name, value in private if name != "cookie"}


def _is_per_origin(header: str) -> bool:
    return header.lower() not in (*HARMLESS_HEADERS, "cookie")


async def _load(tab: Tab, rendering: Rendering, fetch: Fetch, request: Request) -> Response:
    try:
        return await tab.load(request, rendering, fetch)
    except (FetchError, CannotFetch):
        raise
    except Exception as error:
        tab.is_reusable = False
        # Fixed messages: Playwright's own messages quote the URL, secrets and all.
        code = re.search(r"net::(ERR_\w+)", str(error))
        if not code:
            raise FetchError("the browser crashed", retry=True) from None
        if code[1].startswith("ERR_CERT"):
            raise FetchError(f"{UNTRUSTED} ({code[1]})") from None
        reason = "could not connect" if "SOCKS" in code[1] else f"did not load ({code[1]})"
        raise FetchError(reason, retry=True) from None


async def _discard(tab: Tab, chromium: Chromium) -> None:
    try:
        with suppress(Error):
            await asyncio.wait_for(tab.page.close(), SECONDS_TO_CLOSE)
    except Exception:
        chromium.hung = True
