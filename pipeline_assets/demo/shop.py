"""The pages of a made-up hardware shop, on each day of one week."""

import random
from dataclasses import dataclass, replace
from decimal import Decimal
from html import escape
from itertools import product

DAYS = 7
TODAY = DAYS - 1
# On this day a redesign renames the price's class; the shop takes it back overnight.
BROKEN_DAY = 3
# On this day the class goes to a list price. The rows are all there, in range, and wrong.
SLIPPED_DAY = 5
_PER_PAGE = 12
_FINISHES = ("Ash-handled", "Brass", "Copper", "Forged", "Galvanised", "Tinned")
_WARES = {
    "Garden": ("trowel", "watering can", "dibber", "sieve"),
    "Kitchen": ("ladle", "colander", "kettle"),
    "Workshop": ("plumb bob", "oil can", "mallet"),
}


@dataclass(frozen=True)
class Product:
    sku: str
    title: str
    department: str
    price: Decimal
    in_stock: bool = True


def products_on(day: int) -> list[Product]:
    chance = random.Random(1)
    wares = [(department, ware) for department, own in _WARES.items() for ware in own]
    stock = [
        Product(
            f"TW-{101 + n}",
            f"{finish} {ware}",
            department,
            Decimal(chance.randrange(8, 90)) - Decimal("0.05"),
        )
        for n, (finish, (department, ware)) in enumerate(product(_FINISHES, wares))
    ]
    for earlier in range(1, day + 1):
        moved = chance.randrange(len(stock))
        step = Decimal(chance.choice((-3, -2, 2, 4)))
        stock[moved] = replace(stock[moved], price=stock[moved].price + step)
        if earlier == 2:
            stock[7] = replace(stock[7], in_stock=False)
            del stock[20]
    return stock


def pages_on(day: int) -> dict[str, str]:
    """Every page of the shop, by path."""
    stock = products_on(day)
    pages = {f"/wares/{item.sku}": _product_page(item, day) for item in stock}
    for first in range(0, len(stock), _PER_PAGE):
        number = first // _PER_PAGE + 1
        has_more = first + _PER_PAGE < len(stock)
        cards = "".join(map(_card, stock[first : first + _PER_PAGE]))
        more = f'<a rel="next" href="/page/{number + 1}">More</a>' if has_more else ""
        pages["/" if number == 1 else f"/page/{number}"] = page(
            "All wares", f"<ul>{cards}</ul>{more}"
        )
    return pages


def _card(item: Product) -> str:
    return (
        f'<li class="card"><h2><a href="/wares/{item.sku}">{escape(item.title)}</a></h2>'
        f'<p class="department">{item.department}</p></li>'
    )


def _product_page(item: Product, day: int) -> str:
    price = (
        f'<p class="{"cost" if day in (BROKEN_DAY, SLIPPED_DAY) else "price"}">£{item.price}</p>'
    )
    if day == SLIPPED_DAY:
        price = (
            f'<p>Elsewhere <span class="price">£{item.price * Decimal("1.2"):.2f}</span></p>{price}'
        )
    return page(
        item.title,
        f'<p class="sku">No. {item.sku}</p>{price}'
        f'<p class="stock">{"In stock" if item.in_stock else "Sold out"}</p>',
    )


def page(title: str, content: str, shop: str = "The Tin Ware Shop") -> str:
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        "<style>body{font:16px/1.4 system-ui;max-width:40em;margin:2em auto}</style>"
        f'<a href="/">{shop}</a><h1>{escape(title)}</h1>{content}</html>'
    )
