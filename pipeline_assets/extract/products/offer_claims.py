"""What a product's offers say about its price, for the picker to weigh."""

from collections.abc import Sequence

from pipeline_assets.extract.prices.picker import Claim
from pipeline_assets.extract.products.availability import IN_STOCK, stated_availability
from pipeline_assets.extract.products.main_product import selected_variant, variants_of
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import Offer, offers_of

Claims = dict[Claim, Offer]

# The page shows its first variant until a script selects the one in the URL.
_SELECTED = 20.0
_MAX_AMOUNTS = 200


def claims_of(
    products: Sequence[Node], url: str, locale: str | None, weight: float = 1.0
) -> Claims:
    """The lowest offer in stock has the weight. The others count only if the page shows them."""
    offers: list[Offer] = []
    for product in products:
        variants = variants_of(product)
        selected = selected_variant(variants, url)
        if selected and (selected_offers := offers_of(selected, locale)):
            # A variant that merely has the page's own address was not asked for.
            is_default = selected is selected_variant(variants, url.partition("?")[0])
            weight *= 1 if is_default else _SELECTED
            offers = selected_offers
            break
        for node in (product, *product.children("hasVariant")):
            offers += offers_of(node, locale)
    if len(offers) > 1:
        currency = offers[0].price.currency
        offers.sort(key=lambda o: (o.price.currency != currency, not _is_in_stock(o), o.amount))
    claims: Claims = {}
    seen: set[object] = set()
    for offer in offers:
        if (offer.amount, offer.highest) not in seen and len(seen) < _MAX_AMOUNTS:
            seen.add((offer.amount, offer.highest))
            claims[Claim(offer.amount, 0 if claims else weight, offer.highest)] = offer
    if offers and (rival := offers[0].rival):
        claims[Claim(rival.amount, weight)] = rival
    return claims


def _is_in_stock(offer: Offer) -> bool:
    return IN_STOCK.get(stated_availability(offer.node.string("availability")) or "", True)
