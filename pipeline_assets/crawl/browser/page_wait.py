"""Waits for a page to render, and scrolls or clicks until its list is complete."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import Page

from pipeline_assets.crawl.browser.pending_requests import PendingRequests
from pipeline_assets.crawl.fetch_errors import CannotFetch, FetchError
from pipeline_assets.sources.fetch_spec import Rendering

# Seconds without a request or a new element, after which a page is rendered, or a list has ended.
_IDLE_WHEN_RENDERED = 0.5
_IDLE_AT_LIST_END = 2.0
_POLL = 0.05

ACTIVITY_SCRIPT = Path(__file__).with_name("page_activity.js")
_IS_SETTLED = "window[Symbol.for('isSettled')]()"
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
class PageWait:
    page: Page
    requests: PendingRequests
    rendering: Rendering
    timeout: float

    async def until_rendered(self) -> None:
        if not self.rendering.wait_for:
            await self._until_idle(_IDLE_WHEN_RENDERED, or_settled=True)
            if self.requests.lacks_data():
                reason = "a request for its data failed; if it is whole anyway, set `wait_for`"
                raise FetchError(reason, retry=True)
            return
        try:
            await self.page.evaluate(_APPEARS, self.rendering.wait_for)
        except Exception:
            await self._check_css("wait_for", self.rendering.wait_for)
            raise

    async def until_list_ends(self, max_rounds: int) -> None:
        """A list that was cut short fails the page, or its other rows would count as removed."""
        async with asyncio.timeout(self.timeout):
            if self.rendering.load_more:
                await self._check_css("load_more", self.rendering.load_more)
            await self._until_idle(0)
        self.requests.reset()
        for _ in range(max_rounds + 1):
            async with asyncio.timeout(self.timeout + _IDLE_AT_LIST_END):
                if await self._loads_more():
                    continue
            if self.requests.lacks_data(also_status=403):
                raise FetchError("a request for more of its list failed", retry=True)
            return
        raise FetchError(f"still grows after {max_rounds:,} rounds (`fetch.max_scrolls`)")

    async def _loads_more(self) -> bool:
        before = await self.page.evaluate(_ELEMENTS)
        if self.rendering.scroll:
            await self.page.evaluate(_SCROLL)
        if self.rendering.load_more:
            await self.page.evaluate(_CLICK, self.rendering.load_more)
        return bool(await self._until_idle(_IDLE_AT_LIST_END, or_more_than=before) != before)

    async def _until_idle(
        self, seconds: float, or_more_than: float = float("inf"), or_settled: bool = False
    ) -> int:
        """Returns the number of elements. A page that never goes idle is taken as it is."""
        changed_at = time.monotonic()
        give_up_at = changed_at + seconds + self.timeout / 2
        elements = -1
        while (now := time.monotonic()) < give_up_at:
            before, elements = elements, await self.page.evaluate(_ELEMENTS)
            if elements != before:
                changed_at = now
            elif not self.requests.pending:
                idle_for = now - max(changed_at, self.requests.last_at)
                if idle_for >= seconds or elements > or_more_than:
                    break
            if not or_settled:
                await asyncio.sleep(_POLL)
            elif await self._is_settled():
                break
        return elements

    async def _is_settled(self) -> bool:
        """Watches the page for a moment. True if it did nothing, and has nothing left to do."""
        finished = self.requests.finished
        is_quiet = await self.page.evaluate(_IS_SETTLED)
        return is_quiet and self.requests.are_all_finished and self.requests.finished == finished

    async def _check_css(self, key: str, css: str) -> None:
        if not await self.page.evaluate(_IS_CSS, css):
            raise CannotFetch(
                f"the browser does not understand `{key}: {css}`",
                "Write plain CSS, without ::text, ::attr or :contains.",
            )
