"""Builds small pages and reads them."""

import json

from pipeline_assets.extract.products.subject import Subject, read_subject

URL = "https://shop.example/products/blue-kettle"


def read(body: str, head: str = "", url: str = URL, locale: str | None = None) -> Subject:
    html = f"<html><head>{head}</head><body>{body}</body></html>"
    return read_subject(html, url, locale)


def script(data: object) -> str:
    text = data if isinstance(data, str) else json.dumps(data)
    return f'<script type="application/ld+json">{text}</script>'


def meta(tags: dict[str, str]) -> str:
    return "".join(f'<meta property="{name}" content="{text}">' for name, text in tags.items())


def offer(price: object, **more: object) -> dict:
    return {"@type": "Offer", "price": price, "priceCurrency": "USD", **more}


def product(name: str = "Blue Kettle", **more: object) -> dict:
    return {"@type": "Product", "name": name, "offers": offer("20.00"), **more}


def value(subject: Subject, name: str) -> object:
    found = subject.find(name)
    return found.value if found else None


def values(subject: Subject, names: str) -> list[object]:
    return [value(subject, name) for name in names.split()]
