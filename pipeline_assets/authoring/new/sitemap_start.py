"""A sitemap as the start, narrowed to the kind of page that has a product."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

from pipeline_assets.archive.pages import Entry, Response
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.authoring.new.draft import Draft, Level
from pipeline_assets.authoring.new.page_fetcher import Visitor
from pipeline_assets.authoring.new.product_pages import subject_level
from pipeline_assets.authoring.repair.archived_pages import spread
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.rows import LINKS
from pipeline_assets.frontier.sitemaps import read_sitemap

_PRODUCT_WORD = re.compile(r"produ[ck]t|produit|item|artikel|/p/|/dp/", re.IGNORECASE)
_SITEMAPS_READ = 4
_KINDS_TRIED = 3
_PAGES_PER_KIND = 2


def from_sitemap(start: str, response: Response, visitor: Visitor) -> Draft | None:
    kinds: dict[str, list[str]] = defaultdict(list)
    for url in _listed(response, visitor):
        kinds[_pattern(url)].append(url)
    ranked = sorted(
        kinds, key=lambda pattern: (not _PRODUCT_WORD.search(pattern), -len(kinds[pattern]))
    )
    fallback = None
    for pattern in ranked[:_KINDS_TRIED]:
        # A section's first address is often its own index page.
        sample = spread(kinds[pattern][len(kinds[pattern]) > 2 :], _PAGES_PER_KIND)
        pages = [page for page in map(visitor.page, sample) if page and not page.is_json]
        written = {"sitemap": start, "match": pattern}
        if level := subject_level(pages):
            return Draft("a sitemap of pages with structured data", written, [level])
        if pages and not fallback:
            level = Level(pages, fields={"title": ["h1", "title"]})
            fallback = Draft("a sitemap", written, [level])
    return fallback


def from_sites_sitemap(visitor: Visitor) -> Draft | None:
    """Through robots.txt, or at the usual address."""
    for path in ("/robots.txt", "/sitemap.xml"):
        response = visitor.response(url := visitor.address(path))
        if response and (draft := from_sitemap(url, response, visitor)):
            return draft
    return None


def _listed(first: Response, visitor: Visitor) -> list[str]:
    urls: list[str] = []
    waiting: list[str] = []
    response: Response | None = first
    for turn in range(_SITEMAPS_READ):
        if turn:
            response = visitor.response(waiting.pop(0)) if waiting else None
        if response:
            entry = Entry(response.url, "ok", timestamp(), response.url)
            try:
                pages, further = read_sitemap(response.body, entry, visitor.masks)
            except BadPage:
                continue
            urls += filter(visitor.is_own, (page[LINKS][0] for page in pages))
            waiting += filter(visitor.is_own, further)
            waiting.sort(key=lambda url: not _PRODUCT_WORD.search(url))
    return urls


def _pattern(url: str) -> str:
    """Matches the addresses in the same section, or at the top if it is in none."""
    parts = urlsplit(url).path.strip("/").split("/")
    has_language = len(parts) > 2 and re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2})?", parts[0])
    section = parts[: 2 if has_language else 1] if len(parts) > 1 else []
    if not section:
        return r"://[^/]+/[^/]+/?$" if parts[0] else r"://[^/]+/$"
    return f"://[^/]+/{re.escape('/'.join(section))}/."
