"""What the shop is compared with: two more shops, exchange rates, and our own catalogue."""

import csv
import io
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from html import escape

from pipeline_assets.demo.shop import TODAY, Product, page, products_on

_BRAND = "Tolle"
# From this day on, the market sells its garden wares for less.
_SALE_DAY = TODAY - 2


@dataclass(frozen=True)
class _Listing:
    number: int
    product: Product
    pounds: Decimal

    @property
    def mpn(self) -> str:
        return f"TL{4100 + 7 * self.number}"

    @property
    def gtin(self) -> str:
        """From the range that GS1 keeps for use within a company."""
        body = f"200000{4100 + self.number:06}"
        total = sum(int(digit) * (3 if n % 2 else 1) for n, digit in enumerate(body))
        return f"{body}{-total % 10}"


def _listings(seller: str, count: int, level: float, day: int) -> Iterator[_Listing]:
    """Some of the shop's first products, at about `level` times its prices."""
    chance, products = random.Random(seller), products_on(0)
    for number in sorted(chance.sample(range(len(products)), count)):
        factor = level * chance.uniform(0.93, 1.07)
        moves_on, step = chance.randint(1, 3 * TODAY), chance.choice((0.9, 0.94, 1.05))
        pounds = products[number].price * Decimal(factor * (step if day >= moves_on else 1))
        yield _Listing(number, products[number], pounds)


def _euros_per_pound(day: int) -> Decimal:
    return Decimal("1.1620") + Decimal("0.0035") * (day * 5 % 7)


def market_pages(day: int) -> dict[str, str]:
    """A JSON API in pounds, with barcodes and with titles of its own."""
    items = []
    for item in _listings("market", 52, 1.06, day):
        is_on_sale = day >= _SALE_DAY and item.product.department == "Garden"
        finish, _, ware = item.product.title.partition(" ")
        items.append(
            {
                "id": 9000 + item.number,
                "name": f"{_BRAND} {ware.title()} ({finish})",
                "ean": item.gtin,
                "price": f"{item.pounds * Decimal('0.88' if is_on_sale else 1):.1f}0",
                "available": (item.number + day // 3) % 19 > 0,
            }
        )
    return {"/": json.dumps({"items": items})}


def haus_pages(day: int) -> dict[str, str]:
    """A German list in euros. Most of its cards give the maker's code."""
    cards = []
    for item in _listings("haus", 45, 1.05, day):
        title, code = f"{_BRAND} {item.product.title}", f"<code>{item.mpn}</code>"
        # With no code and a word more, it may or may not be our product.
        if item.number % 16 == 3:
            title, code = f"{title} Classic", ""
        cards.append(
            f'<li id="h{item.number}"><h2>{escape(title)}</h2><cite>{_BRAND}</cite>{code}'
            f"<b>{item.pounds * _euros_per_pound(0):.0f},90 €</b></li>"
        )
    return {"/": page("Sortiment", f"<ul>{''.join(cards)}</ul>", "Haus und Hof")}


def rate_pages(day: int) -> dict[str, str]:
    return {"/": json.dumps({"rates": [{"currency": "EUR", "rate": str(_euros_per_pound(day))}]})}


def catalogue() -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["sku", "title", "gtin", "mpn", "brand", "price"])
    for n, item in enumerate(_listings("ours", 48, 0.96, 0), start=1):
        price = f"{item.pounds:.0f}.00"
        writer.writerow([f"OURS-{n:02}", item.product.title, item.gtin, item.mpn, _BRAND, price])
    return text.getvalue()
