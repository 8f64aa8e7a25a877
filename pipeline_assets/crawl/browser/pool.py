"""`via: browser`: one Chromium with a few tabs, each replaced when it crashes or hangs."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.cookiejar import Cookie

from playwright.async_api import BrowserContext, Error

from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.browser.chromium import SECONDS_TO_CLOSE, Chromium
from pipeline_assets.crawl.browser.installation import Installation
from pipeline_assets.crawl.browser.socks_proxy import SocksProxy
from pipeline_assets.crawl.browser.tab import Tab
from pipeline_assets.crawl.credentials import Credentials
from pipeline_assets.crawl.download_handlers import Send
from pipeline_assets.crawl.fetch_errors import UNTRUSTED, CannotFetch, FetchError
from pipeline_assets.extract.urls import host_of
from pipeline_assets.sources.fetch_spec import HARMLESS_HEADERS, Fetch, Rendering

# A tab's memory grows with each page, and a new tab costs several pages' time.
_LOADS_PER_TAB = 100
_SECONDS_TO_OPEN = 60


@dataclass
class _Profile:
    """Cookies, cache and idle tabs. Public and private sites get separate ones and proxies."""

    chromium: Chromium
    context: BrowserContext
    socks: SocksProxy
    idle: list[Tab] = field(default_factory=list)


@dataclass(eq=False)
class BrowserPool:
    fetch: Fetch
    installation: Installation
    credentials: Credentials
    guard: AddressGuard
    proxy: str | None
    login_cookies: Callable[[], Iterable[Cookie]]

    def __post_init__(self) -> None:
        self._tabs = asyncio.Semaphore(self.fetch.concurrency)
        self._starting = asyncio.Lock()
        self._launch: asyncio.Task[Chromium] | None = None
        self._profiles: dict[bool, _Profile] = {}

    @asynccontextmanager
    async def acquire(self, origin: str, rendering: Rendering) -> AsyncIterator[Send]:
        async with self._tabs:
            profile, tab = await self._take_tab(origin)
            try:
                yield partial(_load, tab, rendering, self.fetch)
            finally:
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

    async def _take_tab(self, origin: str) -> tuple[_Profile, Tab]:
        chromium = await self._running_chromium()
        try:
            async with asyncio.timeout(_SECONDS_TO_OPEN):
                profile = await self._profile_for(chromium, host_of(origin))
                if cookies := self.credentials.headers_for(origin).get("cookie"):
                    pairs = (pair.strip().partition("=") for pair in cookies.split(";"))
                    await profile.context.add_cookies(
                        [{"name": n, "value": v, "url": origin} for n, _, v in pairs if n]
                    )
                if profile.idle:
                    return profile, profile.idle.pop()
                pause_all = any(map(_is_per_origin, self.fetch.headers))
                page = await profile.chromium.new_window(profile.context)
                return profile, await Tab.open(page, self._private_headers, pause_all)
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

    async def _profile_for(self, chromium: Chromium, host: str) -> _Profile:
        private = await self.guard.is_private(host)
        async with self._starting:
            if private not in self._profiles:
                socks = SocksProxy(self.guard, host, self.proxy)
                try:
                    context = await self._new_context(chromium, await socks.open())
                except BaseException:
                    await socks.close()
                    raise
                self._profiles[private] = _Profile(chromium, context, socks)
            return self._profiles[private]

    async def _new_context(self, chromium: Chromium, proxy_url: str) -> BrowserContext:
        context = await chromium.new_context(proxy_url, self.credentials.headers_for(""))
        await context.add_cookies(
            [
                {
                    "name": cookie.name,
                    # Playwright takes only text, where the jar also keeps bytes that are not UTF-8.
                    "value": (cookie.value or "").encode(errors="replace").decode(),
                    # Python's jar adds ".local" to a host name that has no dot.
                    "domain": re.sub(r"^([^.]+)\.local$", r"\1", cookie.domain),
                    "path": cookie.path,
                    "secure": cookie.secure,
                    "httpOnly": cookie.has_nonstandard_attr("HttpOnly"),
                }
                for cookie in self.login_cookies()
            ]
        )
        return context

    def _private_headers(self, origin: str) -> dict[str, str]:
        public = self.credentials.headers_for("")
        private = self.credentials.headers_for(origin).items() - public.items()
        return {name: value for name, value in private if name != "cookie"}


def _is_per_origin(header: str) -> bool:
    return header.lower() not in (*HARMLESS_HEADERS, "cookie")


async def _load(
    tab: Tab, rendering: Rendering, fetch: Fetch, request: Request, _: dict[str, str]
) -> Response:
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
