"""The download handler for direct HTTP requests, with cookies."""

import re
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote

import httpx

from pipeline_assets.archive.compression import ACCEPT_ENCODING, TooLarge, decode_body
from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.archive.warc import MEDIA_TYPES
from pipeline_assets.crawl.cookies import CookieJars, overridden
from pipeline_assets.crawl.fetch_errors import FetchError

_ORIGIN_AND_TARGET = re.compile(r"([^/]*/*[^/?]*)/?(.*)")
_URL_HEADERS = (b"location", b"refresh", b"link")
_ASCII = bytes(range(128))


class HttpHandler:
    """Uses the transport without httpx's client, which would double the cost of a request."""

    def __init__(self, transport: httpx.AsyncBaseTransport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout
        self.jars = CookieJars()

    async def send(self, request: Request, headers: dict[str, str]) -> Response:
        try:
            return await self._exchange(self._outgoing(request, headers), request)
        except (httpx.InvalidURL, ValueError):
            raise FetchError("is not a usable URL") from None

    async def close(self) -> None:
        await self._transport.aclose()

    def cookie_header(self, request: Request) -> bytes:
        """What its jar holds for it. A URL that is not usable fails when it is sent."""
        with suppress(httpx.InvalidURL, ValueError):
            port = _parsed(_ORIGIN_AND_TARGET.findall(request.url)[0][0]).port
            return self.jars.of(request).header_for(request.url, port)
        return b""

    def _outgoing(self, request: Request, headers: dict[str, str]) -> httpx.Request:
        headers = headers | {"accept-encoding": ACCEPT_ENCODING}
        if request.body_type:
            headers.setdefault("content-type", MEDIA_TYPES[request.body_type])
        fixed_cookies = headers.pop("cookie", "")
        # The URL is in normal form already, and httpx would check it a character at a time.
        origin, target = _ORIGIN_AND_TARGET.findall(request.url)[0]
        url = _parsed(origin)
        lines = [(name.encode(), value.encode()) for name, value in headers.items()]
        cookies = self.jars.of(request).header_for(request.url, url.port)
        if fixed_cookies:
            cookies = overridden(cookies, fixed_cookies.encode(errors="surrogateescape"))
        if cookies:
            lines.append((b"cookie", cookies))
        return httpx.Request(
            request.method,
            url,
            headers=lines,
            stream=httpx.ByteStream(request.body.encode()),
            extensions={"target": f"/{target}".encode(), "seconds": self._timeout},
        )

    async def _exchange(self, outgoing: httpx.Request, request: Request) -> Response:
        reply = await self._transport.handle_async_request(outgoing)
        assert isinstance(reply.stream, httpx.SyncByteStream), "the transport has read it all"
        lines = [(name.lower(), value) for name, value in reply.headers.raw]
        if set_cookies := [value for name, value in lines if name == b"set-cookie"]:
            self.jars.of(request).store(request.url, outgoing.url.port, set_cookies)
        headers = [
            # A browser asks for the very bytes of a URL in a header, whatever their encoding.
            (n.decode(), quote(v, _ASCII) if n in _URL_HEADERS else v.decode(errors="replace"))
            for n, v in lines
        ]
        body = b"".join(reply.stream)
        return _decompressed(Response(request.url, reply.status_code, headers, body))


@lru_cache(maxsize=4096)
def _parsed(origin: str) -> httpx.URL:
    return httpx.URL(origin)


def _decompressed(response: Response) -> Response:
    if not (encodings := [value for name, value in response.headers if name == "content-encoding"]):
        return response
    try:
        return response._replace(body=decode_body(response.body, ",".join(encodings)))
    except ValueError as error:
        raise FetchError(str(error), retry=not isinstance(error, TooLarge)) from None
