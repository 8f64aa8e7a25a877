"""Pages about one product or organisation, which `schema` fields read without selectors."""

import re
from collections.abc import Sequence

from pipeline_assets.authoring.new.draft import DraftLevel, values_of, with_price_limits
from pipeline_assets.authoring.new.labelled_fields import labelled_fields
from pipeline_assets.authoring.new.outline import Outline
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.selectors import Scope

_OF_PRODUCT = ("name", "price", "sku", "gtin", "brand", "in_stock")
_OF_ORGANISATION = ("name", "phone", "email", "website", "address")
_CODE_LABEL = re.compile(
    r"sku|ean|upc|isbn\w*|gtin|(?:article|item|part|product)_(?:no|number|code)"
)


def is_product(page: Scope) -> bool:
    return page.document.kind == "html" and all(map(page.subject.find, ("name", "price")))


def subject_level(pages: Sequence[Scope]) -> DraftLevel | None:
    """For pages that are known to be about one thing each, as a sitemap's section is."""
    pages = [page for page in pages if page.document.kind == "html"]
    if any(map(is_product, pages)):
        return product_level(pages)
    for names, needed in ((_OF_ORGANISATION, {"address"}), (_OF_PRODUCT, {"sku", "gtin"})):
        level = _level(pages, names)
        if "name" in level.fields and needed & level.fields.keys():
            return level
    return None


def product_level(pages: Sequence[Scope]) -> DraftLevel:
    """The `schema` fields that most of the pages have, or a labelled code if they give none."""
    products = list(filter(is_product, pages)) or list(pages)
    level = DraftLevel(products, fields={"name": {"schema": "name"}})
    level.fields["price"] = with_price_limits({"schema": "price", "type": "price"}, products)
    level.fields = level.fields | _level(products, _OF_PRODUCT).fields | level.fields
    if not is_product(products[0]):
        del level.fields["price"]["max"]
        level.doubts.append('No price was found. If the page shows one, add --example price="..."')
    if level.fields.keys().isdisjoint(("sku", "gtin")):
        labelled = labelled_fields(products, products).items()
        level.fields |= [pair for pair in labelled if _CODE_LABEL.fullmatch(pair[0])][:1]
    return level


def organisation_level(pages: Sequence[Scope], outline: Outline) -> DraftLevel | None:
    """If the heading names it: most sites describe their owner in the markup of every page."""
    level = subject_level(pages)
    if not level or "price" in level.fields:
        return None
    name = str(values_of(level.fields["name"], pages)[0]).casefold()
    heading = outline.heading
    is_bare = heading is None and len(outline.texts) < 10
    is_named = heading is not None and name in element_text(heading).casefold()
    return level if is_bare or is_named else None


def _level(pages: list[Scope], names: Sequence[str]) -> DraftLevel:
    level = DraftLevel(pages)
    for name in names:
        filled = sum(value is not None for value in values_of({"schema": name}, pages))
        if filled > len(pages) / 2:
            level.fields[name] = {"schema": name}
    return level
