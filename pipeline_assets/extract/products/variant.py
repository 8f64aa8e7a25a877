"""The fields of one variant of the page's product."""

from dataclasses import dataclass

from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import offers_of
from pipeline_assets.extract.products.product import Product, currency_of
from pipeline_assets.extract.products.properties import read_property

# Variants inherit these. A code, a price or a stock level may be another variant's.
_SHARED = frozenset("name brand description image url category rating review_count".split())
_OPTIONS = ("color", "size", "material", "pattern")


@dataclass(frozen=True, eq=False)
class Variant:
    node: Node
    product: Product

    def find(self, name: str) -> Found | None:
        page = self.product.page
        if name in ("price", "list_price"):
            return self._price(name)
        if name == "currency":
            return currency_of(self._price("price"), page)
        if name == "variant":
            return self._label()
        # An offer's name is a label such as "Large", not the product's name.
        borrowed = name == "name" and "offer" in self.node.types
        found = None if borrowed else read_property(self.node, name, page.url)
        return found or (self.product.find(name) if name in _SHARED else None)

    def _price(self, name: str) -> Found | None:
        page = self.product.page
        offer = next(iter(offers_of(self.node, page.locale)), None)
        if offer is None:
            return None
        price = offer.price if name == "price" else offer.list_price
        if price is None or price.currency:
            return price
        return price._replace(currency=page.currency or self.product.pricing.shown_currency)

    def _label(self) -> Found | None:
        if label := self.node.text("variant"):
            return label
        if options := list(filter(None, map(self.node.text, _OPTIONS))):
            return options[0]._replace(value=" / ".join(str(option.value) for option in options))
        label, whole = self.node.text("name"), self.product.find("name")
        if label is None or whole is None:
            return label
        rest = str(label.value).removeprefix(str(whole.value)).lstrip(" -–—,/|:")
        return label._replace(value=rest) if rest else None
