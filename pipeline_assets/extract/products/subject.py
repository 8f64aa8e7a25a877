"""The entry point for `schema` fields: a page's main product or organisation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property

from pipeline_assets.extract.html.browser_tree import BrowserTree
from pipeline_assets.extract.masked_emails import MASK, unmask_emails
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
    # The same page with Cloudflare's masks undone. Looking for them takes a tenth of a page's time.
    _unmasked: Callable[[], "Subject | None"] = lambda: None

    def find(self, name: str) -> Found | None:
        found = self._find(name)
        may_be_masked = name == "email" or (found is not None and MASK in str(found.value))
        if not (may_be_masked and (page := self._unmasked())):
            return found
        variant = self._variant and Variant(self._variant.node, page._product)
        return replace(page, _variant=variant)._find(name)

    def _find(self, name: str) -> Found | None:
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
        variants = [Variant(node, self._product) for node in self._product.variants()]
        return [replace(self, _variant=variant) for variant in variants] or [self]

    @cached_property
    def _is_product(self) -> bool:
        if self._product.is_marked_up:
            return True
        return not self._organisation.matches_heading and self._product.is_implied


def read_subject(html: str, url: str, locale: str | None, month: str = "") -> Subject:
    """`month`, as `2025-03`, is when the page was fetched. A day would spoil the parse cache."""

    @cache
    def unmasked() -> Subject | None:
        text = unmask_emails(html)
        return None if text is html else read_subject(text, url, locale, month)

    page = PageData(BrowserTree(html), url, locale, month)
    return Subject(Product(page), Organisation(page), None, unmasked)
