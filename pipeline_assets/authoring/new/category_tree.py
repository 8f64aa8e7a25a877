"""`descend`: from a front page or a category, down the links to the lists of products."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import urlsplit

from pipeline_assets.authoring.css_steps import is_identifier
from pipeline_assets.authoring.new.draft import (
    Draft,
    DraftLevel,
    rejected_rows,
    rows_in,
    selectors_of,
    values_of,
)
from pipeline_assets.authoring.new.each_selector import each_selector
from pipeline_assets.authoring.new.list_page import from_list
from pipeline_assets.authoring.new.outline import FILTER_WORDS, FRAME, href_of, kind_of, name_words
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.links import links_in
from pipeline_assets.frontier.pager import declared_total

_CATEGORY = re.compile(
    r"[ck]at[ae]|collection|department|dept|shop|produ[ck]t|range|/c/|/cat\b", re.I
)
_SUBCATEGORY = re.compile(r"\b(?:sub ?[ck]at|child|sub ?collection|unterkat)")
_NO_CATEGORY = re.compile(
    r"(?<![a-z])(?:log-?in|log-?out|sign-?in|register|account|cart|basket|checkout|wishlist|about"
    r"|contact|help|faq|blog|news|privacy|terms|imprint|impressum|search|compare)(?![a-z])"
)
_FILTER = FILTER_WORDS | {"sort", "breadcrumb", "breadcrumbs", "footer"}
_FRONT_PAGE = re.compile(r"/?(?:[a-z]{2}(?:[-_][a-z]{2})?/?)?(?:index\.\w+)?", re.IGNORECASE)
_MAX_PAGES = 14
_MAX_DEPTH = 5
_MENUS_TRIED = 3
_TILES_SOUGHT = 12


def is_front_page(page: Scope) -> bool:
    return bool(_FRONT_PAGE.fullmatch(urlsplit(page.document.url).path))


def from_categories(
    start: str,
    purpose: PagePurpose,
    fetcher: PageFetcher,
    has_products: Callable[[PagePurpose], bool],
) -> Draft | None:
    """None if the page's links lead to no products that it lacks itself."""
    tree = _Tree(fetcher, has_products, is_front_page(purpose.page))
    if not tree.visit(purpose, 0) or not tree.selectors():
        return None
    # The longest paged list shows the most of how lists are built.
    main = max(tree.lists, key=lambda found: (found.is_paged, len(found.lists[0].elements)))
    siblings = [found.page for found in tree.lists if found is not main and found is not purpose]
    if not (draft := from_list(start, main, main.lists, fetcher, siblings)):
        return None
    level = draft.levels[0]
    level.selectors = {"descend": ", ".join(tree.selectors())} | level.selectors
    _keep_to_products(level, [found.page for found in tree.visited])
    _drop_inclusive_total(level, tree.visited)
    if "next" not in level.selectors:
        level.selectors["next"] = "a[rel=next], a.next"
        draft.comments["next"] = "a guess: none of the lists that were read has a second page"
    level.doubts.append(
        f"`descend` was tested on {len(tree.visited)} pages. Compare the first run's count of rows "
        "with the site's."
    )
    draft.kind = f"a tree of categories with {draft.kind}"
    return draft


@dataclass(frozen=True)
class _Menu:
    """Links that are built alike."""

    purpose: PagePurpose
    links: dict[Element, str]


class _Tree:
    def __init__(
        self, fetcher: PageFetcher, has_products: Callable[[PagePurpose], bool], is_whole_site: bool
    ) -> None:
        self._fetcher = fetcher
        self._has_products = has_products
        self._is_whole_site = is_whole_site
        self._known_urls: set[str] = set()
        self._products: set[str] = set()
        self._pages_left = _MAX_PAGES
        self.visited: list[PagePurpose] = []
        self.lists: list[PagePurpose] = []
        self.menus: list[_Menu] = []

    def visit(self, purpose: PagePurpose, depth: int) -> bool:
        """Whether the page, or one below it, has products that were not seen before."""
        self.visited.append(purpose)
        self._known_urls.add(purpose.page.document.url)
        is_list = self._has_products(purpose)
        if is_list:
            products = _card_links(purpose)
            # A front page's highlights are in its categories too.
            if depth and products and products <= self._products:
                return False
            self._products |= set() if not depth and self._is_whole_site else products
            self.lists.append(purpose)
        for menu in self._menus(purpose, is_list)[:_MENUS_TRIED] if depth < _MAX_DEPTH else ():
            if self._leads_to_products(menu, depth):
                self.menus.append(menu)
                return True
        return is_list

    def selectors(self) -> list[str]:
        chosen: list[str] = []
        for menu in reversed(self.menus):
            found = {url for css in chosen for url in _urls(css, menu.purpose.page)}
            if not found.issuperset(menu.links.values()):
                options = (*(_by_address(menu) if self._is_whole_site else ()), *_by_markup(menu))
                chosen += islice(filter(self._keeps_to_categories, options), 1)
        return chosen

    def _leads_to_products(self, menu: _Menu, depth: int) -> bool:
        urls = [url for url in dict.fromkeys(menu.links.values()) if url not in self._known_urls]
        self._known_urls.update(urls)
        leads = False
        for url in sample_evenly(urls, 2 if depth else 3):
            self._pages_left -= 1
            page = self._fetcher.page(url) if self._pages_left >= 0 else None
            bodies = (found.page.document.body for found in self.visited)
            if not page or page.document.kind != "html" or page.document.body in bodies:
                continue
            below = PagePurpose(page)
            if below.is_item or (not self._is_whole_site and _are_siblings(menu, below)):
                return leads
            leads |= not below.wall and self.visit(below, depth + 1)
        return leads

    def _menus(self, purpose: PagePurpose, is_list: bool) -> list[_Menu]:
        """The likeliest to be categories first."""
        page, outline = purpose.page, purpose.outline
        in_cards = _card_links(purpose) if is_list else set()
        pager = {link for candidate in purpose.next_links for link in candidate.links}
        groups: defaultdict[Hashable, dict[Element, str]] = defaultdict(dict)
        for link in page.element.iter("a"):
            url = (
                href_of(link) and link in outline.boxes and page.document.linked_page(href_of(link))
            )
            if (
                url
                and url not in in_cards
                and self._fetcher.is_same_host(url)
                and _may_be_category(url)
            ):
                around = [link, *link.iterancestors()][:3]
                groups[link.get("rel"), outline.boxes[link].weight, *map(kind_of, around[1:])][
                    link
                ] = url
        menus = [_Menu(purpose, links) for links in groups.values() if pager.isdisjoint(links)]
        scores = {id(menu): self._score(menu, is_list) for menu in menus}
        return sorted((m for m in menus if scores[id(m)] > 0), key=lambda menu: -scores[id(menu)])

    def _score(self, menu: _Menu, is_list: bool) -> float:
        purpose, first = menu.purpose, next(iter(menu.links))
        here, urls = purpose.page.document.url, set(menu.links.values())
        words = [word for box in [first, *first.iterancestors()][:4] for word in name_words(box)]
        is_sub = bool(_SUBCATEGORY.search(" ".join(words)))
        stem = re.sub(r"(?:/index)?\.\w+$|/$", "", here.partition("?")[0])
        is_below = not is_front_page(purpose.page) and all(u.startswith(f"{stem}/") for u in urls)
        is_named = bool(_CATEGORY.search(" ".join([*words, urlsplit(min(urls)).path])))
        is_content = purpose.outline.boxes[first].weight > FRAME
        is_top = self._is_whole_site and purpose is self.visited[0]
        if urls <= self._known_urls or (_FILTER.intersection(words) and not is_sub):
            return 0
        if is_list and (purpose.is_paged or purpose.has_more_button):
            # What it does not show on its first page may be on its later ones.
            is_allowed = is_sub
        elif is_list and not is_top:
            position = purpose.outline.position
            is_above = is_content and position(first) < position(purpose.lists[0].elements[0])
            is_allowed = is_sub or is_below or (is_above and here not in urls)
        else:
            is_allowed = (
                self._is_whole_site or is_sub or is_below or (is_content and here not in urls)
            )
        evidence = 1 + 3 * is_sub + 2 * is_below + 2 * is_named + (is_content and not is_top)
        return is_allowed * evidence * float(min(len(urls), 12) ** 0.5)

    def _keeps_to_categories(self, css: str) -> bool:
        """Whether it matches no product and no pager on the lists that were read."""
        for found in self.lists:
            strays = _card_links(found).union(link.url for link in found.next_links)
            if not (strays - self._known_urls).isdisjoint(_urls(css, found.page)):
                return False
        return True


def _by_address(menu: _Menu, links: str = "a") -> Iterator[str]:
    """By what the categories' URLs begin with, which finds them in any menu."""
    hrefs = [urlsplit(href_of(link)) for link in menu.links]
    starts = {re.sub(r"(/[^/]+/).*", r"\1", href.path) for href in hrefs}
    if len(starts) == 1 and re.fullmatch(r"/[\w-]+/", start := starts.pop()):
        # Sorted, filtered and later pages of a category have its address too.
        css = f'{links}[href*="{start}"]'
        css += "" if any(href.query for href in hrefs) else ':not([href*="?"])'
        yield from (css, f'{css}:not([href*="/page"])')


def _by_markup(menu: _Menu) -> Iterator[str]:
    if not (fit := each_selector(list(menu.links), menu.purpose.page)):
        return
    others = (_NO_CATEGORY.search(href_of(link)) for link in fit.matches if link not in menu.links)
    words = sorted({found[0] for found in others if found})
    css = fit.path.text + "".join(f':not([href*="{word}"])' for word in words)
    yield css
    # A category's tile may be built like a product's card, but for a class or its address.
    boxes = islice(next(iter(menu.links)).iterancestors(), 3)
    names = (name for box in boxes for name in _classes(box))
    tiles = (f".{name} a" for name in names)
    yield from (tile for tile in tiles if _urls(tile, menu.purpose.page) == {*menu.links.values()})
    yield from _by_address(menu, css)


def _may_be_category(url: str) -> bool:
    parts = urlsplit(url)
    is_file = re.search(r"\.(?:jpe?g|png|pdf|zip|xml)$", parts.path)
    is_front = _FRONT_PAGE.fullmatch(parts.path) and not parts.query
    return not (is_file or is_front or _NO_CATEGORY.search(f"{parts.path}?{parts.query}".lower()))


def _are_siblings(menu: _Menu, below: PagePurpose) -> bool:
    """Whether the linked page has the menu too, which then is not this category's own."""
    urls = set(menu.links.values())
    stem = menu.purpose.page.document.url.rstrip("/")
    is_repeated = len(urls) > 1 and urls <= _urls("a", below.page) | {below.page.document.url}
    return is_repeated and not all(url.startswith(f"{stem}/") for url in urls)


def _urls(css: str, page: Scope) -> set[str]:
    return set(links_in(compile_selectors(selectors_of(css)), page))


def _card_links(purpose: PagePurpose) -> set[str]:
    boxes, document = purpose.outline.boxes, purpose.page.document
    hrefs = (
        h for card in purpose.lists[0].elements for h in purpose.outline.links[boxes[card].links]
    )
    return set(filter(None, map(document.linked_page, hrefs)))


def _keep_to_products(level: DraftLevel, pages: list[Scope]) -> None:
    """Narrows `each` where it also matches the tiles of categories."""
    each = level.selectors["each"]
    if not isinstance(each, str):
        return

    def is_tile(row: Scope) -> bool:
        priced = "price" in level.fields and values_of(level.fields["price"], [row])[0]
        leads_down = not priced and _urls(level.selectors["descend"], row)
        return bool(leads_down or rejected_rows(DraftLevel([row], fields=level.fields)))

    tiles = [row for page in pages for row in rows_in(each, [page])[:_TILES_SOUGHT] if is_tile(row)]
    if not tiles or not (products := [row for row in level.rows if not is_tile(row)]):
        return
    for narrowed in _narrowings(each, tiles[0].node, products[0].node):
        if not rows_in(narrowed, tiles) and len(rows_in(narrowed, products)) == len(products):
            level.selectors["each"], level.rows = narrowed, products
            return
    level.doubts.append("On some pages, `each` also matches what is no product. Narrow it.")


def _classes(element: Element) -> list[str]:
    return list(filter(is_identifier, element.get("class", "").split()))


def _narrowings(each: str, tile: Element, product: Element) -> Iterator[str]:
    yield from (f"{each}:not(.{name})" for name in _classes(tile))
    yield from (f"{each}.{name}" for name in _classes(product))
    yield from (
        f"{each}:has(.{name})" for part in product.iterdescendants("*") for name in _classes(part)
    )


def _drop_inclusive_total(level: DraftLevel, visited: list[PagePurpose]) -> None:
    """A category may count the products of those below it, and not list them."""
    if "total" in level.selectors:
        finds = compile_selectors(selectors_of(level.selectors["total"]))
        for found in visited:
            count = len(rows_in(level.selectors["each"], [found.page]))
            if not found.is_paged and declared_total(finds, found.page) not in (None, count):
                del level.selectors["total"]
                return
