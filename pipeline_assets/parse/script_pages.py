"""Detects a page that JavaScript renders, and finds the JSON data embedded in it."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.archive.records import read_body
from pipeline_assets.extract.document import BadPage, Document
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.html.xpath import compile_xpath
from pipeline_assets.extract.products.script_json import decode_at
from pipeline_assets.sources.spec import Spec

_ASSIGNMENT = re.compile(r"([\w$]+)\s*=\s*(?=\{\s*\"|\[\s*\{\s*\")")
_WRITES_MARKUP = re.compile(
    r"""(document\.write|innerHTML|\.append|\.html)\b[^;]{0,40}["'`]<(?!scr|style|link)\w"""
)
_EMPTY_MOUNT = compile_xpath(
    "//*[@id='root' or @id='app' or @id='__next' or @id='__nuxt' or self::app-root]"
    "[string-length(normalize-space()) < 40]"
)
_CODE = compile_xpath("//script[not(@type) or @type='module' or contains(@type, 'javascript')]")
# In characters. A shell has a menu and a footer at most.
_LITTLE_TEXT = 300
_SOME_TEXT = 2000
_MAX_ASSIGNMENTS = 50
_MAX_DEPTH = 12


class _Records(NamedTuple):
    selector: dict[str, str]
    items: list[dict[str, Any]]


def page_advice(entry: Entry, content: bytes) -> str:
    """What to try for a page that gave no rows, or "" if scripts are not the likely cause."""
    fetched_at = datetime.fromisoformat(entry.fetched_at)
    page = Document(content, entry.content_type, entry.url, fetched_at)
    try:
        body = page.tree.find("body") if page.kind == "html" else None
    except BadPage:
        return ""
    if body is None:
        return ""
    shown = element_text(body)
    unseen = (found for found in _embedded_records(page.tree) if _is_unseen(found.items, shown))
    # Complete pages carry unseen JSON too, such as menus and cookie settings.
    relevant = (found for found in unseen if len(shown) <= _SOME_TEXT or _are_products(found.items))
    records = max(relevant, key=lambda found: len(str(found.items)), default=None)
    if not records and not _looks_script_built(page.tree, shown):
        return ""
    advice = f"{entry.key} looks built by scripts. Try `fetch: {{via: browser}}`."
    if not records:
        return advice
    each = ", ".join(f"{key}: {_quoted(value)}" for key, value in records.selector.items())
    return (
        f"{advice}\nOr read the {len(records.items):,} records of JSON that it already holds "
        f"({', '.join(list(records.items[0])[:6])}), with `each: {{{each}}}`."
    )


def crawl_advice(spec: Spec, crawl: Crawl) -> str:
    """`page_advice` for a crawl without values, from the last page that it fetched."""
    if any(rendering.via != "direct" for rendering in spec.renderings):
        return ""
    entry = next((e for e in reversed(crawl.entries().values()) if e.outcome == "ok"), None)
    return page_advice(entry, read_body(crawl.archive, entry)) if entry else ""


def _looks_script_built(tree: Element, shown: str) -> bool:
    code = _CODE(tree)
    if not code or len(shown) > _SOME_TEXT:
        return False
    writes_markup = any(_WRITES_MARKUP.search(script.text or "") for script in code)
    return writes_markup or bool(_EMPTY_MOUNT(tree)) or len(shown) < _LITTLE_TEXT


def _embedded_records(tree: Element) -> Iterator[_Records]:
    for script in tree.iter("script"):
        for selector, value in _json_in(script):
            for path, items in _lists_of_objects(value, ()):
                yield _Records(selector | {"jmespath": ".".join(path) or "@"}, items)


def _json_in(script: Element) -> Iterator[tuple[dict[str, str], Any]]:
    """Each value with the selector that reaches its text."""
    text, kind = (script.text or "").strip(), script.get("type", "")
    if kind.endswith("json"):
        name = "id" if script.get("id") else "type"
        yield {"css": f"script[{name}={json.dumps(script.get(name))}]"}, decode_at(text, 0)[0]
        return
    for assignment in list(_ASSIGNMENT.finditer(text))[:_MAX_ASSIGNMENTS]:
        value, end = decode_at(text, assignment.end())
        shape = r"\[.*?\]" if isinstance(value, list) else r"\{.*?\}"
        for ending in (r"\s*;", r"\s*$", r"\n"):
            regex = rf"{re.escape(assignment[1])}\s*=\s*({shape}){ending}"
            match = re.compile(regex, re.DOTALL).match(text, assignment.start())
            if value and match and match.end(1) == end:
                yield {"css": "script", "regex": regex}, value
                break


def _lists_of_objects(
    value: Any, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[dict[str, Any]]]]:
    if isinstance(value, list) and len(value) > 1 and all(isinstance(v, dict) for v in value):
        yield path, value
    elif isinstance(value, dict) and len(path) < _MAX_DEPTH:
        for key, child in value.items():
            step = key if key.isascii() and key.isidentifier() else json.dumps(key)
            yield from _lists_of_objects(child, (*path, step))


def _is_unseen(items: list[dict[str, Any]], shown: str) -> bool:
    """Whether most records have no wording on the page. If they do, a selector is at fault."""
    sample = items[:20]
    seen = sum(
        any(isinstance(v, str) and len(v) > 3 and fold(v) in shown for v in item.values())
        for item in sample
    )
    return seen < len(sample) / 2


def _are_products(items: list[dict[str, Any]]) -> bool:
    keys = {key.lower() for key in items[0]}
    return bool(keys & {"name", "title", "productname"}) and any("price" in key for key in keys)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
