"""Drafts from a stand-in for Shopify, which converts prices and limits its paging."""

import json
import time

import pytest
import time_machine

from pipeline_assets_tests.support.site import Reply

MARKETS = {"US": ("USD", "150.00"), "AU": ("AUD", "224.00")}


class Shopify:
    def __init__(self, site):
        self.caller, self.markets, self.pages = "US", dict(MARKETS), 1
        site.pages = {"/": self.storefront, "/products.json": self.feed}

    def storefront(self, seen):
        currency = json.dumps({"active": MARKETS[self.caller][0]})
        return f'<script>Shopify.shop = "x"; Shopify.currency = {currency}; Shopify.country = "{self.caller}";</script>'

    def feed(self, seen):
        page = int(seen.query.get("page", 1))
        if page * int(seen.query.get("limit", 30)) > 25_000:
            return Reply('{"errors": "Page * Limit exceeds the 25000 limit."}', 400)
        currency, price = self.markets.get(seen.query.get("country"), self.markets[self.caller])
        products = [
            {"id": n, "title": f"Lamp {n}", "handle": f"lamp-{n}",
             "variants": [{"id": n, "title": "One", "price": price, "available": True}]}
            for n in range(page * 20, page * 20 + 20)
        ]  # fmt: skip
        body = json.dumps({"products": products * (page <= self.pages)})
        cookies = {
            "set-cookie": "session=private",
            "Set-Cookie": f"cart_currency={currency}; Path=/",
        }
        return Reply(body, headers=cookies)


@pytest.fixture
def shop(site):
    return Shopify(site)


def prices(folder):
    return folder.sql("SELECT DISTINCT price, price_currency FROM shop.latest")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/", (150, "USD")),
        ("/products.json", (150, "USD")),
        ("/products.json?country=AU", (224, "AUD")),
    ],
)
def test_the_draft_pins_its_market(folder, site, shop, path, expected):
    folder.cli("new", "shop", site.url + path)
    shop.caller = "AU"
    folder.cli("run")
    assert prices(folder) == [expected]
    stored = (path.read_bytes() for path in folder.project.archive("shop").rglob("*.json*"))
    assert not any(b"private" in content for content in stored)


def test_a_market_that_is_withdrawn_blocks_the_day(folder, site, shop):
    folder.cli("new", "shop", site.url)
    with time_machine.travel(time.time() - 86_400):
        folder.cli("run")
    shop.markets["US"] = MARKETS["AU"]
    assert "changed currency" in folder.cli("run", expect=3).err
    assert prices(folder) == [(150, "USD")]


def test_the_paging_limit_is_named(folder, site, shop):
    folder.cli("new", "shop", site.url)
    shop.pages = 200
    assert "exceeds the 25000 limit" in folder.cli("run", expect=3).err
    assert "first 25,000 products" in folder.cli("new", "large", site.url, expect=1).err
