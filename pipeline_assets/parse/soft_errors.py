"""Finding the pages of a crawl that stand in for the ones that were asked for.

Cheap signs pick the suspects, and only those are opened again and compared.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from statistics import median
from types import MappingProxyType
from typing import Any, Protocol

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.segments import read_body
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.page_parser import PageParser, ParseJob, page_levels
from pipeline_assets.page_identity.comparison import (
    Usual,
    Values,
    empty_list_fault,
    item_fault,
    lasting_fault,
    list_fault,
)
from pipeline_assets.page_identity.signals import Profile, profile_of
from pipeline_assets.page_identity.url_identity import (
    Redirect,
    keeps_name,
    plain_address,
    redirect_fault,
)
from pipeline_assets.parse.page_log import Page, PageLog
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.spec import Spec

_PEERS = 6
_FEWEST_PEERS = 2
_USUAL_SHARE = 0.8
# Once this many suspects of one kind in a row are sound, so are the rest of that kind.
_ENOUGH_SOUND = 25
Faults = Iterator[tuple[Page, str]]


class Past(Protocol):
    """What the last good day knows of each URL that gave a row."""

    @property
    def entries(self) -> Mapping[str, Entry]: ...

    @property
    def final_urls(self) -> Mapping[str, str | None]: ...

    @property
    def filled_fields(self) -> Mapping[str, set[str]]: ...

    @property
    def is_same_item(self) -> Mapping[str, bool]: ...

    @property
    def shows_another_item(self) -> Set[str]: ...

    @property
    def stand_ins(self) -> Set[str]: ...


class _NoPast:
    entries = final_urls = filled_fields = is_same_item = MappingProxyType(dict[str, Any]())
    shows_another_item = stand_ins = frozenset[str]()


def fail_stand_ins(
    spec: Spec, crawl: Crawl, masks: Masks, log: PageLog, past: Past | None = None
) -> list[Page]:
    """Sets their `failure`, and returns them."""
    crawled = _Crawled(spec, crawl, masks, past or _NoPast())
    by_host: defaultdict[tuple[str, int], list[Page]] = defaultdict(list)
    for page in log.pages:
        if page.listed is not None:
            by_host[masks.host(page.url), page.depth].append(page)
    found = list(_redirect_faults(crawled, log))
    for (_, depth), pages in by_host.items():
        if depth != crawled.deepest or crawled.has_each:
            found += _ListPages(crawled, pages).faults(log)
        elif items := [page for page in pages if page.rows]:
            found += _ItemPages(crawled, items).faults()
    for page, why in found:
        page.failure = page.failure or why
    return [page for page, _ in found]


class _Crawled:
    """What the source reads from its deepest pages, and the profiles of archived pages."""

    def __init__(self, spec: Spec, crawl: Crawl, masks: Masks, past: Past) -> None:
        self.is_delta, self.past, self.masks = spec.is_delta, past, masks
        depths = page_levels(spec)
        self.deepest, self.has_each = len(depths) - 1, any(level.each for level in depths[-1])
        fields = {n: f for level in depths[-1] for n, f in level.fields.items() if not f.is_column}
        self.fields = {name for name, own in fields.items() if own.contains is None}
        self.prices = {name for name, own in fields.items() if own.type == "price"}
        self.reads_key = all(name in fields for choice in spec.key_choices for name in choice)
        self._archive, self._reader = crawl.archive, PageParser(spec, masks)
        self._last: tuple[str, Profile] | None = None

    def profile(self, entry: Entry | None) -> Profile:
        assert entry, "the page was read"
        # A wall is often the same, byte for byte, on thousands of pages in a row.
        if not self._last or self._last[0] != entry.digest:
            page = self._reader.document(ParseJob(entry, 0), read_body(self._archive, entry))
            self._last = entry.digest, profile_of(page)
        return self._last[1]

    def usual(self, pages: Sequence[Page]) -> Usual | None:
        spread = pages[:: max(len(pages) // _PEERS, 1)][:_PEERS]
        return Usual.of([self.profile(own.entry) for own in spread])

    def last_entry(self, page: Page) -> Entry | None:
        was_sound = page.url in self.past.final_urls and page.url not in self.past.stand_ins
        return self.past.entries.get(page.entry.key) if page.entry and was_sound else None

    def last_stand_in(self, page: Page) -> Entry | None:
        was_other = page.url in self.past.stand_ins
        return self.past.entries.get(page.entry.key) if page.entry and was_other else None

    def has_shrunk(self, page: Page) -> bool:
        with suppress(PipelineError):
            if page.entry and (earlier := self.last_entry(page)) and earlier.outcome == "ok":
                now, was = (read_body(self._archive, own) for own in (page.entry, earlier))
                return len(now) < len(was)
        return False

    def as_usual(self, earlier: Entry | None) -> Usual | None:
        # An earlier day's damage is no reason to fail today.
        with suppress(PipelineError):
            if earlier and earlier.outcome == "ok":
                return Usual.of([self.profile(earlier)])
        return None


def _redirect_faults(crawled: _Crawled, log: PageLog) -> Faults:
    deepest = (page for page in log.pages if page.rows and page.depth == crawled.deepest)
    if not (moved := [(page, final) for page in deepest if (final := _moved_to(page))]):
        return
    asked = {plain_address(page.url): page for page in log.pages}
    arrivals = Counter(plain_address(final) for _, final in moved)
    for page, final in moved:
        other = asked.get(plain_address(final))
        redirect = Redirect(
            page.url,
            final,
            is_same_item=crawled.past.is_same_item.get(page.url),
            was_so_before=crawled.past.final_urls.get(page.url) == final,
            ends_at_list=other is not None and other.depth < page.depth,
            is_shared=other is not None or arrivals[plain_address(final)] > 1,
            gives_own_key=crawled.reads_key,
        )
        if why := redirect_fault(redirect):
            yield page, why


class _ItemPages:
    """One host's pages that are each their own row."""

    def __init__(self, crawled: _Crawled, pages: list[Page]) -> None:
        self._crawled, self._past, self._pages = crawled, crawled.past, pages
        count = len(pages)
        self._is_site = count > _FEWEST_PEERS
        empty = Counter(name for page in pages for name in page.empty_fields)
        rare = {name for name, n in empty.items() if n > (1 - _USUAL_SHARE) * count + 1}
        self._usual_fields = crawled.fields - rare
        self._opening, sharing = Counter(page.opening for page in pages).most_common(1)[0]
        self._has_template = self._is_site and sharing >= max(count / 4, _FEWEST_PEERS)
        self._size = median(map(_length, pages))
        self._are_unclosed = self._is_site and sum(own.is_unclosed for own in pages) > count / 2

    def faults(self) -> Faults:
        suspects: defaultdict[object, list[tuple[Page, Values]]] = defaultdict(list)
        others = []
        for page in self._pages:
            if page.url in self._past.shows_another_item:
                yield page, "shows another item of this crawl"
            elif values := self._values_if_suspect(page):
                suspects[page.opening, page.is_unclosed, values].append((page, values))
            else:
                others.append(page)
        usual = self._crawled.usual(self._peers(others)) if suspects else None
        for alike in suspects.values():
            sound = 0
            # What stands in for a page is mostly smaller than it.
            for page, values in sorted(alike, key=lambda pair: _length(pair[0])):
                if why := self._fault(page, values, usual):
                    yield page, why
                if (sound := 0 if why else sound + 1) == _ENOUGH_SOUND:
                    break

    def _fault(self, page: Page, values: Values, usual: Usual | None) -> str:
        crawled = self._crawled
        profile = crawled.profile(page.entry)
        why = item_fault(profile, values, usual or crawled.as_usual(crawled.last_entry(page)))
        if not (why or usual) and (stand_in := crawled.as_usual(crawled.last_stand_in(page))):
            return lasting_fault(profile, values, stand_in)
        if not (why and usual) or values.wording or values.lacks or page.is_unclosed:
            return why
        # A product may have a template of its own, and have had it yesterday too.
        before = crawled.as_usual(crawled.last_entry(page))
        return "" if before and before.template == profile.template else why

    def _values_if_suspect(self, page: Page) -> Values | None:
        same, final = self._past.is_same_item.get(page.url), _moved_to(page)
        is_odd = (
            page.opening != self._opening or not self._size / 2 <= _length(page) <= self._size * 2
        )
        is_cut = page.is_unclosed and not self._are_unclosed and (self._is_site or same is not None)
        is_plain = not (page.wording or page.empty_fields or is_cut or final or is_odd)
        if is_plain and same is not False and (same or self._has_template):
            return None
        expected = self._usual_fields
        if page.empty_fields:
            expected = self._past.filled_fields.get(page.url, expected)
        lacks = len(expected.intersection(page.empty_fields)) / (len(expected) or 1)
        has_price = not self._crawled.prices.issubset(page.empty_fields)
        is_thin = lacks >= 0.5 and (not same or is_odd or not self._is_site)
        is_new = not same and (
            final or same is False or (is_odd if self._has_template else not has_price)
        )
        if same is None and final and self._has_template and not keeps_name(page.url, final):
            same = False
        is_suspect = page.wording or is_cut or is_thin or is_new
        return Values(lacks, has_price, page.wording, same) if is_suspect else None

    def _peers(self, others: list[Page]) -> list[Page]:
        """What most of a host's pages share is no wall's doing, unless they all say the same."""
        pages, prices = self._pages, self._crawled.prices
        if len(others) < max(_FEWEST_PEERS, len(pages) / 10):
            bodies = {page.entry.digest for page in pages if page.entry}
            is_varied = len(bodies) > max(len(pages) / 2, _FEWEST_PEERS)
            sells = [
                own for own in pages if not (own.wording and prices.issubset(own.empty_fields))
            ]
            others = sells if is_varied else []
        fewest = min((len(page.empty_fields) for page in others), default=0)
        fullest = [page for page in others if len(page.empty_fields) == fewest]
        chosen = fullest if len(fullest) >= _PEERS else others
        return chosen if len(chosen) >= _FEWEST_PEERS else []


class _ListPages:
    """One host's list pages at one depth."""

    def __init__(self, crawled: _Crawled, pages: list[Page]) -> None:
        self._crawled, self._pages = crawled, pages
        full = [page for page in pages if page.listed and not (page.wording or page.is_unclosed)]
        self._opening = Counter(page.opening for page in full).most_common(1)[0][0] if full else 0
        self._has_template = len(full) > _FEWEST_PEERS
        self._peers = [page for page in full if page.opening == self._opening]

    def faults(self, log: PageLog) -> Faults:
        crawled = self._crawled
        for page in self._pages:
            pages = log.lists[page.list or 0].pages
            is_odd = page.wording or (self._has_template and page.opening != self._opening)
            if not page.listed:
                is_past_end = pages > 0 or not crawled.is_delta
                why = empty_list_fault(
                    crawled.profile(page.entry), self._reference(page), is_past_end
                )
            elif is_odd or (page.is_unclosed and pages == 1 and self._may_be_cut(page)):
                usual = self._reference(page)
                why = list_fault(crawled.profile(page.entry), usual, pages == 1) if usual else ""
            else:
                continue
            if why:
                yield page, why

    def _may_be_cut(self, page: Page) -> bool:
        """A lone file may have changed how it ends, but then it need not have become smaller."""
        return bool(self._peers) or self._crawled.has_shrunk(page)

    def _reference(self, page: Page) -> Usual | None:
        crawled = self._crawled
        if usual := self._usual or crawled.as_usual(crawled.last_entry(page)):
            return usual
        if page.depth > 0 or not crawled.past.final_urls:
            return None
        # A dated start has another URL each day.
        host = crawled.masks.host(page.url)
        on_host = (
            own for own in crawled.past.entries.values() if crawled.masks.host(own.url) == host
        )
        return crawled.as_usual(next(on_host, None))

    @cached_property
    def _usual(self) -> Usual | None:
        return self._crawled.usual(self._peers)


def _moved_to(page: Page) -> str:
    final = page.entry.url if page.entry else page.url
    return "" if final == page.url or plain_address(final) == plain_address(page.url) else final


def _length(page: Page) -> int:
    return page.entry.length if page.entry else 0
