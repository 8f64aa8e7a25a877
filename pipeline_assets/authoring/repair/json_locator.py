"""The JMESPath to each value in JSON, through lists whose items differ in kind."""

import re
from collections.abc import Iterator
from typing import Any

from pipeline_assets.authoring.selector_candidates import json_key

_ITEMS_SEARCHED = 50
_MAX_DEPTH = 40


def json_leaves(value: Any, at: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Each plain value, and each list of them. A path may give other values before this one."""
    if depth > _MAX_DEPTH:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from json_leaves(item, f"{at}.{json_key(key)}".removeprefix("."), depth + 1)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for item in value[:_ITEMS_SEARCHED]:
            yield from json_leaves(item, at + _projection(item), depth + 1)
    elif at and value is not None:
        yield at, value


def _projection(item: Any) -> str:
    """JSON-LD lists the page, its author and its publisher side by side, each with a `name`."""
    kind = item.get("@type") if isinstance(item, dict) else None
    return (
        f"""[?"@type"=='{kind}'][]"""
        if isinstance(kind, str) and re.fullmatch(r"\w+", kind)
        else "[]"
    )
