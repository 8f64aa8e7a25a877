"""What one page gives: a pure function of its bytes and the source file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Self

from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.converters import Conventions
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.fields import FieldsReader
from pipeline_assets.extract.html.scanner import scanner_for
from pipeline_assets.extract.rows import EMPTY, FAULTS, LINKS, Row, inherit
from pipeline_assets.extract.selectors import (
    Element,
    Find,
    Scope,
    compile_each,
    compile_selectors,
    first_matches,
    match_text,
)
from pipeline_assets.extract.urls import Masks, host_matches
from pipeline_assets.frontier.pager import Paging, declared_total, paging_of
from pipeline_assets.frontier.sitemaps import read_sitemap
from pipeline_assets.page_identity.signals import (
    is_unclosed,
    json_opening,
    json_wording,
    lacks_last_line_end,
    opening_of,
    quick_wording,
)
from pipeline_assets.page_identity.wall_phrases import Wording
from pipeline_assets.sources.spec import Follow, Level, Site, Spec

SITEMAP = -1


@dataclass(slots=True)
class ParsedPage:
    failure: str = ""
    kind: str = ""
    # On the deepest pages, the table's rows. Above them, rows that have links.
    rows: list[Row] = field(default_factory=list)
    # URLs of further pages, or the next cursor.
    next: list[Any] = field(default_factory=list)
    # Its links, or on the deepest pages its rows.
    listed: int = 0
    # The page passed `expect`, or says in so many words that it lists nothing.
    vouched: bool = False
    # Only of a page that is part of a list.
    paging: Paging | None = None
    # The signs by which a page is compared with the others.
    wording: Wording | None = None
    opening: int = 0
    is_unclosed: bool = False

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        parsed_page = cls(**values)
        if values["paging"]:
            parsed_page.paging = Paging(**values["paging"])
        if values["wording"]:
            parsed_page.wording = Wording(*values["wording"])
        return parsed_page


@dataclass(slots=True)
class ParseJob:
    """All that a reading depends on, besides the source file."""

    entry: Entry
    depth: int
    watchlist_rows: Sequence[Mapping[str, str]] = ()
    wants_cursor: bool = False


def page_levels(spec: Spec) -> list[list[Level]]:
    """The levels that read each depth of page: a `follow` without `link` stays on its page."""
    pages: list[list[Level]] = []
    for level in spec.levels:
        if not isinstance(level, Follow) or level.link:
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
        self._rules: dict[tuple[int, str | None], _PageRules] = {}

    def read(self, job: ParseJob, body: bytes) -> ParsedPage:
        entry = job.entry
        try:
            if job.depth == SITEMAP:
                pages, sitemaps = read_sitemap(body, entry, self._masks)
                return ParsedPage(rows=pages, next=sitemaps, listed=len(pages) + len(sitemaps))
            return self._rules_for(job.depth, entry.url).read(self.document(job, body), job)
        except BadPage as error:
            return ParsedPage(failure=str(error))

    def document(self, job: ParseJob, body: bytes) -> Document:
        entry, locale = job.entry, self._rules_for(job.depth, job.entry.url).site.locale
        fetched_at = datetime.fromisoformat(entry.fetched_at)
        return Document(
            body, entry.content_type, entry.url, fetched_at, locale, self._masks, entry.headers
        )

    def scopes_with(self, name: str, job: ParseJob, body: bytes) -> Iterator[tuple[Scope, Row]]:
        """Each part of the page in which that field is read, with its level's values."""
        page = Scope(self.document(job, body), job.watchlist_rows[0] if job.watchlist_rows else {})
        return self._rules_for(job.depth, job.entry.url).scopes_with(name, page)

    def _rules_for(self, depth: int, url: str) -> "_PageRules":
        site = None
        if self._spec.sites:
            host = self._masks.host(url)
            fitting = (name for name in self._spec.sites if host_matches(host, name))
            site = max(fitting, key=len, default=None)
        if (depth, site) not in self._rules:
            overrides = self._spec.sites[site] if site else None
            self._rules[depth, site] = _PageRules(self._spec, depth, overrides, self._explain)
        return self._rules[depth, site]


class _PageRules:
    def __init__(self, spec: Spec, depth: int, overrides: Site | None, explain: bool) -> None:
        pages = page_levels(spec)
        levels, below = pages[depth], pages[depth][-1].follow
        self.site = Conventions(
            (overrides and overrides.locale) or spec.locale,
            (overrides and overrides.currency) or spec.currency,
            spec.timezone,
        )
        replaced = overrides.fields if overrides else {}
        fields = [{n: replaced.get(n, f) for n, f in level.fields.items()} for level in levels]
        fields = [
            {name: field.on_csv() for name, field in own.items()} if level.is_csv else own
            for level, own in zip(levels, fields, strict=True)
        ]
        selectors = {name: spec.selectors for own in fields for name, spec in own.items()}
        columns = [own[0].column for own in selectors.values() if len(own) == 1 and own[0].column]
        self._each = [compile_each(level.each, columns) for level in levels]
        has_watchlist = any(start.file for start in spec.start)
        usual = Conventions(spec.locale, spec.currency, spec.timezone) if has_watchlist else None
        self._fields = [FieldsReader(own, self.site, explain, usual) for own in fields]
        self._expected = [compile_selectors(level.expect) for level in levels if level.expect]
        self._next = compile_selectors(levels[0].next)
        self._link = compile_selectors(below.link) if below else None
        self._has_each = [bool(level.each) for level in levels]
        self._is_csv = levels[0].is_csv
        self._page_is_row = not any(self._has_each)
        self._scraped = {name for own in fields for name in own if not own[name].is_column}
        self._names = [set(own) for own in fields]
        self._first_text = [
            n
            for own in fields
            for n, f in own.items()
            if n in self._scraped and f.type == "text" and not f.many
        ][:2]
        self._total = compile_selectors(levels[0].total)
        self._first_each = next((level.each[0] for level in levels if level.each), None)
        self._is_list = bool(below or self._first_each)
        # A page that was scrolled to its end still links to its second part.
        self._is_extended = spec.renderings[depth].extends
        self._scanner = None
        if self._page_is_row:
            expected = (own for level in levels for own in (*level.expect, *level.total))
            links = (*levels[0].next, *(below.link if below else ()))
            self._scanner = scanner_for(
                (f for own in fields for f in own.values()), expected, links
            )

    def read(self, document: Document, job: ParseJob) -> ParsedPage:
        # A cursor is an element's text, where the scan would give its link.
        if self._scanner and document.kind == "html" and not job.wants_cursor:
            document.scanned = self._scanner.scan(document.utf8)
        page = Scope(document, job.watchlist_rows[0] if job.watchlist_rows else {})
        if not all(_has(finds, page) for finds in self._expected):
            raise BadPage("lacks what `expect` selects")
        parsed_page = ParsedPage(kind=document.kind, vouched=bool(self._expected))
        parsed_page.next = (
            _cursor(self._next, page) if job.wants_cursor else links_in(self._next, page)
        )
        parsed_page.rows = list(self._rows(page, 0, job.watchlist_rows, parsed_page))
        if self._link is not None:
            parsed_page.listed = sum(len(row[LINKS]) for row in parsed_page.rows)
        else:
            parsed_page.listed = sum(not self._flag_if_blank(row) for row in parsed_page.rows)
        if self._is_list:
            is_last = parsed_page.next in ([], [document.url]) and not self._is_extended
            parsed_page.paging = paging = paging_of(document, self._first_each, self._next, is_last)
            if self._total:
                paging.total, paging.total_from = declared_total(self._total, page), ""
        if self._is_csv and parsed_page.listed:
            parsed_page.is_unclosed = lacks_last_line_end(document.text)
        elif document.kind == "html":
            self._note_signs(document.text, parsed_page)
        elif document.kind == "json" and not self._is_list:
            parsed_page.wording, parsed_page.opening = (
                json_wording(document.json),
                json_opening(document.json),
            )
        return parsed_page

    def scopes_with(self, name: str, scope: Scope, level: int = 0) -> Iterator[tuple[Scope, Row]]:
        for own in self._each[level](scope) or ():
            if name in self._names[level]:
                yield own, self._fields[level].read(own)
            else:
                yield from self.scopes_with(name, own, level + 1)

    def _note_signs(self, text: str, parsed_page: ParsedPage) -> None:
        row = parsed_page.rows[0] if self._page_is_row and parsed_page.rows else {}
        names = filter(None, map(row.get, self._first_text))
        parsed_page.wording = quick_wording(text, names, with_heading=not parsed_page.listed)
        parsed_page.opening, parsed_page.is_unclosed = opening_of(text), is_unclosed(text)

    def _rows(
        self,
        scope: Scope,
        level: int,
        watchlist: Sequence[Mapping[str, str]],
        parsed_page: ParsedPage,
    ) -> Iterator[Row]:
        scopes = self._each[level](scope)
        parsed_page.vouched |= scopes == []
        if scopes is None and any(self._has_each[:level]):
            fault = {FAULTS: ["the `each` below this row matches nothing"]}
            yield fault if self._link is None else fault | {LINKS: []}
        if len(watchlist) > 1:
            # A CSV response's own columns come before the watchlist's.
            scopes = [
                replace(own, columns={**row, **own.node} if self._is_csv else row)
                for row in watchlist
                for own in scopes or ()
            ]
        for own in scopes or ():
            row = self._fields[level].read(own)
            if level + 1 < len(self._each):
                for child in self._rows(own, level + 1, (), parsed_page):
                    yield inherit(row, child)
                continue
            if self._link is not None:
                row[LINKS] = links_in(self._link, own)
            yield row

    def _flag_if_blank(self, row: Row) -> bool:
        """A page that is its own row would otherwise load as a product that lost its values."""
        if EMPTY not in row or not self._page_is_row or self._expected or not self._scraped:
            return False
        if is_blank := self._scraped.issubset(row[EMPTY]):
            row[FAULTS] = [
                "the page gave none of its fields; if such pages are real, say so with `expect`"
            ]
        return is_blank


def _has(finds: list[Find], page: Scope) -> bool:
    matches = first_matches(finds, page)
    return matches is not None and matches != [False]


def _cursor(finds: list[Find], page: Scope) -> list[Any]:
    cursor = next(iter(first_matches(finds, page) or ()), False)
    if isinstance(cursor, bool):
        return []
    return [cursor] if isinstance(cursor, int) else list(filter(None, [match_text(cursor)]))


def links_in(finds: list[Find], scope: Scope) -> list[str]:
    document = scope.document
    for find in finds:
        written = filter(None, (_href(match, document) for match in find(scope) or ()))
        urls = (document.masks.page(document.base_url, link) for link in written)
        if links := list(dict.fromkeys(filter(None, urls))):
            return links
    return []


def _href(match: Any, document: Document) -> str | None:
    if not isinstance(match, Element):
        return None if isinstance(match, bool) else match_text(match)
    if (href := match.get("href")) is not None:
        return href
    if document.kind == "xml":
        return match_text(match)
    anchor = match.find(".//a[@href]")
    return None if anchor is None else anchor.get("href")
