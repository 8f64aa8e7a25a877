"""Detects pagination on a list page: its stated total, and whether it has a next page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pipeline_assets.archive.pages import TOTAL_HEADERS
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Find, Scope, first_matches, match_text
from pipeline_assets.sources.selector_spec import Selector

_COUNT = re.compile(r"\d{1,3}(?:[,.'’\s]\d{3})+(?!\d)|\d{1,18}")
_PLAIN_LIST = re.compile(r"(\w+(?:\.\w+)*)(?:\[\*?\](?:\.\w+)*)?")
_PICKED_FROM = re.compile(r"(\w+(?:\.\w+)*|@?)\[(?:\?|\*?\])")
_ABOUT_PAGING = re.compile(r"_?(?:meta(?:data)?|pagination|paging|page(?:info)?|links|info)")
_TOTAL = re.compile(
    r"(?:total|nb)(?:count|results?|items?|records?|elements|hits|entries|rows)|total|count|numfound"
)
_NEXT = re.compile(r"has(?:more|next)(?:page)?|next(?:page)?(?:url|link|token|cursor)?")
_MONEY = re.compile(r"currency|subtotal|tax|amount|shipping")
_REL_NEXT = re.compile(r"""<(?:a|link)\s[^<>]*?\brel=["']?next\b[^<>]*>""", re.I)
_HREF = re.compile(r"""\bhref=["']?([^"'\s>]+)""", re.I)
_PAGED_URL = re.compile(
    r"(?:page|pg|seite|pagina|offset|start|[?&]p)\w*[=/_-]?\d|cursor=|after=", re.I
)
_NO_OP_HREF = re.compile(r"javascript:\s*(?:void\s*\(?0?\)?|return false|//)?\s*;?\s*|#.*", re.I)
_DISABLED = re.compile(r"disabled|inactive|unavailable", re.I)


@dataclass(slots=True)
class Paging:
    total: int | None = None
    # Where a total that the source does not select was found.
    total_from: str = ""
    # How the page shows a next one that the source's `next` does not give, and that page's URL.
    shows_next: str = ""
    next_url: str = ""
    # `next` matches a link that does nothing by itself, as a last page's often does.
    has_inert_next: bool = False
    error: str = ""
    # The length of the JSON list that `each` filters or flattens, which is what the API counts.
    size: int = 0
    first_item: str = ""


def declared_total(finds: list[Find], page: Scope) -> int | None:
    """The largest number that is no price, as in "Showing 1-20 of 1,345 under $2,000"."""
    numerals = (
        n
        for m in (first_matches(finds, page) or ())[:1]
        for n in _COUNT.findall(MONEY.sub("", match_text(m)))
    )
    return max((int(re.sub(r"\D", "", numeral)[:18]) for numeral in numerals), default=None)


def paging_of(
    page: Document, each: Selector | None, next_finds: list[Find], is_last: bool
) -> Paging:
    """Paging found without selectors. `is_last` means that the source's `next` gave nothing."""
    paging = Paging()
    for name in TOTAL_HEADERS:
        if (count := page.headers.get(name, "")).isdecimal():
            paging.total, paging.total_from = int(count[:18]), f"{{header: {name}}}"
    if page.kind == "json":
        _read_json(page.json, each, paging)
    elif page.kind == "html" and is_last:
        _read_html(page, next_finds, paging)
    if link := page.headers.get("link"):
        paging.shows_next = "its Link header names a next page: add `next: {header: Link}`"
        paging.next_url = page.masks.page(page.url, link) or ""
    if not is_last:
        paging.shows_next = paging.next_url = ""
    return paging


def _read_json(data: Any, each: Selector | None, paging: Paging) -> None:
    if isinstance(data, dict) and (error := data.get("error") or data.get("errors")):
        paging.error = match_text(error)[:80]
    query = (each.query or each.jmespath or "") if each else ""
    if picked := _PICKED_FROM.match(query):
        whole = data
        for step in filter(None, picked[1].strip("@").split(".")):
            whole = whole.get(step) if isinstance(whole, dict) else None
        # A list of one may only wrap the items, as in `results[].hits[]`.
        if isinstance(whole, list) and (len(whole) > 1 or picked[0].endswith("?")):
            paging.size, paging.first_item = len(whole), match_text(whole[:1])[:500]
    # Beside a filtered list, a total counts something else.
    plain = _PLAIN_LIST.fullmatch(query)
    for path, parent in _around_list(data, plain[1].split(".")) if plain else ():
        names = {re.sub(r"[\W_]", "", name).lower(): name for name in parent}
        for folded, name in names.items():
            value, at = parent[name], f"{path}{name}"
            if _TOTAL.fullmatch(folded) and type(value) is int and value > (paging.total or 0):
                if folded != "total" or not any(map(_MONEY.match, names)):
                    paging.total, paging.total_from = min(value, 2**62), at
            elif _NEXT.fullmatch(folded) and value and isinstance(value, str | int):
                is_url = isinstance(value, str) and value.startswith(("http", "/", "?"))
                setting = (
                    f"`next: {at}`"
                    if is_url
                    else "{page} or {offset} to `start`, or {cursor} and a `next`"
                )
                paging.shows_next = f"its `{at}` shows a next page: add {setting}"


def _around_list(data: Any, path: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects that enclose the list, and those in them that describe paging."""
    above = ""
    for step in path:
        if not isinstance(data, dict):
            return
        yield above, data
        for name, value in data.items():
            if isinstance(value, dict) and _ABOUT_PAGING.fullmatch(name.lower().replace("_i", "i")):
                yield f"{above}{name}.", value
        data, above = data.get(step), f"{above}{step}."


def _read_html(page: Document, next_finds: list[Find], paging: Paging) -> None:
    # A scan gives a link's address, and not the element that says whether it is switched off.
    page.scanned = {}
    for match in first_matches(next_finds, Scope(page, {})) or ():
        element = match if isinstance(match, Element) else None
        link = None if element is None else next(element.iter("a", "button"), element)
        href = match_text(match) if link is None else link.get("href", "")
        if link is not None and is_disabled(link):
            continue
        handler = link is not None and (link.get("onclick") or link.tag in ("button", "input"))
        if handler or href.lower().startswith(("javascript:", "#")):
            paging.has_inert_next = not handler and bool(_NO_OP_HREF.fullmatch(href))
            paging.shows_next = (
                f"`next` finds only a script ({href[:60] or 'a button'}): write `next: {{submit: "
                "CSS}` if it submits a form, put {page} in `start` if the URL can name the page, "
                "or use `fetch: {via: browser, load_more: CSS}`"
            )
    for tag in _REL_NEXT.findall(page.text):
        href = found[1].replace("&amp;", "&") if (found := _HREF.search(tag)) else ""
        if _PAGED_URL.search(href) and not _DISABLED.search(tag):
            url = page.linked_page(href)
            if url and page.masks.host(url) == page.masks.host(page.url):
                paging.next_url, paging.has_inert_next = url, False
                paging.shows_next = "it links to a next page: add `next: '[rel=next]'`"


def is_disabled(link: Element) -> bool:
    return any(
        _DISABLED.search(
            f"{element.get('class', '')} {'disabled' * ('disabled' in element.attrib)}"
        )
        or element.get("aria-disabled") == "true"
        for element in (link, link.getparent())
        if element is not None
    )
