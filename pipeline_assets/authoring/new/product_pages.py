"""Pages about one product or organisation, which `schema` fields read without selectors."""

import re
from collections.abc import Sequence

from pipeline_assets.authoring.new.draft import DraftLevel, values_of, with_price_limits
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY, NUMBER
from pipeline_assets.extract.selectors import Scope

_MAX_PRICE_LENGTH = 60
_OF_PRODUCT = ("name", "price", "sku", "gtin", "brand", "in_stock")
_OF_ORGANISATION = ("name", "phone", "email", "website", "address")


def is_product(page: Scope) -> bool:
    return page.document.kind == "html" and all(map(page.subject.find, ("name", "price")))


def is_marked_up(page: Scope) -> bool:
    """Whether structured data states the page's price, as opposed to its merely showing one."""
    price = page.subject.find("price") if is_product(page) else None
    return price is not None and not price.origin.startswith("visible")


def is_detail_page(page: Scope, cards: Sequence[Element]) -> bool:
    """Whether it is one item's page, whose cards are only related items with other prices."""
    if not (level := subject_level([page])):
        return False
    price = page.subject.find("price")
    if "price" not in level.fields or is_marked_up(page) or price is None:
        return True
    amount = re.sub(r"\D", "", str(price.value)).rstrip("0")
    inside = {node for card in cards for node in card.iter()}
    outside = (node for node in page.element.iter("*") if node not in inside and len(node) < 4)
    texts = (element_text(node) for node in outside if inside.isdisjoint(node.iter()))
    return any(
        re.sub(r"\D", "", number).rstrip("0") == amount
        for text in texts
        if len(text) < _MAX_PRICE_LENGTH and MONEY.search(text)
        for number in NUMBER.findall(text)
    ) or not any(MONEY.search(element_text(card)) for card in cards)


def subject_level(pages: Sequence[Scope]) -> DraftLevel | None:
    """A level with the `schema` fields that most of the pages have."""
    pages = [page for page in pages if page.document.kind == "html"]
    if products := list(filter(is_product, pages)):
        level = _level(products, _OF_PRODUCT)
        level.fields["price"] = with_price_limits({"schema": "price", "type": "price"}, products)
        return level
    for names, needed in ((_OF_ORGANISATION, {"address"}), (_OF_PRODUCT, {"sku", "gtin"})):
        level = _level(pages, names)
        if "name" in level.fields and needed & level.fields.keys():
            return level
    return None


def _level(pages: list[Scope], names: Sequence[str]) -> DraftLevel:
    level = DraftLevel(pages)
    for name in names:
        filled = sum(value is not None for value in values_of({"schema": name}, pages))
        if filled > len(pages) / 2:
            level.fields[name] = {"schema": name}
    return level
