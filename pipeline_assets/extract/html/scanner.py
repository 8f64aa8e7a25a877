"""Matches a page's selectors in one scan, which is several times faster than building its tree.

frostwork supports a subset of parsel's selectors, with the same results. The rest use the tree.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import frostwork
from lxml import etree

from pipeline_assets.extract.element_values import ElementReader, element_reader, value_selectors
from pipeline_assets.extract.html.css import css_fault
from pipeline_assets.extract.html.footnotes import number_text
from pipeline_assets.extract.html.style_rules import STRUCK_TAGS
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.lazy_images import is_placeholder
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.selector_spec import Selector


class Query(NamedTuple):
    syntax: Literal["css", "xpath"]
    text: str


BASE = Query("css", "base::attr(href)")
# Each matched element is parsed on its own, so for many of them the whole tree is cheaper.
_MAX_MATCHES = 10
# The tree differs from the source in these: they may be implied, and late content is moved inside.
_DOCUMENT_TAGS = re.compile(r"\b(?:html|head|body)\b|\*", re.IGNORECASE)
_GIVES_STRINGS = re.compile(r"::(?:text|attr\(.*\))\s*$|/(?:text\(\)|@[\w-]+)\s*$")
_TAG = re.compile(r"<([^\s/>]+)")
_DOCUMENT_TAG = re.compile(r"</?(?:html|head|body)\b", re.IGNORECASE)
_END = re.compile(rb"</[bhBH](?i:ody|tml)")
_CONTENT = re.compile(rb"<(?!script)[a-zA-Z]")
# Most matches hold text and nothing else, which needs no parser unless attributes are read.
_LEAF = re.compile(r"<(a|b|dd|div|h[1-6]|li|p|span|strong|td)(?: [^<>]*)?>(?P<text>[^<>&\0]*)</\1>")
_TEXT_READERS = frozenset({element_text, amount_text, number_text})
_FRAGMENT_PARSER = etree.HTMLParser(encoding="utf-8")


class _Use(NamedTuple):
    """How one selector's matches are read."""

    query: Query
    # None where they are followed as links.
    read: ElementReader | None
    # Whether matches after the first non-empty one are needed.
    needs_all: bool


class _Column:
    """A query, and what all its uses need of it."""

    def __init__(self, query: Query, uses: Sequence[_Use]) -> None:
        query_uses = [use for use in uses if use.query == query]
        self.query = query
        self.readers = {use.read for use in query_uses if use.read}
        self.gives_strings = bool(_GIVES_STRINGS.search(query.text))
        self.is_price = amount_text in self.readers and not self.gives_strings
        is_css = query.syntax == "css"
        self.is_link = is_css and not (self.readers or self.gives_strings or "," in query.text)
        self.needs_all = any(use.needs_all for use in query_uses) or (self.is_price and not is_css)


class Scanner:
    def __init__(self, uses: Sequence[_Use]) -> None:
        queries = dict.fromkeys(use.query for use in uses)
        self._columns = {str(name): _Column(query, uses) for name, query in enumerate(queries)}
        self.whole_page = frostwork.Page()
        self._first_only = frostwork.Page()
        for name, column in self._columns.items():
            syntax, text = column.query
            self.whole_page.field_all(name, text, syntax=syntax)
            if column.is_link:
                self.whole_page.field_all(f"{name} href", f"{text.rstrip()}::attr(href)")
            # A later price replaces a struck-out one, so the scan must notice struck-out tags.
            first = ", ".join((text, *STRUCK_TAGS)) if column.is_price else text
            self._first_only.field(name, first, syntax=syntax)
        needs_all = any(column.needs_all for column in self._columns.values())
        self._may_stop_early = not needs_all and self._first_only.check().ok

    def scan(self, html: bytes) -> dict[Query, list[Any]]:
        """The needed matches of each query that can do without the tree. `html` is UTF-8."""
        if (end := _END.search(html)) and _CONTENT.search(html, end.end()):
            return {}
        return (self._may_stop_early and self._first_matches(html)) or self._all_matches(html)

    def _first_matches(self, html: bytes) -> dict[Query, list[Any]] | None:
        """None if a later match may be needed. This scan ends once each query has a match."""
        found: dict[Query, list[Any]] = {}
        sources = self._first_only.extract(html, "utf-8").to_dict().values()
        for column, source in zip(self._columns.values(), sources, strict=True):
            if source is None:
                found[column.query] = []
            elif (match := _usable_match(source, column)) is None:
                return None
            else:
                found[column.query] = [match]
        return found

    def _all_matches(self, html: bytes) -> dict[Query, list[Any]]:
        found: dict[Query, list[Any]] = {}
        lists = self.whole_page.extract(html, "utf-8").to_dict()
        for name, column in self._columns.items():
            sources, hrefs = lists[name], lists.get(f"{name} href", ())
            # To choose among several prices, their surroundings are needed.
            limit = 1 if column.is_price else _MAX_MATCHES
            if column.gives_strings:
                found[column.query] = sources
            # A string is folded before it is followed, which an element's `href` is not.
            elif len(hrefs) == len(sources) and all(fold(href) == href for href in hrefs):
                found[column.query] = list(hrefs)
            elif len(sources) <= limit and None not in (elements := [*map(_element, sources)]):
                found[column.query] = elements
        return found


def scanner_for(
    fields: Iterable[FieldSpec], expected: Iterable[Selector], links: Sequence[Selector] = ()
) -> Scanner | None:
    """None if any selector needs the tree, which is then used for all of them."""
    uses = _uses(expected, element_text, needs_all=False)
    uses += _uses(links, None, needs_all=True)
    base = _Use(BASE, element_text, needs_all=False)
    if links:
        uses.append(base)
    for field in fields:
        needs_all = bool(field.many) or field.html or field.contains is not None
        uses += _uses(value_selectors(field), element_reader(field.type), needs_all)
        uses += _uses(field.currency_from + field.minor_units_from, element_text, needs_all=False)
        if field.type in ("url", "file"):
            uses.append(base)
    if not uses or not all(_is_scannable(use.query) for use in uses):
        return None
    scanner = Scanner(uses)
    return scanner if scanner.whole_page.check().ok else None


def _uses(selectors: Iterable[Selector], read: ElementReader | None, needs_all: bool) -> list[_Use]:
    return [
        _Use(query, read or element_text, needs_all=True)
        if selector.regex or selector.jmespath
        else _Use(query, read, needs_all)
        for selector in selectors
        for query in _queries(selector)
    ]


def _queries(selector: Selector) -> list[Query]:
    if selector.column or selector.label:
        return []
    bare = [selector.query] if selector.query and not css_fault(selector.query) else []
    css = [Query("css", text) for text in (*bare, *selector.css)]
    return css + [Query("xpath", text) for text in selector.xpath]


def _is_scannable(query: Query) -> bool:
    is_one_path = query.syntax == "css" or (query.text.startswith("//") and "|" not in query.text)
    return is_one_path and not _DOCUMENT_TAGS.search(query.text.replace("*=", "="))


def _usable_match(source: str, column: _Column) -> str | Element | None:
    """The parsed match, or None if its fields would skip it."""
    if column.gives_strings:
        return source if source.strip() else None
    if column.readers <= _TEXT_READERS and (leaf := _LEAF.fullmatch(source)):
        return fold(leaf["text"]) or None
    element = _element(source)
    if element is None or (column.is_price and element.tag in STRUCK_TAGS):
        return None
    return element if all(read(element) for read in column.readers) else None


def _element(source: str) -> Element | None:
    """The match as an element, or None if it might read differently outside its page."""
    tag = _TAG.match(source)
    if not tag or "{" in tag[1] or _DOCUMENT_TAG.search(source):
        return None
    root = etree.fromstring(source.encode(), _FRAGMENT_PARSER)
    element = None if root is None else next(root.iter(tag[1].lower()), None)
    return None if element is None or is_placeholder(element) else element
