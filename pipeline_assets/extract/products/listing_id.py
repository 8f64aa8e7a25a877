"""The shop's product id from the URL, used where the page gives no SKU."""

import re
from collections.abc import Sequence

from pipeline_assets.extract.html.browser_tree import BrowserElement, select
from pipeline_assets.extract.products import page_urls
from pipeline_assets.extract.products.found import Found

_TOKEN = re.compile(r"(?<![A-Za-z0-9])[A-Z0-9]*[0-9][A-Z0-9]*(?![A-Za-z0-9])|[0-9]{5,}")
_ID_NAME = re.compile(
    r"(?:products?|item|article|prod)[-_]?(?:id|code|sku)s?\W*$|\b(?:pid|sku|asin|content_ids)\W*$",
    re.IGNORECASE,
)
_MAX_MENTIONS = 40


def listing_id(root: BrowserElement, scripts: Sequence[str], url: str) -> Found | None:
    """A code in the URL that a form or a script of the page also calls the product's id."""
    parts = page_urls.resolved("", url)
    tokens = _TOKEN.findall(f"{parts.path}?{parts.query}"[:500]) if parts else []
    fields = [(field.get("name", ""), field.get("value")) for field in select(root, "input")]
    for token in (token for token in reversed(tokens) if len(token) >= 5):
        in_form = any(value == token and _ID_NAME.search(name) for name, value in fields)
        if in_form or any(_names_as_id(script, token) for script in scripts):
            return Found(token, "product id in the URL")
    return None


def _names_as_id(script: str, token: str) -> bool:
    position = -1
    for _ in range(_MAX_MENTIONS):
        position = script.find(token, position + 1)
        if position < 0:
            break
        whole = not script[position + len(token) : position + len(token) + 1].isalnum()
        if whole and _ID_NAME.search(script[max(position - 30, 0) : position]):
            return True
    return False
