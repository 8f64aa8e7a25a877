"""The crawl frontier: which page leads to which, and when a page counts as failed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.archive.pages import Entry, Request
from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.extract.urls import Masks, host_matches
from pipeline_assets.frontier.list_state import ListState, items_of, page_key_fields
from pipeline_assets.frontier.page_parser import (
    SITEMAP,
    ParsedPage,
    ParseJob,
    expecting_depths,
    page_levels,
)
from pipeline_assets.frontier.seeds import has_placeholder, request_of
from pipeline_assets.frontier.sitemaps import LASTMOD
from pipeline_assets.page_identity.url_identity import normalise_url, redirects_to_home
from pipeline_assets.page_identity.wall_phrases import CHALLENGE, MAINTENANCE
from pipeline_assets.sources.spec import Spec

BAD_REDIRECT = "redirects to the front page or to a start"
# Paging goes on through this many pages in a row that list nothing new, or nothing at all.
_MAX_STALE_PAGES = 2
_MAX_EMPTY_PAGES = 20


@dataclass(frozen=True, slots=True)
class PagePosition:
    """A page's position in a paginated list."""

    number: int
    first_signature: int
    previous_signature: int
    # The pages in a row before it that listed nothing new.
    stale_pages: int = 0


@dataclass(slots=True)
class Visit:
    """A request in the frontier, and how the crawl reached it."""

    request: Request
    depth: int
    seed: Seed
    # A probe asks for page 0 of a list that was read from page 1.
    via: Literal["start", "link", "next", "probe"]
    referrer: str = ""
    lastmod: str = ""
    position: PagePosition | None = None
    listing: ListState | None = None
    # In a replay, the position of the page that led here.
    parent: int | None = None

    @property
    def first_key(self) -> str:
        return self.listing.name if self.listing else self.request.key

    @property
    def is_tentative(self) -> bool:
        """Requested in case the list has more, so its absence is not a failure."""
        return self.via == "probe" or bool(self.position and self.position.stale_pages)


class Frontier:
    def __init__(
        self,
        spec: Spec,
        seeds: list[Seed],
        masks: Masks,
        is_delta: bool,
        sample: int | None = None,
        is_replay: bool = False,
    ) -> None:
        """`sample` caps the pages at each depth."""
        self._sample = sample
        self._levels = page_levels(spec)
        self.deepest = len(self._levels) - 1
        self.discovered = 0
        self._masks = masks
        self._is_delta = is_delta
        self._is_replay = is_replay
        self._first_page, self._may_begin_at_zero = spec.start_page, spec.first_page is None
        requests = [(seed, request_of(seed, masks, spec.start_page)) for seed in seeds]
        self._starts = [
            Visit(request, SITEMAP if seed.sitemap else 0, seed, "start")
            for seed, request in requests
        ]
        self._start_lists = {
            normalise_url(visit.request.url) for visit in self._starts if self.gives_links(visit)
        }
        self._start_sites = {masks.host(r.url).removeprefix("www.") for _, r in requests}
        self._other_hosts = spec.fetch.hosts
        self.has_each = [any(level.each for level in levels) for levels in self._levels]
        self._expecting = expecting_depths(spec)
        self._key = page_key_fields(spec, self._levels[-1])
        self._seen: list[set[str]] = [set() for _ in range(len(self._levels) + 1)]

    def starts(self) -> list[Visit]:
        return self._unseen(iter(self._starts))

    def gives_links(self, visit: Visit) -> bool:
        return visit.depth < self.deepest or self._is_paged(visit)

    def is_list(self, visit: Visit) -> bool:
        return self.gives_links(visit) or self.has_each[visit.depth]

    def breaks_list(self, visit: Visit) -> bool:
        """Whether this page's failure leaves a gap that nothing can measure."""
        is_needed = self._is_delta or visit.position is not None or self._starts == [visit]
        return is_needed and self.gives_links(visit)

    def expects(self, visit: Visit) -> bool:
        return visit.depth in self._expecting

    def job(self, visit: Visit, entry: Entry) -> ParseJob:
        # Only pages on the watchlist repeat for each row that names them.
        rows = visit.seed.rows if visit.depth == 0 else visit.seed.rows[:1]
        return ParseJob(entry, visit.depth, rows, self._has_placeholder(visit, "cursor"))

    def failure(self, visit: Visit, entry: Entry, page: ParsedPage | None) -> str:
        """Why the page failed, or "" if it did not. `page` is None if it was not parsed."""
        if self._is_bad_redirect(visit, entry):
            # Many sites redirect past a list's last page.
            return "" if visit.position else BAD_REDIRECT
        reason = self._fault(visit, entry, page)
        return "" if visit.is_tentative else reason

    def is_temporary_block(self, visit: Visit, page: ParsedPage) -> bool:
        """Whether an empty list page is a challenge or maintenance page, worth a retry."""
        wording = page.wording
        is_worded = wording and wording.is_plain and wording.kind in (CHALLENGE, MAINTENANCE)
        return bool(is_worded) and not (page.listed or page.vouched) and self.is_list(visit)

    def next_visits(self, visit: Visit, entry: Entry, page: ParsedPage | None) -> list[Visit]:
        """The new visits that a page leads to. Call it only for a page that did not fail."""
        if not self.is_list(visit):
            return []
        visit.listing = listing = visit.listing or ListState(visit.request.key)
        if visit.via == "probe":
            if page and self._is_valid(visit, entry, page):
                items = items_of(page.rows, self._key)
                listing.begins_at_zero = bool(page.listed) and listing.seen.isdisjoint(items)
            return []
        if page and self._is_valid(visit, entry, page):
            listing.is_expected |= self.expects(visit)
            return self._unseen(self._linked_visits(visit, entry, page, listing))
        listing.ending = "absent"
        if not (reason := self._fault(visit, entry, page)).startswith("answered 4"):
            listing.error = reason
        return self._unseen(self._probe(visit, listing))

    def gives_rows(self, visit: Visit, entry: Entry, page: ParsedPage) -> bool:
        """Whether the page's rows count. Call it only for a page that did not fail."""
        if not visit.position and not self._has_placeholder(visit, "page"):
            return True
        ends_paging = self._has_placeholder(visit, "page") and not page.listed
        return visit.via != "probe" and not ends_paging and self._is_valid(visit, entry, page)

    def allows(self, url: str, page_url: str) -> bool:
        host = self._masks.host(url)
        return (
            host.removeprefix("www.") in self._start_sites
            # A start that redirects to another host has moved there.
            or host == self._masks.host(page_url)
            or any(host_matches(host, pattern) for pattern in self._other_hosts)
        )

    def _is_valid(self, visit: Visit, entry: Entry, page: ParsedPage) -> bool:
        is_faulty = visit.is_tentative and self._fault(visit, entry, page)
        return not (is_faulty or self._is_bad_redirect(visit, entry))

    def _is_bad_redirect(self, visit: Visit, entry: Entry) -> bool:
        asked, final = visit.request.url, entry.url
        if asked == final or entry.outcome != "ok" or normalise_url(asked) == normalise_url(final):
            return False
        if visit.via != "start":
            return redirects_to_home(asked, final) or normalise_url(final) in self._start_lists
        # A source's only list may simply have moved.
        may_have_moved = self.expects(visit) or (len(self._starts) == 1 and self.is_list(visit))
        return not may_have_moved and redirects_to_home(asked, final)

    def _fault(self, visit: Visit, entry: Entry, page: ParsedPage | None) -> str:
        if entry.outcome == "absent":
            if visit.position:
                return "" if self._has_placeholder(visit, "page") else entry.reason
            is_wrong_start = visit.via == "start" and visit.depth < self.deepest
            return entry.reason if is_wrong_start and not visit.seed.dated else ""
        if page is None or page.failure:
            return page.failure if page else entry.reason
        if visit.listing and page.kind != visit.listing.kind:
            return f"is {page.kind.upper()}, unlike the {visit.listing.kind.upper()} before it"
        further = [] if self._has_placeholder(visit, "cursor") else page.next
        if visit.depth == SITEMAP:
            further = further + [row[LINKS][0] for row in page.rows if self._wanted(visit, row)]
        if further and not any(self.allows(url, entry.url) for url in further):
            return "leads on to another host, which `fetch.hosts` does not list"
        return "" if page.listed or visit.depth == SITEMAP else self._empty_page_fault(visit, page)

    def _empty_page_fault(self, visit: Visit, page: ParsedPage) -> str:
        if page.wording and self.is_temporary_block(visit, page):
            return f"looks like {page.wording.kind}"
        if self._has_placeholder(visit, "page") or (self._is_delta and visit.via == "start"):
            # An empty page is to be expected here, but an API's error is not an empty list.
            is_error = page.kind == "json" and not (page.vouched or page.rows)
            return "lacks the list that `each` selects; if that is usual, add `expect`" * is_error
        if visit.via == "next":
            # Many APIs learn that a cursor was the last only from an empty answer.
            is_api = self._has_placeholder(visit, "cursor") or page.kind == "json"
            return "" if is_api and page.vouched else "was reached by `next` and gave nothing"
        # An empty detail page is quarantined instead.
        if self.gives_links(visit) or page.rows or page.vouched or self._is_delta:
            return ""
        return "gave no rows; if such pages are real, say so with `expect`"

    def _linked_visits(
        self, visit: Visit, entry: Entry, page: ParsedPage, listing: ListState
    ) -> Iterator[Visit]:
        if visit.depth == SITEMAP:
            listing.add(page, None)
            for url in page.next:
                if self.allows(url, entry.url):
                    yield Visit(Request(url), SITEMAP, visit.seed, "next", entry.url)
        else:
            yield from self._next_page_visits(visit, entry, page, listing)
        if visit.depth == self.deepest:
            return
        for row in page.rows:
            for url in row[LINKS]:
                if self.allows(url, entry.url) and self._wanted(visit, row):
                    depth, lastmod = visit.depth + 1, row.get(LASTMOD, "")
                    yield Visit(Request(url), depth, visit.seed, "link", entry.url, lastmod)

    def _next_page_visits(
        self, visit: Visit, entry: Entry, page: ParsedPage, listing: ListState
    ) -> Iterator[Visit]:
        if not self._is_paged(visit):
            listing.add(page, None)
            return
        items = items_of(page.rows, self._key) if page.listed else []
        signature = hash(tuple(items))
        here = visit.position or PagePosition(self._first_page, signature, 0)
        stale_pages = 0 if listing.add(page, items) else here.stale_pages + 1
        requests = self._next_requests(visit, entry, page, here.number + 1)
        listing.has_branches |= len(requests) > 1
        # Past its last page, a site may serve that page, or the first, for ever.
        is_repeat = visit.position and signature in (here.first_signature, here.previous_signature)
        limit = _MAX_STALE_PAGES if items else _MAX_EMPTY_PAGES
        if listing.has_branches:
            # Which branch is the first to list an item depends on the order of the answers.
            is_over = stale_pages > 0 and not self._is_replay
        else:
            is_over = stale_pages > limit or bool(items and is_repeat)
        if is_over or not requests:
            yield from self._probe(visit, listing)
            return
        position = PagePosition(here.number + 1, here.first_signature, signature, stale_pages)
        for request in requests:
            yield Visit(request, visit.depth, visit.seed, "next", entry.url, "", position, listing)

    def _next_requests(
        self, visit: Visit, entry: Entry, page: ParsedPage, number: int
    ) -> list[Request]:
        if self._has_placeholder(visit, "cursor"):
            return [request_of(visit.seed, self._masks, cursor=token) for token in page.next]
        if self._has_placeholder(visit, "page"):
            return [request_of(visit.seed, self._masks, number)] if page.listed else []
        return [Request(url) for url in page.next if self.allows(url, entry.url)]

    def _probe(self, visit: Visit, listing: ListState) -> Iterator[Visit]:
        if self._may_begin_at_zero and self._has_placeholder(visit, "page"):
            request = request_of(visit.seed, self._masks, 0)
            yield Visit(request, visit.depth, visit.seed, "probe", listing=listing)

    def _wanted(self, visit: Visit, row: Row) -> bool:
        pattern = visit.seed.match if visit.depth == SITEMAP else None
        return not pattern or bool(re.search(pattern, row[LINKS][0]))

    def _is_paged(self, visit: Visit) -> bool:
        return bool(self._levels[visit.depth][0].next) or self._has_placeholder(visit, "page")

    def _has_placeholder(self, visit: Visit, placeholder: str) -> bool:
        return visit.depth == 0 and has_placeholder(visit.seed, placeholder)

    def _unseen(self, visits: Iterator[Visit]) -> list[Visit]:
        fresh = []
        for visit in visits:
            seen = self._seen[visit.depth]
            if visit.request.key not in seen and len(seen) != self._sample:
                seen.add(visit.request.key)
                fresh.append(visit)
        self.discovered += len(fresh)
        return fresh
