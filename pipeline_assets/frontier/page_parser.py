"""Parses one page into rows and links: a pure function of its bytes and the source file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.converters import LocaleSettings
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.fields import FieldsReader
from pipeline_assets.extract.html.scanner import scanner_for
from pipeline_assets.extract.rows import EMPTY, FAULTS, LINKS, Row, inherit
from pipeline_assets.extract.selectors import (
    Find,
    Scope,
    compile_each,
    compile_selectors,
    first_matches,
)
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.urls import Masks, host_matches
from pipeline_assets.frontier.link_reader import LinkReader
from pipeline_assets.frontier.links import says_it_is_last
from pipeline_assets.frontier.pager import Paging, declared_total, paging_of
from pipeline_assets.frontier.sitemaps import read_sitemap
from pipeline_assets.frontier.unpacking import in_each_file, without_gzip
from pipeline_assets.page_identity.signals import (
    is_unclosed,
    json_opening,
    json_wording,
    lacks_last_line_end,
    quick_wording,
    template_hash,
)
from pipeline_assets.page_identity.wall_phrases import WallPhrase
from pipeline_assets.sources.spec import Level, Site, Spec

# The depths of what is not a page of any level.
SITEMAP, FILE = -1, -2


@dataclass(slots=True)
class ParsedPage:
    failure: str = ""
    kind: str = ""
    # On the deepest pages, the table's rows. Above them, rows that have links.
    rows: list[Row] = field(default_factory=list)
    # Links to further pages, or the next cursor; and links to further lists of this level.
    next: list[Any] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)
    says_it_is_last: bool = False
    # The matches of its first `each`, by which an offset advances.
    items: int = 0
    # Its links, or on the deepest pages its rows.
    listed: int = 0
    # The page passed `expect`, or has an explicitly empty list.
    vouched: bool = False
    # Set only for list pages.
    paging: Paging | None = None
    # Signals for detecting soft errors.
    wording: WallPhrase | None = None
    opening: int = 0
    is_unclosed: bool = False

    @property
    def offset_step(self) -> int:
        return (self.paging and self.paging.size) or self.items or self.listed

    @property
    def is_filtered_out(self) -> bool:
        """Whether the site sent items, and `each` passed over them all."""
        return bool(not self.listed and self.paging and self.paging.size)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        parsed = cls(**values)
        if values["paging"]:
            parsed.paging = Paging(**values["paging"])
        if values["wording"]:
            parsed.wording = WallPhrase(*values["wording"])
        return parsed


@dataclass(slots=True)
class ParseJob:
    """Everything that a page's parse depends on, besides the source file."""

    entry: Entry
    depth: int
    watchlist_rows: Sequence[Mapping[str, str]] = ()
    wants_cursor: bool = False
    # For a `requests` function, and the values to enter in a form.
    values: Mapping[str, Any] | None = None


def page_levels(spec: Spec) -> list[list[Level]]:
    """The levels that read each depth of page: a `follow` without `link` stays on its page."""
    pages: list[list[Level]] = []
    for level in spec.levels:
        if level.has_own_pages:
            pages.append([])
        pages[-1].append(level)
    return pages


def expecting_depths(spec: Spec) -> set[int]:
    """The depths whose pages have an `expect`."""
    pages = enumerate(page_levels(spec))
    return {depth for depth, levels in pages if any(level.expect for level in levels)}


class PageParser:
    def __init__(self, spec: Spec, masks: Masks, explain: bool = False) -> None:
        self._spec = spec
        self._masks = masks
        self._explain = explain
        self._parsers: dict[tuple[int, str | None], _DepthParser] = {}

    def read(self, job: ParseJob, body: bytes) -> ParsedPage:
        entry = job.entry
        try:
            if job.depth == SITEMAP:
                pages, sitemaps = read_sitemap(body, entry, self._masks)
                return ParsedPage(rows=pages, next=sitemaps, listed=len(pages) + len(sitemaps))
            return self._parser_for(job.depth, entry.url).read(self.document(job, body), job)
        except BadPage as error:
            return ParsedPage(failure=str(error))

    def document(self, job: ParseJob, body: bytes) -> Document:
        entry, parser = job.entry, self._parser_for(job.depth, job.entry.url)
        return Document(
            without_gzip(body),
            entry.content_type,
            entry.url,
            datetime.fromisoformat(entry.fetched_at),
            parser.site.locale,
            self._masks,
            entry.headers,
            parser.is_table,
        )

    def scopes_with(self, name: str, job: ParseJob, body: bytes) -> Iterator[tuple[Scope, Row]]:
        """Each part of the page in which that field is read, with its level's values."""
        page = Scope(self.document(job, body), job.watchlist_rows[0] if job.watchlist_rows else {})
        return self._parser_for(job.depth, job.entry.url).scopes_with(name, page)

    def _parser_for(self, depth: int, url: str) -> "_DepthParser":
        site = None
        if self._spec.sites:
            host = self._masks.host(url)
            fitting = (name for name in self._spec.sites if host_matches(host, name))
            site = max(fitting, key=len, default=None)
        if (depth, site) not in self._parsers:
            overrides = self._spec.sites[site] if site else None
            self._parsers[depth, site] = _DepthParser(self._spec, depth, overrides, self._explain)
        return self._parsers[depth, site]


class _DepthParser:
    """The compiled selectors for the pages of one depth and site."""

    def __init__(self, spec: Spec, depth: int, overrides: Site | None, explain: bool) -> None:
        pages = page_levels(spec)
        levels, below = pages[depth], pages[depth][-1].follow
        self.site = LocaleSettings(
            (overrides and overrides.locale) or spec.locale,
            (overrides and overrides.currency) or spec.currency,
            spec.timezone,
        )
        replaced = overrides.fields if overrides else {}
        fields = [{n: replaced.get(n, f) for n, f in level.fields.items()} for level in levels]
        all_fields = [field for specs in fields for field in specs.values()]
        link_selectors = below.link_selectors if below else ()
        columns = Wanted.of(all_fields, link_selectors)
        self._each = [compile_each(level.each, columns) for level in levels]
        if pattern := levels[0].unpack:
            self._each[0] = in_each_file(pattern, self._each[0])
        has_watchlist = any(start.file for start in spec.start)
        defaults = (
            LocaleSettings(spec.locale, spec.currency, spec.timezone) if has_watchlist else None
        )
        self._fields = [FieldsReader(specs, self.site, explain, defaults) for specs in fields]
        self._expected = [compile_selectors(level.expect) for level in levels if level.expect]
        self._links = LinkReader(levels[0], below, [name for specs in fields for name in specs])
        self._leads_down = below is not None
        self._has_each = [bool(level.each or level.unpack) for level in levels]
        self.is_table = levels[0].is_table
        self._page_is_row = not any(self._has_each)
        self._counted_level = -1 if self._page_is_row else self._has_each.index(True)
        self._scraped = {name for specs in fields for name in specs if not specs[name].is_column}
        self._names = [set(specs) for specs in fields]
        texts = (n for specs in fields for n, f in specs.items() if f.type == "text" and not f.many)
        self._first_text = [name for name in texts if name in self._scraped][:2]
        self._total = compile_selectors(levels[0].total)
        self._first_each = next((level.each[0] for level in levels if level.each), None)
        self._is_list = bool(below) or not self._page_is_row
        # A page that was scrolled to its end still links to its second part.
        self._is_extended = spec.renderings[depth].extends
        self._scanner = None
        if self._page_is_row and not self._links.needs_tree:
            expected = (selector for level in levels for selector in (*level.expect, *level.total))
            links = (*levels[0].next_selectors, *levels[0].descend, *link_selectors)
            self._scanner = scanner_for(all_fields, expected, links)

    def read(self, document: Document, job: ParseJob) -> ParsedPage:
        # A cursor is an element's text, where the scan would give its link.
        if self._scanner and document.kind == "html" and not job.wants_cursor:
            document.scanned = self._scanner.scan(document.utf8)
        page = Scope(document, job.watchlist_rows[0] if job.watchlist_rows else {})
        if not all(_matches(finds, page) for finds in self._expected):
            raise BadPage("lacks what `expect` selects")
        parsed = ParsedPage(kind=document.kind, vouched=bool(self._expected))
        self._read_rows_and_links(page, job, parsed)
        if self._is_list:
            is_last = parsed.next in ([], [document.url]) and not self._is_extended
            parsed.paging = paging = paging_of(
                document, self._first_each, self._links.next, is_last
            )
            if self._total:
                paging.total, paging.total_from = declared_total(self._total, page), ""
        if document.kind == "csv" and parsed.listed:
            parsed.is_unclosed = lacks_last_line_end(document.text)
        elif document.kind == "html":
            self._add_signals(document.sent_text, parsed)
        elif document.kind == "json" and not self._is_list:
            parsed.wording = json_wording(document.json)
            parsed.opening = json_opening(document.json)
        return parsed

    def scopes_with(self, name: str, scope: Scope, level: int = 0) -> Iterator[tuple[Scope, Row]]:
        for match in self._each[level](scope) or ():
            if name in self._names[level]:
                yield match, self._fields[level].read(match)
            else:
                yield from self.scopes_with(name, match, level + 1)

    def _read_rows_and_links(self, page: Scope, job: ParseJob, parsed: ParsedPage) -> None:
        links, values = self._links, job.values or {}
        # First, since reading rows can take nested ones out of the tree.
        if links.next:
            parsed.next = links.next_pages(page, job.wants_cursor, values)
            parsed.says_it_is_last = not parsed.next and says_it_is_last(links.next, page)
        parsed.branches = links.branches(page)
        parsed.rows = list(self._rows(page, 0, job, parsed, {}))
        parsed.next += (requested := links.requested_pages(page, parsed.rows, values))
        if function := links.linking_function:
            parsed.rows = function.linking_rows(
                page.document, parsed.rows, values, self._page_is_row
            )
        if self._leads_down:
            parsed.listed = sum(len(row[LINKS]) for row in parsed.rows)
        else:
            parsed.listed = sum(not self._flag_if_blank(row) for row in parsed.rows)
            if not parsed.listed and (parsed.branches or requested):
                parsed.rows = []

    def _add_signals(self, text: str, parsed: ParsedPage) -> None:
        row = parsed.rows[0] if self._page_is_row and parsed.rows else {}
        names = filter(None, map(row.get, self._first_text))
        parsed.wording = quick_wording(text, names, with_heading=not parsed.listed)
        parsed.opening, parsed.is_unclosed = template_hash(text), is_unclosed(text)

    def _rows(
        self, scope: Scope, level: int, job: ParseJob, parsed: ParsedPage, above: Row
    ) -> Iterator[Row]:
        scopes = self._each[level](scope)
        parsed.vouched |= scopes == []
        if scopes is None and any(self._has_each[:level]):
            fault = {FAULTS: ["the `each` below this row matches nothing"]}
            yield fault | {LINKS: []} if self._leads_down else fault
        if level == 0 and len(watchlist := job.watchlist_rows) > 1:
            scopes = [replace(match, columns=row) for match in scopes or () for row in watchlist]
        for match in scopes or ():
            row = self._fields[level].read(match)
            parsed.items += level == self._counted_level
            if level + 1 < len(self._each):
                for child in self._rows(match, level + 1, job, parsed, above | row):
                    yield inherit(row, child)
                continue
            if self._leads_down:
                row[LINKS] = self._links.of_row(
                    match, above | row if above else row, job.values or {}
                )
            yield row

    def _flag_if_blank(self, row: Row) -> bool:
        """A blank detail page would otherwise load as a product that lost its values."""
        if EMPTY not in row or not self._page_is_row or self._expected or not self._scraped:
            return False
        if is_blank := self._scraped.issubset(row[EMPTY]):
            row[FAULTS] = [
                "the page gave none of its fields; if such pages are real, say so with `expect`"
            ]
        return is_blank


def _matches(finds: list[Find], page: Scope) -> bool:
    matches = first_matches(finds, page)
    return matches is not None and matches != [False]
