"""Keeps lists whose cookies conflict, such as a shop's stores, in cookie jars of their own."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from pipeline_assets.archive.pages import CHOSEN, Request, Response, short_digest
from pipeline_assets.crawl.cookies import CookieJars, Cookies, Snapshot
from pipeline_assets.crawl.fetch_errors import FetchError
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import SITEMAP, page_levels
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.page_identity.url_identity import words_of
from pipeline_assets.project.errors import SourceError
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
        self._starts = {id(visit.seed): visit.request for visit in starts}
        self._has_login = spec.login is not None
        self._keyed = _depths_under_key(spec)
        # With a login, the first link that was redirected to each page of each jar.
        self._redirects: dict[Request, str] = {}
        # By depth. Until it is known that they do not, a jar's forms are sent one at a time.
        self._redirects_forms: dict[int, bool] = {}
        self._form_locks: defaultdict[Cookies, asyncio.Lock] = defaultdict(asyncio.Lock)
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

    async def in_turn(self, visit: Visit, fetch: Callable[[], Awaitable[Response]]) -> Response:
        """A site may keep a form's values in the session, for the page to which it redirects."""
        request, depth = visit.request, visit.depth
        is_form = visit.via == "link" and request.body_type == "form"
        if not (is_form and self._redirects_forms.get(depth, True)):
            return await fetch()
        jar = self._jars.of(request)
        async with self._form_locks[jar]:
            response = await fetch()
        if response.status == 200:
            is_redirected = response.url != request.url
            self._redirects_forms[depth] = self._redirects_forms.get(depth) or is_redirected
        return response

    async def open(self, visit: Visit, get: Get) -> Opened:
        request = visit.request
        if not self._begins_list(visit):
            return await self._open_lone_page(visit, get)
        rivals = self._rivals.get(request.key) if visit.via == "start" else None
        if rivals and rivals.first != request.key:
            return await self._open_later_start(request, get, rivals)
        if visit.via == "link" and self._is_on and visit.depth in self._direct:
            return await self._open_link(visit, get)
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
        return self._keep(start, CHOSEN + short_digest(start.key), jar)

    async def _open_link(self, visit: Visit, get: Get) -> Opened:
        request, is_keyed = visit.request, visit.depth in self._keyed
        shared = self._jars.of(request)
        before = Cookies().update(shared)
        has_own_rows = is_keyed and visit.depth < self._frontier.deepest
        has_session = before.snapshot() and not self._has_login
        # A form's token would be refused in another session.
        if has_own_rows and has_session and not request.body:
            return await self._open_in_new_session(visit, get, before)
        self._jars.of(alone := request._replace(jar=f"link {request.key}")).update(before)
        try:
            response = await get(alone)
        except FetchError:
            # The next try may need them.
            if not _choices(request, self._jars.of(alone).snapshot() - before.snapshot()):
                shared.update(self._jars.of(alone), since=before)
            raise
        finally:
            after = self._jars.discard(alone)
        changed = after.snapshot() - before.snapshot()
        if choices := _choices(request, changed):
            return response, self._keep(request, CHOSEN + short_digest(request.jar, choices), after)
        is_held = after.snapshot() and _may_be_kept_in_session(request, response, is_keyed)
        if is_held and has_session:
            return await self._open_in_new_session(visit, get, before)
        if is_held and self._has_login:
            self._refuse_second_choice(request, response)
        if is_held or has_own_rows or (is_keyed and changed):
            return response, self._keep(request, short_digest(request.key), after)
        shared.update(after, since=before)
        return response, request.jar if changed else None

    async def _open_in_new_session(self, visit: Visit, get: Get, before: Cookies) -> Opened:
        """Comes as a new visitor would: by the start, and the page that has the link."""
        request = visit.request
        alone = request._replace(jar=short_digest(request.key))
        self._jars.discard(alone)
        start = self._starts[id(visit.seed)]
        if not visit.seed.sitemap:
            await get(start._replace(jar=alone.jar))
        jar = self._jars.of(alone)
        lacks_some = dict(before.snapshot()).keys() - dict(jar.snapshot())
        if lacks_some and visit.depth > 0 and visit.referrer != start.url:
            await get(Request(visit.referrer, combination=alone.combination, jar=alone.jar))
        # Cookies from the pages between those two still hold.
        jar.update(before.update(jar))
        known = jar.snapshot()
        response = await get(alone)
        if _choices(request, jar.snapshot() - known):
            return response, self._keep(request, CHOSEN + alone.jar, self._jars.discard(alone))
        return response, alone.jar

    def _keep(self, request: Request, name: str, cookies: Cookies) -> str:
        self._jars.of(request._replace(jar=name)).update(cookies)
        return name

    def _refuse_second_choice(self, request: Request, response: Response) -> None:
        """A login's one session cannot hold two stores."""
        target = Request(response.url, combination=request.combination, jar=request.jar)
        if self._redirects.setdefault(target, request.key) != request.key:
            raise SourceError(
                f"Several links redirect to {response.url}, so each may choose something in the "
                "login's one session. Use `for_each`, which logs in for each value. If they "
                "choose nothing, set `fetch: {share_cookies: true}`."
            )


def _depths_under_key(spec: Spec) -> set[int]:
    """Those whose rows take a part of their key from the pages above, as a store's do."""
    depths, rest = set(), set(spec.key_columns) - spec.for_each.keys()
    whole = len(rest)
    for depth, levels in enumerate(page_levels(spec)):
        if 0 < len(rest) < whole:
            depths.add(depth)
        rest -= {name for level in levels for name in level.fields}
    return depths


def _may_be_kept_in_session(request: Request, response: Response, is_keyed: bool) -> bool:
    """Whether it was redirected to a page whose address no longer says what was asked for.

    Pages also move, so unless the key tells such lists apart, only a GET's parameters count.
    """
    if response.url == request.url:
        return False
    path, _, query = request.url.split("/", 3)[-1].partition("?")
    values = " ".join(value for _, value in parse_qsl(query))
    asked = f"{unquote(path)} {values} {request.body}" if is_keyed else values * (not request.body)
    return not words_of(asked) <= words_of(unquote(response.url))


def _choices(request: Request, cookies: Snapshot) -> list[tuple[str, str]]:
    """The cookies whose values are words of the request, as `store=7` is of `/stores/7`."""
    if not cookies:
        return []
    words = words_of(unquote(f"{request.url.split('/', 3)[-1]} {request.body}"))
    return sorted((n, v) for n, v in cookies if v and set() < words_of(unquote(v)) <= words)
