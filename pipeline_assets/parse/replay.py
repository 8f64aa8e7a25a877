"""Replays an archived crawl through the frontier, yielding rows with their inherited values."""

from collections import deque
from collections.abc import Callable, Iterator

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.rows import EMPTY, FAULTS, LINKS, Row, inherit, note
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.list_state import ListState
from pipeline_assets.frontier.older_links import entry_under_utf8_query
from pipeline_assets.frontier.page_parser import SITEMAP, ParsedPage, ParseJob
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.parse.attachments import Attachments
from pipeline_assets.parse.page_log import NEVER_ARCHIVED, Page, PageLog
from pipeline_assets.parse.parents import PARENT, Parents
from pipeline_assets.project.progress import Progress
from pipeline_assets.sources.spec import Spec


class Replay:
    def __init__(
        self,
        spec: Spec,
        crawl: Crawl,
        parse_pool: ParsePool,
        progress: Progress,
        is_sample: bool = False,
    ) -> None:
        self.log = PageLog()
        manifest = crawl.manifest()
        is_delta = manifest.kind == "delta"
        self._frontier = Frontier(spec, crawl.seeds(), parse_pool.masks, is_delta, is_replay=True)
        self._has_ended = manifest.reached_its_end
        self._is_imported = manifest.imported_from is not None
        self._entries = crawl.entries()
        self._archive = crawl.archive
        self._parse_pool = parse_pool
        self._progress = progress
        self._lists = [name for name, field in spec.all_fields.items() if field.many]
        self._attachments = Attachments(
            spec, self._frontier, self._entries, crawl, self.log, is_sample
        )
        self._rows = 0

    def rows(self) -> Iterator[Row]:
        """A depth at a time, so that all of a page's parents are known before it is read."""
        waiting: dict[int, deque[Visit]] = {
            depth: deque() for depth in range(SITEMAP, self._frontier.deepest + 1)
        }
        starts = self._frontier.starts()
        for visit in starts:
            waiting[visit.depth].append(visit)
        self._parse_pool.prepare(self._jobs_up_front(starts))
        from_above = Parents(self._lists)
        for depth, queue in waiting.items():
            for_below = Parents(self._lists)
            for visit, entry, parsed in self._pages(queue, lambda v: waiting[v.depth].append(v)):
                if depth == SITEMAP:
                    continue
                parent = from_above.get(visit.root_key)
                stamp = {"_url": visit.request.address, "_fetched_at": entry.fetched_at}
                for name, value in visit.seed.values.items():
                    stamp[name] = str(value)
                page = self.log.pages[-1]
                if depth in self._frontier.visits.file_fields:
                    self._attachments.resolve(visit, entry, parsed.rows)
                page.first_row = self._rows
                for extracted in parsed.rows:
                    row = inherit(parent, extracted) if parent else extracted
                    is_deepest = depth == self._frontier.deepest
                    if is_deepest or self._is_dead_end(row, visit, entry, for_below):
                        row.update(stamp)
                        page.rows += 1
                        yield row
                self._rows += page.rows
            from_above = for_below
            for listing in self.log.lists.values():
                listing.seen.clear()

    def last_pages(self) -> Iterator[ParseJob]:
        """An alternative to `rows`: parse jobs for the pages that lead to no others."""
        queue = deque(starts := self._frontier.starts())
        if jobs := self._jobs_up_front(starts):
            yield from jobs
            return
        while queue:
            visit = queue.popleft()
            if (entry := self._entries.get(visit.request.key)) and entry.outcome == "ok":
                job = self._frontier.job(visit, entry)
                if not self._frontier.gives_links(visit):
                    yield job
                elif not self._frontier.failure(visit, entry, parsed := self._parse_pool.read(job)):
                    queue += self._frontier.next_visits(visit, entry, parsed)

    def _jobs_up_front(self, starts: list[Visit]) -> list[ParseJob]:
        """Paging finds one page at a time. With a single depth, all can be parsed up front."""
        frontier = self._frontier
        is_uniform = not (
            frontier.deepest or frontier.visits.file_fields or frontier.parses_with_values
        )
        if not is_uniform or any(v.seed.sitemap or v.seed.rows for v in starts):
            return []
        archived = (entry for entry in self._entries.values() if entry.outcome == "ok")
        return [self._frontier.job(starts[0], entry) for entry in archived]

    def _pages(
        self, queue: deque[Visit], add: Callable[[Visit], None]
    ) -> Iterator[tuple[Visit, Entry, ParsedPage]]:
        """The pages at one depth that have content; `add` gets the visits that they lead to."""
        unprepared = 0
        first_pages: dict[str, int] = {}
        while queue:
            if unprepared == 0:
                unprepared = len(queue)
                found = ((visit, self._entries.get(visit.request.key)) for visit in queue)
                self._parse_pool.prepare(
                    self._frontier.job(visit, entry)
                    for visit, entry in found
                    if entry and entry.outcome == "ok"
                )
            visit, unprepared = queue.popleft(), unprepared - 1
            entry = self._entries.get(visit.request.key)
            if entry is None and visit.parent is not None:
                url, referrer = visit.request.url, self.log.pages[visit.parent].entry
                entry = entry_under_utf8_query(url, referrer, self._entries, self._archive)
            parsed = None
            if entry and entry.outcome == "ok":
                parsed = self._parse_pool.read(self._frontier.job(visit, entry))
            if entry is None and self._may_be_skipped(visit):
                continue
            failure = self._frontier.failure(visit, entry, parsed) if entry else NEVER_ARCHIVED
            if entry and not failure:
                for child in self._frontier.next_visits(visit, entry, parsed):
                    child.parent = len(self.log.pages)
                    add(child)
            if visit.via == "probe":
                continue
            page = self._log_page(visit, entry, failure, first_pages)
            if entry and parsed and not failure:
                is_text = parsed.kind in ("html", "csv")
                has_signals = is_text or (parsed.kind == "json" and not parsed.paging)
                is_index = not parsed.wording and self._frontier.only_leads_on(visit, parsed)
                has_signals &= not is_index
                if has_signals and visit.depth != SITEMAP and not self._frontier.expects(visit):
                    _copy_signals(page, parsed, self._frontier.has_each[visit.depth])
                if self._frontier.gives_rows(visit, entry, parsed):
                    self._reject_row_at_cut(visit, parsed)
                    yield visit, entry, parsed

    def _may_be_skipped(self, visit: Visit) -> bool:
        """Whether the crawl may have skipped this page on purpose."""
        is_branch = self._frontier.may_be_skipped(visit) and not self._is_imported
        return visit.via == "probe" or (self._has_ended and (visit.is_tentative or is_branch))

    def _log_page(
        self, visit: Visit, entry: Entry | None, failure: str, first_pages: dict[str, int]
    ) -> Page:
        pages, first = self.log.pages, None
        if self._frontier.is_list(visit):
            first = first_pages.setdefault(visit.first_key, len(pages))
            self.log.lists.setdefault(first, visit.listing or ListState(visit.list_name))
        # Another tool's crawl may have lost a page. Ours lacks pages only if it was cut short
        # or followed other links, and then nothing says how much is missing.
        is_needed = (entry is None and not self._is_imported) or (
            first is not None and self._frontier.breaks_list(visit)
        )
        pages.append(
            Page(visit.request.address, entry, visit.depth, visit.parent, first, failure, is_needed)
        )
        if len(pages) % 200 == 0:
            self._progress("parsing", len(pages), self._frontier.discovered)
        return pages[-1]

    def _reject_row_at_cut(self, visit: Visit, parsed: ParsedPage) -> None:
        listing = visit.listing
        is_cut = parsed.is_unclosed and listing and listing.unclosed_pages < listing.pages
        if is_cut and parsed.rows and self._frontier.has_each[visit.depth]:
            note(parsed.rows[-1], FAULTS, "the page is cut short, perhaps within this row")

    def _is_dead_end(self, row: Row, visit: Visit, entry: Entry, for_below: Parents) -> bool:
        """Hand the row's values down its links. A listed row that has none goes to quarantine."""
        links, key_of = row.pop(LINKS), self._frontier.visits.key_below
        followed = [key for link in links if (key := key_of(visit, entry, link, row))]
        self.log.links_off_site += len(links) - len(followed)
        row[PARENT] = entry.url
        for key in followed:
            for_below.add(key, row)
        if followed or not self._frontier.has_each[visit.depth]:
            return False
        if empty := self._frontier.visits.empty_link_fields(visit, row):
            note(row, FAULTS, f"{empty[0]} is empty, and `link` needs it")
        elif links:
            note(row, FAULTS, "its link leads to another host, which `fetch.hosts` does not list")
        else:
            note(row, FAULTS, "`link` matches nothing in this row")
        return True


def _copy_signals(page: Page, parsed: ParsedPage, has_each: bool) -> None:
    page.listed, page.wording = parsed.listed, parsed.wording
    page.opening, page.is_unclosed = parsed.opening, parsed.is_unclosed
    if parsed.rows and not has_each:
        page.empty_fields = tuple(parsed.rows[0].get(EMPTY, ()))
