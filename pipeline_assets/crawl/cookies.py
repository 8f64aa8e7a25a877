"""The cookie jars of one crawl. Cookies go back to a site byte for byte as they came."""

import re
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from http.client import HTTPResponse
from http.cookiejar import Cookie, CookieJar
from typing import Self, cast

from pipeline_assets.archive.pages import Request

Snapshot = frozenset[tuple[str, str | None]]
# Every other jar of a combination begins as a copy of this one.
LOGIN_JAR = "login"
# Of load balancers, bot filters and analytics: new for each visitor, and no choice.
_INFRASTRUCTURE = re.compile(
    r"awsalb|__cf|_cf|ak_bmsc|bm_s|_abck|incap_|visid_|nlbi_|datadome|bigip|_ga|_gid|_fbp",
    re.IGNORECASE,
)


class Cookies:
    def __init__(self) -> None:
        # A jar per port, or cookies would leak to another server on the host.
        self._jars: defaultdict[int | None, CookieJar] = defaultdict(CookieJar)

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for jar in self._jars.values() for cookie in jar)

    def store(self, url: str, port: int | None, set_cookies: list[bytes]) -> None:
        response = _SetCookies([line.decode(errors="surrogateescape") for line in set_cookies])
        self._jars[port].extract_cookies(cast(HTTPResponse, response), urllib.request.Request(url))

    def add(self, port: int | None, cookies: Iterable[Cookie]) -> None:
        for cookie in cookies:
            self._jars[port].set_cookie(cookie)

    def update(self, other: "Cookies", since: "Cookies | None" = None) -> Self:
        """Takes over the cookies of `other`, or those that it has gained since it was `since`."""
        old = set(map(id, since or ()))
        for port, jar in other._jars.items():
            self.add(port, (cookie for cookie in jar if id(cookie) not in old))
        return self

    def snapshot(self) -> Snapshot:
        """The cookies that may decide what a page shows."""
        return frozenset((c.name, c.value) for c in self if not _INFRASTRUCTURE.match(c.name))

    def header_for(self, url: str, port: int | None) -> bytes:
        if port not in self._jars:
            return b""
        request = urllib.request.Request(url)
        self._jars[port].add_cookie_header(request)
        return request.get_header("Cookie", "").encode(errors="surrogateescape")


class CookieJars:
    def __init__(self) -> None:
        self._jars: dict[tuple[str, str], Cookies] = {}

    def of(self, request: Request) -> Cookies:
        if (jar := self._jars.get(session := (request.combination, request.jar))) is None:
            after_login = self._jars.get((request.combination, LOGIN_JAR))
            jar = self._jars[session] = Cookies().update(after_login or Cookies())
        return jar

    def discard(self, request: Request) -> Cookies:
        return self._jars.pop((request.combination, request.jar), None) or Cookies()


def overridden(header: bytes, fixed: bytes) -> bytes:
    """A Cookie header in which those of `fixed` take the place of any with the same name."""
    names = {pair.partition(b"=")[0].strip() for pair in fixed.split(b";")}
    kept = (pair for pair in header.split(b"; ") if pair.partition(b"=")[0] not in names)
    return b"; ".join(filter(None, (*kept, fixed)))


@dataclass(frozen=True)
class _SetCookies:
    """What a jar reads of a response. Python's own header class would replace undecoded bytes."""

    values: list[str]

    def info(self) -> Self:
        return self

    def get_all(self, name: str, default: list[str]) -> list[str]:
        return self.values if name == "Set-Cookie" else default
