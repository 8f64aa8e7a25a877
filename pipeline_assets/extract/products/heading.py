"""The heading that names what the page is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import islice

from pipeline_assets.extract.html.browser_tree import (
    BrowserElement,
    BrowserTree,
    select,
    text_of,
)
from pipeline_assets.extract.html.text import has_more_than
from pipeline_assets.extract.products import page_urls

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_MAX_NAME_LENGTH = 400
_MAX_HEADINGS = 40
_MAX_HEADING_ELEMENTS = 49
_TITLE_LIKE = '[class*="itle"], [class*="ame"]'
_NOT_FOUND = re.compile(
    r"^\W*(?:(?:error|erreur|fehler|erro|errore|oops)\W*)?40[34]\W*(?:$|error)|^\W*404\s[-|–]"
    r"|not found|(?:page|product|item) (?:does not|doesn.t) exist"
    r"|(?:can.?t|cannot|couldn.t|could not) (?:be found|find)|nicht gefunden|introuvable"
    r"|non trouvée?|no encontrad[ao]|non trovat[ao]|não encontrad[ao]|niet gevonden"
    r"|nie znaleziono|не найден|見つかりません",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Heading:
    element: BrowserElement
    text: str
    # A cache: whether a box is another product's.
    foreign: dict[BrowserElement, bool] = field(default_factory=dict)

    @cached_property
    def lineage(self) -> frozenset[BrowserElement]:
        return frozenset([self.element, *self.element.iterancestors()])


@lru_cache(maxsize=256)
def words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text[:_MAX_NAME_LENGTH].casefold()))


def similarity(one: str, other: str) -> float:
    """The Dice coefficient of two names' words, from 0 to 1."""
    first, second = words(one), words(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def main_heading(tree: BrowserTree, titles: Sequence[str], url: str) -> Heading | None:
    """The heading most like the page's titles, or else its path: dialogs use `h1` too."""

    def resemblance(heading: Heading) -> float:
        return max((similarity(heading.text, title) for title in titles), default=0)

    root, h1s = tree.root, tree.listed("h1")[:_MAX_HEADINGS]
    first_level = _headings([h1 for h1 in h1s if not _is_logo(h1)])
    best = next(iter(first_level), None)
    if len(first_level) > 1:
        path = page_urls.path("", url)
        best = max(first_level, key=lambda h1: (resemblance(h1), similarity(h1.text, path)))
    if best and (not titles or _leads_a_title(best, titles) or resemblance(best) >= 0.6):
        return best
    others = _headings([*islice(root.iter("h2", "h3"), _MAX_HEADINGS)])
    if not best or resemblance(best) == 0:
        title_like = (element for element in select(root, _TITLE_LIKE) if len(element) < 4)
        others += _headings([*islice(title_like, 5 * _MAX_HEADINGS)])
    alike = [other for other in others if resemblance(other) >= (0.7 if best else 0.55)]
    return max(
        (other for other in alike if not _is_link(other, url)), key=resemblance, default=best
    )


def _is_link(heading: Heading, url: str) -> bool:
    """Whether it is the title of another page, as on a similar product's card."""
    links = (link for link in heading.element.iter("a") if text_of(link) == heading.text)
    return page_urls.in_link_away([*heading.lineage, *links], url)


def _is_logo(h1: BrowserElement) -> bool:
    return any(
        "logo" in element.get("class", "") + element.get("id", "") or element.get("href") == "/"
        for element in (h1, *h1.findall("a"))
    )


def _leads_a_title(heading: Heading, titles: Sequence[str]) -> bool:
    return any(title.startswith(heading.text) for title in titles)


def _headings(elements: list[BrowserElement]) -> list[Heading]:
    small = (element for element in elements if not has_more_than(element, _MAX_HEADING_ELEMENTS))
    return [
        Heading(element, text)
        for element in small
        if 0 < len(text := text_of(element)) <= _MAX_NAME_LENGTH
    ]


def says_not_found(text: str) -> bool:
    return bool(_NOT_FOUND.search(text[:_MAX_NAME_LENGTH]))
