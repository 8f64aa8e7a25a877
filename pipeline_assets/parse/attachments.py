"""Gives each field of `type: file` the digest of the archived file, in place of its URL."""

import mimetypes
import re
from collections.abc import Mapping

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.records import read_body
from pipeline_assets.extract.rows import EMPTY, FAULTS, RAW, Row, note
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import FILE
from pipeline_assets.frontier.visits import Visit
from pipeline_assets.parse.page_log import NEVER_ARCHIVED, Page, PageLog
from pipeline_assets.sources.spec import Spec

_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.IGNORECASE)


class Attachments:
    def __init__(
        self,
        spec: Spec,
        frontier: Frontier,
        entries: Mapping[str, Entry],
        crawl: Crawl,
        log: PageLog,
        is_sample: bool,
    ) -> None:
        """A sample has only a few of the files, and the others keep their URLs."""
        self._fields = spec.all_fields
        self._frontier = frontier
        self._entries = entries
        self._archive = crawl.archive
        manifest = crawl.manifest()
        self._has_all_it_wanted = manifest.reached_its_end and not manifest.imported_from
        self._log = log
        self._is_sample = is_sample
        self._failures: dict[str, str] = {}

    def resolve(self, visit: Visit, entry: Entry, rows: list[Row]) -> None:
        """For the rows of the page that was logged last."""
        position = len(self._log.pages) - 1
        for row in rows:
            for name in self._frontier.visits.file_fields[visit.depth]:
                if not (written := row.get(name)):
                    continue
                field, digests = self._fields[name], list[str]()
                for url in written if field.many else [written]:
                    digest, failure = self._digest(visit, entry, url, position)
                    digests += filter(None, [digest])
                    if failure:
                        note(row, FAULTS, f"{name} is a file that {failure}")
                        row[RAW] = row.get(RAW, {}) | {name: written}
                digests = sorted(set(digests)) if field.many == "set" else digests
                row[name] = digests if field.many else next(iter(digests), None)
                if not digests and FAULTS not in row:
                    note(row, EMPTY, name)
                    if field.required:
                        note(row, FAULTS, f"{name} is required but its file is gone")

    def _digest(self, page: Visit, entry: Entry, url: str, position: int) -> tuple[str, str]:
        """The file's digest, or why it failed. Neither, if it is gone."""
        if not (visit := self._frontier.visits.file(page, entry, url)):
            return "", "is on another host, which `fetch.hosts` does not list"
        key = visit.request.key
        if not (file := self._entries.get(key)) and (self._is_sample or self._has_all_it_wanted):
            # The field is newer than that crawl.
            return url if self._is_sample else "", ""
        if key not in self._failures:
            failure = self._failures[key] = self._failure(visit, file) if file else NEVER_ARCHIVED
            address = visit.request.address
            self._log.pages.append(Page(address, file, FILE, position, None, failure, False))
        is_there = file and file.outcome == "ok" and not self._failures[key]
        return file.digest if file and is_there else "", self._failures[key]

    def _failure(self, visit: Visit, file: Entry) -> str:
        if (failure := self._frontier.failure(visit, file, None)) or file.outcome != "ok":
            return failure
        if not file.size:
            return "is empty"
        # A wall or a login page in its place would read as a new version.
        is_named = mimetypes.guess_type(visit.request.url.partition("?")[0])[0] == "text/html"
        may_be_page = "html" in file.content_type.lower() and not is_named
        is_page = may_be_page and _HTML.search(read_body(self._archive, file), 0, 2000)
        return "answers with a web page" if is_page else ""
