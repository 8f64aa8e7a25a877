"""SSRF protection: keeps a public site from leading the crawler into a private network."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.urls import hostname_of

Lookup = Callable[[str], Awaitable[list[str]]]
_REFUSAL = "leads from a public site to a private address"
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


async def system_lookup(hostname: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class AddressGuard:
    def __init__(self, lookup: Lookup = system_lookup) -> None:
        self._lookup = lookup
        # A name keeps its first classification, which defeats DNS rebinding.
        self._private: dict[str, bool] = {}

    async def check(self, from_host: str, to_host: str) -> None:
        if from_host == to_host:
            return
        if await self.is_private(to_host) and not await self.is_private(from_host):
            raise FetchError(_REFUSAL)

    async def addresses(self, hostname: str) -> list[str]:
        """Resolves a name. Raises if a public name now has a private address."""
        addresses = await self._resolve(hostname)
        private = any(map(_is_private_address, addresses))
        if private > self._private.setdefault(hostname, private):
            raise FetchError(_REFUSAL)
        return addresses

    async def is_private(self, host: str) -> bool:
        hostname = hostname_of(host)
        if hostname not in self._private:
            # Behind a proxy, public names may not resolve here.
            with suppress(FetchError):
                await self.addresses(hostname)
        return self._private.setdefault(hostname, False)

    async def _resolve(self, hostname: str) -> list[str]:
        with suppress(ValueError):
            return [str(ipaddress.ip_address(hostname))]
        if f".{hostname.rstrip('.')}".endswith(".localhost"):
            return ["127.0.0.1", "::1"]
        try:
            return await self._lookup(hostname)
        except (OSError, UnicodeError):
            raise FetchError("host not found", retry=True) from None


def _is_private_address(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if address in _NAT64:
            address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF)
        else:
            address = address.ipv4_mapped or address
    return not address.is_global or address.is_multicast
