"""Recognises the box of another product by its shape, whatever its classes are called."""

import re

from pipeline_assets.extract.html.browser_tree import BrowserElement
from pipeline_assets.extract.html.text import has_more_than

SUBHEADINGS = ("h2", "h3", "h4", "h5")
_MAX_CARD_ELEMENTS = 80
_NO_PAGE = re.compile(r"^(?:#|javascript:|tel:|mailto:)|\.(?:jpe?g|png|webp)$")
_CARD_CLASS = re.compile("card|tile|product")


def is_card(box: BrowserElement) -> bool:
    """Whether it has a picture and a title that link to one page, or a similar linked sibling."""
    links = _links(box)
    if not links:
        return False
    pictured = {link.get("href") for link in links if _has_picture(link)}
    if any(link.get("href") in pictured and _is_title(link) for link in links):
        return True
    kind = box.get("class", "").split()[:1]
    return any(
        _links_to_item(box, links) and _links_to_item(other, _links(other))
        for other in (box.getprevious(), box.getnext())
        if other is not None and other.tag == box.tag
        if box.tag == "li" or other.get("class", "").split()[:1] == kind
    )


def _links(box: BrowserElement) -> list[BrowserElement]:
    if next(box.iter("a"), None) is None or has_more_than(box, _MAX_CARD_ELEMENTS):
        return []
    return [link for link in box.iter("a") if not _NO_PAGE.search(link.get("href", "#"))]


def _links_to_item(box: BrowserElement, links: list[BrowserElement]) -> bool:
    is_item = box.tag in ("li", "article") or _CARD_CLASS.search(box.get("class", ""))
    return any(
        _has_picture(link) or _is_title(link) or (is_item and len(link.text or "") > 3)
        for link in links
    )


def _has_picture(link: BrowserElement) -> bool:
    return next(link.iter("img"), None) is not None


def _is_title(link: BrowserElement) -> bool:
    parent = link.getparent()
    in_heading = parent is not None and parent.tag in SUBHEADINGS
    return in_heading or next(link.iter(*SUBHEADINGS), None) is not None
