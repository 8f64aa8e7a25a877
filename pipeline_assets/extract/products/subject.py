"""The entry point for `schema` fields: a page's main product or organisation."""

from dataclasses import dataclass
from functools import cached_property

from pipeline_assets.extract.html.browser_tree import BrowserTree
from pipeline_assets.extract.products import organisation
from pipeline_assets.extract.products.availability import IN_STOCK
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.organisation import Organisation
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.product import Product
from pipeline_assets.extract.products.variant import Variant

__all__ = ["Found", "Subject", "read_subject"]


@dataclass(frozen=True, eq=False)
class Subject:
    """The page's main product or organisation, or one variant."""

    _product: Product
    _organisation: Organisation
    _variant: Variant | None = None

    def find(self, name: str) -> Found | None:
        if self._product.page.not_found:
            return None
        if name == "in_stock":
            found = self.find("availability")
            return found and found._replace(value=IN_STOCK[str(found.value)])
        if name in organisation.NAMES:
            return self._organisation.find(name)
        if self._variant:
            return self._variant.find(name)
        return (self._product if self._is_product else self._organisation).find(name)

    def variants(self) -> list["Subject"]:
        if self._variant:
            return [self]
        if self._product.page.not_found or not self._is_product:
            return []
        return [
            Subject(self._product, self._organisation, Variant(node, self._product))
            for node in self._product.variants()
        ] or [self]

    @cached_property
    def _is_product(self) -> bool:
        if self._product.is_marked_up:
            return True
        return not self._organisation.matches_heading and self._product.is_implied


def read_subject(html: str, url: str, locale: str | None, month: str = "") -> Subject:
    """`month`, as `2025-03`, is when the page was fetched. A day would spoil the parse cache."""
    page = PageData(BrowserTree(html), url, locale, month)
    return Subject(Product(page), Organisation(page))
