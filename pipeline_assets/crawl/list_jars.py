"""Keeps lists whose cookies conflict, such as a shop's stores, in cookie jars of their own."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import unquote

from pipeline_assets.archive.pages import CHOSEN, Request, Response, short_digest
from pipeline_assets.crawl.cookies import CookieJars, Cookies, Snapshot
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import SITEMAP
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.page_identity.url_identity import words_of
from pipeline_assets.sources.spec import Spec

Get = Callable[[Request], Awaitable[Response]]
# With the jar in which it left cookies for the pages behind it, if it did.
Opened = tuple[Response, str | None]


@dataclass
class _Rivals:
    """The starts that could share a jar. The first has it, and the others are compared to that."""

    first: str
    cookies: Snapshot = frozenset()
    is_known: asyncio.Event = field(default_factory=asyncio.Event)


class ListJars:
    """Which jar a list gets never depends on the order of the answers, so it can be resumed."""

    def __init__(
        self, spec: Spec, frontier: Frontier, jars: CookieJars, starts: list[Visit], masks: Masks
    ) -> None:
        self._frontier, self._jars = frontier, jars
        self._is_on = not spec.fetch.share_cookies
        # A browser would need a new profile for each page.
        self._direct = {depth for depth, how in enumerate(spec.renderings) if how.via == "direct"}
        self._has_several_starts = len(starts) > 1
        keys: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        for visit in starts:
            if self._is_on and self._begins_list(visit):
                start = visit.request
                keys[masks.host(start.url), start.combination, start.jar].append(start.key)
        self._rivals: dict[str, _Rivals] = {}
        for group in keys.values():
            self._rivals |= dict.fromkeys(group, _Rivals(group[0]))

    def may_need_jar(self, visit: Visit) -> bool:
        return self._begins_list(visit) or (visit.via == "start" and self._is_lone_page(visit))

    async def open(self, visit: Visit, get: Get) -> Opened:
        request = visit.request
        if not self._begins_list(visit):
            return await self._open_lone_page(visit, get)
        rivals = self._rivals.get(request.key) if visit.via == "start" else None
        if rivals and rivals.first != request.key:
            return await self._open_later_start(request, get, rivals)
        if visit.via == "link" and self._is_on and visit.depth in self._direct:
            return await self._open_link(request, get)
        jar = self._jars.of(request)
        # A start's retry may find them set by its first try.
        before = frozenset() if visit.via == "start" else jar.snapshot()
        try:
            response = await get(request)
        finally:
            self.note(visit)
        if rivals and (chosen := self._chosen_by_start(request, response, jar)):
            return response, chosen
        return response, request.jar if jar.snapshot() != before else None

    def note(self, visit: Visit) -> None:
        """Call it for a page that is taken from the archive, since other starts may wait for it."""
        rivals = self._rivals.get(visit.request.key) if visit.via == "start" else None
        if rivals and rivals.first == visit.request.key:
            rivals.cookies = self._jars.of(visit.request).snapshot()
            rivals.is_known.set()

    def _begins_list(self, visit: Visit) -> bool:
        return not visit.position and visit.depth != SITEMAP and self._frontier.gives_links(visit)

    def _is_lone_page(self, start: Visit) -> bool:
        """One of several starts that leads to no other page. A watchlist's many share a jar."""
        is_direct = start.depth in self._direct
        return self._is_on and self._has_several_starts and is_direct and not start.seed.rows

    async def _open_lone_page(self, start: Visit, get: Get) -> Opened:
        response = await get(alone := start.request._replace(jar=short_digest(start.request.key)))
        has_files = start.depth in self._frontier.visits.file_fields
        jar = self._jars.of(alone) if has_files else self._jars.discard(alone)
        kept = alone.jar if has_files and jar.snapshot() else None
        return response, self._chosen_by_start(start.request, response, jar) or kept

    async def _open_later_start(self, start: Request, get: Get, rivals: _Rivals) -> Opened:
        """As a new visitor, since a site may keep the choice of a store in the session."""
        response = await get(alone := start._replace(jar=short_digest(start.key)))
        await rivals.is_known.wait()
        jar = self._jars.of(alone)
        if chosen := self._chosen_by_start(start, response, jar):
            return response, chosen
        if response.status != 304 and jar.snapshot() != rivals.cookies:
            return response, alone.jar
        self._jars.discard(alone)
        return response, None

    def _chosen_by_start(self, start: Request, response: Response, jar: Cookies) -> str:
        """A start that makes a choice and redirects gets a jar whose name says so."""
        is_redirected = self._has_several_starts and response.url != start.url
        if not (is_redirected and _choices(start, jar.snapshot())):
            return ""
        self._jars.of(start._replace(jar=(name := CHOSEN + short_digest(start.key)))).update(jar)
        return name

    async def _open_link(self, request: Request, get: Get) -> Opened:
        shared = self._jars.of(request)
        before = Cookies().update(shared)
        self._jars.of(alone := request._replace(jar=f"link {request.key}")).update(before)
        try:
            response = await get(alone)
        finally:
            after = self._jars.discard(alone)
            changed = after.snapshot() - before.snapshot()
            if not (choices := _choices(request, changed)):
                shared.update(after, since=before)
        if not choices:
            return response, request.jar if changed else None
        name = CHOSEN + short_digest(request.jar, choices)
        self._jars.of(request._replace(jar=name)).update(after)
        return response, name


def _choices(request: Request, cookies: Snapshot) -> list[tuple[str, str]]:
    """The cookies whose values are words of the request, as `store=7` is of `/stores/7`."""
    if not cookies:
        return []
    words = words_of(unquote(f"{request.url.split('/', 3)[-1]} {request.body}"))
    return sorted((n, v) for n, v in cookies if v and set() < words_of(unquote(v)) <= words)
