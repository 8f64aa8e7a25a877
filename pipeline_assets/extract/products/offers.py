"""Reads prices from a product's schema.org offers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from pipeline_assets.extract.html.browser_tree import BrowserElement, without_comments
from pipeline_assets.extract.prices.currencies import decimal_places
from pipeline_assets.extract.prices.element_text import price_text
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.prices.vocabulary import shown_symbol
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.products.node import Node, plain_text, term
from pipeline_assets.extract.products.price_specifications import (
    is_list_price,
    may_not_apply,
    price_specifications,
)
from pipeline_assets.extract.values.invalid import InvalidValue

_PLAIN_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,20})?")
_DOT_GROUPED = re.compile(r"[1-9][0-9]{0,2}\.[0-9]{3}")
_SECOND_HAND = ("Used", "Refurbished", "Damaged")
_MAX_PRICE_LENGTH = 200


@dataclass(frozen=True)
class Offer:
    node: Node
    amount: Decimal
    price: Found
    list_price: Found | None
    # The top of an aggregate offer's range, whose bottom is the amount.
    highest: Decimal | None = None
    # The price that holds instead, if this is a sale that is not on today.
    rival: "Offer | None" = None


def offer_nodes(product: Node) -> list[Node]:
    """A product's offers, those inside an aggregate, and the product, which may hold a price."""
    outer = product.children("offers") or product.children("Offers")
    inner = [offer for aggregate in outer for offer in aggregate.children("offers")]
    new = [
        offer
        for offer in inner + outer
        if not term(offer.string("itemCondition")).startswith(_SECOND_HAND)
    ]
    return [*(new or inner + outer), product]


def offers_of(product: Node, locale: str | None) -> list[Offer]:
    nodes = offer_nodes(product)
    currency = next(filter(None, map(stated_currency, nodes[::-1])), None)
    offers = [offer for node in nodes if (offer := read_offer(node, currency, locale))]
    return [offer for offer in offers if offer.node is not product] or offers


def stated_currency(node: Node) -> str | None:
    code = node.string("priceCurrency")
    return (code.upper() if len(code) == 3 and code.isascii() else code) or None


def read_offer(node: Node, currency: str | None, locale: str | None) -> Offer | None:
    currency = stated_currency(node) or currency
    paid = list(_prices(node, "price", currency, locale))
    list_prices = list(_prices(node, "listPrice", currency, locale))
    is_in_doubt = False
    for specification in price_specifications(node):
        prices = _prices(specification, "price", stated_currency(specification) or currency, locale)
        if is_list_price(specification):
            list_prices += prices
        else:
            is_in_doubt |= not paid and may_not_apply(specification)
            paid += prices
    highest = None
    if not paid:
        # Salesforce Commerce's stock templates spell it in lower case.
        key = "lowprice" if node.values("lowprice") else "lowPrice"
        paid = list(_prices(node, key, currency, locale))
        highest = next((top for top, _ in _prices(node, "highPrice", currency, locale)), None)
    if not paid:
        return None
    amount, price = paid[0]
    list_price = next((found for higher, found in list_prices if higher > amount), None)
    rivals = (Offer(node, *other, None) for other in paid if is_in_doubt and other[0] != amount)
    return Offer(node, amount, price, list_price, highest, next(rivals, None))


def _prices(
    node: Node, key: str, currency: str | None, locale: str | None
) -> Iterator[tuple[Decimal, Found]]:
    for value in node.values(key)[:4]:
        if isinstance(value, BrowserElement):
            text, reader_locale = price_text(without_comments(value)), locale
        else:
            text, reader_locale = plain_text(value), None
        if isinstance(value, dict):
            holder = node.children(key)[0]
            text = holder.string("@value", "value", "sales", inner=("value",))
        if not text or len(text) > _MAX_PRICE_LENGTH:
            continue
        if _PLAIN_NUMBER.fullmatch(text) and not isinstance(value, BrowserElement):
            amount, code = _plain_amount(text, currency), None
        elif isinstance(value, int | Decimal):
            continue
        else:
            try:
                amount, code = read_price(text, reader_locale)
            except InvalidValue:
                continue
        # Zero is how shops say that there is no price.
        if amount > 0:
            yield amount, Found(amount, node.origin(key), currency or code or shown_symbol(text))


def _plain_amount(text: str, currency: str | None) -> Decimal:
    # `12.990` cannot have decimals in a currency that has none.
    if currency and _DOT_GROUPED.fullmatch(text) and decimal_places(currency) == 0:
        return Decimal(text.replace(".", ""))
    amount = Decimal(text)
    # Tax and binary floats leave tails, as in `19.990000000000002`, that the page never shows.
    has_tail = amount >= 1 and len(text.partition(".")[2].rstrip("0")) > 4
    return round(amount, decimal_places(currency) if currency else 2) if has_tail else amount
