"""What a page links to: more pages of its list, more lists of its level, and the level below.

Whatever key it comes from, a link is a URL, a whole request, or values for the level's template.
"""

from typing import Any, TypedDict

from pipeline_assets.extract.document import Document
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Find, Scope, first_matches, match_text


class LinkDetails(TypedDict, total=False):
    """Without a `url`, the `values` fill the placeholders of a built link."""

    url: str
    body: str
    body_type: Any
    headers: dict[str, str]
    values: dict[str, Any]


Link = str | LinkDetails


def url_of(link: Link) -> str:
    return link if isinstance(link, str) else link.get("url", "")


def links_in(finds: list[Find], scope: Scope) -> list[str]:
    document = scope.document
    for find in finds:
        written = filter(None, (_href(match, document) for match in find(scope) or ()))
        urls = map(document.linked_page, written)
        if links := list(dict.fromkeys(filter(None, urls))):
            return links
    return []


def cursor_in(finds: list[Find], page: Scope) -> list[Any]:
    """The next cursor, if there is one."""
    cursor = next(iter(first_matches(finds, page) or ()), False)
    if isinstance(cursor, bool):
        return []
    return [cursor] if isinstance(cursor, int) else list(filter(None, [match_text(cursor)]))


def says_it_is_last(finds: list[Find], page: Scope) -> bool:
    """Whether `next` gives false, as an API's `has_more` does."""
    return any(match is False for match in first_matches(finds, page) or ())


def _href(match: Any, document: Document) -> str | None:
    if not isinstance(match, Element):
        return None if isinstance(match, bool) else match_text(match)
    if (href := match.get("href")) is not None:
        return href
    if document.kind == "xml":
        return match_text(match)
    anchor = match.find(".//a[@href]")
    return None if anchor is None else anchor.get("href")
