"""A shop with whole pages and varied products, and a way to live through its days."""

import json
from html import escape

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.site import Reply

FIELDS = "{sku: .sku, title: h1, price: {css: .price, type: price}, in_stock: {css: .stock, contains: In stock}}"
PAGES = f"start: URL/\nnext: a.next\nfollow: {{link: li a, fields: {FIELDS}}}\nkey: sku\n"
CARDS = f"start: URL/list/{{page}}\neach: li\nfields: {FIELDS}\nkey: sku\n"
API = "start: URL/api/{page}\neach: items\nfields: {sku: sku, title: title}\nkey: sku\n"
BANNER = '<div class="promo">Sofas from <span class="price">$899</span></div>'


def products(count=100, first=0):
    return [
        {"sku": f"p{n}", "title": f"Café chair {n}" if n % 4 == 0 else f"Lamp {n}", "price": f"${20 + n}.00", "stock": "In stock" if n % 10 else "Sold out"}
        for n in range(first, first + count)
    ]  # fmt: skip


def page(content, title="Shop"):
    return (
        f'<!doctype html><html lang="en"><head><title>{escape(title)}</title></head><body>'
        f'<header class="top"><a class="logo">Shop</a></header>{content}<footer></footer></body></html>'
    )


def values(item):
    price = f'<p class="price">{item["price"]}</p>' if item["price"] else ""
    return (
        f'<h1>{escape(item["title"])}</h1><b class="sku">{item["sku"]}</b>{price}'
        f'{item.get("more", "")}<p class="stock">{item["stock"]}</p>'
    )


def product_page(item):
    return page(f'<main class="product">{values(item)}</main>', item["title"])


def links(items, more="", suffix=""):
    cards = "".join(f'<li><a href="/p/{item["sku"]}{suffix}">More</a></li>' for item in items)
    return page(f"<ul>{cards}</ul>{more}")


def shop(items, suffix=""):
    """One list, and a page for each product, for PAGES."""
    return {"/": links(items, BANNER, suffix)} | {
        f"/p/{i['sku']}{suffix}": product_page(i) for i in items
    }


def card_page(items, more=""):
    return page("<ul>" + "".join(f"<li>{values(item)}</li>" for item in items) + f"</ul>{more}")


def in_tens(items):
    return [items[first : first + 10] for first in range(0, len(items) + 10, 10)]


def cards(items):
    """Pages of ten and an empty one, for CARDS."""
    return {f"/list/{n}": card_page(ten) for n, ten in enumerate(in_tens(items), start=1)}


def api(items, **more):
    return {
        f"/api/{n}": json.dumps({"items": ten} | more)
        for n, ten in enumerate(in_tens(items), start=1)
    }


def redirect(target):
    return Reply(status=302, headers={"Location": target})


class Days:
    """Earlier days are imported, and the last is fetched. One run loads them all."""

    def __init__(self, folder, site):
        self.folder, self.site = folder, site

    def live(self, source, *days, expect=0):
        self.folder.add_source(source.replace("URL", self.site.url))
        for ago, pages in enumerate(reversed(days[:-1]), start=1):
            self.folder.archive(days_ago(ago), self.site.url, pages)
        self.site.pages = days[-1]
        self.result = self.folder.backfill(days_ago(len(days) - 1), days_ago(0), expect=expect)
        return self.verdict()

    def verdict(self, ago=0):
        ledger = Ledger.of(self.folder.source())
        return ledger.verdict(ledger.crawls(days_ago(ago))[-1])

    def statuses(self):
        return dict(self.folder.sql("SELECT _status, count(*) FROM shop.latest GROUP BY 1"))

    def changes(self, kind="changed"):
        return self.folder.sql(f"SELECT * FROM shop.changes WHERE _change = '{kind}' ORDER BY ALL")


def blockers(verdict):
    return {result.name for result in verdict.blockers}


def warnings(verdict):
    return {result.name: result.explanation() for result in verdict.warnings}
