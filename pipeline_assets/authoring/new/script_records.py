"""Drafts a list of products from the data that a page's scripts draw it from."""

import re
from collections import Counter
from collections.abc import Iterator

from pipeline_assets.authoring.new.draft import DraftLevel, YamlValue, rows_in, values_of
from pipeline_assets.authoring.new.json_records import json_columns
from pipeline_assets.authoring.new.record_fields import add_item_fields, has_wares
from pipeline_assets.extract.document import BadPage
from pipeline_assets.extract.selectors import Scope

# A key or variable that is set to a list of objects, also in a string. Nuxt's data has a number.
_LIST = re.compile(r"""(?<![\w$])([A-Za-z_]\w{1,40})\\*["']?\s*[:=]\s*(?:\[\s*\{|\d+[,}])""")
_LIKELY = re.compile(r"produ[ck]t|item|hit|result|listing|edge|node|doc|article|tile", re.I)
_NOT_THE_LIST = re.compile(
    r"related|recommend|recent|upsell|cross|similar|cart|basket|variant|option|nav|menu|filter"
    r"|facet|impression|count|total|id$",
    re.IGNORECASE,
)
_KEYS_TRIED = 8
_LEAST_ROWS = 3


def script_level(page: Scope) -> DraftLevel | None:
    """Of the longest list whose records have a name and a price."""
    levels = (level for key in _keys(page) if (level := _level(key, page)))
    return max(levels, key=lambda level: len(level.rows) * len(level.fields), default=None)


def _keys(page: Scope) -> list[str]:
    texts = (script.text or "" for script in page.element.iter("script"))
    priced = (text for text in texts if re.search(r"[Pp]ri[cjx]|[Pp]re[icz]", text))
    found = (m for text in priced for m in _LIST.finditer(text) if not _NOT_THE_LIST.search(m[1]))
    counts = Counter(m[1] for m in found if "[" in m[0] or re.search(r"(?:ct|em|it|lt)s$", m[1]))
    # A key that is set many times belongs to each record.
    return sorted(counts, key=lambda key: (not _LIKELY.search(key), counts[key]))[:_KEYS_TRIED]


def _level(key: str, page: Scope) -> DraftLevel | None:
    for each in _selectors(key):
        try:
            rows = rows_in(each, [page])
        except BadPage:
            return None
        if len(rows) < _LEAST_ROWS or not has_wares(
            columns := json_columns([r.node for r in rows])
        ):
            return None
        add_item_fields(level := DraftLevel(rows, {"each": each}), columns, with_others=False)
        if "price" not in level.fields:
            return None
        titles, prices = (values_of(level.fields[name], rows) for name in ("title", "price"))
        if None not in titles and prices.count(None) <= 0.1 * len(rows):
            return level if len(set(titles)) > 1 else None
    return None


def _selectors(key: str) -> Iterator[YamlValue]:
    """Menus and breadcrumbs may be under the same key as the products."""
    yield {"script": key}
    yield {"script": key, "jmespath": "[?contains(to_string(@), 'rice')]"}
