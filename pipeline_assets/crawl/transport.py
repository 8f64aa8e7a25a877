"""httpx's transport on aiohttp, at a tenth of the cost of httpx's own."""

import socket

import aiohttp
import httpx
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from pipeline_assets.archive.compression import MAX_BODY_BYTES, TOO_LARGE
from pipeline_assets.crawl.addresses import AddressGuard
from pipeline_assets.crawl.failures import FetchError

_MAX_HEADER_BYTES = 2**16
# In fixed words: aiohttp's own messages quote the URL, secrets and all.
_REASONS: tuple[tuple[type[Exception], str], ...] = (
    (aiohttp.ClientProxyConnectionError, "could not reach the proxy"),
    (aiohttp.ClientHttpProxyError, "the proxy refused"),
    (aiohttp.ClientSSLError, "TLS handshake failed"),
    (aiohttp.ClientConnectorError, "could not connect"),
    (aiohttp.ClientPayloadError, "body was cut short"),
    (aiohttp.ClientResponseError, "reply was not HTTP"),
)


class NetworkTransport(httpx.AsyncBaseTransport):
    """Gives bodies as they came, up to a bound, and follows no redirect. Raises FetchError.

    The path and the query are those of httpx's `target` extension.
    """

    def __init__(self, guard: AddressGuard, proxy: str | None) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=_GuardedResolver(guard)),
            proxy=proxy,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        assert isinstance(request.stream, httpx.SyncByteStream), "bodies are small"
        url, target = request.url, request.extensions["target"].decode()
        user = f"{url.userinfo.decode()}@" if url.userinfo else ""
        try:
            async with self._session.request(
                request.method,
                URL(f"{url.scheme}://{user}{url.netloc.decode()}{target}", encoded=True),
                headers=[(name.decode(), value.decode()) for name, value in request.headers.raw],
                data=b"".join(request.stream) or None,
                allow_redirects=False,
            ) as reply:
                pieces, size = [], 0
                while piece := await reply.content.readany():
                    pieces.append(piece)
                    if (size := size + len(piece)) > MAX_BODY_BYTES:
                        raise FetchError(TOO_LARGE)
        except aiohttp.ClientConnectorCertificateError:
            raise FetchError("has a TLS certificate that is not trusted") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            reasons = (reason for kind, reason in _REASONS if isinstance(error, kind))
            raise FetchError(next(reasons, "connection lost"), retry=True) from None
        body = httpx.ByteStream(b"".join(pieces))
        return httpx.Response(reply.status, headers=reply.raw_headers, stream=body)

    async def aclose(self) -> None:
        await self._session.close()


class _GuardedResolver(AbstractResolver):
    """Connections go only to the addresses that the guard has seen."""

    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.addresses(host)
        ]

    async def close(self) -> None:
        pass
