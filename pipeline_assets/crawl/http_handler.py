"""The download handler for direct HTTP requests, with cookies."""

import re
from collections import defaultdict
from functools import lru_cache
from http.cookiejar import Cookie

import httpx

from pipeline_assets.archive.compression import TooLarge, decode_body
from pipeline_assets.archive.pages import Request, Response
from pipeline_assets.archive.warc import MEDIA_TYPES
from pipeline_assets.crawl.fetch_errors import FetchError

_ORIGIN_AND_TARGET = re.compile(r"([^/]*/*[^/?]*)/?(.*)")


class HttpHandler:
    """Uses the transport without httpx's client, which would double the cost of a request."""

    def __init__(self, transport: httpx.AsyncBaseTransport, timeout: float) -> None:
        self._transport = transport
        self._timeout = timeout
        # A jar per port, or cookies would leak to another server on the host.
        self._jars: defaultdict[int | None, httpx.Cookies] = defaultdict(httpx.Cookies)

    async def send(self, request: Request, headers: dict[str, str]) -> Response:
        try:
            return await self._exchange(self._outgoing(request, headers), request.url)
        except (httpx.InvalidURL, ValueError):
            raise FetchError("is not a usable URL") from None

    async def close(self) -> None:
        await self._transport.aclose()

    def cookies(self) -> list[Cookie]:
        return [cookie for cookies in self._jars.values() for cookie in cookies.jar]

    def _outgoing(self, request: Request, headers: dict[str, str]) -> httpx.Request:
        headers = headers | {"accept-encoding": "gzip"}
        if request.body_type:
            headers.setdefault("content-type", MEDIA_TYPES[request.body_type])
        fixed_cookies = headers.pop("cookie", "")
        # The URL is in normal form already, and httpx would check it a character at a time.
        origin, target = _ORIGIN_AND_TARGET.findall(request.url)[0]
        outgoing = httpx.Request(
            request.method,
            _parsed(origin),
            headers=httpx.Headers(headers, "utf-8"),
            stream=httpx.ByteStream(request.body.encode()),
            extensions={"target": f"/{target}".encode(), "seconds": self._timeout},
        )
        if self._jars and (jar := self._jars.get(outgoing.url.port)):
            # Cookies go by the path too.
            outgoing.url = httpx.URL(request.url)
            jar.set_cookie_header(outgoing)
        if fixed_cookies:
            both = (outgoing.headers.get("cookie"), fixed_cookies)
            outgoing.headers["cookie"] = "; ".join(filter(None, both))
        return outgoing

    async def _exchange(self, outgoing: httpx.Request, url: str) -> Response:
        reply = await self._transport.handle_async_request(outgoing)
        assert isinstance(reply.stream, httpx.SyncByteStream), "the transport has read it all"
        received = [(n.decode().lower(), v.decode(errors="replace")) for n, v in reply.headers.raw]
        response = Response(url, reply.status_code, received, b"".join(reply.stream))
        if response.header("set-cookie"):
            reply.request = httpx.Request(outgoing.method, url)
            self._jars[outgoing.url.port].extract_cookies(reply)
        return _decompressed(response)


@lru_cache(maxsize=4096)
def _parsed(origin: str) -> httpx.URL:
    return httpx.URL(origin)


def _decompressed(response: Response) -> Response:
    if not (encoding := response.header("content-encoding")):
        return response
    try:
        return response._replace(body=decode_body(response.body, encoding))
    except ValueError as error:
        raise FetchError(str(error), retry=not isinstance(error, TooLarge)) from None
