"""The walk over the archive: every row that a crawl's pages give, with what it inherits."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.rows import FAULTS, LINKS, Row, inherit, note
from pipeline_assets.project.progress import Progress
from pipeline_assets.sources.spec import Spec
from pipeline_assets.walk.reading import SITEMAP, Job, Reading, page_levels
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.route import Route, Visit

NEVER_ARCHIVED = "is not in the archive"
PARENT = "_parent"


@dataclass
class Pages:
    """What became of the pages, filled in as the rows are taken."""

    urls: list[str] = field(default_factory=list)
    failures: list[str | None] = field(default_factory=list)
    # The position of the page that led to each, and whether it is a list that lists nothing.
    parents: list[int | None] = field(default_factory=list)
    silent: list[bool] = field(default_factory=list)
    never_archived: int = 0
    links_off_site: int = 0
    lacks_links: bool = False


class Replay:
    def __init__(self, spec: Spec, crawl: Crawl, readings: Readings, progress: Progress) -> None:
        self.pages = Pages()
        is_delta = crawl.manifest().kind == "delta"
        self._route = Route(spec, crawl.seeds(), readings.masks, is_delta)
        self._entries = crawl.entries()
        self._readings = readings
        self._progress = progress
        self._lists = [name for name, own in spec.all_fields.items() if own.many]
        self._has_each = [any(level.each for level in levels) for levels in page_levels(spec)]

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
                for own in reading.rows:
                    row = inherit(parent, own) if parent else own
                    if depth == self._route.deepest or self._is_dead_end(
                        row, entry, depth, for_below
                    ):
                        row.update(stamp)
                        yield row
            from_above = for_below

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
            failure = self._route.failure(visit, entry, reading) if entry else NEVER_ARCHIVED
            self._count(visit, failure, reading)
            if entry and reading and not failure and not self._route.ends_paging(visit, reading):
                for onward in self._route.onward(visit, entry, reading):
                    onward.parent = len(self.pages.urls) - 1
                    add(onward)
                yield visit, entry, reading

    def _count(self, visit: Visit, failure: str, reading: Reading | None) -> None:
        self.pages.urls.append(visit.request.url)
        self.pages.failures.append(failure or None)
        self.pages.parents.append(visit.parent)
        is_empty = reading is not None and not (reading.gave_something or reading.vouched)
        # The pages of a POST share one URL, so the empty last one would stand for them all.
        self.pages.silent.append(is_empty and not failure and not visit.request.body_type)
        self.pages.never_archived += failure == NEVER_ARCHIVED
        self.pages.lacks_links |= bool(failure) and self._route.gives_links(visit)
        if len(self.pages.urls) % 200 == 0:
            self._progress("parsing", len(self.pages.urls), self._route.discovered)

    def _is_dead_end(self, row: Row, entry: Entry, depth: int, for_below: dict[str, Row]) -> bool:
        """Hand the row's values down its links. A listed row that has none goes to quarantine."""
        links = row.pop(LINKS)
        followed = [url for url in links if self._route.allows(url, entry.url)]
        self.pages.links_off_site += len(links) - len(followed)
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
