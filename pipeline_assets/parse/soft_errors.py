"""Detects soft errors: 2xx responses that are a block page, an error page or another item.

Cheap signals pick the suspects, and only those are opened again and compared.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from statistics import median
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.records import read_body
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.page_parser import PageParser, ParseJob, page_levels
from pipeline_assets.page_identity.comparison import (
    FieldSummary,
    PageBaseline,
    empty_list_fault,
    item_fault,
    list_fault,
    repeated_soft_error,
)
from pipeline_assets.page_identity.signals import Profile, profile_of
from pipeline_assets.page_identity.url_identity import (
    Redirect,
    keeps_name,
    normalise_url,
    redirect_fault,
)
from pipeline_assets.parse.page_log import Page, PageLog
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.spec import Spec

# It imports Polars, which is slow to load.
if TYPE_CHECKING:
    from pipeline_assets.parse.url_history import UrlHistory

_PEERS = 6
_MIN_PEERS = 2
_USUAL_SHARE = 0.8
# Once this many suspects of one kind in a row are valid, the rest of that kind are not checked.
_ENOUGH_VALID = 25
Faults = Iterator[tuple[Page, str]]


class _NoHistory:
    """Takes the place of a UrlHistory when there is no earlier day."""

    entries = final_urls = filled_fields = is_same_item = MappingProxyType(dict[str, Any]())
    shows_another_item = stand_ins = frozenset[str]()


def mark_soft_errors(
    spec: Spec, crawl: Crawl, masks: Masks, log: PageLog, history: "UrlHistory | None" = None
) -> list[Page]:
    """Sets `failure` on the pages that are soft errors, and returns them."""
    context = _CrawlContext(spec, crawl, masks, history)
    by_host: defaultdict[tuple[str, int], list[Page]] = defaultdict(list)
    for page in log.pages:
        if page.listed is not None:
            by_host[masks.host(page.url), page.depth].append(page)
    found = list(_redirect_faults(context, log))
    for (_, depth), pages in by_host.items():
        if depth != context.deepest or context.has_each:
            found += _ListPages(context, pages).faults(log)
        elif items := [page for page in pages if page.rows]:
            found += _ItemPages(context, items).faults()
    for page, reason in found:
        page.failure = page.failure or reason
    return [page for page, _ in found]


class _CrawlContext:
    """What the source reads from its deepest pages, and the profiles of archived pages."""

    def __init__(
        self, spec: Spec, crawl: Crawl, masks: Masks, history: "UrlHistory | None"
    ) -> None:
        self.is_delta, self.masks = spec.is_delta, masks
        self.history = history or _NoHistory()
        depths = page_levels(spec)
        self.deepest, self.has_each = len(depths) - 1, any(level.each for level in depths[-1])
        fields = {n: f for level in depths[-1] for n, f in level.fields.items() if not f.is_column}
        self.fields = {name for name, field in fields.items() if field.contains is None}
        self.prices = {name for name, field in fields.items() if field.type == "price"}
        known = {*fields, *spec.for_each}
        self.reads_key = all(name in known for choice in spec.key_choices for name in choice)
        self._archive, self._parser = crawl.archive, PageParser(spec, masks)
        self._last: tuple[str, Profile] | None = None

    def profile(self, entry: Entry | None) -> Profile:
        assert entry, "the page was read"
        # A block page is often the same, byte for byte, on thousands of pages in a row.
        if not self._last or self._last[0] != entry.digest:
            page = self._parser.document(ParseJob(entry, 0), read_body(self._archive, entry))
            self._last = entry.digest, profile_of(page)
        return self._last[1]

    def usual(self, pages: Sequence[Page]) -> PageBaseline | None:
        sample_evenly = pages[:: max(len(pages) // _PEERS, 1)][:_PEERS]
        return PageBaseline.of([self.profile(page.entry) for page in sample_evenly])

    def last_entry(self, page: Page) -> Entry | None:
        was_valid = page.url in self.history.final_urls and page.url not in self.history.stand_ins
        return self.history.entries.get(page.entry.key) if page.entry and was_valid else None

    def last_soft_error(self, page: Page) -> Entry | None:
        was_error = page.url in self.history.stand_ins
        return self.history.entries.get(page.entry.key) if page.entry and was_error else None

    def has_shrunk(self, page: Page) -> bool:
        with suppress(PipelineError):
            if page.entry and (earlier := self.last_entry(page)) and earlier.outcome == "ok":
                now, was = (read_body(self._archive, entry) for entry in (page.entry, earlier))
                return len(now) < len(was)
        return False

    def as_usual(self, earlier: Entry | None) -> PageBaseline | None:
        # An earlier day's damage is no reason to fail today.
        with suppress(PipelineError):
            if earlier and earlier.outcome == "ok":
                return PageBaseline.of([self.profile(earlier)])
        return None


def _redirect_faults(context: _CrawlContext, log: PageLog) -> Faults:
    deepest = (page for page in log.pages if page.rows and page.depth == context.deepest)
    if not (moved := [(page, final) for page in deepest if (final := _moved_to(page))]):
        return
    asked = {normalise_url(page.url): page for page in log.pages}
    # Each combination of `for_each` meets the same redirect.
    redirects = {(normalise_url(page.url), normalise_url(final)) for page, final in moved}
    arrivals = Counter(final for _, final in redirects)
    for page, final in moved:
        other = asked.get(normalise_url(final))
        redirect = Redirect(
            page.url,
            final,
            is_same_item=context.history.is_same_item.get(page.url),
            was_so_before=context.history.final_urls.get(page.url) == final,
            ends_at_list=other is not None and other.depth < page.depth,
            is_shared=other is not None or arrivals[normalise_url(final)] > 1,
            gives_own_key=context.reads_key,
        )
        if reason := redirect_fault(redirect):
            yield page, reason


class _ItemPages:
    """One host's detail pages, each of which gives one row."""

    def __init__(self, context: _CrawlContext, pages: list[Page]) -> None:
        self._context, self._history, self._pages = context, context.history, pages
        count = len(pages)
        self._is_site = count > _MIN_PEERS
        empty = Counter(name for page in pages for name in page.empty_fields)
        rare = {name for name, n in empty.items() if n > (1 - _USUAL_SHARE) * count + 1}
        self._usual_fields = context.fields - rare
        self._opening, sharing = Counter(page.opening for page in pages).most_common(1)[0]
        self._has_template = self._is_site and sharing >= max(count / 4, _MIN_PEERS)
        self._size = median(map(_length, pages))
        self._are_unclosed = self._is_site and sum(page.is_unclosed for page in pages) > count / 2

    def faults(self) -> Faults:
        suspects: defaultdict[object, list[tuple[Page, FieldSummary]]] = defaultdict(list)
        others = []
        for page in self._pages:
            if page.url in self._history.shows_another_item:
                yield page, "shows another item of this crawl"
            elif values := self._values_if_suspect(page):
                suspects[page.opening, page.is_unclosed, values].append((page, values))
            else:
                others.append(page)
        usual = self._context.usual(self._peers(others)) if suspects else None
        for alike in suspects.values():
            valid = 0
            # Smallest first, since an error page is usually smaller than the real one.
            for page, values in sorted(alike, key=lambda pair: _length(pair[0])):
                if reason := self._fault(page, values, usual):
                    yield page, reason
                if (valid := 0 if reason else valid + 1) == _ENOUGH_VALID:
                    break

    def _fault(self, page: Page, values: FieldSummary, usual: PageBaseline | None) -> str:
        context = self._context
        profile = context.profile(page.entry)
        reason = item_fault(profile, values, usual or context.as_usual(context.last_entry(page)))
        if not (reason or usual) and (
            error_page := context.as_usual(context.last_soft_error(page))
        ):
            return repeated_soft_error(profile, values, error_page)
        if not (reason and usual) or values.wording or values.lacks or page.is_unclosed:
            return reason
        # A product may have a template of its own, and have had it yesterday too.
        before = context.as_usual(context.last_entry(page))
        return "" if before and before.template == profile.template else reason

    def _values_if_suspect(self, page: Page) -> FieldSummary | None:
        same, final = self._history.is_same_item.get(page.url), _moved_to(page)
        is_usual_size = self._size / 2 <= _length(page) <= self._size * 2
        is_odd = page.opening != self._opening or not is_usual_size
        is_cut = page.is_unclosed and not self._are_unclosed and (self._is_site or same is not None)
        is_plain = not (page.wording or page.empty_fields or is_cut or final or is_odd)
        if is_plain and same is not False and (same or self._has_template):
            return None
        expected = self._usual_fields
        if page.empty_fields:
            expected = self._history.filled_fields.get(page.url, expected)
        lacks = len(expected.intersection(page.empty_fields)) / (len(expected) or 1)
        has_price = not self._context.prices.issubset(page.empty_fields)
        is_thin = lacks >= 0.5 and (not same or is_odd or not self._is_site)
        is_new = not same and (
            final or same is False or (is_odd if self._has_template else not has_price)
        )
        if same is None and final and self._has_template and not keeps_name(page.url, final):
            same = False
        is_suspect = page.wording or is_cut or is_thin or is_new
        return FieldSummary(lacks, has_price, page.wording, same) if is_suspect else None

    def _peers(self, others: list[Page]) -> list[Page]:
        """The pages that show what a normal one looks like. Empty if most are identical."""
        pages, prices = self._pages, self._context.prices
        if len(others) < max(_MIN_PEERS, len(pages) / 10):
            bodies = {page.entry.digest for page in pages if page.entry}
            is_varied = len(bodies) > max(len(pages) / 2, _MIN_PEERS)
            priced = [p for p in pages if not (p.wording and prices.issubset(p.empty_fields))]
            others = priced if is_varied else []
        fewest = min((len(page.empty_fields) for page in others), default=0)
        fullest = [page for page in others if len(page.empty_fields) == fewest]
        chosen = fullest if len(fullest) >= _PEERS else others
        return chosen if len(chosen) >= _MIN_PEERS else []


class _ListPages:
    """One host's list pages at one depth."""

    def __init__(self, context: _CrawlContext, pages: list[Page]) -> None:
        self._context, self._pages = context, pages
        full = [page for page in pages if page.listed and not (page.wording or page.is_unclosed)]
        self._opening = Counter(page.opening for page in full).most_common(1)[0][0] if full else 0
        self._has_template = len(full) > _MIN_PEERS
        self._peers = [page for page in full if page.opening == self._opening]

    def faults(self, log: PageLog) -> Faults:
        context = self._context
        for page in self._pages:
            pages = log.lists[page.list or 0].pages
            is_odd = page.wording or (self._has_template and page.opening != self._opening)
            if not page.listed:
                is_past_end = pages > 0 or not context.is_delta
                profile = context.profile(page.entry)
                reason = empty_list_fault(profile, self._reference(page), is_past_end)
            elif is_odd or (page.is_unclosed and pages == 1 and self._may_be_cut(page)):
                usual = self._reference(page)
                reason = list_fault(context.profile(page.entry), usual, pages == 1) if usual else ""
            else:
                continue
            if reason:
                yield page, reason

    def _may_be_cut(self, page: Page) -> bool:
        """A lone file may have changed how it ends, but then it need not have become smaller."""
        return bool(self._peers) or self._context.has_shrunk(page)

    def _reference(self, page: Page) -> PageBaseline | None:
        context = self._context
        if usual := self._usual or context.as_usual(context.last_entry(page)):
            return usual
        if page.depth > 0 or not context.history.final_urls:
            return None
        # A dated start has another URL each day.
        host = context.masks.host(page.url)
        entries = context.history.entries.values()
        on_host = (entry for entry in entries if context.masks.host(entry.url) == host)
        return context.as_usual(next(on_host, None))

    @cached_property
    def _usual(self) -> PageBaseline | None:
        return self._context.usual(self._peers)


def _moved_to(page: Page) -> str:
    final = page.entry.url if page.entry and not page.entry.made_a_choice else page.url
    return "" if final == page.url or normalise_url(final) == normalise_url(page.url) else final


def _length(page: Page) -> int:
    return page.entry.body_size if page.entry else 0
