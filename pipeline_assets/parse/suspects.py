"""Finding the pages of a crawl that stand in for the ones that were asked for.

Cheap signs pick the suspects, and only those are opened again and compared.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import median
from types import MappingProxyType
from typing import Any, Protocol

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.segments import read_body
from pipeline_assets.extract.urls import Masks
from pipeline_assets.page_identity.addresses import Redirect, plain_address, redirect_fault
from pipeline_assets.page_identity.comparison import (
    Usual,
    Values,
    empty_list_fault,
    item_fault,
    list_fault,
)
from pipeline_assets.page_identity.signs import Profile, profile_of
from pipeline_assets.parse.page_log import Page, PageLog
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.spec import Spec
from pipeline_assets.walk.reading import Job, PageReader, page_levels

_PEERS = 6
_FEWEST_PEERS = 2
_USUAL_SHARE = 0.8
# Once this many suspects of one kind in a row are sound, so are the rest of that kind.
_ENOUGH_SOUND = 25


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


class _NoPast:
    entries = final_urls = filled_fields = is_same_item = MappingProxyType(dict[str, Any]())


def fail_stand_ins(
    spec: Spec, crawl: Crawl, masks: Masks, log: PageLog, past: Past | None = None
) -> list[Page]:
    """Sets their `failure`, and returns them."""
    inspector = _Inspector(spec, crawl, masks, past or _NoPast())
    by_site: defaultdict[tuple[str, int], list[Page]] = defaultdict(list)
    for page in log.pages:
        if page.listed is not None:
            by_site[masks.host(page.url), page.depth].append(page)
    found = list(inspector.redirect_faults(log))
    for pages in by_site.values():
        if not inspector.is_own_row(pages[0]):
            found += inspector.list_faults(pages, log)
        elif items := [page for page in pages if page.rows]:
            found += inspector.item_faults(items)
    for page, why in found:
        page.failure = page.failure or why
    return [page for page, _ in found]


class _Inspector:
    def __init__(self, spec: Spec, crawl: Crawl, masks: Masks, past: Past) -> None:
        self._spec, self._crawl, self._past = spec, crawl, past
        self._masks = masks
        self._reader = PageReader(spec, masks)
        depths = page_levels(spec)
        self._deepest = len(depths) - 1
        self._has_each = any(level.each for level in depths[-1])
        fields = {n: f for level in depths[-1] for n, f in level.fields.items() if not f.is_column}
        self._fields = {name for name, own in fields.items() if own.contains is None}
        self._prices = {name for name, own in fields.items() if own.type == "price"}
        self._reads_key = all(name in fields for choice in spec.key_choices for name in choice)
        self._profiles: dict[str, Profile] = {}

    def is_own_row(self, page: Page) -> bool:
        return page.depth == self._deepest and not self._has_each

    def redirect_faults(self, log: PageLog) -> Iterator[tuple[Page, str]]:
        moved = [
            (page, page.entry.url)
            for page in log.pages
            if page.entry
            and page.entry.url != page.url
            and page.rows
            and page.depth == self._deepest
        ]
        moved = [(p, final) for p, final in moved if plain_address(p.url) != plain_address(final)]
        if not moved:
            return
        asked = {plain_address(page.url): page for page in log.pages}
        arrivals = Counter(plain_address(final) for _, final in moved)
        for page, final in moved:
            other = asked.get(plain_address(final))
            redirect = Redirect(
                page.url,
                final,
                is_same_item=self._past.is_same_item.get(page.url),
                was_so_before=self._past.final_urls.get(page.url) == final,
                ends_at_list=other is not None and other.depth < page.depth,
                is_shared=other is not None or arrivals[plain_address(final)] > 1,
                gives_own_key=self._reads_key,
            )
            if why := redirect_fault(redirect):
                yield page, why

    def item_faults(self, pages: list[Page]) -> Iterator[tuple[Page, str]]:
        empty = Counter(name for page in pages for name in page.empty_fields)
        is_site = len(pages) > _FEWEST_PEERS
        usual_fields = {
            n
            for n in self._fields
            if not is_site or empty[n] <= (1 - _USUAL_SHARE) * len(pages) + 1
        }
        opening, sharing = Counter(page.opening for page in pages).most_common(1)[0]
        has_template = is_site and sharing >= max(len(pages) / 4, _FEWEST_PEERS)
        size = median(_length(page) for page in pages)
        is_mostly_unclosed = is_site and sum(page.is_unclosed for page in pages) > len(pages) / 2
        suspects: defaultdict[object, list[tuple[Page, Values]]] = defaultdict(list)
        others = []
        for page in pages:
            same = self._past.is_same_item.get(page.url)
            is_odd = not has_template or (
                page.opening != opening or not size / 2 <= _length(page) <= size * 2
            )
            is_cut = page.is_unclosed and not is_mostly_unclosed and (is_site or same is not None)
            is_moved = page.entry is not None and page.entry.url != page.url
            if page.wording or page.empty_fields or is_odd or is_cut or is_moved or same is False:
                values = self._values(page, usual_fields, same)
                is_thin = values.lacks >= 0.5 and (
                    not same or page.opening != opening or not is_site
                )
                is_new = not same and (
                    is_moved or same is False or (is_odd and not values.has_price)
                )
                if page.wording or is_cut or is_thin or is_new:
                    suspects[page.opening, page.is_unclosed, values].append((page, values))
                    continue
            others.append(page)
        if not suspects:
            return
        peers = self._peers(pages, others)
        usual = Usual.of([self._profile(own.entry) for own in peers]) if peers else None
        for alike in suspects.values():
            sound = 0
            # What stands in for a page is mostly smaller than it.
            for page, values in sorted(alike, key=lambda pair: _length(pair[0])):
                if sound == _ENOUGH_SOUND:
                    break
                own_past = None if usual else self._last_copy(page)
                why = item_fault(self._profile(page.entry), values, usual or own_past)
                sound = 0 if why else sound + 1
                if why:
                    yield page, why

    def list_faults(self, pages: list[Page], log: PageLog) -> Iterator[tuple[Page, str]]:
        full = [page for page in pages if page.listed and not (page.wording or page.is_unclosed)]
        opening = Counter(page.opening for page in full).most_common(1)
        usual: Usual | None = None
        is_known = False
        for page in pages:
            is_only_page = log.lists[page.list or 0].pages == 1
            is_cut = page.is_unclosed and page.listed and is_only_page
            is_odd = page.wording or (len(full) > _FEWEST_PEERS and page.opening != opening[0][0])
            if page.listed and not (is_cut or is_odd):
                continue
            if not is_known:
                peers = [own for own in full if own.opening == opening[0][0]]
                usual, is_known = (
                    Usual.of([self._profile(own.entry) for own in _spread(peers)]),
                    True,
                )
            reference = usual or self._last_copy(page) or self._last_list(page)
            profile = self._profile(page.entry)
            if not page.listed:
                is_past_end = log.lists[page.list or 0].pages > 0 or not self._spec.is_delta
                why = empty_list_fault(profile, reference, is_past_end)
            else:
                why = list_fault(profile, reference, is_only_page) if reference else ""
            if why:
                yield page, why

    def _values(self, page: Page, usual_fields: set[str], same: bool | None) -> Values:
        expected = usual_fields
        if page.empty_fields and page.url in self._past.filled_fields:
            expected = self._past.filled_fields[page.url]
        lacks = len(expected.intersection(page.empty_fields)) / (len(expected) or 1)
        return Values(lacks, not self._prices.issubset(page.empty_fields), page.wording, same)

    def _peers(self, pages: list[Page], others: list[Page]) -> list[Page]:
        """What most of a site's pages share is no wall's doing, unless they all say the same."""
        if len(others) < max(_FEWEST_PEERS, len(pages) / 10):
            bodies = {page.entry.digest for page in pages if page.entry}
            is_varied = len(bodies) > max(len(pages) / 2, _FEWEST_PEERS)
            sells = (p for p in pages if not self._prices.issubset(p.empty_fields) or not p.wording)
            others = list(sells) if is_varied else []
        fewest = min((len(page.empty_fields) for page in others), default=0)
        fullest = [page for page in others if len(page.empty_fields) == fewest]
        chosen = fullest if len(fullest) >= _PEERS else others
        return _spread(chosen) if len(chosen) >= _FEWEST_PEERS else []

    def _profile(self, entry: Entry | None) -> Profile:
        assert entry, "the page was read"
        if entry.digest not in self._profiles:
            if len(self._profiles) > 100:
                self._profiles.clear()
            body = read_body(self._crawl.archive, entry)
            self._profiles[entry.digest] = profile_of(self._reader.document(Job(entry, 0), body))
        return self._profiles[entry.digest]

    def _last_copy(self, page: Page) -> Usual | None:
        was_sound = page.url in self._past.final_urls and page.entry
        return self._as_usual(
            self._past.entries.get(page.entry.key) if was_sound and page.entry else None
        )

    def _last_list(self, page: Page) -> Usual | None:
        """The last good crawl's first page on that host, which a dated start names otherwise."""
        if page.depth > 0 or not self._past.final_urls:
            return None
        host = self._masks.host(page.url)
        entries = self._past.entries.values()
        return self._as_usual(next((e for e in entries if self._masks.host(e.url) == host), None))

    def _as_usual(self, entry: Entry | None) -> Usual | None:
        # An earlier day's damage is no reason to fail today.
        with suppress(PipelineError):
            if entry and entry.outcome == "ok":
                return Usual.of([self._profile(entry)])
        return None


def _length(page: Page) -> int:
    return page.entry.length if page.entry else 0


def _spread(pages: Sequence[Page]) -> list[Page]:
    return list(pages[:: max(len(pages) // _PEERS, 1)][:_PEERS])
