"""The visible text around the heading, without menus, dialogs or other products."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, takewhile

from pipeline_assets.extract.html.browser_tree import (
    BrowserElement,
    RawElement,
    Texts,
    texts_from,
    texts_in,
)
from pipeline_assets.extract.html.style_rules import is_hidden_inline
from pipeline_assets.extract.html.text import has_more_than
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.products.heading import Heading
from pipeline_assets.extract.products.product_cards import SUBHEADINGS, is_card

_SKIPPED_TAGS = frozenset(
    "script style template noscript svg select textarea iframe dialog nav footer head".split()
)
_UNRELATED = re.compile(
    r"related|recommend|up-?_?sell|cross-?_?sell|similar|recently|also-?_?(?:bought|like|viewed)"
    r"|sponsored|mini-?_?(?:cart|basket)|cart-?_?drawer|breadcrumb|newsletter|announcement"
    r"|(?:^|\s)(?:modal|popup|footer)(?:\s|$)"
)
_OTHER_PRODUCTS = re.compile(
    r"(?:related|similar|recommended) (?:\w+ )?(?:products|items)|you (?:may|might) (?:also|like)"
    r"|customers (?:who|also)|frequently bought|recently viewed|ähnliche (?:produkte|artikel)"
    r"|produits similaires|vous aimerez|productos relacionados|prodotti correlati",
    re.IGNORECASE,
)
_NAME_ATTRIBUTES = ("class", "id")
_ELEMENTS_AFTER = 2500
_ELEMENTS_BEFORE = 30
_CHARACTERS_BEFORE = 150
# In visible characters from the heading.
NEARBY = 1200
_FURTHEST = 4000


class NearbyText:
    """The lines around the heading, in order. The page is walked once, and only as far as asked."""

    def __init__(self, heading: Heading) -> None:
        self.heading = heading
        self._read = lines_before(heading.element)
        self._unread = _lines(texts_from(heading.element, _is_content, _ELEMENTS_AFTER))

    def __iter__(self) -> Iterator[Line]:
        yield from self._read
        for line in self._unread:
            self._read.append(line)
            yield line

    def nearby(self) -> list[Line]:
        return list(takewhile(lambda line: line.distance <= NEARBY, self))


def lines_in(box: BrowserElement) -> list[Line]:
    return list(_lines(texts_in(box, _is_content, _ELEMENTS_AFTER)))


def _lines(texts: Texts) -> Iterator[Line]:
    distance = 0
    for text, element in texts:
        if distance > _FURTHEST or (element.tag in SUBHEADINGS and _OTHER_PRODUCTS.match(text)):
            return
        yield Line(text, element, distance)
        # One long description must not hide the price under it.
        distance += min(len(text), 200)


def lines_before(heading: BrowserElement) -> list[Line]:
    """From the heading's own block only, since banners and baskets also come before it."""
    lines: list[Line] = []
    distance = 0
    for level in [heading, *islice(heading.iterancestors(), 2)]:
        parent = level.getparent()
        if parent is None or parent.tag in ("body", "html"):
            break
        for sibling in islice(level.itersiblings(preceding=True), 5):
            if has_more_than(sibling, _ELEMENTS_BEFORE - 1):
                return lines[::-1]
            for text, element in reversed(list(texts_in(sibling, _is_content, _ELEMENTS_BEFORE))):
                distance -= len(text)
                if distance < -_CHARACTERS_BEFORE:
                    return lines[::-1]
                lines.append(Line(text, element, distance))
    return lines[::-1]


def _is_content(element: RawElement) -> bool:
    attribute = element.attr
    return not (
        element.tag in _SKIPPED_TAGS
        or _is_marked_off(attribute("class"), attribute("style"), attribute("hidden"))
        or ((identifier := attribute("id")) and _has_unrelated_name(identifier))
    )


@lru_cache(maxsize=8192)
def _is_marked_off(classes: str | None, style: str | None, hidden: str | None) -> bool:
    attributes = {"class": classes, "style": style, "hidden": hidden}
    return is_hidden_inline(attributes.get) or _has_unrelated_name(classes or "")


def _is_unrelated(element: BrowserElement) -> bool:
    return any(_has_unrelated_name(element.get(name, "")) for name in _NAME_ATTRIBUTES)


@lru_cache(maxsize=4096)
def _has_unrelated_name(names: str) -> bool:
    return bool(_UNRELATED.search(names.lower()))


def unshared_ancestors(element: BrowserElement, heading: Heading | None) -> list[BrowserElement]:
    """The element and those of its ancestors that do not hold the heading, innermost first."""
    shared = heading.lineage if heading else frozenset()
    lineage = chain([element], element.iterancestors())
    return list(takewhile(lambda box: box not in shared and box.tag != "body", lineage))


def is_shown(element: BrowserElement, heading: Heading | None) -> bool:
    return all(_is_content(box.node) for box in unshared_ancestors(element, heading))


def in_other_product(element: BrowserElement, heading: Heading | None) -> bool:
    lineage = unshared_ancestors(element, heading)
    known = heading.foreign if heading else {}
    for box in lineage:
        if box not in known:
            known[box] = _is_unrelated(box) or is_card(box)
        if known[box]:
            return True
    return False
