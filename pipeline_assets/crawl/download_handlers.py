"""The download handler interface. The client adds politeness, retries and secrets."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.sources.fetch_spec import Rendering

# One exchange with the site. Redirects are not followed. Raises FetchError.
Send = Callable[[Request, dict[str, str]], Awaitable[Response]]
# This charset outranks an old `<meta charset>`, and no ETag could validate a rendered page.
RENDERED_HEADERS = [("content-type", "text/html; charset=utf-8")]


class DownloadHandler(Protocol):
    def acquire(
        self, request: Request, origin: str, rendering: Rendering
    ) -> AbstractAsyncContextManager[Send]:
        """Waits until the handler can send at once, so that queued requests never burst."""

    async def close(self) -> None: ...


def rendered(url: str, status: int, html: str) -> Response:
    body = html.encode(errors="replace")
    if len(body) > MAX_BODY_BYTES:
        raise FetchError(TOO_LARGE)
    return Response(url, status, RENDERED_HEADERS, body)
