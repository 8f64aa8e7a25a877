"""The page's product in application state or analytics scripts, translated to schema.org."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from pipeline_assets.extract.prices.line_amounts import Line
from pipeline_assets.extract.products.heading import similarity, words
from pipeline_assets.extract.products.node import Item, Node, plain_text
from pipeline_assets.extract.products.script_json import nested_objects, objects_in

# Keys in order of preference, in lower case and without underscores.
_NAME_KEYS = "name title productname itemname displayname producttitle".split()
_PRICE_KEYS = "saleprice finalprice currentprice specialprice sellingprice price productprice"
_KEYS = {
    "price": f"{_PRICE_KEYS} current value amount".split(),
    "listPrice": "listprice compareatprice originalprice regularprice oldprice wasprice".split(),
    "priceCurrency": "currency currencycode pricecurrency".split(),
    "sku": "sku productsku skucode articlenumber itemnumber".split(),
    "gtin": "gtin gtin13 ean upc barcode".split(),
    "mpn": ["mpn"],
    "brand": "brand brandname itembrand".split(),
    "availability": "availability stockstatus".split(),
}
_PRICE_HOLDERS = f"{_PRICE_KEYS} prices pricing current".split()
_FLAT_LITERAL = re.compile(r"\{[^{}]{10,1500}+\}")
_PAIR = re.compile(r"""\b(\w++)["']?\s*+:\s*+(?:"([^"]*+)"|'([^']*+)'|([\d.]++)\s*+[,}])""")


def state_product(scripts: Sequence[str], name: str, lines: Sequence[Line]) -> Node | None:
    """The first object that has the heading's name and a price."""
    # JSON may escape any other character, so only ASCII can be looked for before decoding.
    word = max((word for word in words(name) if word.isascii()), key=len, default="")
    for script in scripts:
        if "rice" not in script or word not in script.lower():
            continue
        for candidate in _objects(script):
            keyed = _keyed(candidate)
            named = (similarity(plain_text(keyed[key]), name) for key in _NAME_KEYS if key in keyed)
            if max(named, default=0) >= 0.9 and any(key in keyed for key in _PRICE_HOLDERS):
                return _translated(keyed, lines)
    return None


def _objects(script: str) -> Iterator[Item]:
    for value in objects_in(script):
        yield from nested_objects(value)
    for literal in _FLAT_LITERAL.findall(script):
        if "rice" in literal:
            yield {key: "".join(values) for key, *values in _PAIR.findall(literal)}


def _keyed(item: Item) -> Item:
    return {key.lower().replace("_", ""): value for key, value in item.items()}


def _translated(product: Item, lines: Sequence[Line]) -> Node:
    # `value` and `amount` mean a price only inside an object that is one.
    flat = {key: value for key, value in product.items() if key not in ("value", "amount")}
    for _ in range(3):
        holder = next((key for key in _PRICE_HOLDERS if isinstance(flat.get(key), dict)), None)
        if holder:
            flat |= _keyed(flat.pop(holder))
    item: Item = {}
    source_keys = {}
    for name, keys in _KEYS.items():
        if key := next((key for key in keys if flat.get(key)), None):
            item[name], source_keys[name] = flat[key], key
    if isinstance(in_stock := flat.get("instock"), bool):
        item["availability"] = "InStock" if in_stock else "OutOfStock"
    if _may_be_cents(item.get("price"), lines):
        item["price"] = item["listPrice"] = None
    return Node(item, "embedded JSON", source_keys=source_keys)


def _may_be_cents(price: object, lines: Sequence[Line]) -> bool:
    """`1999` is as likely 19.99, unless the page shows that number."""
    text = plain_text(price)
    if isinstance(price, Decimal) or not text.isdigit() or len(text) < 3:
        return False
    shown = re.compile(rf"(?<![\d.,]){text}(?!\d)")
    return not any(shown.search(re.sub(r"[.,\s](?=\d{3}\b)", "", line.text)) for line in lines)
