"""The groups of links on a page that may lead to categories, and selectors for them."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from pipeline_assets.authoring.css_steps import is_identifier
from pipeline_assets.authoring.new.draft import selectors_of
from pipeline_assets.authoring.new.each_selector import each_selector
from pipeline_assets.authoring.new.outline import FILTER_WORDS, FRAME, href_of, kind_of, name_words
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.links import links_in

_CATEGORY = re.compile(r"[ck]at[aeé]|collection|dep(?:artmen)?t|shop|produ[ck]t|/c/|/cat\b", re.I)
_SUBCATEGORY = re.compile(r"\b(?:sub ?[ck]at|child|sub ?collection|unterkat)")
_NO_CATEGORY = re.compile(
    r"(?<![a-z])(?:log-?in|log-?out|sign-?in|register|account|cart|basket|checkout|wishlist|about"
    r"|contact|help|faq|blog|news|privacy|terms|imprint|impressum|search|compare)(?![a-z])"
    r"|\.(?:jpe?g|png|pdf|zip|xml)\b"
)
_NO_MENU = FILTER_WORDS | {"sort", "breadcrumb", "breadcrumbs", "footer"}
_LANGUAGE = r"[a-z]{2}[-_][a-z]{2}|en|de|fr|es|it|nl|pt|pl|cs|sv|da|no|fi|ru|ja|us|uk|gb|ca|au"
_FRONT_PAGE = re.compile(rf"/?(?:(?:{_LANGUAGE})/?)?(?:index\.\w+)?", re.IGNORECASE)
_TRACKING = re.compile(r"(?:utm_\w+|\w*clid|srsltid)=[^&]*&?")


@dataclass(frozen=True, eq=False)
class Menu:
    """Links that are built alike, with their URLs."""

    purpose: PagePurpose
    links: dict[Element, str]

    @property
    def urls(self) -> set[str]:
        return set(self.links.values())

    @property
    def is_below_page(self) -> bool:
        """Whether the URLs continue that of the page."""
        here = self.purpose.page.document.url
        stem = re.sub(r"(?:/index)?\.\w+$|/$", "", here.partition("?")[0])
        return not is_front_page(here) and all(url.startswith(f"{stem}/") for url in self.urls)

    def is_repeated_on(self, page: Scope) -> bool:
        """As a category's siblings are on each other's pages."""
        shown = urls_of("a", page) | {page.document.url}
        return len(self.urls) > 1 and self.urls <= shown and not self.is_below_page

    def by_address(self, links: str = "a") -> Iterator[str]:
        """Selectors by what the URLs begin with, which find categories in any menu."""
        hrefs = [urlsplit(href_of(link)) for link in self.links]
        starts = {re.sub(r"(/[^/]+/).*", r"\1", href.path) for href in hrefs}
        if len(starts) == 1 and re.fullmatch(r"/[\w-]+/", start := starts.pop()):
            css = f'{links}[href{"*" if any(href.netloc for href in hrefs) else "^"}="{start}"]'
            # Sorted, filtered and later pages of a category have its address too.
            css += "" if any(href.query for href in hrefs) else ':not([href*="?"])'
            yield from (css, f'{css}:not([href*="/page"])')

    def by_markup(self) -> Iterator[str]:
        page = self.purpose.page
        if not (fit := each_selector(list(self.links), page)):
            return
        others = [href_of(link) for link in fit.matches if link not in self.links]
        words = {found[0] for found in map(_NO_CATEGORY.search, others) if found}
        words |= {
            urlsplit(href).netloc for href in others if re.match(r"https?://[\w.:-]+(?:/|$)", href)
        }
        own = [href_of(link) for link in self.links]
        unwanted = sorted(word for word in words if not any(word in href for href in own))
        css = fit.path.text + "".join(f':not([href*="{word}"])' for word in unwanted)
        yield css
        # A category's tile may be built like a product's card, but for a class or its address.
        boxes = islice(next(iter(self.links)).iterancestors(), 3)
        tiles = (f".{name} a" for box in boxes for name in classes_of(box))
        yield from (tile for tile in tiles if urls_of(tile, page) == self.urls)
        yield from self.by_address(css)


def menus_of(
    purpose: PagePurpose, has_products: bool, is_whole_site: bool, fetcher: PageFetcher
) -> list[Menu]:
    """Those that may lead further down, the likeliest first."""
    page, boxes = purpose.page, purpose.outline.boxes
    taken = {link.url for link in purpose.next_links}
    taken |= card_links(purpose) if has_products else set()
    groups: defaultdict[Hashable, dict[Element, str]] = defaultdict(dict)
    for link in (link for link in page.element.iter("a") if link in boxes and href_of(link)):
        url = page.document.linked_page(href_of(link))
        if url and url not in taken and fetcher.is_same_host(url) and _may_be_category(url):
            place = boxes[link].weight, *map(kind_of, islice(link.iterancestors(), 2))
            groups[place][link] = url
    menus = (Menu(purpose, links) for links in groups.values())
    scores = {menu: _score(menu, has_products, is_whole_site) for menu in menus}
    return sorted(filter(scores.__getitem__, scores), key=lambda menu: -scores[menu])


def is_front_page(url: str) -> bool:
    parts = urlsplit(url)
    return bool(_FRONT_PAGE.fullmatch(parts.path)) and not _TRACKING.sub("", parts.query)


def urls_of(css: str, page: Scope) -> set[str]:
    return set(links_in(compile_selectors(selectors_of(css)), page))


def card_links(purpose: PagePurpose) -> set[str]:
    outline, cards = purpose.outline, purpose.lists[0].elements
    hrefs = (href for card in cards for href in outline.links[outline.boxes[card].links])
    return set(filter(None, map(purpose.page.document.linked_page, hrefs)))


def classes_of(element: Element) -> list[str]:
    return list(filter(is_identifier, element.get("class", "").split()))


def _may_be_category(url: str) -> bool:
    return not (is_front_page(url) or _NO_CATEGORY.search(url.split("/", 3)[-1].lower()))


def _score(menu: Menu, has_products: bool, is_whole_site: bool) -> float:
    purpose, first = menu.purpose, next(iter(menu.links))
    here, position = purpose.page.document.url, purpose.outline.position
    words = [word for box in (first, *islice(first.iterancestors(), 3)) for word in name_words(box)]
    is_marked = bool(_SUBCATEGORY.search(" ".join(words)))
    is_content = purpose.outline.boxes[first].weight > FRAME
    is_own = is_content and here not in menu.urls
    if is_marked:
        is_possible = True
    elif _NO_MENU.intersection(words) or (purpose.lists and purpose.goes_on):
        # What a list does not show on its first page may be on its later ones.
        is_possible = False
    elif has_products and not is_front_page(here):
        is_above_list = position(first) < position(purpose.lists[0].elements[0])
        is_possible = menu.is_below_page or (is_own and is_above_list)
    else:
        is_possible = is_whole_site or menu.is_below_page or is_own
    is_named = bool(_CATEGORY.search(" ".join([*words, urlsplit(min(menu.urls)).path])))
    evidence = 1 + 3 * is_marked + 2 * menu.is_below_page + 2 * is_named
    evidence += is_content and not is_front_page(here)
    return is_possible * evidence * float(min(len(menu.urls), 12) ** 0.5)
