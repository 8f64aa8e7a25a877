"""The walk over the archive: every row that a crawl's pages give, with what it inherits."""

from collections import deque
from collections.abc import Callable, Iterator

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.rows import EMPTY, FAULTS, LINKS, Row, inherit, note
from pipeline_assets.parse.page_log import NEVER_ARCHIVED, Page, PageLog
from pipeline_assets.project.progress import Progress
from pipeline_assets.sources.spec import Spec
from pipeline_assets.walk.listings import Listing
from pipeline_assets.walk.reading import SITEMAP, Job, Reading, page_levels
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.route import Route, Visit

PARENT = "_parent"


class Replay:
    def __init__(self, spec: Spec, crawl: Crawl, readings: Readings, progress: Progress) -> None:
        self.log = PageLog()
        manifest = crawl.manifest()
        is_delta = manifest.kind == "delta"
        self._route = Route(spec, crawl.seeds(), readings.masks, is_delta, is_replay=True)
        self._has_ended = manifest.reached_its_end
        self._is_imported = manifest.imported_from is not None
        self._entries = crawl.entries()
        self._readings = readings
        self._progress = progress
        self._lists = [name for name, own in spec.all_fields.items() if own.many]
        self._has_each = [any(level.each for level in levels) for levels in page_levels(spec)]
        self._rows = 0

    def rows(self) -> Iterator[Row]:
        """A depth at a time, so that all of a page's parents are known before it is read."""
        waiting: dict[int, deque[Visit]] = {
            depth: deque() for depth in range(SITEMAP, self._route.deepest + 1)
        }
        starts = self._route.starts()
        for visit in starts:
            waiting[visit.depth].append(visit)
        self._readings.prepare(self._all_at_once(starts))
        from_above: dict[str, Row] = {}
        for depth, queue in waiting.items():
            for_below: dict[str, Row] = {}
            for visit, entry, reading in self._pages(queue, lambda v: waiting[v.depth].append(v)):
                if depth == SITEMAP:
                    continue
                parent = from_above.get(visit.first_key)
                stamp = {"_url": visit.request.url, "_fetched_at": entry.fetched_at}
                page = self.log.pages[-1]
                page.first_row = self._rows
                for own in reading.rows:
                    row = inherit(parent, own) if parent else own
                    if depth == self._route.deepest or self._is_dead_end(
                        row, entry, depth, for_below
                    ):
                        row.update(stamp)
                        page.rows += 1
                        yield row
                self._rows += page.rows
            from_above = for_below
            for listing in self.log.lists.values():
                listing.seen.clear()

    def last_pages(self) -> Iterator[Job]:
        """In place of `rows`: the pages that the walk does not have to read in order to go on."""
        queue = deque(starts := self._route.starts())
        if jobs := self._all_at_once(starts):
            yield from jobs
            return
        while queue:
            visit = queue.popleft()
            if (entry := self._entries.get(visit.request.key)) and entry.outcome == "ok":
                job = self._route.job(visit, entry)
                if not self._route.gives_links(visit):
                    yield job
                elif not self._route.failure(visit, entry, reading := self._readings.read(job)):
                    queue += self._route.onward(visit, entry, reading)

    def _all_at_once(self, starts: list[Visit]) -> list[Job]:
        """Paging finds one page at a time. With a single depth, all can be read before it does."""
        if self._route.deepest > 0 or any(v.seed.sitemap or v.seed.rows for v in starts):
            return []
        archived = (entry for entry in self._entries.values() if entry.outcome == "ok")
        return [self._route.job(starts[0], entry) for entry in archived]

    def _pages(
        self, queue: deque[Visit], add: Callable[[Visit], None]
    ) -> Iterator[tuple[Visit, Entry, Reading]]:
        """The pages at one depth that have content; `add` hears of those that they lead to."""
        unprepared = 0
        first_pages: dict[str, int] = {}
        while queue:
            if unprepared == 0:
                unprepared = len(queue)
                found = ((visit, self._entries.get(visit.request.key)) for visit in queue)
                self._readings.prepare(
                    self._route.job(visit, entry)
                    for visit, entry in found
                    if entry and entry.outcome == "ok"
                )
            visit, unprepared = queue.popleft(), unprepared - 1
            entry = self._entries.get(visit.request.key)
            reading = None
            if entry and entry.outcome == "ok":
                reading = self._readings.read(self._route.job(visit, entry))
            if entry is None and self._may_be_left_out(visit):
                continue
            failure = self._route.failure(visit, entry, reading) if entry else NEVER_ARCHIVED
            for onward in (
                self._route.onward(visit, entry, reading) if entry and not failure else ()
            ):
                onward.parent = len(self.log.pages)
                add(onward)
            if visit.via == "probe":
                continue
            page = self._logged(visit, entry, failure, first_pages)
            if entry and reading and not failure:
                has_looks = reading.kind == "html" or (
                    reading.kind == "json" and not reading.paging
                )
                if has_looks and visit.depth != SITEMAP and not self._route.expects(visit):
                    _note_signs(page, reading, self._has_each[visit.depth])
                if self._route.gives_rows(visit, entry, reading):
                    self._reject_row_at_cut(visit, reading)
                    yield visit, entry, reading

    def _may_be_left_out(self, visit: Visit) -> bool:
        """Whether the crawl may have had its reasons not to ask for this page."""
        is_branch = visit.listing and visit.listing.has_branches and not self._is_imported
        return visit.via == "probe" or (self._has_ended and bool(visit.is_tentative or is_branch))

    def _logged(
        self, visit: Visit, entry: Entry | None, failure: str, first_pages: dict[str, int]
    ) -> Page:
        pages, first = self.log.pages, None
        if self._route.is_list(visit):
            first = first_pages.setdefault(visit.first_key, len(pages))
            self.log.lists.setdefault(first, visit.listing or Listing(visit.first_key))
        # Another tool's crawl may have lost a page. Ours lacks pages only if it was cut short
        # or followed other links, and then nothing says how much is missing.
        is_needed = (entry is None and not self._is_imported) or (
            first is not None and self._route.breaks_list(visit)
        )
        pages.append(
            Page(visit.request.url, entry, visit.depth, visit.parent, first, failure, is_needed)
        )
        if len(pages) % 200 == 0:
            self._progress("parsing", len(pages), self._route.discovered)
        return pages[-1]

    def _reject_row_at_cut(self, visit: Visit, reading: Reading) -> None:
        listing = visit.listing
        is_cut = reading.is_unclosed and listing and listing.unclosed_pages < listing.pages
        if is_cut and reading.rows and self._has_each[visit.depth]:
            note(reading.rows[-1], FAULTS, "the page is cut short, perhaps within this row")

    def _is_dead_end(self, row: Row, entry: Entry, depth: int, for_below: dict[str, Row]) -> bool:
        """Hand the row's values down its links. A listed row that has none goes to quarantine."""
        links = row.pop(LINKS)
        followed = [url for url in links if self._route.allows(url, entry.url)]
        self.log.links_off_site += len(links) - len(followed)
        row[PARENT] = entry.url
        for url in followed:
            for_below[url] = self._merged(for_below[url], row) if url in for_below else row
        if followed or not self._has_each[depth]:
            return False
        off_site = "its link leads to another host, which `fetch.hosts` does not list"
        note(row, FAULTS, off_site if links else "`link` matches nothing in this row")
        return True

    def _merged(self, *parents: Row) -> Row:
        first, second = sorted(parents, key=lambda parent: parent[PARENT])
        lists = (name for name in self._lists if name in first)
        return first | {name: list(dict.fromkeys(first[name] + second[name])) for name in lists}


def _note_signs(page: Page, reading: Reading, has_each: bool) -> None:
    page.listed, page.wording = reading.listed, reading.wording
    page.opening, page.is_unclosed = reading.opening, reading.is_unclosed
    if reading.rows and not has_each:
        page.empty_fields = tuple(reading.rows[0].get(EMPTY, ()))
