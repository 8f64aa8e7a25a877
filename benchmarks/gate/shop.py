"""A made-up shop that lives through a year, and its pages with or without a fault."""

import json
import random
from dataclasses import dataclass
from html import escape

from archives import URL, Answer

SHAPES = ("pages", "cards", "api", "feed")
_WORDS = "oak ash brass copper linen wool crème café señora büro lamp stool kettle vase".split()
_CATEGORIES = ("Kitchen", "Garden", "Living", "Office", "Bath")
_WALLS = (
    "<html><head><title>Just a moment...</title><script>go()</script></head><body>"
    "<h1>shop.test</h1></body></html>",
    "<html><head><title>Účet</title></head><body><h1>Můj účet</h1><form><input type=password>"
    "</form></body></html>",
    "<html><head><title>Shop</title></head><body><h1>We value your privacy</h1>"
    "<button>OK</button></body></html>",
)  # fmt: skip


@dataclass
class Product:
    sku: str
    title: str
    category: str
    list_cents: int
    share_paid: float = 1
    in_stock: bool = True

    @property
    def cents(self) -> int:
        return round(self.list_cents * self.share_paid)


class Shop:
    """Ordinary life: sales, Black Friday, a new range, a thin season, sell-outs, a price rise."""

    def __init__(self, size: int, shape: str, chance: random.Random) -> None:
        self.shape, self._size, self._chance, self._made = shape, size, chance, 0
        self.products = [self._new() for _ in range(size)]
        self._sales = {day: chance.randint(3, 14) for day in chance.sample(range(5, 300), 6)}
        self._sale_ends = 0
        self._new_range, self._thin, self._rise = (chance.randint(20, 300) for _ in range(3))
        self._thin_days = chance.randint(14, 40)
        self._sell_outs = chance.sample(range(365), 4)

    def live(self, day: int) -> None:
        chance, products = self._chance, self.products
        if self.shape == "feed":
            self.products = [self._new() for _ in range(self._size)]
            return
        leaving = 0.004 + 0.4 / self._thin_days * (0 <= day - self._thin < self._thin_days)
        products[:] = [item for item in products if chance.random() > leaving]
        arriving = sum(chance.random() < 0.005 for _ in range(self._size))
        arriving += round(len(products) * chance.uniform(0.3, 1.3)) * (day == self._new_range)
        for _ in range(arriving):
            products.insert(chance.randrange(len(products) + 1), self._new())
        for item in products:
            if chance.random() < 0.02 or day == self._rise:
                item.list_cents = round(
                    item.list_cents * (1.08 if day == self._rise else chance.uniform(0.9, 1.1))
                )
            if chance.random() < 0.001:
                item.title += " II"
            turns = 0.15 if not item.in_stock else 0.35 if day in self._sell_outs else 0.01
            item.in_stock ^= chance.random() < turns
        if day == self._sale_ends:
            for item in products:
                item.share_paid = 1
        if day in self._sales or day == 330:
            on_sale, self._sale_ends = (
                (0.9, 335) if day == 330 else (chance.uniform(0.05, 0.45), day + self._sales[day])
            )
            for item in products:
                cuts = (0.9, 0.8, 0.7, 0.5) if day == 330 else (0.9, 0.75, 0.5, 0.15)
                item.share_paid = chance.choice(cuts) if chance.random() < on_sale else 1

    def _new(self) -> Product:
        chance, self._made = self._chance, self._made + 1
        title = f"{' '.join(chance.sample(_WORDS, 3)).capitalize()} {chance.randint(10, 999)}"
        return Product(
            f"S{self._made}", title, chance.choice(_CATEGORIES), chance.randint(8, 400) * 100 - 1
        )


def source_for(shape: str) -> dict:
    """What a user would write: no `expect`, no limits, and a `total` only for the API."""
    if shape in ("api", "feed"):
        price = {"jmespath": "price", "type": "price", "currency": "GBP"}
        fields = {"sku": "sku", "title": "title", "category": "category", "price": price}
        fields["in_stock"] = {"jmespath": "stock", "contains": "In stock"}
        return {
            "start": f"{URL}/api?page={{page}}",
            "each": "items",
            "fields": fields,
            "key": "sku",
        } | ({"total": "total"} if shape == "api" else {})
    fields = {
        "sku": ".sku",
        "title": ".title",
        "category": ".category",
        "price": {"css": ".price", "type": "price", "required": shape == "cards"},
        "in_stock": {"css": ".stock", "contains": "In stock"},
    }
    if shape == "cards":
        return {
            "start": f"{URL}/all?page={{page}}",
            "each": "li.card",
            "fields": fields,
            "key": "sku",
        }
    product = {"link": "li.card a", "fields": fields}
    return {
        "start": f"{URL}/",
        "follow": {"link": "nav.categories a", "next": "a.next", "follow": product},
        "key": "sku",
    }


VALUE_FAULTS = (
    "banner title",
    "banner price",
    "list price",
    "swap",
    "stock wording",
    "mojibake",
    "new keys",
    "cents",
    "no cards",
)
LIST_FAULTS = ("page 404", "page repeats", "page empty", "page cut", "page walled", "shuffled")
PAGE_FAULTS = ("wall", "to home", "to another", "soft 404", "500", "cut", "dead category")


def faults_for(shape: str) -> tuple[str, ...]:
    if shape == "feed":
        return ("page walled", "no cards", "page empty")
    return VALUE_FAULTS + LIST_FAULTS + PAGE_FAULTS * (shape == "pages")


class Pages:
    def __init__(self, shop: Shop, fault: str, chance: random.Random) -> None:
        self._shop, self._fault, self._chance = shop, fault, chance
        self._per_page = 12 if len(shop.products) < 400 else 100
        self.by_url: dict[str, str | Answer] = {}
        if shop.shape != "pages":
            self._list(f"{URL}/{'all' if shop.shape == 'cards' else 'api'}", shop.products, True)
            return
        links = "".join(f'<a href="/{name}?page=1">{name}</a>' for name in _CATEGORIES)
        self.by_url[f"{URL}/"] = _page("Welcome", f'<nav class="categories">{links}</nav>{_BANNER}')
        broken = chance.choice(_CATEGORIES)
        for name in _CATEGORIES:
            self._list(
                f"{URL}/{name}", [p for p in shop.products if p.category == name], name == broken
            )
        if fault == "dead category":
            self.by_url[f"{URL}/{broken}?page=1"] = Answer("", 404)
        for item in shop.products:
            self.by_url[f"{URL}/p/{item.sku}"] = _page(
                item.title, f'<main class="product">{self._values(item)}{_PRODUCT_BOX}</main>'
            )
        if fault in PAGE_FAULTS[:-1]:
            for item in chance.sample(
                shop.products, chance.choice((1, 2, len(shop.products) // 10 + 1))
            ):
                self.by_url[f"{URL}/p/{item.sku}"] = self._stand_in(item)

    def _stand_in(self, product: Product) -> str | Answer:
        other = next(item for item in self._shop.products if item is not product)
        whole = str(self.by_url[f"{URL}/p/{product.sku}"])
        return {
            "wall": self._chance.choice(_WALLS),
            "to home": Answer("", 302, {"Location": "/"}),
            "to another": Answer("", 301, {"Location": f"/p/{other.sku}"}),
            "soft 404": _page("Stránka chybí", f'<h1 class="title">Stránka chybí</h1>{_BANNER}'),
            "500": Answer("", 500),
            "cut": whole[: whole.index('class="stock"') - 12],
        }[self._fault]

    def _list(self, url: str, products: list[Product], may_break: bool) -> None:
        size, fault = self._per_page, self._fault if may_break else ""
        pages = [products[first : first + size] for first in range(0, len(products), size)] or [[]]
        if fault == "shuffled":
            pages = [self._chance.sample(products, len(page)) for page in pages]
        texts = [
            self._list_page(page, n + 2 if n + 1 < len(pages) else 0, len(products))
            for n, page in enumerate(pages)
        ]
        answers: list[str | Answer] = [*texts, self._list_page([], 0, len(products))]
        if fault in LIST_FAULTS[:-1]:
            at = self._chance.randrange(len(pages) // 2, len(pages))
            answers[at] = {
                "page 404": Answer("", 404),
                "page repeats": texts[0],
                "page empty": answers[-1],
                "page cut": texts[at][: len(texts[at]) * 2 // 3],
                "page walled": self._chance.choice(_WALLS),
            }[fault]
        self.by_url |= {f"{url}?page={n}": answer for n, answer in enumerate(answers, start=1)}

    def _list_page(self, products: list[Product], following: int, total: int) -> str:
        shape, card = self._shop.shape, "tile" if self._fault == "no cards" else "card"
        if shape in ("api", "feed"):
            items = {
                "products" if self._fault == "no cards" else "items": [*map(self._record, products)]
            }
            return json.dumps(items | ({"total": total} if shape == "api" else {}))
        cards = (
            self._values(item) if shape == "cards" else f'<a href="/p/{item.sku}">More</a>'
            for item in products
        )
        items = "".join(f'<li class="{card}">{item}</li>' for item in cards)
        more = f'<a class="next" href="?page={following}">Next</a>' * bool(following)
        return _page("Our range", f'<ul class="grid">{items}</ul>{more}')

    def _record(self, item: Product) -> dict:
        fault = self._fault
        record = {"sku": item.sku, "title": item.title, "category": item.category}
        record["stock"] = (
            "Not in stock"
            if not item.in_stock
            else "Ready to ship"
            if fault == "stock wording"
            else "In stock"
        )
        if item.in_stock:
            record["price"] = f"{item.cents / 100:.2f}"
            if fault == "list price":
                record |= {"sale_price": record["price"], "price": f"{item.list_cents * 0.012:.2f}"}
            elif item.share_paid < 1:
                record["compare_at_price"] = f"{item.list_cents / 100:.2f}"
            record["price"] = {"banner price": "49.00", "cents": str(item.cents)}.get(
                fault, record["price"]
            )
        return record | {
            "banner title": {"title": "Free delivery"},
            "swap": {"title": item.category, "category": item.title},
            "mojibake": {"title": item.title.encode().decode("latin-1")},
            "new keys": {"sku": f"{item.sku}-0"},
        }.get(fault, {})

    def _values(self, item: Product) -> str:
        record = self._record(item)
        classes = {"compare_at_price": "was", "price": "price", "sale_price": "pay"}
        prices = "".join(
            f'<span class="{css}">£{record[name]}</span>'
            for name, css in classes.items()
            if name in record
        )
        return (
            f'<h1 class="title">{escape(record["title"])}</h1><p class="sku">{record["sku"]}</p>'
            f'<p class="category">{escape(record["category"])}</p><div class="buy">{prices}</div>'
            f'<p class="stock">{record["stock"]}</p>'
        )


_BANNER = '<div class="promo"><b class="title">Sofas</b> from <span class="price">£899</span></div>'
_PRODUCT_BOX = (
    '<div class="gallery"><img class="main"><img class="thumb"></div><ol class="crumbs"></ol>'
    '<section class="details"><table class="specs"></table></section><button '
    'class="add">Buy</button>'
)


def _page(title: str, content: str) -> str:
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)} | '
        "Shop</title>"
        '</head><body><header class="top"><a class="logo" href="/">Shop</a><form '
        'class="search"></form>'
        f'</header>{content}<footer class="bottom"><p class="legal">All prices include '
        "VAT.</p></footer>"
        "</body></html>"
    )
