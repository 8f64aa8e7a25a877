"""The fields of a page's main product, each from the best evidence that has it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pipeline_assets.extract.html.browser_tree import select
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.listing_id import listing_id
from pipeline_assets.extract.products.main_product import selected_variant, variants_of
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import offer_nodes
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.page_price import Pricing
from pipeline_assets.extract.products.properties import absolute, best_availability, read_property
from pipeline_assets.extract.products.shown_stock import checked_availability, shown_availability

_CODES = ("sku", "gtin", "mpn")
_BY_VARIANT = (*_CODES, "availability", "color", "size")


@dataclass(frozen=True, eq=False)
class Product:
    page: PageData
    # A cache, since every variant asks for the shared values.
    _found: dict[str, Found | None] = field(default_factory=dict)

    @cached_property
    def pricing(self) -> Pricing:
        return Pricing(self.page)

    @property
    def is_marked_up(self) -> bool:
        page = self.page
        return bool(
            page.json_ld_products or page.microdata_products or page.opengraph.values("price")
        )

    @property
    def is_implied(self) -> bool:
        kind = self.page.meta.get("og:type", "").lower()
        if "product" in kind and kind != "product.group":
            return True
        return bool(
            self.pricing.price
            or self.pricing.has_candidates
            or (self.page.buy_box and self.page.buy_box.says_sold_out)
            or "sku" in self.page.labelled_nearby
            or "sku" in self.page.labelled_anywhere
        )

    def find(self, name: str) -> Found | None:
        if name not in self._found:
            self._found[name] = self._find(name)
        return self._found[name]

    def _find(self, name: str) -> Found | None:
        if name == "price":
            return self.pricing.price
        if name == "list_price":
            return self.pricing.list_price
        if name == "currency":
            return currency_of(self.find("price"), self.page)
        if name == "sku":
            return self._sku()
        found = next(filter(None, self._candidates(name)), None)
        return checked_availability(found, self.page) if found and name == "availability" else found

    def variants(self) -> list[Node]:
        marked = next(filter(None, map(variants_of, self._marked_up())), [])
        embedded = variants_of(self.page.storefront) if self.page.storefront else []
        # Bare offers say less about a variant than the shop's own data does.
        as_offers = not marked or "offer" in marked[0].types
        return embedded if as_offers and len(embedded) >= max(len(marked), 2) else marked

    def _marked_up(self) -> Iterator[Node]:
        yield from self.page.json_ld_products
        yield from self.page.microdata_products

    def _candidates(self, name: str) -> Iterator[Found | None]:
        page = self.page
        yield from self._stated(name)
        if name == "name" and page.heading:
            yield Found(page.heading.text, "page heading")
        yield read_property(page.opengraph, name, page.url)
        if name in ("gtin", "mpn", "brand"):
            yield from page.labelled_nearby.get(name, [])
            yield from page.labelled_anywhere.get(name, [])
        if name == "availability":
            yield shown_availability(page)
        if name in (*_BY_VARIANT, "brand"):
            yield from self._embedded(name)
        if name == "description" and (description := page.meta.get("description")):
            yield Found(fold(description), "meta description")
        if name == "url":
            links = (link for link in select(page.root, "link") if link.get("rel") == "canonical")
            for link in links:
                yield absolute(Found(link.get("href", ""), "canonical link"), page.url)
            yield absolute(Found(page.url, "page URL"), "")

    def _stated(self, name: str) -> Iterator[Found | None]:
        return (found for node in self._marked_up() for found in self._from_item(node, name))

    def _embedded(self, name: str) -> Iterator[Found | None]:
        if self.page.storefront:
            yield from self._from_item(self.page.storefront, name)
        if self.page.state:
            yield read_property(self.page.state, name, self.page.url)

    def _from_item(self, product: Node, name: str) -> Iterator[Found | None]:
        url = self.page.url
        variants = variants_of(product)
        selected = variants[0] if len(variants) == 1 else selected_variant(variants, url)
        if selected and name in _BY_VARIANT:
            yield read_property(selected, name, url)
        yield read_property(product, name, url)
        if name == "availability":
            yield best_availability([offer for node in variants for offer in offer_nodes(node)])
        elif name in ("brand", "image", "description") and variants:
            yield read_property(selected or variants[0], name, url)

    def _sku(self) -> Found | None:
        page = self.page
        marked = next(filter(None, self._stated("sku")), None)
        nearby = page.labelled_nearby.get("sku", [])
        # Markup often holds an internal id. The code that customers see is the one to quote.
        if marked:
            agrees = any(marked.value == code.value for code in nearby)
            return marked if agrees or not nearby else nearby[0]
        return next(filter(None, self._unmarked_skus()), None)

    def _unmarked_skus(self) -> Iterator[Found | None]:
        page = self.page
        nearby = page.labelled_nearby.get("sku", [])
        # Of several codes, the shop's own is the one that it also puts in the URL.
        yield from (code for code in nearby if str(code.value) in page.url)
        anywhere = page.labelled_anywhere.get("sku", [])
        yield from (code for code in anywhere if str(code.value) in page.url)
        yield from nearby + anywhere
        yield read_property(page.opengraph, "sku", page.url)
        yield from (node.text("productID", "productGroupID") for node in self._marked_up())
        yield listing_id(page.root, page.scripts, page.url)
        yield from self._embedded("sku")


def currency_of(price: Found | None, page: PageData) -> Found | None:
    if price and price.currency:
        return Found(price.currency, f"with {price.origin}")
    return Found(page.currency, "the offer's stated currency") if page.currency else None
