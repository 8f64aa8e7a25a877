"""A page's schema.org items, from JSON-LD and from microdata."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from pipeline_assets.extract.html.browser_tree import BrowserElement, select
from pipeline_assets.extract.products.node import (
    Item,
    Node,
    as_list,
    defined_id,
    resolved,
    term,
    types_of,
)
from pipeline_assets.extract.products.script_json import decode_at, nested_objects

# Properties that lead to what the page is about. Items under any other one (`isRelatedTo`,
# `itemListElement`, `publisher`) are something else.
_MAIN_ENTITY_KEYS = ("@graph", "mainEntity", "mainEntityOfPage", "about", "object", "itemReviewed")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*\{')
_STRING_OR_SYNTAX_ERROR = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*+[}\]])|//[^\n]*', re.DOTALL)
_BAD_ESCAPE = re.compile(r'(\\["\\/bfnrtu])|\\')

_VALUE_ATTRIBUTES = {"link": "href", "img": "src", "source": "src", "data": "value"}
_LINKED_PROPERTIES = frozenset({"url", "image", "availability", "sameAs", "itemCondition"})


def json_ld_nodes(scripts: Iterable[str]) -> list[Node]:
    blocks = [value for script in scripts for value in _read_block(script)]
    by_id: dict[str, Item] = {}
    for item in _main_items(blocks):
        # Blocks that share an `@id` describe one thing, as when a review widget adds a rating.
        if identifier := defined_id(item):
            known = by_id.setdefault(identifier, item)
            if types_of(item) <= types_of(known) and item.get("name") in (None, known.get("name")):
                known.update({key: value for key, value in item.items() if key not in known})
    for item in nested_objects(blocks):
        if identifier := defined_id(item):
            by_id.setdefault(identifier, item)
    return _main_nodes(blocks, "JSON-LD", by_id)


def _read_block(text: str) -> list[Any]:
    if values := _json_values(text):
        return values
    if "&quot;" in text and (values := _json_values(html.unescape(text))):
        return values
    return _json_values(_BAD_ESCAPE.sub(r"\1", _STRING_OR_SYNTAX_ERROR.sub(r"\1", text)))


def _json_values(text: str) -> list[Any]:
    values, position = [], 0
    while start := _JSON_START.search(text, position):
        value, position = decode_at(text, start.start())
        if value is None:
            break
        values += as_list(value)
    return values


def microdata_nodes(root: BrowserElement) -> list[Node]:
    top: list[Item] = []
    scopes: dict[BrowserElement, Item | None] = {}
    for element in _marked_elements(root):
        owner = _owner_item(element, scopes)
        names = element.get("itemprop", "").split()
        item: Item | None = None
        if "itemtype" in element.attrib or "itemscope" in element.attrib:
            item = scopes[element] = {"@type": element.get("itemtype", "").split()}
            item["@element"] = element
            if not names and "offer" in types_of(item):
                names = ["offers"]
            if owner is None or not names:
                top.append(item)
        if owner is not None:
            for name in map(term, names):
                if not name.startswith("@"):
                    owner.setdefault(name, []).append(item or _property_value(element, name))
    return _main_nodes(top, "microdata", {})


def _marked_elements(root: BrowserElement) -> Iterator[BrowserElement]:
    seen: set[BrowserElement] = set()
    for scope in [root] if "itemtype" in root.attrib else select(root, "[itemtype]"):
        if scope not in seen:
            inside = [scope, *select(scope, "[itemprop], [itemtype]")]
            seen.update(inside)
            yield from inside


def _owner_item(element: BrowserElement, scopes: dict[BrowserElement, Item | None]) -> Item | None:
    passed, scope = [], None
    for ancestor in element.iterancestors():
        if ancestor in scopes:
            scope = scopes[ancestor]
            break
        passed.append(ancestor)
    scopes.update(dict.fromkeys(passed, scope))
    return scope


def _property_value(element: BrowserElement, name: str) -> str | BrowserElement:
    content = element.get("content", "")
    if not content.strip():
        attribute = "href" if name in _LINKED_PROPERTIES else ""
        attribute = _VALUE_ATTRIBUTES.get(str(element.tag), attribute)
        return (attribute and element.get(attribute)) or element
    # Themes paste a whole price box into `content`. The element still shows which is struck out.
    return element if name == "price" and len(element) and len(content.split()) > 2 else content


def _main_nodes(values: list[Any], syntax: str, by_id: dict[str, Item]) -> list[Node]:
    items = (resolved(item, by_id) for item in _main_items(values))
    distinct = {id(item): item for item in items}.values()
    return [Node(item, f"{syntax} {_type_name(item)}", by_id) for item in distinct]


def _main_items(values: list[Any]) -> Iterator[Item]:
    stack = values[::-1]
    while stack:
        if isinstance(item := stack.pop(), dict):
            yield item
            stack += [value for key in _MAIN_ENTITY_KEYS for value in as_list(item.get(key))][::-1]


def _type_name(item: Item) -> str:
    names = (term(name) for name in as_list(item.get("@type")) if isinstance(name, str))
    return next(names, "Thing")
