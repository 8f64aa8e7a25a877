"""A crawl's archived pages, by depth, read without touching any cache."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry, Response
from pipeline_assets.archive.records import read_body
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import SITEMAP, PageParser, ParsedPage, ParseJob
from pipeline_assets.sources.spec import Spec

_Item = TypeVar("_Item")
# Pages are read until they have given this many rows.
_ENOUGH_ROWS = 5000
# However many rows they have, it takes a few pages to distinguish `next` from a link to page 2.
_MIN_PAGES_WALKED = 4


@dataclass(frozen=True)
class Page:
    job: ParseJob
    body: Callable[[], bytes]

    @property
    def key(self) -> str:
        return self.job.entry.key

    def scope(self, parser: PageParser) -> Scope:
        rows = self.job.watchlist_rows
        return Scope(parser.document(self.job, self.body()), rows[0] if rows else {})

    def read(self, reader: PageParser) -> ParsedPage:
        return reader.read(self.job, self.body())

    def as_fetched(self, response: Response) -> "Page":
        kind = response.header("content-type")
        entry = Entry(self.key, "ok", timestamp(), response.url, content_type=kind)
        return Page(replace(self.job, entry=entry), lambda: response.body)


class ArchivedCrawl:
    def __init__(self, crawl: Crawl, masks: Masks, max_entries: int | None = None) -> None:
        self.crawl = crawl
        self._masks = masks
        self.entries = crawl.entries(max_entries)

    def counterpart(self, page: Page) -> Page | None:
        """This crawl's answer to the same request."""
        entry = self.entries.get(page.key)
        return self._page(replace(page.job, entry=entry)) if entry and _has_body(entry) else None

    def walk(self, spec: Spec, limit: int) -> dict[int, list[Page]]:
        """Up to `limit` pages at each depth, in the order in which the source reaches them.

        A depth whose pages must be read for their links ends sooner, once it has enough rows.
        """
        parser = PageParser(spec, self._masks)
        frontier = Frontier(spec, self.crawl.seeds(), self._masks, spec.is_delta, limit)
        pages: dict[int, list[Page]] = defaultdict(list)
        waiting = deque(frontier.starts())
        rows: Counter[int] = Counter()
        while waiting:
            visit = waiting.popleft()
            if rows[visit.depth] >= _ENOUGH_ROWS and len(pages[visit.depth]) >= _MIN_PAGES_WALKED:
                continue
            if (entry := self.entries.get(visit.request.key)) and _has_body(entry):
                page = self._page(frontier.job(visit, entry))
                pages[visit.depth].append(page)
                if frontier.gives_links(visit):
                    parsed_page = page.read(parser)
                    # A sitemap's rows are URLs, of which `match` may want none.
                    rows[visit.depth] += 0 if visit.depth == SITEMAP else len(parsed_page.rows)
                    if not frontier.failure(visit, entry, parsed_page):
                        waiting += frontier.next_visits(visit, entry, parsed_page)
        return pages

    def _page(self, job: ParseJob) -> Page:
        return Page(job, partial(read_body, self.crawl.archive, job.entry))


def sampled(
    pages: Iterable[Page], read: Callable[[Page], ParsedPage]
) -> Iterator[tuple[Page, ParsedPage]]:
    """The first pages with their parse results, until there are enough rows."""
    rows = 0
    for page in pages:
        yield page, (parsed_page := read(page))
        if (rows := rows + len(parsed_page.rows)) >= _ENOUGH_ROWS:
            return


def sample_evenly(items: Sequence[_Item], limit: int) -> list[_Item]:
    """Evenly spaced, with the first and the last."""
    if len(items) <= limit:
        return list(items)
    return [items[n * (len(items) - 1) // max(limit - 1, 1)] for n in range(limit)]


def _has_body(entry: Entry) -> bool:
    return entry.outcome == "ok"
