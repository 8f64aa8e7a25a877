"""A SOCKS5 proxy (RFC 1928) that puts all browser traffic through the address guard.

Frames, workers, WebSockets and redirects all pass here, and TLS stays the browser's own.
"""

import asyncio
from base64 import b64encode
from contextlib import ExitStack, closing, suppress
from urllib.parse import unquote, urlsplit

from pipeline_assets.crawl.address_guard import AddressGuard
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.urls import usual_port

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
_NO_AUTHENTICATION = b"\x05\x00"
_GRANTED = b"\x05\x00\x00\x01" + bytes(6)
_CONNECT_BY_NAME = b"\x05\x01\x00\x03"
_SECONDS_PER_ADDRESS = 10


class SocksProxy:
    """Allows the connections that a page on `page_host` may make, through `proxy` if set."""

    def __init__(self, guard: AddressGuard, page_host: str, proxy: str | None) -> None:
        self._guard = guard
        self._page_host = page_host
        self._proxy = proxy
        self._tunnels: set[asyncio.Task[None]] = set()

    async def open(self) -> str:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        self._server.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnel = asyncio.create_task(self._tunnel(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)

    async def _tunnel(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # uvloop raises RuntimeError for a write to a connection that has just closed.
        ended = suppress(OSError, EOFError, ValueError, RuntimeError, FetchError)
        with ended, ExitStack() as opened:
            opened.enter_context(closing(writer))
            remote_reader, remote_writer = await self._connect(*await _destination(reader, writer))
            opened.enter_context(closing(remote_writer))
            writer.write(_GRANTED)
            await asyncio.gather(_pump(reader, remote_writer), _pump(remote_reader, writer))

    async def _connect(self, hostname: str, port: int) -> Streams:
        host = f"[{hostname}]:{port}" if ":" in hostname else f"{hostname}:{port}"
        await self._guard.check(self._page_host, host)
        if self._proxy:
            return await _through_proxy(self._proxy, host)
        for address in await self._guard.addresses(hostname):
            with suppress(OSError):
                async with asyncio.timeout(_SECONDS_PER_ADDRESS):
                    return await asyncio.open_connection(address, port)
        raise ConnectionError


async def _destination(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    # Chromium sends even an IP address as a name.
    if await reader.readexactly(4) != _CONNECT_BY_NAME:
        raise ConnectionError
    name = await reader.readexactly(ord(await reader.readexactly(1)))
    return name.decode(), int.from_bytes(await reader.readexactly(2))


async def _through_proxy(proxy: str, host: str) -> Streams:
    url = urlsplit(proxy)
    secure = url.scheme == "https"
    port = url.port or usual_port(url.scheme)
    reader, writer = await asyncio.open_connection(url.hostname, port, ssl=secure or None)
    lines = [f"CONNECT {host} HTTP/1.1", f"Host: {host}"]
    if url.username:
        pair = unquote(f"{url.username}:{url.password or ''}")
        lines.append(f"Proxy-Authorization: Basic {b64encode(pair.encode()).decode()}")
    with ExitStack() as unless_granted:
        unless_granted.enter_context(closing(writer))
        writer.write("\r\n".join([*lines, "", ""]).encode())
        if (await reader.readuntil(b"\r\n\r\n")).split()[1:2] != [b"200"]:
            raise ConnectionError
        unless_granted.pop_all()
    return reader, writer


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError), closing(writer):
        while (piece := await reader.read(2**16)) and not writer.is_closing():
            writer.write(piece)
            await writer.drain()
