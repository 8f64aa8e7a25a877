"""Shopify's and WooCommerce's embedded variants, translated to schema.org."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from pipeline_assets.extract.html.browser_tree import BrowserElement, select
from pipeline_assets.extract.products import page_urls
from pipeline_assets.extract.products.heading import Heading, similarity
from pipeline_assets.extract.products.nearby_text import in_other_product
from pipeline_assets.extract.products.node import Item, Node, as_list, plain_text
from pipeline_assets.extract.products.script_json import decode_at, nested_objects, objects_in

_AVAILABILITY = {True: "InStock", False: "OutOfStock"}
_OPTION_PROPERTIES = {"color": "color", "colour": "color", "size": "size"}


def storefront_product(
    root: BrowserElement, scripts: Sequence[str], heading: Heading | None, url: str
) -> Node | None:
    return _woocommerce(root, heading) or _shopify(scripts, heading.text if heading else "", url)


def _woocommerce(root: BrowserElement, heading: Heading | None) -> Node | None:
    for form in select(root, "form"):
        text = form.get("data-product_variations")
        if text and not in_other_product(form, heading):
            variants = [_woocommerce_variant(item) for item in _objects(decode_at(text, 0)[0])]
            keys = {"price": "display_price", "listPrice": "display_regular_price"}
            return Node({"hasVariant": variants}, "embedded variations", source_keys=keys)
    return None


def _woocommerce_variant(variation: Item) -> Item:
    attributes = next(iter(_objects(variation.get("attributes"))), {})
    options = {
        name.removeprefix("attribute_").removeprefix("pa_"): value
        for name, value in attributes.items()
    }
    return {
        **_options(options),
        "sku": variation.get("sku"),
        "price": variation.get("display_price"),
        "listPrice": variation.get("display_regular_price"),
        "availability": _availability(variation.get("is_in_stock")),
        "image": [image.get("url") for image in _objects(variation.get("image"))],
    }


def _shopify(scripts: Sequence[str], name: str, url: str) -> Node | None:
    handle = page_urls.path("", url).rpartition("/")[2]
    for script in scripts:
        if '"variants"' not in script or '"handle"' not in script:
            continue
        for product in nested_objects(list(objects_in(script))):
            variants = _objects(product.get("variants"))
            if not variants or "option1" not in variants[0]:
                continue
            is_this = product.get("handle") == handle
            if is_this or similarity(plain_text(product.get("title")), name) == 1:
                item = {
                    "name": product.get("title"),
                    "brand": product.get("vendor"),
                    "hasVariant": [_shopify_variant(variant, product) for variant in variants],
                }
                keys = {"listPrice": "compare_at_price", "gtin": "barcode", "brand": "vendor"}
                return Node(item, "embedded product JSON", source_keys=keys)
    return None


def _shopify_variant(variant: Item, product: Item) -> Item:
    names = [
        plain_text(option.get("name") if isinstance(option, dict) else option)
        for option in as_list(product.get("options"))[:3]
    ]
    title = variant.get("title")
    return {
        **_options({name: variant.get(f"option{number}") for number, name in enumerate(names, 1)}),
        "variant": None if title == "Default Title" else title,
        "sku": variant.get("sku"),
        "gtin": variant.get("barcode"),
        "price": _from_hundredths(variant.get("price")),
        "listPrice": _from_hundredths(variant.get("compare_at_price")),
        "availability": _availability(variant.get("available")),
        "url": f"?variant={plain_text(variant.get('id'))}",
    }


def _from_hundredths(price: object) -> object:
    """Themes give whole hundredths in every currency; the JSON API gives decimal strings."""
    return Decimal(price).scaleb(-2) if type(price) is int else price


def _options(options: dict[str, Any]) -> Item:
    known = {
        _OPTION_PROPERTIES[name.lower()]: value
        for name, value in options.items()
        if name.lower() in _OPTION_PROPERTIES
    }
    return {**known, "variant": " / ".join(filter(None, map(plain_text, options.values())))}


def _availability(flag: object) -> str | None:
    return _AVAILABILITY[flag] if isinstance(flag, bool) else None


def _objects(value: object) -> list[Item]:
    return [item for item in as_list(value) if isinstance(item, dict)]
