"""A sitemap as the start, narrowed to the kind of page that has a product."""

import re
from collections import defaultdict
from urllib.parse import urlsplit

from pipeline_assets.archive.pages import Entry, Response
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.authoring.new.draft import Draft, DraftLevel
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.product_pages import subject_level
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.rows import LINKS
from pipeline_assets.frontier.sitemaps import read_sitemap

_PRODUCT_WORD = re.compile(r"produ[ck]t|produit|item|artikel|/p/|/dp/", re.IGNORECASE)
_SITEMAPS_READ = 4
_KINDS_TRIED = 3
_PAGES_PER_KIND = 2


def from_sitemap(
    start: str, response: Response, fetcher: PageFetcher, more_than: int = 0
) -> Draft | None:
    """With `more_than`, only of a section that has more products than that."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for url in _sitemap_urls(response, fetcher):
        kinds[_pattern(url)].append(url)
    ranked = sorted(kinds, key=lambda kind: (not _PRODUCT_WORD.search(kind), -len(kinds[kind])))
    fallback = None
    for pattern in [kind for kind in ranked if len(kinds[kind]) > more_than][:_KINDS_TRIED]:
        # A section's first address is often its own index page.
        sample = sample_evenly(kinds[pattern][len(kinds[pattern]) > 2 :], _PAGES_PER_KIND)
        pages = fetcher.pages_in_their_locale(sample)
        written = {"sitemap": start, "match": pattern}
        if (level := subject_level(pages)) and (not more_than or "price" in level.fields):
            return Draft("a sitemap of pages with structured data", written, [level])
        if pages and not fallback and not more_than:
            level = DraftLevel(pages, fields={"title": ["h1", "title"]})
            fallback = Draft("a sitemap", written, [level])
    return fallback


def from_discovered_sitemap(fetcher: PageFetcher, more_than: int = 0) -> Draft | None:
    """A draft from the sitemap in robots.txt, or else from /sitemap.xml."""
    for path in ("/robots.txt", "/sitemap.xml"):
        response = fetcher.response(url := fetcher.address(path))
        if response and (draft := from_sitemap(url, response, fetcher, more_than)):
            return draft
    return None


def _sitemap_urls(first: Response, fetcher: PageFetcher) -> list[str]:
    urls: list[str] = []
    waiting: list[str] = []
    response: Response | None = first
    for turn in range(_SITEMAPS_READ):
        if turn:
            response = fetcher.response(waiting.pop(0)) if waiting else None
        if response:
            entry = Entry(response.url, "ok", timestamp(), response.url)
            try:
                pages, further = read_sitemap(response.body, entry, fetcher.masks)
            except BadPage:
                continue
            urls += filter(fetcher.is_same_host, (page[LINKS][0] for page in pages))
            waiting += filter(fetcher.is_same_host, further)
            waiting.sort(key=lambda url: not _PRODUCT_WORD.search(url))
    return urls


def _pattern(url: str) -> str:
    """A regex for the URLs in the same section, or at the top level if it is in none."""
    parts = urlsplit(url).path.strip("/").split("/")
    has_language = len(parts) > 2 and re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2})?", parts[0])
    section = parts[: 2 if has_language else 1] if len(parts) > 1 else []
    if not section:
        return r"://[^/]+/[^/]+/?$" if parts[0] else r"://[^/]+/$"
    return f"://[^/]+/{re.escape('/'.join(section))}/."
