"""What every way to fetch offers to the client, which adds politeness, retries and secrets."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.sources.fetch_spec import Rendering

# One exchange with the site. A redirect is an answer like any other. Raises FetchError.
Send = Callable[[Request, dict[str, str]], Awaitable[Response]]
# This charset outranks an old `<meta charset>`, and no ETag could vouch for a rendered page.
RENDERED_HEADERS = [("content-type", "text/html; charset=utf-8")]


class DownloadHandler(Protocol):
    def turn(self, origin: str, rendering: Rendering) -> AbstractAsyncContextManager[Send]:
        """Waits until the way can send at once, so that its queue never bunches up requests."""

    async def close(self) -> None: ...


def rendered(url: str, status: int, html: str) -> Response:
    body = html.encode(errors="replace")
    if len(body) > MAX_BODY_BYTES:
        raise FetchError(TOO_LARGE)
    return Response(url, status, RENDERED_HEADERS, body)
