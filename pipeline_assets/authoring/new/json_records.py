"""Drafts a source from generic JSON: its longest list of objects, with a field per scalar."""

import re
from decimal import Decimal
from typing import Any

from pipeline_assets.authoring.new.column_names import choose_key, column_name
from pipeline_assets.authoring.new.draft import Draft, DraftLevel, values_of, with_price_limits
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.selector_candidates import json_values
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.urls import is_web

_MAX_FIELDS = 15


def from_records(start: str, page: Scope, fetcher: PageFetcher) -> Draft | None:
    data = page.document.json
    found = [("@", data), *((at, value) for at, value in json_values(data) if "[]" not in at)]
    lists = [(at, value) for at, value in found if _is_records(value) and "${" not in at]
    if not lists:
        return None
    each, items = max(lists, key=lambda pair: len(pair[1]))
    level = DraftLevel([Scope(page.document, {}, item) for item in items])
    for at, value in found:
        is_link = isinstance(value, str) and value.startswith(("http", "/", "?"))
        if is_link and re.fullmatch(r"[\w.]*next\w*(\.href)?", at, re.IGNORECASE):
            level.selectors |= {"next": at} if fetcher.is_same_host(fetcher.address(value)) else {}
    level.selectors["each"] = each
    samples: dict[str, list[Any]] = {}
    for at, value in (pair for item in items for pair in json_values(item)):
        if not isinstance(value, dict | list | None) and "[]" not in at and "${" not in at:
            samples.setdefault(at, []).append(value)
    for at in sorted(samples, key=lambda path: path.count("."))[:_MAX_FIELDS]:
        written: Any = {"select": at, "type": _type(at, samples[at])}
        if written["type"] == "price":
            written = with_price_limits(written, level.rows)
        if any(values_of(written, level.rows)) or written["type"] in ("bool", "int"):
            name = column_name(at, level.fields)
            level.fields[name] = at if written["type"] == "text" else written
    key = choose_key(level)
    return Draft("a JSON reply", start, [level], key) if key else None


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _type(at: str, values: list[Any]) -> str:
    kinds = set(map(type, values))
    is_amount = all(re.fullmatch(r"\d+(\.\d{1,6})?", str(value)) for value in values)
    if is_amount and re.search(r"(?:^|\.)price$", at, re.IGNORECASE):
        return "price"
    if kinds == {bool}:
        return "bool"
    if kinds <= {int, Decimal}:
        return "int" if kinds == {int} else "decimal"
    return "url" if kinds == {str} and all(map(is_web, values)) else "text"
