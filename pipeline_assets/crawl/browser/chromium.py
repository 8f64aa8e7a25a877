"""One running Chromium, from its launch until none of its processes is left."""

import asyncio
import os
import signal
import uuid
from contextlib import suppress
from typing import Self

from playwright.async_api import (
    Browser,
    BrowserContext,
    CDPSession,
    Error,
    Page,
    Playwright,
    async_playwright,
)

from pipeline_assets.crawl.browser.installation import SANDBOX_SETTING, Installation
from pipeline_assets.crawl.browser.popups import stop_popups
from pipeline_assets.crawl.fetch_errors import CannotFetch

_FEATURES_OFF = (
    # Work for each navigation or window that a scraper never sees.
    "RenderDocument SpareRendererForSitePerProcess InitialWebUI PreloadTopChromeWebUI "
    "WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIReloadButton "
    # Only the last such list counts, so this one takes over from Playwright's.
    "AimEnabled AutofillServerCommunication AvoidCorsURLLoaderRestartOnRedirect "
    "AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose "
    "HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter "
    "NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch Translate"
).split()
FLAGS = (
    f"--disable-features={','.join(_FEATURES_OFF)}",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--disable-gpu",
    # Nothing may bypass the SOCKS proxy. Playwright turns background networking off.
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
SECONDS_TO_CLOSE = 5


class Chromium:
    def __init__(
        self, driver: Playwright, browser: Browser, session: CDPSession, process_id: int
    ) -> None:
        self._browser = browser
        self.hung = False
        self._session = session
        self._context_ids: dict[BrowserContext, str] = {}
        self._driver = driver
        self._process_id = process_id

    @classmethod
    async def launch(cls, installation: Installation) -> Self:
        driver = await async_playwright().start()
        try:
            browser = await driver.chromium.launch(
                executable_path=installation.program,
                args=FLAGS,
                chromium_sandbox=installation.sandbox,
                handle_sigint=False,
            )
            session = await browser.new_browser_cdp_session()
            await stop_popups(session)
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except Error as error:
            await driver.stop()
            raise _launch_failure(installation, error) from None
        process_id = next(process["id"] for process in processes if process["type"] == "browser")
        return cls(driver, browser, session, process_id)

    @property
    def alive(self) -> bool:
        return self._browser.is_connected() and not self.hung

    async def new_context(self, proxy_url: str, headers: dict[str, str]) -> BrowserContext:
        """One call at a time. `headers` go to every host."""
        context = await self._browser.new_context(
            proxy={"server": proxy_url, "bypass": "<-loopback>"},
            user_agent=headers["user-agent"],
            extra_http_headers={n: v for n, v in headers.items() if n == "accept-language"},
            accept_downloads=False,
            service_workers="block",
        )
        ids = (await self._session.send("Target.getBrowserContexts"))["browserContextIds"]
        (self._context_ids[context],) = set(ids) - set(self._context_ids.values())
        return context

    async def new_window(self, context: BrowserContext) -> Page:
        """`new_page` shares one window, in which all tabs but the front one draw once a second."""
        url = f"about:blank#{uuid.uuid4()}"
        target = {"url": url, "browserContextId": self._context_ids[context], "newWindow": True}
        async with context.expect_page(lambda page: page.url == url, timeout=0) as opened:
            await self._session.send("Target.createTarget", target)
        return await opened.value

    async def close(self) -> None:
        # It has nothing to save, and a hung browser would not close if asked.
        if self._browser.is_connected():
            with suppress(ProcessLookupError):
                os.kill(self._process_id, signal.SIGKILL)
        # The driver ends the browser's other processes and removes its profile.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._driver.stop(), SECONDS_TO_CLOSE * 8)


def _launch_failure(installation: Installation, error: Error) -> CannotFetch:
    if installation.sandbox and "sandbox" in error.message.lower():
        return CannotFetch(
            "Chromium could not start its sandbox",
            f"Allow user namespaces or, in a container that you trust, set {SANDBOX_SETTING}=off.",
        )
    return CannotFetch(
        f"{installation.program} did not start as a browser",
        f"Run `{installation.program} --headless --dump-dom about:blank` to see why.",
    )
