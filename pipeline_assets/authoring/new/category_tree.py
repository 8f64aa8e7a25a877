"""`descend`: from a front page or a category, down the links to the lists of products."""

from collections.abc import Iterator
from itertools import islice

from pipeline_assets.authoring.new.category_menus import (
    Menu,
    card_links,
    classes_of,
    is_front_page,
    menus_of,
    urls_of,
)
from pipeline_assets.authoring.new.draft import (
    Draft,
    DraftLevel,
    rejected_rows,
    rows_in,
    selectors_of,
    values_of,
)
from pipeline_assets.authoring.new.linked_pages import lists_products
from pipeline_assets.authoring.new.list_page import from_list
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.page_purpose import PagePurpose
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope, compile_selectors
from pipeline_assets.frontier.pager import declared_total

# How many pages are read in all, and before a first one with products must be found.
_MAX_PAGES = 20
_MAX_FRUITLESS = 8
_MAX_DEPTH = 5
_MENUS_TRIED = 3
_TILES_SOUGHT = 12


def from_categories(start: str, purpose: PagePurpose, fetcher: PageFetcher) -> Draft | None:
    """None if the page's links lead to no products that it lacks itself."""
    tree = _Tree(fetcher, is_front_page(purpose.page.document.url))
    if not tree.visit(purpose, 0) or not (selectors := tree.selectors()):
        return None
    # The longest paged list shows the most of how lists are built.
    main = max(tree.lists, key=lambda found: (found.is_paged, len(found.lists[0].elements)))
    siblings = [found.page for found in tree.lists if found is not main and found is not purpose]
    if not (draft := from_list(start, main, main.lists, fetcher, siblings)):
        return None
    level = draft.levels[0]
    level.selectors = {"descend": ", ".join(selectors)} | level.selectors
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


class _Tree:
    """A sample of the pages below a start, and the menus that led to products."""

    def __init__(self, fetcher: PageFetcher, is_whole_site: bool) -> None:
        self._fetcher = fetcher
        self._is_whole_site = is_whole_site
        self._known_urls: set[str] = set()
        self._products: set[str] = set()
        self._requests = 0
        self._menus: list[Menu] = []
        self.visited: list[PagePurpose] = []
        self.lists: list[PagePurpose] = []

    def visit(self, purpose: PagePurpose, depth: int) -> bool:
        """Whether the page, or one below it, has products that were not seen before."""
        self.visited.append(purpose)
        self._known_urls.add(purpose.page.document.url)
        if has_products := lists_products(purpose, self._fetcher):
            products = card_links(purpose)
            if depth and products and products <= self._products:
                return False
            # A front page's highlights are in its categories too.
            self._products |= products if depth or not self._is_whole_site else set()
            self.lists.append(purpose)
        menus = menus_of(purpose, has_products, self._is_whole_site, self._fetcher)
        unknown = (menu for menu in menus if depth < _MAX_DEPTH and menu.urls - self._known_urls)
        for menu in islice(unknown, _MENUS_TRIED):
            if self._leads_to_products(menu, depth):
                self._menus.append(menu)
                return True
        return has_products

    def selectors(self) -> list[str]:
        chosen: list[str] = []
        for menu in reversed(self._menus):
            if menu.urls - {url for css in chosen for url in urls_of(css, menu.purpose.page)}:
                options = (*(menu.by_address() if self._is_whole_site else ()), *menu.by_markup())
                chosen += islice(filter(self._keeps_to_categories, options), 1)
        return chosen

    def _leads_to_products(self, menu: Menu, depth: int) -> bool:
        urls = [url for url in dict.fromkeys(menu.links.values()) if url not in self._known_urls]
        self._known_urls.update(urls)
        leads = False
        for url in sample_evenly(urls, 2 if depth else 6):
            if not (below := self._study(url)):
                continue
            if below.is_item or (not self._is_whole_site and menu.is_repeated_on(below.page)):
                return leads
            leads |= not below.wall and self.visit(below, depth + 1)
            # Two pages that lead nowhere tell enough of a menu below the start.
            if not leads and not self._is_whole_site and url != urls[0]:
                break
        return leads

    def _study(self, url: str) -> PagePurpose | None:
        self._requests += 1
        is_fruitful = any(found is not self.visited[0] for found in self.lists)
        if self._requests > (_MAX_PAGES if is_fruitful else _MAX_FRUITLESS):
            return None
        page = self._fetcher.page(url)
        bodies = (found.page.document.body for found in self.visited)
        is_new = page and page.document.kind == "html" and page.document.body not in bodies
        return PagePurpose(page) if page and is_new else None

    def _keeps_to_categories(self, css: str) -> bool:
        """Whether it matches no other host, product or pager on the pages that were read."""
        for found in self.visited:
            urls = urls_of(css, found.page) - self._known_urls
            strays = {link.url for link in found.next_links}
            strays |= card_links(found) if found in self.lists else set()
            if urls & strays or not all(map(self._fetcher.is_same_host, urls)):
                return False
        return True


def _keep_to_products(level: DraftLevel, pages: list[Scope]) -> None:
    """Narrows `each` where it also matches the tiles of categories."""
    each = level.selectors["each"]
    if not isinstance(each, str):
        return

    def is_tile(row: Scope) -> bool:
        priced = "price" in level.fields and values_of(level.fields["price"], [row])[0]
        leads_down = not priced and urls_of(level.selectors["descend"], row)
        return bool(leads_down or rejected_rows(DraftLevel([row], fields=level.fields)))

    tiles = [row for page in pages for row in rows_in(each, [page])[:_TILES_SOUGHT] if is_tile(row)]
    if not tiles or not (products := [row for row in level.rows if not is_tile(row)]):
        return
    for narrowed in _narrowings(each, tiles[0].node, products[0].node):
        if not rows_in(narrowed, tiles) and len(rows_in(narrowed, products)) == len(products):
            level.selectors["each"], level.rows = narrowed, products
            return
    level.doubts.append("On some pages, `each` also matches what is no product. Narrow it.")


def _narrowings(each: str, tile: Element, product: Element) -> Iterator[str]:
    yield from (f"{each}:not(.{name})" for name in classes_of(tile))
    yield from (f"{each}.{name}" for name in classes_of(product))
    yield from (
        f"{each}:has(.{name})" for part in product.iterdescendants("*") for name in classes_of(part)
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
