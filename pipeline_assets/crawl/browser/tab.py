"""A browser tab that renders one page after another, and blocks other navigation."""

import asyncio
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import unquote

from playwright.async_api import CDPSession, Error, Page

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.archive.warc import MEDIA_TYPES
from pipeline_assets.crawl.browser.page_wait import ACTIVITY_SCRIPT, PageWait
from pipeline_assets.crawl.browser.pending_requests import PendingRequests
from pipeline_assets.crawl.browser.popups import close_popup
from pipeline_assets.crawl.download_handlers import rendered
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.urls import host_of, origin_of
from pipeline_assets.sources.fetch_spec import Fetch, Rendering

Event = dict[str, Any]
Headers = Callable[[str], dict[str, str]]
_PAUSED = (
    {"resourceType": "Document", "requestStage": "Request"},
    {"resourceType": "Document", "requestStage": "Response"},
    {"resourceType": "Media"},
    {"resourceType": "Other"},
)


@dataclass
class _Load:
    request: Request
    # Set when the answer is known without rendering: a redirect, an error status, a JSON file.
    unrendered: asyncio.Future[Response] = field(default_factory=asyncio.Future)
    sent: bool = False
    status: int = 200
    extending: bool = False
    # The failure to report if it times out now.
    timeout_reason: str = "timed out"


class Tab:
    def __init__(self, page: Page, session: CDPSession, frame_id: str, headers: Headers) -> None:
        self.page = page
        self.loads = 0
        # After a failed load it may still hang.
        self.is_reusable = True
        self._session = session
        self._frame_id = frame_id
        self._private_headers = headers
        self._requests = PendingRequests(session)
        self._load: _Load | None = None
        self._records_activity = False

    @classmethod
    async def open(cls, page: Page, headers: Headers, pause_all: bool) -> Self:
        session = await page.context.new_cdp_session(page)
        frames = await session.send("Page.getFrameTree")
        tab = cls(page, session, frames["frameTree"]["frame"]["id"], headers)
        page.on("popup", close_popup)
        # Playwright's own routing would turn the cache off, and does not see redirects.
        session.on("Fetch.requestPaused", tab._intercept)
        patterns = [*_PAUSED, *[{"urlPattern": "*"}] * pause_all]
        await session.send("Fetch.enable", {"patterns": patterns})
        return tab

    async def load(self, request: Request, rendering: Rendering, fetch: Fetch) -> Response:
        self.loads += 1
        load = self._load = _Load(request)
        render = asyncio.create_task(self._render(load, rendering, fetch))
        try:
            await asyncio.wait((render, load.unrendered), return_when=asyncio.FIRST_COMPLETED)
            return load.unrendered.result() if load.unrendered.done() else render.result()
        except TimeoutError:
            self.is_reusable = False
            raise FetchError(load.timeout_reason, retry=True) from None
        finally:
            self._load = None
            render.cancel()
            await asyncio.gather(render, return_exceptions=True)

    async def _render(self, load: _Load, rendering: Rendering, fetch: Fetch) -> Response:
        wait = PageWait(self.page, self._requests, rendering, fetch.timeout)
        async with asyncio.timeout(fetch.timeout):
            if rendering.extends or not rendering.wait_for:
                await self._requests.watch()
            if not rendering.wait_for and not self._records_activity:
                await self.page.add_init_script(path=ACTIVITY_SCRIPT)
                self._records_activity = True
            await self.page.goto(load.request.url, wait_until="domcontentloaded", timeout=0)
            if rendering.wait_for:
                load.timeout_reason = "never showed what `wait_for` selects"
            await wait.until_rendered()
        load.timeout_reason = "timed out"
        if rendering.extends:
            load.extending = True
            await wait.until_list_ends(fetch.max_scrolls)
        html = await asyncio.wait_for(self.page.content(), fetch.timeout)
        return rendered(load.request.url, load.status, html)

    async def _intercept(self, event: Event) -> None:
        # The request is gone if its page has moved on or closed.
        with suppress(Error):
            load, changes = self._load, None
            if event["resourceType"] == "Document" and event["frameId"] == self._frame_id:
                if load and not load.unrendered.done():
                    changes = await self._on_navigation(load, event)
            elif not _is_media(event):
                changes = {} if _is_response(event) else self._with_headers(event, {})
            named = {"requestId": event["requestId"]}
            if changes is None:
                await self._session.send("Fetch.failRequest", named | {"errorReason": "Aborted"})
            else:
                await self._session.send("Fetch.continueRequest", named | changes)

    async def _on_navigation(self, load: _Load, event: Event) -> Event | None:
        """The changes with which a main-frame request continues, or None to abort it."""
        url, request = event["request"]["url"], load.request
        if _is_response(event):
            return await self._on_response(load, event) if load.sent else None
        if not load.sent:
            # The page before this one may still be trying to leave.
            load.sent = _comparable_url(url) == _comparable_url(request.url)
            return self._request_overrides(request, event) if load.sent else None
        if load.extending:
            reason = "leaves for another page when asked for more; use `next` for such a link"
            load.unrendered.set_exception(FetchError(reason))
        elif event["request"]["method"] == "GET":
            # A script's redirect goes back to the client too, for robots.txt and the guard.
            load.unrendered.set_result(Response(url, 302, [("location", url)], b""))
        else:
            load.unrendered.set_exception(FetchError("submits a form by itself"))
        return None

    async def _on_response(self, load: _Load, event: Event) -> Event | None:
        if "responseErrorReason" in event:
            return {}
        headers = [(h["name"].lower(), h["value"]) for h in event.get("responseHeaders", ())]
        response = Response(load.request.url, event["responseStatusCode"], headers, b"")
        if 200 <= response.status < 300 and response.status not in (204, 205):
            if re.search("html|^$", response.header("content-type"), re.IGNORECASE):
                load.status = response.status
                self._requests.follow(event.get("networkId", ""), host_of(response.url))
                return {}
            # Chromium would wrap JSON or XML in a page of its own, and download a CSV file.
            request_id = {"requestId": event["requestId"]}
            got = await self._session.send("Fetch.getResponseBody", request_id)
            body = b64decode(got["body"]) if got["base64Encoded"] else got["body"].encode()
            response = response._replace(body=body)
        if len(response.body) > MAX_BODY_BYTES:
            load.unrendered.set_exception(FetchError(TOO_LARGE))
        else:
            load.unrendered.set_result(response)
        return None

    def _request_overrides(self, request: Request, event: Event) -> Event:
        own = {name: value for name, value in request.headers if name != "cookie"}
        if not request.body_type:
            return self._with_headers(event, own)
        post = {"method": "POST", "postData": b64encode(request.body.encode()).decode()}
        return post | self._with_headers(
            event, {"content-type": MEDIA_TYPES[request.body_type]} | own
        )

    def _with_headers(self, event: Event, defaults: dict[str, str]) -> Event:
        """Chromium keeps these to the one request, so a redirect does not carry them off."""
        added = defaults | self._private_headers(origin_of(event["request"]["url"]))
        if not added:
            return {}
        headers = {name.lower(): value for name, value in event["request"]["headers"].items()}
        # Set by hand, it would follow a redirect to another host, with any secret in its URL.
        headers.pop("referer", None)
        return {"headers": [{"name": n, "value": v} for n, v in (headers | added).items()]}


def _is_response(event: Event) -> bool:
    return "responseStatusCode" in event or "responseErrorReason" in event


def _is_media(event: Event) -> bool:
    """Flags stop images and fonts. This is for video, and for the icon that the tab asks for."""
    is_icon: bool = event["request"]["headers"].get("Accept", "").startswith("image/")
    return is_icon or event["resourceType"] == "Media"


def _comparable_url(url: str) -> tuple[str, list[str]]:
    """Chromium escapes a few more characters than the URL standard does."""
    return host_of(url), unquote(url).split("/")[3:]
