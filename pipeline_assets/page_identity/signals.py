"""Page features for soft-error detection: cheap ones for all pages, a `Profile` for suspects."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from typing import Any

from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.html.xpath import compile_xpath
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.products.availability import mentions_sold_out
from pipeline_assets.page_identity.wall_phrases import MAINTENANCE, WallPhrase, wall_wording

_TITLE = re.compile(r"<title[^>]*>([^<]{1,400})", re.I)
_HEADING = re.compile(r"<h[12][^>]*>\s*(?:<[^>]*>\s*){0,3}([^<]{1,400})", re.I)
# The first eight tags, each with the name of its first attribute.
_OPENING = re.compile(r"(?:[^<]*+(?:<(?!\w)[^<]*+)*+(<\w+ ?[\w-]*))?" * 8)
_HTML = re.compile(r"<html[\s>]", re.I)
_ENDS = ("</html", "</body", "</HTML", "</BODY")
_HEAD_CHARACTERS = 20_000
_DOCUMENT_TAGS = frozenset({"html", "head", "body", "title", "meta", "link", "script", "style"})
_PRODUCT_MARKUP = re.compile(
    r"""schema\.org/(?:Product|Offer)\b|"@type"\s*:\s*\[?\s*"(?:Product|Offer)"""
    r"""|content=["'](?:og:)?product(?:\.item)?["']|product:price|og:price"""
)
_BUY = re.compile(
    r"add[\s_-]?(?:to|2)[\s_-]?(?:cart|bag|basket|trolley)|buy[\s_-]?(?:it )?now|in den warenkorb"
    r"|ajouter au panier|añadir a|aggiungi al carrello|in winkelwagen|do koszyka|в корзину",
    re.I,
)
_PASSWORDS = compile_xpath("//input[translate(@type, 'PASWORD', 'pasword') = 'password']")
_BOILERPLATE = re.compile(
    r"modal|pop-?(?:up|over)|drop-?down|dialog|drawer|overlay|head|side|nav|menu|top|foot|widget"
    r"|hidden|display:\s*none",
    re.I,
)
_LITTLE_TEXT = 150
_FAILED = ("error", "fail")


def template_hash(text: str) -> int:
    """A hash of the first tags, which pages from one template mostly share."""
    tags = _OPENING.match(text, 0, _HEAD_CHARACTERS)
    return zlib.crc32("".join(tags.groups("") if tags else ()).encode())


def is_unclosed(text: str) -> bool:
    """Whether the end tags are missing. HTML allows that, so compare with other pages."""
    if any(text.rfind(end) >= 0 for end in _ENDS):
        return False
    return text.rfind("<") > text.rfind(">") or bool(_HTML.search(text, 0, _HEAD_CHARACTERS))


def lacks_last_line_end(text: str) -> bool:
    return not text.endswith(("\n", "\r"))


def json_opening(data: Any) -> int:
    return zlib.crc32(repr(list(data)[:3] if isinstance(data, dict) else None).encode())


def json_wording(data: Any) -> WallPhrase | None:
    """Whether it is an API's error, sent with a good status."""
    if not isinstance(data, dict):
        return None
    has_failed = data.get("success") is False or str(data.get("status")).lower() in _FAILED
    is_error = has_failed or data.get("error") or data.get("errors")
    return WallPhrase(True, MAINTENANCE) if is_error else None


def _json_paths(data: Any, depth: int = 2) -> Iterator[str]:
    for name, value in data.items() if isinstance(data, dict) and depth else ():
        yield name
        yield from (f"{name}.{path}" for path in _json_paths(value, depth - 1))


def quick_wording(text: str, names: Iterable[str], with_heading: bool) -> WallPhrase | None:
    """Wall wording in the title, in the extracted `names`, or optionally in the first heading."""
    title = _TITLE.search(text, 0, _HEAD_CHARACTERS)
    heading = _HEADING.search(text) if with_heading else None
    return wall_wording(
        [*names, *[unescape(found[1]).strip() for found in (title, heading) if found]]
    )


@dataclass(frozen=True)
class Profile:
    kind: str
    # Its tags, each with its id and with each of its classes.
    template: frozenset[str] = frozenset()
    wording: WallPhrase | None = None
    # A password input anywhere, as in a header; and one in the page's main content.
    asks_for_password: bool = False
    is_login_form: bool = False
    # Has scripts and almost no text.
    is_shell: bool = False
    is_unclosed: bool = False
    is_marked_as_product: bool = False
    has_buy_box: bool = False
    is_shop_page: bool = False
    text_length: int = 0


def profile_of(page: Document) -> Profile:
    if page.is_binary:
        return Profile(page.kind)
    if page.kind == "csv" or (page.kind == "html" and "<" not in page.text[:_HEAD_CHARACTERS]):
        return Profile("text", is_unclosed=lacks_last_line_end(page.text))
    try:
        if page.kind == "json":
            return Profile(page.kind, frozenset(_json_paths(page.json)), json_wording(page.json))
        tree = page.tree
    except BadPage:
        return Profile(page.kind)
    template = set()
    for element in tree.iter("*"):
        if (tag := str(element.tag)) not in _DOCUMENT_TAGS:
            names = f"{element.get('class', '')} {element.get('id', '')}".split()
            template.update([f"{tag}.{name}" for name in names] or [tag])
    body, passwords = tree.find("body"), _PASSWORDS(tree)
    text = "" if body is None else element_text(body)
    headings = [*tree.iter("title")][:1] + ([*tree.iter("h1")][:2] or [*tree.iter("h2")][:1])
    return Profile(
        page.kind,
        frozenset(template),
        wall_wording(map(element_text, headings)),
        asks_for_password=bool(passwords),
        is_login_form=not all(map(_is_boilerplate, passwords)),
        is_shop_page=bool(MONEY.search(text) or _BUY.search(page.text)),
        is_shell=len(text) < _LITTLE_TEXT and next(tree.iter("script", "iframe"), None) is not None,
        is_unclosed=is_unclosed(page.text),
        is_marked_as_product=bool(_PRODUCT_MARKUP.search(page.text)),
        has_buy_box=bool(_BUY.search(text)) or mentions_sold_out(text),
        text_length=len(text),
    )


def _is_boilerplate(element: Element) -> bool:
    boxes = (box for box in element.iterancestors() if box.tag not in ("html", "body"))
    names = (f"{box.tag!s} {box.get('class')} {box.get('id')} {box.get('style')}" for box in boxes)
    return any(map(_BOILERPLATE.search, names))
