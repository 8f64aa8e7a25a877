"""Drafts a source through the command line, and reads what it gives."""

import json
from decimal import Decimal

import yaml

from pipeline_assets_tests.support.site import Reply

WARES = [
    (f"Ware {name}", Decimal(12 + 7 * n) + Decimal("0.50")) for n, name in enumerate("ABCDEFGH")
]


def drafted(folder, url, *examples):
    """The rows of the first pages."""
    options = (word for example in examples for word in ("--example", example))
    folder.cli("new", "shop", url, *options)
    lines = folder.cli("try", "shop", "--json").out.splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines]


def text_of(folder):
    return (folder.root / "sources/shop.yaml").read_text()


def written(folder):
    return yaml.safe_load(text_of(folder))


def doubts(folder):
    lines = text_of(folder).splitlines()[1:]
    return " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))


def values(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def as_json(value, **headers):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json"} | headers)


def card(n, title, price, extra=""):
    return (
        f"<li class=card><a href=/p/{n}><img src=/{n}.jpg><h3>{title}</h3></a>"
        f"<span class=price>£{price}</span>{extra}</li>"
    )


def cards(numbers):
    return f"<ul class=grid>{''.join(card(n, f'Ware {n}', 10 + n) for n in numbers)}</ul>"


def product_page(title, price):
    offer = {"@type": "Offer", "price": str(price), "priceCurrency": "EUR"}
    data = json.dumps({"@type": "Product", "name": title, "sku": title[-1] * 4, "offers": offer})
    return f"<script type=application/ld+json>{data}</script><h1>{title}</h1>"
