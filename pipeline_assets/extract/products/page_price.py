"""Chooses a page's price from its structured data and its visible prices."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from pipeline_assets.extract.products.availability import IN_STOCK, stated_availability
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.main_product import selected_variant, variants_of
from pipeline_assets.extract.products.node import Node
from pipeline_assets.extract.products.offers import Offer, offers_of
from pipeline_assets.extract.products.page_data import PageData
from pipeline_assets.extract.products.price_box import VisiblePrice, current_price, former_price

# No country's value added tax is above 27%.
_MAX_TAX_FACTOR = Decimal("1.28")


class Pricing(NamedTuple):
    price: Found
    list_price: Found | None
    offer: Node | None


def page_pricing(page: PageData) -> Pricing | None:
    visible = current_price(page.visible_prices)
    offers = _stated_offers(page)
    offer = next(offers, None)
    if offer and visible and not _is_shown(offer, page):
        offer = next((other for other in offers if _is_shown(other, page)), offer)
    if visible and visible.amount and (offer is None or _overrides_markup(visible, offer, page)):
        currency = visible.currency
        if not _is_iso(currency):
            currency = (offer and offer.price.currency) or page.currency or currency
        price = Found(visible.amount, "visible price by the title", currency)
        pricing = Pricing(price, None, offer.node if offer else None)
    elif offer := offer or _embedded_offer(page):
        shown = (price.currency for price in page.visible_prices if price.amount == offer.amount)
        currency = offer.price.currency or page.currency or next(shown, None)
        pricing = Pricing(offer.price._replace(currency=currency), offer.list_price, offer.node)
    else:
        return None
    return pricing._replace(list_price=_list_price(pricing, page))


def _is_iso(currency: str | None) -> bool:
    return bool(currency and len(currency) == 3 and currency.isalpha() and currency.isupper())


def _stated_offers(page: PageData) -> Iterator[Offer]:
    if offer := _main_offer(page.json_ld_products, page):
        yield offer
    if offer := _main_offer(page.microdata_products, page):
        yield offer
    yield from offers_of(page.opengraph, None)


def _embedded_offer(page: PageData) -> Offer | None:
    offer = _main_offer([page.storefront], page) if page.storefront else None
    return offer or (_main_offer([page.state], page) if page.state else None)


def _main_offer(products: Sequence[Node], page: PageData) -> Offer | None:
    offers = []
    for product in products:
        variants = variants_of(product)
        selected = selected_variant(variants, page.url)
        if selected and (selected_offers := offers_of(selected, page.locale)):
            offers += selected_offers
            break
        offers += offers_of(product, page.locale)
        offers += [
            offer
            for variant in product.children("hasVariant")
            for offer in offers_of(variant, page.locale)
        ]
    if len(offers) < 2:
        return offers[0] if offers else None
    if visible := current_price(page.visible_prices):
        same = [offer for offer in offers if offer.amount == visible.amount]
        if same:
            return min(same, key=lambda offer: not _is_in_stock(offer))
    comparable = [offer for offer in offers if offer.price.currency == offers[0].price.currency]
    return min(comparable, key=lambda offer: (not _is_in_stock(offer), offer.amount))


def _is_in_stock(offer: Offer) -> bool:
    return IN_STOCK.get(stated_availability(offer.node.string("availability")) or "", True)


def _is_shown(offer: Offer, page: PageData) -> bool:
    return any(price.amount == offer.amount and not price.former for price in page.visible_prices)


def _overrides_markup(visible: VisiblePrice, offer: Offer, page: PageData) -> bool:
    """Whether the visible price replaces the markup's, which it does only for known faults."""
    if visible.amount is None or visible.amount == offer.amount:
        return False
    # The markup has the price from before a sale, or from before the first bid.
    former = former_price(page.visible_prices, visible.amount)
    if former and former.amount == offer.amount:
        return True
    superseded = any(price.former and price.amount == offer.amount for price in page.visible_prices)
    if superseded and visible.marked and not _is_shown(offer, page):
        return True
    currencies = {code for code in (visible.currency, offer.price.currency) if _is_iso(code)}
    if not visible.marked or len(currencies) > 1:
        return False
    if offer.highest is not None and offer.amount < visible.amount <= offer.highest:
        return not _is_shown(offer, page)
    # Shop software writes OpenGraph prices without the tax that the page includes.
    untaxed = offer.amount < visible.amount <= offer.amount * _MAX_TAX_FACTOR
    return offer.node is page.opengraph and untaxed and not _is_shown(offer, page)


def _list_price(pricing: Pricing, page: PageData) -> Found | None:
    amount, currency = Decimal(pricing.price.value), pricing.price.currency
    if pricing.list_price:
        return pricing.list_price._replace(currency=currency)
    former = former_price(page.visible_prices, amount)
    if former and former.amount:
        return Found(former.amount, "struck-out price by the title", currency)
    for offer in offers_of(page.opengraph, None):
        if offer.amount == amount and offer.list_price:
            return offer.list_price._replace(currency=currency)
    return None
