"""Telling when a page is built, and making it show the rest of its list."""

import asyncio
import time
from dataclasses import dataclass

from playwright.async_api import Page

from pipeline_assets.crawl.browser.pending_requests import Traffic
from pipeline_assets.crawl.fetch_errors import CannotFetch, FetchError
from pipeline_assets.sources.fetch_spec import Rendering

# Seconds without a request or a new element, after which a page is built, or a list has ended.
_QUIET_WHEN_BUILT = 0.5
_QUIET_AT_THE_END = 2.0
_POLL = 0.05

_IS_CSS = "css => { try { document.querySelector(css); return true } catch { return false } }"
_ELEMENTS = "document.getElementsByTagName('*').length"
_APPEARS = """async css => {
    while (!document.querySelector(css)) await new Promise(go => setTimeout(go, 10))
}"""
_CLICK = """css => [...document.querySelectorAll(css)]
    .findLast(button => button.checkVisibility() && !button.disabled)?.click()"""
# A screen at a time, since a jump could pass the marker that loads more, above a tall footer.
_SCROLL = """async () => {
    const panes = [...document.querySelectorAll('body, body *')].filter(pane =>
        pane.clientHeight > 100 && pane.scrollHeight > pane.clientHeight
        && /auto|scroll/.test(getComputedStyle(pane).overflowY))
    for (const pane of [document.scrollingElement ?? document.documentElement, ...panes]) {
        const screen = Math.min(pane.clientHeight, innerHeight) || innerHeight
        const end = pane.scrollHeight
        for (let top = Math.max(0, end - 5 * screen); top < end; top += screen) {
            pane.scrollTo({top, behavior: 'instant'})
            await new Promise(go => requestAnimationFrame(() => setTimeout(go)))
        }
    }
    dispatchEvent(new Event('scroll'))
}"""


@dataclass(frozen=True)
class Waiting:
    page: Page
    traffic: Traffic
    rendering: Rendering
    timeout: float

    async def until_built(self) -> None:
        if not self.rendering.wait_for:
            await self._until_quiet(_QUIET_WHEN_BUILT)
            if self.traffic.lacks_data():
                reason = "a request for its data failed; if it is whole anyway, set `wait_for`"
                raise FetchError(reason, retry=True)
            return
        try:
            await self.page.evaluate(_APPEARS, self.rendering.wait_for)
        except Exception:
            await self._check_css("wait_for", self.rendering.wait_for)
            raise

    async def until_list_ends(self, most_rounds: int) -> None:
        """A list that was cut short fails the page, or its other rows would count as removed."""
        async with asyncio.timeout(self.timeout):
            if self.rendering.load_more:
                await self._check_css("load_more", self.rendering.load_more)
            await self._until_quiet(0)
        self.traffic.forget_trouble()
        for _ in range(most_rounds + 1):
            async with asyncio.timeout(self.timeout + _QUIET_AT_THE_END):
                if await self._brings_more():
                    continue
            if self.traffic.lacks_data(also_status=403):
                raise FetchError("a request for more of its list failed", retry=True)
            return
        raise FetchError(f"still grows after {most_rounds:,} rounds (`fetch.max_scrolls`)")

    async def _brings_more(self) -> bool:
        before = await self.page.evaluate(_ELEMENTS)
        if self.rendering.scroll:
            await self.page.evaluate(_SCROLL)
        if self.rendering.load_more:
            await self.page.evaluate(_CLICK, self.rendering.load_more)
        return bool(await self._until_quiet(_QUIET_AT_THE_END, or_more_than=before) != before)

    async def _until_quiet(self, seconds: float, or_more_than: float = float("inf")) -> int:
        """Returns the number of elements. A page that never rests is taken as it is."""
        changed_at = time.monotonic()
        give_up_at = changed_at + seconds + self.timeout / 2
        elements = -1
        while (now := time.monotonic()) < give_up_at:
            before, elements = elements, await self.page.evaluate(_ELEMENTS)
            if elements != before:
                changed_at = now
            elif not self.traffic.pending:
                quiet_for = now - max(changed_at, self.traffic.last_at)
                if quiet_for >= seconds or elements > or_more_than:
                    break
            await asyncio.sleep(_POLL)
        return elements

    async def _check_css(self, key: str, css: str) -> None:
        if not await self.page.evaluate(_IS_CSS, css):
            raise CannotFetch(
                f"the browser does not understand `{key}: {css}`",
                "Write plain CSS, without ::text, ::attr or :contains.",
            )
