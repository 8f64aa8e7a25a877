"""OpenGraph and its `product:` and `business:` extensions, translated to schema.org."""

from collections.abc import Iterable, Mapping

from pipeline_assets.extract.html.browser_tree import BrowserElement
from pipeline_assets.extract.products.node import Item, Node

_PRODUCT = {
    "name": "og:title",
    "description": "og:description",
    "image": "og:image og:image:secure_url",
    "url": "og:url",
    "sku": "product:sku product:retailer_item_id product:retailer_part_no",
    "gtin": "product:gtin product:ean product:upc product:isbn og:ean og:upc og:isbn book:isbn",
    "mpn": "product:mfr_part_no",
    "brand": "product:brand og:brand",
    "category": "product:category",
    "color": "product:color",
    "size": "product:size",
    "price": "product:sale_price:amount product:price:amount og:price:amount",
    "listPrice": "product:original_price:amount og:price:standard_amount product:price:amount",
    "priceCurrency": "product:sale_price:currency product:price:currency og:price:currency",
    "availability": "product:availability og:availability",
}
_BUSINESS = {
    "name": "og:title",
    "telephone": "business:contact_data:phone_number og:phone_number",
    "email": "business:contact_data:email og:email",
    "url": "business:contact_data:website",
    "streetAddress": "business:contact_data:street_address og:street-address",
    "addressLocality": "business:contact_data:locality og:locality",
    "addressRegion": "business:contact_data:region og:region",
    "postalCode": "business:contact_data:postal_code og:postal-code",
    "addressCountry": "business:contact_data:country_name og:country-name",
}


def meta_tags(elements: Iterable[BrowserElement]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for meta in elements:
        name = meta.get("property") or meta.get("name")
        if name and (content := meta.get("content", "").strip()):
            tags.setdefault(name.lower(), content)
    return tags


def opengraph_product(tags: Mapping[str, str]) -> Node:
    # Shops with no sale on often publish a sale price of zero.
    return _translated({name: tag for name, tag in tags.items() if tag.strip("0.,")}, _PRODUCT)


def opengraph_business(tags: Mapping[str, str]) -> Node | None:
    if not tags.get("og:type", "").startswith(("business", "restaurant", "place")):
        return None
    return _translated(tags, _BUSINESS)


def _translated(tags: Mapping[str, str], vocabulary: Mapping[str, str]) -> Node:
    item: Item = {}
    source_keys = {}
    for key, names in vocabulary.items():
        if name := next((name for name in names.split() if name in tags), None):
            item[key], source_keys[key] = tags[name], name
    return Node(item, "OpenGraph", source_keys=source_keys)
