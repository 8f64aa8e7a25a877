"""Fetches and caches the few pages that a draft needs, only from the given host."""

from collections.abc import Sequence
from datetime import UTC, datetime

from pipeline_assets.archive.pages import Response, paging_headers
from pipeline_assets.authoring.new.page_locale import page_locale
from pipeline_assets.authoring.repair.row_alignment import root_of
from pipeline_assets.crawl.page_client import Fetch, NoPage
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.unpacking import without_gzip


class PageFetcher:
    def __init__(self, fetch: Fetch, masks: Masks, url: str) -> None:
        self.masks = masks
        # Set once the first page has been read. It applies to the pages that are opened later.
        self.locale: str | None = None
        self._fetch = fetch
        self.first = fetch(url)
        self._responses: dict[str, Response | None] = {url: self.first}
        self._hosts = {masks.host(known).removeprefix("www.") for known in (url, self.first.url)}

    def allow(self, url: str) -> None:
        """The host of an address that the user gave too."""
        self._hosts.add(self.masks.host(url).removeprefix("www."))

    def is_same_host(self, url: str) -> bool:
        return self.masks.host(url).removeprefix("www.") in self._hosts

    def address(self, link: str) -> str:
        return self.masks.page(self.first.url, link) or self.first.url

    def response(self, url: str) -> Response | None:
        """None for a page that is elsewhere, forbidden or missing."""
        if url not in self._responses:
            try:
                self._responses[url] = self._fetch(url) if self.is_same_host(url) else None
            except NoPage:
                self._responses[url] = None
        return self._responses[url]

    def page(self, url: str) -> Scope | None:
        response = self.response(url)
        try:
            return response and self.scope(response)
        except BadPage:
            return None

    def pages_in_their_locale(self, urls: Sequence[str]) -> list[Scope]:
        """Those that are HTML pages. The first sets the locale."""
        pages = [page for page in map(self.page, urls) if page and page.document.kind == "html"]
        self.locale = page_locale(pages[0], "") if pages else self.locale
        for page in pages:
            page.document.locale = self.locale
        return pages

    def scope(self, response: Response) -> Scope:
        """Raises BadPage."""
        scope = Scope(self.document(response), {})
        root_of(scope)
        return scope

    def document(self, response: Response, is_table: bool = False) -> Document:
        body, kind = without_gzip(response.body), response.header("content-type")
        headers, now = paging_headers(response, set()), datetime.now(UTC)
        return Document(body, kind, response.url, now, self.locale, self.masks, headers, is_table)
