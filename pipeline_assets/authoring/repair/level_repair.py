"""Repairs a source level by level, since a fixed `link` or `each` leads to the next level."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pipeline_assets.authoring.repair.archived_pages import ArchivedCrawl, Page, sample_evenly
from pipeline_assets.authoring.repair.each_repair import repair_each
from pipeline_assets.authoring.repair.findings import Finding
from pipeline_assets.authoring.repair.row_alignment import Pair, paired, root_of
from pipeline_assets.authoring.repair.selector_choice import repair_selector
from pipeline_assets.authoring.repair.selector_refs import (
    SelectorRef,
    field_ref,
    level_ref,
    site_of,
    with_path,
)
from pipeline_assets.authoring.repair.table_repair import repair_table, rows_in
from pipeline_assets.crawl.page_client import Fetch, NoPage
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.urls import Masks, is_web
from pipeline_assets.frontier.page_parser import PageParser, page_levels
from pipeline_assets.sources.request_spec import Submit
from pipeline_assets.sources.spec import Spec

_FETCHED_PAGES = 12
_FETCHED_NEXT_PAGES = 3


@dataclass(frozen=True)
class SearchLimits:
    """How much is searched. Parsed pages stay in memory, so their size is capped too."""

    walked_pages: int = 2000
    pages: int = 80
    list_pages: int = 15
    rows: int = 300
    bytes: int = 8 * 2**20
    index_entries: int | None = None
    seconds: float = float("inf")


@dataclass
class RepairSearch:
    spec: Spec
    masks: Masks
    good: ArchivedCrawl
    broken: ArchivedCrawl
    limits: SearchLimits
    fetch: Fetch | None = None
    findings: list[Finding] = field(default_factory=list)
    # By depth, the pages that were looked at on each day.
    old_pages: dict[int, list[Page]] = field(default_factory=dict)
    new_pages: dict[int, list[Page]] = field(default_factory=dict)
    fetched: int = 0
    # Why some part of the source could not be examined.
    gaps: list[str] = field(default_factory=list)

    def run(self) -> None:
        self._deadline = time.monotonic() + self.limits.seconds
        self._parser = PageParser(self.spec, self.masks)
        self.old_pages = self.good.walk(self.spec, self.limits.walked_pages)
        level, linked = 0, set[str]()
        for depth, levels in enumerate(page_levels(self.spec)):
            old = self.old_pages[depth]
            new = self.new_pages[depth] = self._counterparts(depth, linked)
            if not (old and new):
                self.gaps.append(_no_pages(level))
                return
            if levels[0].unpack:
                self.gaps.append("The files in a ZIP are not examined. See: pipeline try")
                return
            self._repair_next(level, old, new)
            self._repair_descend(level, old, new)
            pairs = self._repair_page(level, len(levels), old, new)
            level += len(levels)
            if not pairs:
                self.gaps.append("No row of the good day was recognised on the pages.")
                return
            if level < len(self.spec.levels):
                self._record(self._search(level_ref(self.spec, level, "link"), pairs))
                link = level_ref(self.spec, level, "link")
                read = link.reader(link.selectors)
                linked = {url for pair in pairs for url in read(pair.new) or ()}

    def _counterparts(self, depth: int, linked: set[str]) -> list[Page]:
        old = self.old_pages[depth]
        if same := [page for page in map(self.broken.counterpart, old) if page]:
            return same
        if moved := self.broken.walk(self.spec, self.limits.walked_pages)[depth]:
            return moved
        return self._refetch(
            sample_evenly([page for page in old if page.key in linked], _FETCHED_PAGES)
        )

    def _refetch(self, pages: Sequence[Page]) -> list[Page]:
        fetched = []
        # A page that the crawl asked for and did not get is not the fault of a selector.
        for page in (page for page in pages if page.key not in self.broken.entries):
            if self.fetch and is_web(self.masks.real(page.key)):
                try:
                    fetched.append(page.as_fetched(self.fetch(page.key, page.job.depth)))
                except NoPage as error:
                    self.gaps.append(f"Could not fetch {error}")
                    if not fetched:
                        break
        self.fetched += len(fetched)
        return fetched

    def _repair_next(self, level: int, old: list[Page], new: list[Page]) -> None:
        ref = level_ref(self.spec, level, "next")
        if isinstance(next_page := self.spec.levels[level].next, Submit):
            finds = compile_selectors(next_page.submit)
            for before, now in self._page_pairs(old[:1], new, 1):
                if first_matches(finds, before) and not first_matches(finds, now):
                    reason = "it matches nothing, and no replacement is sought for a form's button"
                    self._record(Finding(ref, "unsure", reason))
        # A cursor differs each day, so there is no value to look for.
        if not ref.selectors or old[0].job.wants_cursor:
            return
        pairs = self._page_pairs(old, new, self.limits.list_pages)
        read = ref.reader(ref.selectors)
        if any(read(pair.old) and not read(pair.new) for pair in pairs[:1]):
            seen = {page.key for page in new}
            # The first page has no link back, and the last has none onward.
            new += self._refetch(
                sample_evenly([p for p in old if p.key not in seen], _FETCHED_NEXT_PAGES)
            )
            pairs = self._page_pairs(old, new, self.limits.list_pages)
        self._record(self._search(ref, pairs))

    def _repair_descend(self, level: int, old: list[Page], new: list[Page]) -> None:
        if (ref := level_ref(self.spec, level, "descend")).selectors:
            self._record(self._search(ref, self._page_pairs(old, new, self.limits.list_pages)))

    def _repair_page(self, first: int, count: int, old: list[Page], new: list[Page]) -> list[Pair]:
        """Returns the rows of the page's last level."""
        if self.spec.levels[first].each:
            # Rows move from page to page, so the rows of consecutive pages are pooled.
            new = new[: self.limits.list_pages]
            keys = {page.key for page in new}
            old = [page for page in old if page.key in keys] or old[: len(new)]
            pairs = self._page_pairs(old, new, len(new))
            olds, news = list(self._scopes(old)), list(self._scopes(new))
        else:
            pairs = self._page_pairs(old, new, self.limits.pages)
            olds, news = [pair.old for pair in pairs], [pair.new for pair in pairs]
        pages = pairs
        for level in range(first, first + count):
            if (each := level_ref(self.spec, level, "each")).selectors:
                levels = self.spec.levels[level : first + count]
                wanted = Wanted.of(field for below in levels for field in below.fields.values())
                if each.selectors[0].is_table:
                    self._record(repair_table(each, wanted, olds, news))
                elif not each.fixed_kind:
                    self._record(repair_each(each, olds, news))
                selectors = self.spec.levels[level].each
                olds, news = rows_in(selectors, wanted, olds), rows_in(selectors, wanted, news)
                pairs = sample_evenly(paired(olds, news), self.limits.rows)
            for name in self.spec.levels[level].fields:
                self._repair_field(level, name, pairs)
            self._repair_expect(level_ref(self.spec, level, "expect"), pages)
        return pairs

    def _repair_field(self, level: int, name: str, pairs: list[Pair]) -> None:
        by_site: dict[str | None, list[Pair]] = {}
        for pair in pairs:
            host = self.masks.host(pair.new.document.url)
            by_site.setdefault(site_of(self.spec, host), []).append(pair)
        for site, site_pairs in by_site.items():
            ref = field_ref(self.spec, level, name, site)
            if ref.selectors:
                self._record(self._search(ref, site_pairs))

    def _repair_expect(self, ref: SelectorRef, pages: list[Pair]) -> None:
        finds = compile_selectors(ref.selectors)
        lacking = [pair for pair in pages if not first_matches(finds, pair.new)]
        if not ref.selectors or len(lacking) <= len(pages) / 2:
            return
        # `expect` often repeats the selector of a field or of `each`.
        for fixed in (finding for finding in self.findings if finding.outcome == "fixed"):
            theirs = compile_selectors(fixed.ref.selectors)
            old = lacking[0].old
            if fixed.path and first_matches(theirs, old) == first_matches(finds, old):
                self._record(Finding(ref, "fixed", path=fixed.path))
                return
        self._record(self._search(ref, pages) or Finding(ref, "gone", "it matches nothing"))

    def _page_pairs(self, old: list[Page], new: list[Page], limit: int) -> list[Pair]:
        by_key = {page.key: page for page in old}
        same = sample_evenly([page for page in new if page.key in by_key], limit)
        if not same:
            return paired(list(self._scopes(old[:limit])), list(self._scopes(new[:limit])))
        pairs, size = [], 0
        for page in same:
            scopes = list(self._scopes([by_key[page.key], page]))
            if len(scopes) == 2:
                pairs.append(Pair(*scopes))
                size += len(scopes[1].document.text)
            if size > self.limits.bytes and len(pairs) >= 4:
                break
        return pairs

    def _scopes(self, pages: Sequence[Page]) -> Iterator[Scope]:
        size = 0
        for page in pages:
            with suppress(BadPage):
                scope = page.scope(self._parser)
                root_of(scope)
                yield scope
                if (size := size + len(scope.document.text)) > self.limits.bytes and len(pages) > 2:
                    return

    def _search(self, ref: SelectorRef, pairs: list[Pair]) -> Finding | None:
        try:
            return repair_selector(ref, pairs, self._deadline)
        except TimeoutError:
            return Finding(ref, "unsure", "the search ran out of time")

    def _record(self, finding: Finding | None) -> None:
        if finding:
            self.findings.append(finding)
            if finding.outcome == "fixed" and finding.path:
                self.spec = with_path(self.spec, finding.ref.at, finding.path)


def _no_pages(level: int) -> str:
    what = f"`{'.'.join(['follow'] * level)}` reads" if level else "the source starts at"
    return f"The pages that {what} were not archived, so its selectors were not examined."
