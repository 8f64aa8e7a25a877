"""A page's structured data, heading and nearby text, each parsed on first use."""

from dataclasses import dataclass, replace
from functools import cached_property

from pipeline_assets.extract.html.browser_tree import BrowserElement, BrowserTree
from pipeline_assets.extract.html.style_rules import StyleRules
from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.products import labelled_codes, markup, opengraph
from pipeline_assets.extract.products.app_state import state_product
from pipeline_assets.extract.products.buy_box import BuyBox
from pipeline_assets.extract.products.heading import Heading, main_heading, says_not_found
from pipeline_assets.extract.products.main_product import main_products
from pipeline_assets.extract.products.nearby_text import NearbyText, is_shown
from pipeline_assets.extract.products.node import Node, plain_text
from pipeline_assets.extract.products.offers import offer_nodes, stated_currency
from pipeline_assets.extract.products.storefronts import storefront_product


@dataclass(frozen=True, eq=False)
class PageData:
    tree: BrowserTree
    url: str
    locale: str | None
    month: str

    @property
    def root(self) -> BrowserElement:
        return self.tree.root

    @cached_property
    def styles(self) -> StyleRules:
        return StyleRules(self.tree.listed("style"))

    @cached_property
    def meta(self) -> dict[str, str]:
        return opengraph.meta_tags(self.tree.listed("meta"))

    @cached_property
    def title(self) -> str:
        # A bare `title` further down may be an SVG's.
        titles = (self.root.find(path) for path in ("head/title", "body/title"))
        return plain_text(next((tag.text for tag in titles if tag is not None and tag.text), ""))

    @cached_property
    def titles(self) -> list[str]:
        return list(filter(None, [self.title, plain_text(self.meta.get("og:title"))]))

    @cached_property
    def heading(self) -> Heading | None:
        return main_heading(self.tree, self.titles, self.url)

    @cached_property
    def not_found(self) -> bool:
        h1s = (h1 for h1 in self.tree.listed("h1")[:2] if says_not_found(plain_text(h1)))
        names = [self.title, self.heading.text if self.heading else ""]
        if not (any(map(says_not_found, names)) or any(is_shown(h1, None) for h1 in h1s)):
            return False
        # A product may well be called "404 Not Found".
        return not any(
            says_not_found(product.string("name")) and product.values("offers")
            for product in self.json_ld_products or self.microdata_products
        )

    @cached_property
    def json_ld(self) -> list[Node]:
        return self._dated(markup.json_ld_nodes(self.tree.scripts(is_json_ld=True)))

    @cached_property
    def microdata(self) -> list[Node]:
        return self._dated(markup.microdata_nodes(self.root))

    def _dated(self, nodes: list[Node]) -> list[Node]:
        return [replace(node, month=self.month) for node in nodes]

    @cached_property
    def json_ld_products(self) -> list[Node]:
        return main_products(self.json_ld, self.heading, self.titles, self.url)

    @cached_property
    def microdata_products(self) -> list[Node]:
        return main_products(self.microdata, self.heading, self.titles, self.url)

    @cached_property
    def opengraph(self) -> Node:
        return opengraph.opengraph_product(self.meta)

    @cached_property
    def currency(self) -> str | None:
        """The currency that the markup names, whether or not it gives a price."""
        products = self.json_ld_products or self.microdata_products
        nodes = [node for product in products for node in offer_nodes(product)]
        return next(filter(None, map(stated_currency, [*nodes, self.opengraph])), None)

    @cached_property
    def scripts(self) -> list[str]:
        return self.tree.scripts(is_json_ld=False)

    @cached_property
    def storefront(self) -> Node | None:
        return storefront_product(self.root, self.scripts, self.heading, self.url)

    @cached_property
    def state(self) -> Node | None:
        name = self.heading.text if self.heading else next(reversed(self.titles), "")
        return state_product(self.scripts, name, self.lines) if name else None

    @cached_property
    def text(self) -> NearbyText | None:
        return NearbyText(self.heading) if self.heading else None

    @cached_property
    def lines(self) -> list[Line]:
        return self.text.nearby() if self.text else []

    @cached_property
    def buy_box(self) -> BuyBox | None:
        return BuyBox(self.text, self.url, self.locale) if self.text else None

    @cached_property
    def labelled_nearby(self) -> labelled_codes.Labelled:
        return labelled_codes.labelled_nearby(self.lines, self.heading) if self.heading else {}

    @cached_property
    def labelled_anywhere(self) -> labelled_codes.Labelled:
        return labelled_codes.labelled_anywhere(self.root, self.heading) if self.heading else {}
