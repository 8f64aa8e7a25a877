"""Sitemaps in every form that sitemaps.org allows: XML, indexes, feeds, text, gzip."""

import re
from datetime import datetime

from pipeline_assets.archive.compression import GZIP_MAGIC, inflate
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.rows import LINKS, Row
from pipeline_assets.extract.urls import Masks

LASTMOD = "_lastmod"
_ITEMS_OF_ROOT = {
    "urlset": ("url", "sitemap"),
    "sitemapindex": ("url", "sitemap"),
    "feed": ("entry",),
    "rss": ("item",),
}
_TEXT_LINE = re.compile(r"^[ \t]*(sitemap:[ \t]*)?((?:https?://|\$\{)\S+)", re.I | re.M)


def read_sitemap(body: bytes, entry: Entry, masks: Masks) -> tuple[list[Row], list[str]]:
    """The pages that a sitemap lists, and the further sitemaps."""
    try:
        body = inflate(body) if body.startswith(GZIP_MAGIC) else body
    except ValueError as error:
        raise BadPage(str(error)) from None
    fetched_at = datetime.fromisoformat(entry.fetched_at)
    document = Document(body, "application/xml", entry.url, fetched_at)
    is_xml = document.text.lstrip().startswith("<")
    listed = _from_xml(document) if is_xml else _from_text(document.text)
    pages, sitemaps = [], []
    for is_sitemap, link, lastmod in listed:
        if link and (url := masks.page(entry.url, link)):
            if is_sitemap:
                sitemaps.append(url)
            else:
                pages.append({LINKS: [url], LASTMOD: lastmod})
    return pages, sitemaps


def _from_text(text: str) -> list[tuple[bool, str, str]]:
    if listed := [(bool(label), url, "") for label, url in _TEXT_LINE.findall(text)]:
        return listed
    raise BadPage("is not a sitemap: it lists no URL")


def _from_xml(document: Document) -> list[tuple[bool, str, str]]:
    root = document.tree
    tag = str(root.tag)
    if not (items := _ITEMS_OF_ROOT.get(tag)):
        raise BadPage(f"is not a sitemap: it begins with <{tag}>")
    return [(item.tag == "sitemap", *_address_and_date(item)) for item in root.iter(*items)]


def _address_and_date(item: Element) -> tuple[str, str]:
    children = {
        child.tag: (child.text or child.get("href") or "").strip()
        for child in reversed(item)
        if child.get("rel", "alternate") == "alternate"
    }
    address = children.get("link" if item.tag in ("entry", "item") else "loc", "")
    return address, children.get("lastmod") or children.get("updated", "")
