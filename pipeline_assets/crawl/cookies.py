"""The cookies of one crawl, which go back to a site byte for byte as they came."""

import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar
from typing import Self, cast


class Cookies:
    def __init__(self) -> None:
        # A jar per port, or cookies would leak to another server on the host.
        self._jars: defaultdict[int | None, CookieJar] = defaultdict(CookieJar)

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for jar in self._jars.values() for cookie in jar)

    def store(self, url: str, port: int | None, set_cookies: list[bytes]) -> None:
        response = _SetCookies([line.decode(errors="surrogateescape") for line in set_cookies])
        self._jars[port].extract_cookies(cast(HTTPResponse, response), urllib.request.Request(url))

    def header_for(self, url: str, port: int | None) -> bytes:
        if port not in self._jars:
            return b""
        request = urllib.request.Request(url)
        self._jars[port].add_cookie_header(request)
        return request.get_header("Cookie", "").encode(errors="surrogateescape")


@dataclass(frozen=True)
class _SetCookies:
    """What a jar reads of a response. Python's own header class would replace undecoded bytes."""

    values: list[str]

    def info(self) -> Self:
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return self.values if name == "Set-Cookie" else default
