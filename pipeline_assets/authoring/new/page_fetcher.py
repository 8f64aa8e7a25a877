"""Fetches and caches the few pages that a draft needs, only from the given host."""

from datetime import UTC, datetime

from pipeline_assets.archive.pages import Response
from pipeline_assets.authoring.repair.row_alignment import root_of
from pipeline_assets.crawl.page_client import Fetch, NoPage
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.urls import Masks


class PageFetcher:
    def __init__(self, fetch: Fetch, masks: Masks, url: str) -> None:
        self.masks = masks
        self._fetch = fetch
        self.first = fetch(url)
        self._responses: dict[str, Response | None] = {url: self.first}
        self._hosts = {masks.host(known).removeprefix("www.") for known in (url, self.first.url)}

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

    def scope(self, response: Response) -> Scope:
        """Raises BadPage."""
        kind, now = response.header("content-type"), datetime.now(UTC)
        scope = Scope(Document(response.body, kind, response.url, now, None, self.masks), {})
        root_of(scope)
        return scope
