"""Drafts a source from a Shopify or WooCommerce product feed, which no theme change breaks."""

import re
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from pipeline_assets.authoring.new.draft import Draft, DraftLevel, rows_in, with_price_limits
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.shopify_feed import (
    CURRENCY_HEADER,
    currency_of,
    market_of,
    refuse_oversized,
)
from pipeline_assets.extract.selectors import Scope

_SHOPIFY = re.compile(r"cdn\.shopify\.com|/cdn/shop/|\bShopify\.(?:shop|theme)\b")
_SHOPIFY_LIST = re.compile(r"((?:/[a-z]{2}(?:-[a-z]{2})?)?(?:/collections/[^/]+)?)/?", re.I)
_WOO_CATEGORY = re.compile(r"/product-category/(?:[^/]+/)*?([^/]+)/(?:page/\d+/)?$")
_OPTIONAL = {"max_null": 1}


def from_feed(start: str, page: Scope, fetcher: PageFetcher) -> Draft | None:
    """A draft if `page` is itself a feed."""
    data = page.document.json if page.is_json else None
    if isinstance(data, dict) and _all_have(data.get("products"), "variants", "handle"):
        return _shopify(start, page, fetcher)
    if _all_have(data, "prices", "permalink"):
        return _woocommerce(start, page)
    return None


def from_shop_page(page: Scope, fetcher: PageFetcher) -> Draft | None:
    """A draft of the feed behind a shop's front page or list. Searches and filters have none."""
    text, address = page.document.text, urlsplit(page.document.url)
    if any(name != "page" for name, _ in parse_qsl(address.query)):
        return None
    feed = None
    if _SHOPIFY.search(text) and (listing := _SHOPIFY_LIST.fullmatch(address.path)):
        feed = fetcher.address(f"{listing[1]}/products.json?limit=250")
    elif "woocommerce" in text.lower():
        feed = _woo_feed(page, fetcher)
    reply = feed and fetcher.page(f"{feed}&page=1")
    return from_feed(feed, reply, fetcher) if feed and reply else None


def _woo_feed(page: Scope, fetcher: PageFetcher) -> str | None:
    tree, path = page.document.tree, urlsplit(page.document.url).path
    classes = tree.xpath("string(//body/@class)").split()
    category = _WOO_CATEGORY.search(path.rstrip("/") + "/")
    is_whole_shop = path in ("/", "/shop", "/shop/") or {"home", "woocommerce-shop"} & set(classes)
    if not (category or is_whole_shop):
        return None
    # WordPress names its API's root, which is `?rest_route=/` on a site with plain links.
    root = fetcher.address(
        tree.xpath("string(//link[@rel='https://api.w.org/']/@href)") or "/wp-json/"
    )
    root = root if fetcher.is_same_host(root) else fetcher.address("/wp-json/")
    feed = f"{root.rstrip('/')}/wc/store/v1/products{'&' if '?' in root else '?'}per_page=100"
    return feed + (f"&category={category[1]}" if category else "")


def _shopify(start: str, page: Scope, fetcher: PageFetcher) -> Draft:
    market = market_of(start, fetcher)
    start = _paged(start, {"limit": "250"} | market)
    refuse_oversized(start, fetcher)
    currency = currency_of(start, fetcher)
    money = {"type": "price", "currency": {"header": CURRENCY_HEADER}}
    products = rows_in("products", [page])
    variants = rows_in("variants", products)
    product_fields = {
        "product_id": {"select": "id", "type": "int"},
        "title": "title",
        "handle": "handle",
        "vendor": {"select": "vendor"} | _OPTIONAL,
        "product_type": {"select": "product_type"} | _OPTIONAL,
    }
    variant_fields = {
        "variant_id": {"select": "id", "type": "int"},
        "variant": "title",
        "sku": {"select": "sku"} | _OPTIONAL,
        "price": with_price_limits({"select": "price"} | money, variants),
        "list_price": {"select": "compare_at_price"}
        | money
        | {"map": {"0.00": None, "0": None}}
        | _OPTIONAL,
        "in_stock": {"select": "available", "type": "bool"},
    }
    levels = [
        DraftLevel(products, {"each": "products"}, product_fields),
        DraftLevel(variants, {"each": "variants"}, variant_fields),
    ]
    comments = {} if currency else {"price": "the feed names no currency: add `currency:` below"}
    settings = {"currency": currency} if currency else {}
    if not market:
        comments["start"] = "prices follow the caller's country: pin one, as with &country=US"
    return Draft("a Shopify product feed", start, levels, "variant_id", settings, comments)


def _woocommerce(start: str, page: Scope) -> Draft:
    products = rows_in("@", [page])
    money = {
        "type": "price",
        "currency": "prices.currency_code",
        "minor_units": "prices.currency_minor_unit",
    }
    fields = {
        "id": {"select": "id", "type": "int"},
        "title": {"jmespath": "name", "html": True},
        "sku": {"select": "sku"} | _OPTIONAL,
        "price": with_price_limits({"select": "prices.price"} | money, products),
        "list_price": {"select": "prices.regular_price"} | money | {"map": {"0": None}} | _OPTIONAL,
        "in_stock": {"select": "is_in_stock", "type": "bool"},
        "categories": {"select": "categories[].name", "many": True} | _OPTIONAL,
        "url": {"select": "permalink", "type": "url"},
    }
    comments = {"price": "of a product with variations, the lowest"}
    # The default order is by date, in which products of one import swap places between pages.
    start = _paged(start, {"per_page": "100", "orderby": "id", "order": "asc"})
    levels = [DraftLevel(products, {"each": "@"}, fields)]
    return Draft("a WooCommerce Store API reply", start, levels, "id", comments=comments)


def _paged(url: str, settings: dict[str, str]) -> str:
    base, _, query = url.partition("#")[0].partition("?")
    given = [pair for pair in parse_qsl(query, keep_blank_values=True) if pair[0] != "page"]
    given += [pair for pair in settings.items() if pair[0] not in dict(given)]
    return f"{base}?{urlencode(given, safe='${}/,')}&page={{page}}"


def _all_have(items: Any, *keys: str) -> bool:
    is_filled = isinstance(items, list) and bool(items)
    return is_filled and all(isinstance(item, dict) and item.keys() >= set(keys) for item in items)
