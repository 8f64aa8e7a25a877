"""Answering a page's selectors in one scan, which is several times quicker than building its tree.

frostwork matches a subset of parsel's selectors, by the same rules. Whatever it does not answer
is left to parsel.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import frostwork
from lxml import etree

from pipeline_assets.sources.fields import FieldSpec
from pipeline_assets.sources.selectors import Selector, css_fault


class Query(NamedTuple):
    syntax: Literal["css", "xpath"]
    text: str


BASE = Query("css", "base::attr(href)")
# Each matched element is parsed on its own, so for many of them the whole tree is cheaper.
_MOST_MATCHES = 10
# The tree differs from the source in these: they may be implied, and late content is moved inside.
_FRAME = re.compile(r"\b(?:html|head|body)\b|\*", re.IGNORECASE)
_GIVES_STRINGS = re.compile(r"::(?:text|attr\(.*\))\s*$|/(?:text\(\)|@[\w-]+)\s*$")
_TAG = re.compile(r"<([^\s/>]+)")
_FRAME_TAG = re.compile(r"</?(?:html|head|body)\b", re.IGNORECASE)
_END = re.compile(r"</(?i:body|html)")
_CONTENT = re.compile(r"<(?!script)[a-zA-Z]")
_FRAGMENT_PARSER = etree.HTMLParser(encoding="utf-8")


class Scanner:
    def __init__(self, most_matches: Mapping[Query, int]) -> None:
        self._queries = [
            (query, most, bool(_GIVES_STRINGS.search(query.text)))
            for query, most in most_matches.items()
        ]
        self.page = frostwork.Page()
        for index, query in enumerate(most_matches):
            self.page = self.page.field_all(str(index), query.text, syntax=query.syntax)

    def scan(self, html: str) -> dict[Query, list[Any]]:
        """The matches of each query that needs no tree."""
        found: dict[Query, list[Any]] = {}
        if (end := _END.search(html)) and _CONTENT.search(html, end.end()):
            return found
        columns = self.page.extract(html).to_dict().values()
        for (query, most, gives_strings), column in zip(self._queries, columns, strict=True):
            if gives_strings:
                found[query] = column
            elif len(column) <= most and None not in (elements := [*map(_element, column)]):
                found[query] = elements
        return found


def scanner_for(fields: Sequence[FieldSpec], expected: Iterable[Selector]) -> Scanner | None:
    """None if any selector needs the tree, which then answers them all."""
    uses = [(selector, _MOST_MATCHES) for selector in expected]
    for field in fields:
        # To choose among several prices, their surroundings are needed.
        most = 1 if field.type == "price" else _MOST_MATCHES
        uses += [
            (own, most) for own in (*field.selectors, *field.currency_from, *field.minor_units_from)
        ]
    most_matches = {BASE: _MOST_MATCHES} if any(own.type == "url" for own in fields) else {}
    for selector, most in uses:
        for query in _queries(selector):
            most_matches[query] = min(most, most_matches.get(query, most))
    if not most_matches or not all(map(_is_plain, most_matches)):
        return None
    scanner = Scanner(most_matches)
    return scanner if scanner.page.check().ok else None


def _queries(selector: Selector) -> list[Query]:
    bare = [selector.query] if selector.query and not css_fault(selector.query) else []
    css = [Query("css", text) for text in (*bare, *selector.css)]
    return css + [Query("xpath", text) for text in selector.xpath]


def _is_plain(query: Query) -> bool:
    is_one_path = query.syntax == "css" or (query.text.startswith("//") and "|" not in query.text)
    return is_one_path and not _FRAME.search(query.text.replace("*=", "="))


def _element(source: str) -> etree._Element | None:
    """None for a match whose reading might depend on what is around it."""
    tag = _TAG.match(source)
    if not tag or "{" in tag[1] or _FRAME_TAG.search(source):
        return None
    root = etree.fromstring(source.encode(), _FRAGMENT_PARSER)
    return None if root is None else next(root.iter(tag[1].lower()), None)
