"""Blocks pop-ups, whose URLs have not been checked against robots.txt."""

from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page


async def stop_popups(browser: CDPSession) -> None:
    """On the browser's own session, as a new window's request leaves before a tab's can begin."""
    popups: set[str] = set()

    def opened(event: dict[str, Any]) -> None:
        if "openerId" in event["targetInfo"]:
            popups.add(event["targetInfo"]["targetId"])

    async def decide(event: dict[str, Any]) -> None:
        named = {"requestId": event["requestId"]}
        # The request is gone if its page has moved on or closed.
        with suppress(Error):
            if event["frameId"] in popups:
                # This reason shows an error page, without which Playwright reports no window.
                await browser.send("Fetch.failRequest", named | {"errorReason": "BlockedByClient"})
            else:
                await browser.send("Fetch.continueRequest", named)

    browser.on("Target.targetCreated", opened)
    browser.on("Fetch.requestPaused", decide)
    await browser.send(
        "Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]}
    )
    await browser.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})


async def close_popup(popup: Page) -> None:
    with suppress(Error):
        await popup.close()
