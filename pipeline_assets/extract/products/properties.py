"""Reads product fields from one schema.org item and its offers."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pipeline_assets.extract.products import page_urls
from pipeline_assets.extract.products.availability import IN_STOCK, stated_availability
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.gtin import valid_gtin
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import offer_nodes

_TEXT_KEYS = {
    "name": ("name",),
    "brand": ("brand", "manufacturer"),
    "description": ("description",),
    "category": ("category",),
    "color": ("color",),
    "size": ("size",),
}
_GTIN_KEYS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn", "ean", "upc")
_NUMBER = re.compile(r"[0-9]{1,9}(?:[.,][0-9]{1,20})?")
_COUNT = re.compile(r"\(?([0-9]{1,3}(?:[., ][0-9]{3}){1,3}|[0-9]{1,12})(?![0-9.,]|\s?[kK]\b)")


def read_property(product: Node, name: str, url: str) -> Found | None:
    if name in _TEXT_KEYS:
        return product.text(*_TEXT_KEYS[name])
    if name in ("sku", "mpn", "gtin"):
        return _code(product, name)
    if name == "image":
        return absolute(product.text("image", inner=("contentUrl", "url")), url)
    if name == "url":
        links = (node.text("url") for node in (product, *_sole_offer(product)))
        return absolute(next(filter(None, links), None), url)
    if name == "availability":
        return best_availability(offer_nodes(product))
    if name in ("rating", "review_count"):
        return next(_ratings(product, name), None)
    return None


def absolute(link: Found | None, base: str) -> Found | None:
    parts = page_urls.resolved(str(link.value), base) if link else None
    return link._replace(value=parts.geturl()) if link and parts and any(parts) else None


def best_availability(offers: list[Node]) -> Found | None:
    """A product is in stock if any offer of it is."""
    texts = filter(None, (offer.text("availability", inner=("@id", "name")) for offer in offers))
    known = [
        text._replace(value=state)
        for text in texts
        if (state := stated_availability(str(text.value)))
    ]
    return max(known, key=lambda found: IN_STOCK[str(found.value)], default=None)


def _sole_offer(product: Node) -> list[Node]:
    offers = offer_nodes(product)[:-1]
    return offers if len(offers) == 1 else []


def _code(product: Node, name: str) -> Found | None:
    for node in (product, *_sole_offer(product)):
        if name != "gtin":
            if code := node.text(name):
                return code
            continue
        for code in filter(None, map(node.text, _GTIN_KEYS)):
            if digits := valid_gtin(str(code.value)):
                return code._replace(value=digits)
    return None


def _ratings(product: Node, name: str) -> Iterator[Found]:
    for rating in product.children("aggregateRating"):
        if name == "rating":
            text = rating.text("ratingValue")
            number = _NUMBER.match(str(text.value)) if text else None
            # An unrated product is often marked up with a rating of zero.
            if text and number and (value := Decimal(number[0].replace(",", "."))):
                yield text._replace(value=value)
        else:
            text = rating.text("reviewCount", "ratingCount")
            if text and (count := _COUNT.match(str(text.value).removesuffix(".0"))):
                yield text._replace(value=Decimal(re.sub(r"\D", "", count[1])))
