"""The crawl frontier: which page leads to which, and when a page counts as failed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from pipeline_assets.archive.crawls import Seed
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.extract.timed_regex import TimedRegex
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.links import url_of
from pipeline_assets.frontier.list_state import ListState, items_of, page_key_fields
from pipeline_assets.frontier.page_parser import (
    FILE,
    SITEMAP,
    ParsedPage,
    ParseJob,
    expecting_depths,
    page_levels,
)
from pipeline_assets.frontier.sitemaps import LASTMOD
from pipeline_assets.frontier.visits import PagePosition, Visit, VisitBuilder
from pipeline_assets.page_identity.url_identity import normalise_url, redirects_to_home
from pipeline_assets.page_identity.wall_phrases import CHALLENGE, MAINTENANCE
from pipeline_assets.sources.spec import Spec

BAD_REDIRECT = "redirects to the front page or to a start"
# Paging goes on through this many pages in a row that list nothing new, or nothing at all.
_MAX_STALE_PAGES = 2
_MAX_EMPTY_PAGES = 20
# A sample goes down a tree by a few links of each page, until it finds rows.
_SAMPLED_BRANCHES, _SAMPLED_TREE_PAGES = 2, 24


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
        self._is_delta = is_delta
        self._is_replay = is_replay
        self._may_begin_at_zero = spec.first_page is None
        self.visits = VisitBuilder(spec, seeds, masks)
        self._starts = self.visits.starts
        self.has_each = [any(lv.each or lv.unpack for lv in levels) for levels in self._levels]
        tops = [levels[0] for levels in self._levels]
        self._descending = {depth for depth, top in enumerate(tops) if top.descend}
        self._with_next = {depth for depth, top in enumerate(tops) if top.next}
        self._with_paging_function = {d for d, top in enumerate(tops) if top.paging_function}
        self._linking = {SITEMAP, *range(self.deepest), *self._descending, *self._with_next}
        self._linking |= self._with_paging_function
        self.parses_with_values = any(lv.requests for lv in spec.levels) or bool(spec.submits)
        self._start_lists = {
            normalise_url(visit.request.url) for visit in self._starts if self.gives_links(visit)
        }
        patterns = {seed.match for seed in seeds if seed.match}
        self._patterns = {text: TimedRegex(text, "a sitemap's `match`", 0) for text in patterns}
        self._expecting = expecting_depths(spec)
        self._key = page_key_fields(spec, self._levels[-1])
        self._has_twins = spec.has_content_key
        self._seen: defaultdict[int, set[str]] = defaultdict(set)
        self._branches: defaultdict[object, set[str]] = defaultdict(set)
        self._has_listed: set[int] = set()

    def starts(self) -> list[Visit]:
        return self._unseen(self._starts)

    def gives_links(self, visit: Visit) -> bool:
        return visit.depth in self._linking or visit.template is not None

    def is_list(self, visit: Visit) -> bool:
        return self.gives_links(visit) or (visit.depth != FILE and self.has_each[visit.depth])

    def decides_crawl(self, visit: Visit) -> bool:
        """Whether the page must be parsed before the crawl can go on."""
        has_files = visit.depth in self.visits.file_fields
        return self.gives_links(visit) or self.expects(visit) or has_files

    def breaks_list(self, visit: Visit) -> bool:
        """Whether this page's failure leaves a gap that nothing can measure."""
        is_needed = self._is_delta or visit.position is not None or self._starts == [visit]
        return is_needed and self.gives_links(visit)

    def expects(self, visit: Visit) -> bool:
        return visit.depth in self._expecting

    def job(self, visit: Visit, entry: Entry) -> ParseJob:
        # Only pages on the watchlist repeat for each row that names them.
        rows = visit.seed.rows if visit.depth == 0 else visit.seed.rows[:1]
        values = {**visit.seed.values, **visit.values} if self.parses_with_values else None
        return ParseJob(entry, visit.depth, rows, visit.paging == "cursor", values)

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
        visit.listing = listing = visit.listing or ListState(visit.list_name)
        if visit.via == "probe":
            if page and self._is_valid(visit, entry, page):
                items = items_of(page.rows, self._key, self._has_twins)
                listing.begins_at_zero = bool(page.listed) and listing.seen.isdisjoint(items)
            return []
        if page and self._is_valid(visit, entry, page):
            listing.is_expected |= self.expects(visit)
            listing.may_be_empty |= visit.via == "descend" or bool(page.branches)
            return self._unseen(self._linked_visits(visit, entry, page, listing))
        listing.ending = "absent"
        if not (reason := self._fault(visit, entry, page)).startswith("answered 4"):
            listing.error = reason
        return self._unseen(self._probe(visit, entry))

    def file_visits(self, visit: Visit, entry: Entry, page: ParsedPage | None) -> list[Visit]:
        """The new attachments that a page's rows name. Call it as `next_visits`."""
        names = self.visits.file_fields.get(visit.depth)
        if not (names and page and self.gives_rows(visit, entry, page)):
            return []
        cells = (row.get(name) or [] for row in page.rows for name in names)
        urls = (url for cell in cells for url in ([cell] if isinstance(cell, str) else cell))
        return self._unseen(self.visits.file(visit, entry, url) for url in urls)

    def gives_rows(self, visit: Visit, entry: Entry, page: ParsedPage) -> bool:
        """Whether the page's rows count. Call it only for a page that did not fail."""
        if not visit.position and not visit.is_counted:
            return True
        # The rows of a page that is served again would be counted as twins.
        is_repeat = self._has_twins and visit.listing and visit.listing.ending == "repeated"
        if is_repeat and visit.depth == self.deepest:
            return False
        ends_paging = visit.is_counted and not page.listed
        return visit.via != "probe" and not ends_paging and self._is_valid(visit, entry, page)

    def may_be_skipped(self, visit: Visit) -> bool:
        """Whether a crawl can leave this page out, depending on the order of its answers."""
        is_branch = visit.listing and visit.listing.has_branches
        return bool(is_branch) and visit.depth not in self._with_paging_function

    def is_unseen(self, visit: Visit) -> bool:
        return visit.request.key not in self._seen[visit.depth]

    def _is_valid(self, visit: Visit, entry: Entry, page: ParsedPage) -> bool:
        is_faulty = visit.is_tentative and self._fault(visit, entry, page)
        return not (is_faulty or self._is_bad_redirect(visit, entry))

    def _is_bad_redirect(self, visit: Visit, entry: Entry) -> bool:
        asked, final = visit.request.url, entry.url
        if asked == final or entry.outcome != "ok" or normalise_url(asked) == normalise_url(final):
            return False
        if entry.made_a_choice:
            return False
        if visit.via != "start":
            return redirects_to_home(asked, final) or normalise_url(final) in self._start_lists
        # A source's only list may simply have moved.
        may_have_moved = self.expects(visit) or (len(self._starts) == 1 and self.is_list(visit))
        return not may_have_moved and redirects_to_home(asked, final)

    def _fault(self, visit: Visit, entry: Entry, page: ParsedPage | None) -> str:
        if entry.outcome == "absent":
            if visit.position:
                return "" if self._is_open_ended(visit) else entry.reason
            is_wrong_start = visit.via == "start" and visit.depth < self.deepest
            return entry.reason if is_wrong_start and not visit.seed.dated else ""
        if page is None or page.failure:
            return page.failure if page else entry.reason
        is_uniform = visit.depth not in self._with_paging_function
        if visit.listing and is_uniform and page.kind != visit.listing.kind:
            return f"is {page.kind.upper()}, unlike the {visit.listing.kind.upper()} before it"
        further = [] if visit.paging == "cursor" else [*map(url_of, page.next)]
        if visit.depth == SITEMAP:
            further += (row[LINKS][0] for row in page.rows if self._wanted(visit, row))
        elif not page.listed:
            further += page.branches
        if further and not any(self.visits.allows(url, entry.url) for url in further):
            return "leads on to another host, which `fetch.hosts` does not list"
        return "" if page.listed or visit.depth == SITEMAP else self._empty_page_fault(visit, page)

    def _empty_page_fault(self, visit: Visit, page: ParsedPage) -> str:
        if page.wording and self.is_temporary_block(visit, page):
            return f"looks like {page.wording.kind}"
        if self.only_leads_on(visit, page):
            return ""
        if self._is_open_ended(visit) or (self._is_delta and visit.via == "start"):
            # An empty page is to be expected here, but an API's error is not an empty list.
            is_error = page.kind == "json" and not (page.vouched or page.rows)
            return "lacks the list that `each` selects; if that is usual, add `expect`" * is_error
        if visit.via == "next":
            # Many APIs learn that a cursor was the last only from an empty answer.
            is_api = visit.paging == "cursor" or page.kind == "json"
            return "" if is_api and page.vouched else "was reached by `next` and gave nothing"
        # An empty detail page is quarantined instead.
        if self.gives_links(visit) or page.rows or page.vouched or self._is_delta:
            return ""
        return "gave no rows; if such pages are real, say so with `expect`"

    def only_leads_on(self, visit: Visit, page: ParsedPage) -> bool:
        """Whether the page lists nothing, and need not: it is an index of other pages."""
        if page.listed:
            return False
        is_asking = visit.depth in self._with_paging_function and page.next
        return bool(is_asking or (page.branches and not visit.position))

    def _linked_visits(
        self, visit: Visit, entry: Entry, page: ParsedPage, listing: ListState
    ) -> Iterator[Visit | None]:
        if visit.depth == SITEMAP:
            listing.add(page, None)
            yield from (self.visits.beside(visit, entry, url, "next") for url in page.next)
        else:
            yield from self._next_page_visits(visit, entry, page, listing)
            yield from self._branch_visits(visit, entry, page)
        if visit.depth == self.deepest:
            return
        for row in page.rows:
            for link in row[LINKS] if self._wanted(visit, row) else ():
                if below := self.visits.below(visit, entry, link, row):
                    below.lastmod = row.get(LASTMOD, "")
                    yield below

    def _branch_visits(
        self, visit: Visit, entry: Entry, page: ParsedPage
    ) -> Iterator[Visit | None]:
        urls = page.branches
        if urls and not self._sample:
            # Every page may have the whole menu.
            met = self._branches[visit.depth, entry.jar, visit.request._replace(url="", body="")]
            urls = [url for url in urls if url not in met]
            met.update(urls)
        visits = (self.visits.beside(visit, entry, url, "descend") for url in urls)
        if not self._sample:
            return visits
        if page.listed:
            self._has_listed.add(visit.depth)
        unseen = (v for v in visits if v and self.is_unseen(v))
        return islice(unseen, None if visit.depth in self._has_listed else _SAMPLED_BRANCHES)

    def _next_page_visits(
        self, visit: Visit, entry: Entry, page: ParsedPage, listing: ListState
    ) -> Iterator[Visit | None]:
        has_function = visit.depth in self._with_paging_function
        if not (visit.template or has_function or visit.depth in self._with_next):
            listing.add(page, None)
            return
        items = items_of(page.rows, self._key, self._has_twins) if page.listed else []
        passed_over = page.paging.first_item if page.paging and page.is_filtered_out else None
        signature = hash(passed_over or tuple(items))
        here = visit.position or PagePosition(self.visits.first_position(visit) or 0, signature, 0)
        is_new = listing.add(page, items) or has_function or passed_over
        stale_pages = 0 if is_new else here.stale_pages + 1
        number = here.number + (page.offset_step if visit.paging == "offset" else 1)
        visits = list(filter(None, self.further_pages(visit, entry, page, number)))
        listing.has_branches |= len(visits) > 1
        # Past its last page, a site may serve that page, or the first, for ever.
        is_repeat = visit.position and signature in (here.first_signature, here.previous_signature)
        limit = _MAX_STALE_PAGES if items else _MAX_EMPTY_PAGES
        if listing.has_branches:
            # Which branch is the first to list an item depends on the order of the answers.
            is_over = stale_pages > 0 and not self._is_replay
        else:
            is_over = stale_pages > limit or bool((items or passed_over) and is_repeat)
        if is_over or not visits:
            yield from self._probe(visit, entry)
            return
        listing.may_be_empty |= has_function and not items
        is_past_total = visit.is_counted and listing.has_reached_total
        position = PagePosition(number, here.first_signature, signature, stale_pages, is_past_total)
        for further in visits:
            further.position, further.listing = position, listing
            yield further

    def further_pages(
        self, visit: Visit, entry: Entry, page: ParsedPage, number: int
    ) -> Iterable[Visit | None]:
        if visit.paging == "cursor":
            return (self.visits.at(visit, entry, cursor) for cursor in page.next)
        if visit.is_counted:
            goes_on = (page.listed or page.is_filtered_out) and not page.says_it_is_last
            return [self.visits.at(visit, entry, number)] if goes_on else []
        return (self.visits.beside(visit, entry, link, "next", number) for link in page.next)

    def _probe(self, visit: Visit, entry: Entry) -> Iterator[Visit]:
        # Only the start's list is asked, or each item's list would cost one more request.
        may_be_asked = self._may_begin_at_zero and visit.paging == "page" and visit.depth == 0
        if may_be_asked and (probe := self.visits.at(visit, entry, 0)):
            probe.via, probe.referrer, probe.listing = "probe", "", visit.listing
            yield probe

    def _wanted(self, visit: Visit, row: Row) -> bool:
        pattern = visit.seed.match if visit.depth == SITEMAP else None
        return not pattern or bool(self._patterns[pattern].matches(row[LINKS][0]))

    def _is_open_ended(self, visit: Visit) -> bool:
        """Whether the list may be paged until a page is empty or absent."""
        return visit.is_counted or visit.depth in self._with_paging_function

    def _unseen(self, visits: Iterable[Visit | None]) -> list[Visit]:
        fresh = []
        for visit in filter(None, visits):
            seen, key = self._seen[visit.depth], visit.request.key
            if key not in seen and (self._sample is None or len(seen) < self._limit(visit)):
                seen.add(key)
                fresh.append(visit)
        self.discovered += len(fresh)
        return fresh

    def _limit(self, visit: Visit) -> int:
        seeks_rows = visit.via == "descend" and visit.depth not in self._has_listed
        return max(self._sample or 0, _SAMPLED_TREE_PAGES * seeks_rows)
