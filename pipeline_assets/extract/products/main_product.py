"""Which marked-up product a page is about, and its variants."""

from collections.abc import Sequence
from dataclasses import replace

from pipeline_assets.extract.html.browser_tree import BrowserElement
from pipeline_assets.extract.products import page_urls
from pipeline_assets.extract.products.heading import Heading, similarity, words
from pipeline_assets.extract.products.nearby_text import in_other_product
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import offer_nodes

_PRODUCT_TYPES = frozenset(
    "product productgroup productmodel individualproduct vehicle car motorcycle".split()
)
# These are products only when offered for sale.
_WORK_TYPES = frozenset(
    "book audiobook softwareapplication videogame movie musicalbum course service".split()
)
_MAX_PRODUCTS = 300


def main_products(
    nodes: Sequence[Node], heading: Heading | None, titles: Sequence[str], url: str
) -> list[Node]:
    """The items that describe the page's own product, the best first."""
    products = [product for node in nodes for product in _as_products(node)][:_MAX_PRODUCTS]
    names = [heading.text, *titles] if heading else titles
    scored = [(_score(product, names, url), product) for product in products]
    scored = [
        (score, product)
        for score, product in scored
        if score >= 0.8 or not _in_other_product(product, heading)
    ]
    if not scored:
        return []
    best_score, best = max(scored, key=lambda pair: pair[0])
    name = best.string("name").casefold()
    rivals = [score for score, other in scored if other.string("name").casefold() not in ("", name)]
    # Several products, and none stands out as the page's: a listing.
    if rivals and (best_score < 0.4 or best_score == max(rivals) < 1):
        return _variant_group([product for _, product in scored])
    if names and best_score < 0.2 and _links_elsewhere(best, url):
        return []
    alike = [
        product for _, product in scored if product is not best and _is_same(product, best, url)
    ]
    return _variant_group([product for _, product in scored], best) or [best, *alike]


def _is_same(product: Node, best: Node, url: str) -> bool:
    """Themes and plugins each write their own block about the one product."""
    if product.string("name").casefold() in ("", best.string("name").casefold()):
        return _links_elsewhere(best, url) or not _links_elsewhere(product, url)
    sku = best.string("sku")
    return bool(sku and sku == product.string("sku")) or (
        not best.values("offers") and page_urls.is_page(_link(product), url)
    )


def _as_products(node: Node) -> list[Node]:
    types = node.types
    if types & _PRODUCT_TYPES or (types & _WORK_TYPES and node.values("offers")):
        return [node]
    if "offer" in types:
        return [
            replace(product, item={"offers": node.item, **product.item})
            for product in node.children("itemOffered")
        ]
    return []


def _score(product: Node, names: Sequence[str], url: str) -> float:
    name = product.string("name")
    score = max((similarity(name, other) for other in names), default=0)
    if name and any(words(name) <= words(other) for other in names):
        score = max(score, 0.4 + score / 2)
    if page_urls.is_page(_link(product), url):
        score += 0.5
    return score


def _link(product: Node) -> str:
    return next(filter(None, (node.string("url") for node in offer_nodes(product)[::-1])), "")


def _links_elsewhere(product: Node, url: str) -> bool:
    link = _link(product)
    return bool(link) and page_urls.path(link, url) != page_urls.path("", url)


def _in_other_product(product: Node, heading: Heading | None) -> bool:
    element = product.item.get("@element")
    return isinstance(element, BrowserElement) and in_other_product(element, heading)


def _variant_group(products: Sequence[Node], member: Node | None = None) -> list[Node]:
    """A group's variants may stand beside it and point to it, instead of inside it."""
    group = _group_id(member or products[0])
    members = [product for product in products if group and _group_id(product) == group]
    variants = [product for product in members if "productgroup" not in product.types]
    if len(variants) < 2 or (member is None and len(members) < len(products)):
        return []
    parents = [product for product in members if "productgroup" in product.types]
    parents += variants[0].children("isVariantOf")
    shared = {key: variants[0].item.get(key) for key in ("name", "brand", "description")}
    parent = parents[0] if parents else replace(variants[0], item={})
    return [
        replace(parent, item={**shared, **parent.item, "hasVariant": [v.item for v in variants]})
    ]


def _group_id(product: Node) -> str:
    if "productgroup" in product.types:
        return product.string("productGroupID", "@id")
    return product.string("inProductGroupWithID", "isVariantOf", inner=("productGroupID", "@id"))


def variants_of(product: Node) -> list[Node]:
    if variants := product.children("hasVariant"):
        return variants
    offers = [offer for offer in offer_nodes(product)[:-1] if not offer.values("offers")]
    variants = [_offered_variant(offer) for offer in offers]
    # Offers with the same identity are one item from several sellers or in several currencies.
    sellers = {offer.string("seller") for offer in offers}
    identities = {
        (*map(variant.string, ("sku", "name", "gtin13", "gtin12", "gtin")), variant.string("url"))
        for variant in variants
    }
    return variants if len(identities) > 1 and len(sellers) == 1 else []


def _offered_variant(offer: Node) -> Node:
    offered = offer.children("itemOffered")
    return replace(offer, item={**offer.item, **offered[0].item}) if offered else offer


def selected_variant(variants: Sequence[Node], url: str) -> Node | None:
    """The variant that the URL asks for, as in `?variant=7` or `?size=m`."""
    asked = {value for _, value in page_urls.query("", url)}
    chosen = [
        variant
        for variant in variants
        if page_urls.is_page(_link(variant), url) or variant.string("sku") in asked
    ]
    return chosen[0] if len(chosen) == 1 else None
