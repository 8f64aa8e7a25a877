"""One schema.org item, whichever syntax it was written in."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from pipeline_assets.extract.html.browser_tree import BrowserElement, text_of
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.products.found import Found

# Shaped like JSON-LD. Microdata leaves elements in it, whose text is read only on demand.
Item = dict[str, Any]

_PLACEHOLDERS = frozenset({"", "-", "n/a", "null", "undefined"})
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
# An unterminated entity is no entity in a URL such as `?a=1&region=2`.
_ENTITY = re.compile(r"&#?\w{1,32};")


@dataclass(frozen=True, eq=False)
class Node:
    item: Item
    path: str
    by_id: Mapping[str, Item] = field(default_factory=dict)
    # For items translated from another vocabulary: the page's key for each property.
    source_keys: Mapping[str, str] | None = None
    # When the page was fetched, as `2025-03`, if that is known.
    month: str = ""

    @property
    def types(self) -> frozenset[str]:
        return types_of(self.item)

    def origin(self, key: str) -> str:
        if self.source_keys is None:
            return f"{self.path}.{key}"
        return f"{self.path} {self.source_keys.get(key, key)}"

    def values(self, key: str) -> list[Any]:
        return as_list(self.item.get(key))

    def children(self, key: str) -> list["Node"]:
        path = self.origin(key) if self.source_keys is None else self.path
        return [
            replace(self, item=resolved(value, self.by_id), path=path)
            for value in self.values(key)
            if isinstance(value, dict)
        ]

    def text(self, *keys: str, inner: tuple[str, ...] = ("name",)) -> Found | None:
        """The first filled property; where that is an item itself, its `inner` property."""
        for key in keys:
            for value in self.values(key):
                if text := next(filter(None, self._texts(value, inner)), None):
                    return Found(text, self.origin(key))
        return None

    def string(self, *keys: str, inner: tuple[str, ...] = ("name",)) -> str:
        found = self.text(*keys, inner=inner)
        return str(found.value) if found else ""

    def _texts(self, value: object, inner: tuple[str, ...]) -> Iterator[str]:
        if not isinstance(value, dict):
            yield plain_text(value)
            return
        item = resolved(value, self.by_id)
        for key in ("@value", *inner):
            yield from map(plain_text, as_list(item.get(key)))


def resolved(item: Item, by_id: Mapping[str, Item]) -> Item:
    """The item that a bare `{"@id": ...}` refers to; any other item is itself."""
    identifier = item.get("@id")
    is_reference = isinstance(identifier, str) and not defined_id(item)
    return by_id.get(str(identifier), item) if is_reference else item


def defined_id(item: Item) -> str:
    identifier = item.get("@id")
    says_more = not item.keys() <= {"@id", "@type"}
    return identifier if isinstance(identifier, str) and says_more else ""


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def term(iri: str) -> str:
    """`https://schema.org/InStock` and `schema:InStock` are both `InStock`."""
    return iri.strip().rstrip("/").rpartition("/")[2].rpartition(":")[2].rpartition("#")[2]


def types_of(item: Item) -> frozenset[str]:
    names = as_list(item.get("@type"))
    return frozenset(term(name).lower() for name in names if isinstance(name, str))


def plain_text(value: object) -> str:
    if isinstance(value, BrowserElement):
        text = text_of(value)
    elif isinstance(value, str):
        text = _TAG.sub(" ", _ENTITY.sub(lambda entity: html.unescape(entity[0]), value))
        # A description cut short in the middle of an emoji leaves half a surrogate pair.
        text = fold(text.encode(errors="ignore").decode())
    elif isinstance(value, int | Decimal) and not isinstance(value, bool):
        text = str(value)
    else:
        return ""
    return "" if text.lower() in _PLACEHOLDERS else text
