"""Keeps starts whose cookies conflict, such as a shop's stores, in cookie jars of their own."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from pipeline_assets.archive.pages import Request, short_digest
from pipeline_assets.crawl.cookies import Snapshot
from pipeline_assets.extract.urls import Masks


@dataclass
class _Group:
    """The starts that could share a jar. The first has it, and the others are compared to that."""

    first: str
    cookies: Snapshot = frozenset()
    is_known: asyncio.Event = field(default_factory=asyncio.Event)


class StartJars:
    """Which jar a start gets never depends on the order of the answers, so it can be resumed."""

    def __init__(self, starts: Iterable[Request], masks: Masks) -> None:
        keys: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        for start in starts:
            keys[masks.host(start.url), start.combination, start.jar].append(start.key)
        self._groups: dict[str, _Group] = {}
        for rivals in keys.values():
            if len(rivals) > 1:
                self._groups |= dict.fromkeys(rivals, _Group(rivals[0]))

    def isolated(self, start: Request) -> Request:
        """The request in a jar of its own, if it may turn out to need one."""
        group = self._groups.get(key := start.key)
        return start._replace(jar=short_digest(key)) if group and group.first != key else start

    def note(self, start: Request, cookies: Snapshot) -> None:
        """Call it after each try of a start, also one that failed or was not needed."""
        if (group := self._groups.get(key := start.key)) and group.first == key:
            group.cookies = cookies
            group.is_known.set()

    async def conflicts(self, start: Request, cookies: Snapshot) -> bool:
        group = self._groups[start.key]
        await group.is_known.wait()
        return cookies != group.cookies
