"""One host's queue of pages, and the counts that show when the host is down."""

from collections import deque
from dataclasses import dataclass, field

from pipeline_assets.frontier.visits import Visit

# Pages that give links go first, so that paging never starves the rest, until this many wait.
_ENOUGH_WAITING = 2000
_FAILURES_BEFORE_PROBE = 20
_TOLERATED_LOSS = 0.02


@dataclass
class HostQueue:
    workers: int = 0
    given_up: str = ""
    failures_in_a_row: int = 0
    last_good: Visit | None = None
    pages: int = 0
    pages_given_up: int = 0
    # A page with links failed; and a page failed that leaves a gap of unknown size.
    lacks_links: bool = False
    has_broken_list: bool = False
    _retries: deque[tuple[Visit, int]] = field(default_factory=deque)
    _with_links: deque[Visit] = field(default_factory=deque)
    _leaves: deque[Visit] = field(default_factory=deque)

    def add(self, visit: Visit, attempt: int, gives_links: bool) -> None:
        if attempt:
            self._retries.append((visit, attempt))
        else:
            (self._with_links if gives_links else self._leaves).append(visit)

    def pop(self) -> tuple[Visit, int] | None:
        if self._retries:
            return self._retries.popleft()
        if self._with_links and len(self._leaves) < _ENOUGH_WAITING:
            return self._with_links.popleft(), 0
        return (self._leaves.popleft(), 0) if self._leaves else None

    @property
    def had_outage(self) -> bool:
        return self.pages_given_up > _TOLERATED_LOSS * self.pages

    @property
    def looks_dead(self) -> bool:
        return self.failures_in_a_row >= _FAILURES_BEFORE_PROBE
