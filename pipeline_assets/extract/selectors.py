"""Selectors, compiled once and applied to a page or to one of its rows."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import jmespath

from pipeline_assets.extract.document import BadPage, Document, parse_json
from pipeline_assets.extract.html.class_index import CLASS_SELECTOR, ClassIndex, index_classes
from pipeline_assets.extract.html.css import compile_css, css_fault
from pipeline_assets.extract.html.footnotes import bare_cell
from pipeline_assets.extract.html.scanner import Query
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element, detached_copy, outer_html, with_implied_tbody
from pipeline_assets.extract.html.xpath import XPathError, compile_xpath
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.tables.grid import BadTable, MarkupCell, NumberCell
from pipeline_assets.extract.tables.names import FILE, Wanted, column_id
from pipeline_assets.extract.tables.reader import format_advice, tables_in
from pipeline_assets.extract.tables.records import TableRow
from pipeline_assets.extract.timed_regex import TimedRegex
from pipeline_assets.sources.selector_spec import Selector, jmespath_fault

if TYPE_CHECKING:
    from pipeline_assets.extract.products.subject import Subject

_PAGE: Any = object()
_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


class JsonText(str):
    """A string from JSON, where an amount in quotes follows no locale."""

    __slots__ = ()


# Not frozen, which would treble the cost of making one for each row.
@dataclass(slots=True)
class Scope:
    """What a selector can see: the whole page, or one row's element or JSON value."""

    document: Document
    # The watchlist's row.
    columns: Mapping[str, str]
    node: Any = _PAGE
    variant: "Subject | None" = None
    classes: ClassIndex | None = None
    # The table's row, whose columns come before the watchlist's.
    cells: Mapping[str, str] | None = None

    @property
    def is_json(self) -> bool:
        if self.node is _PAGE:
            return self.document.kind == "json"
        return not isinstance(self.node, Element)

    @property
    def element(self) -> Element:
        """Of a scope that is not JSON."""
        return self.document.tree if self.node is _PAGE else self.node

    @property
    def json(self) -> Any:
        return self.document.json if self.node is _PAGE else self.node

    @property
    def subject(self) -> "Subject":
        return self.variant or self.document.subject


# A match is an element, a string, a JSON value, or what a `schema` selector found.
# An empty list means an empty JSON array, and None that nothing was there.
Find = Callable[[Scope], list[Any] | None]
Each = Callable[[Scope], Iterable[Scope] | None]
_FastPath = Callable[[Scope], Any]


def compile_selectors(
    selectors: Sequence[Selector], used_by: str = "a selector", is_single: bool = False
) -> list[Find]:
    """One function per alternative, in the order in which they are tried.

    `is_single` says that only the first match is used.
    """
    finds = []
    for item in selectors:
        if item.script:
            finds.append(_script(item, used_by, is_single))
        else:
            finds += (_refined(find, item, used_by) for find in _starting_points(item))
    return finds


def compile_fast_path(selectors: Sequence[Selector], is_numeric: bool) -> _FastPath | None:
    """For a column, a row's class or a plain JSON key. Where it gives None, run the selectors."""
    if not selectors or (first := selectors[0]).regex or first.label or first.script:
        return None
    if first.column:
        return None if first.jmespath or first.css or first.xpath else _cell(first.column)
    on_json = _plain_key(first, is_numeric)
    css = first.query or next(iter(first.css), "")
    if first.jmespath or not (simple := CLASS_SELECTOR.fullmatch(css)):
        return on_json
    tag, name = simple.groups()

    def only_match(scope: Scope) -> Any:
        if not isinstance(scope.node, Element):
            return on_json and on_json(scope)
        if scope.classes is None:
            scope.classes = index_classes(scope.node)
        matches = scope.classes.get(name, ())
        return matches[0] if len(matches) == 1 and (not tag or matches[0].tag == tag) else None

    return only_match


def _plain_key(first: Selector, is_numeric: bool) -> _FastPath | None:
    starts_elsewhere = first.header or first.css or first.xpath or first.schema_name
    path = first.jmespath or first.query or ""
    if starts_elsewhere or (first.jmespath and first.query) or not _PLAIN_PATH.fullmatch(path):
        return None
    key, *deeper = path.split(".")

    def cell(scope: Scope) -> Any:
        value = scope.node.get(key) if type(scope.node) is dict else None
        if deeper:
            value = _at_path(deeper, value)
        if type(value) is str:
            return JsonText(value) if is_numeric else value
        return None if type(value) is list else value

    return cell


def match_text(match: Any) -> str:
    if isinstance(match, str):
        return fold(match)
    if isinstance(match, Element):
        return element_text(match)
    if isinstance(match, bool | dict | list):
        # Not orjson, which refuses an integer of over 64 bits and half of a character.
        return json.dumps(match, default=str, ensure_ascii=False, separators=(",", ":"))
    return match_text(match.value) if isinstance(match, Found) else str(match)


def first_matches(finds: Sequence[Find], scope: Scope) -> list[Any] | None:
    nothing: list[Any] | None = None
    for find in finds:
        if matches := find(scope):
            return matches
        nothing = nothing if matches is None else matches
    return nothing


def compile_each(selectors: Sequence[Selector], wanted: Wanted | None = None) -> Each:
    """`each`: the rows of a scope. `wanted` are the columns that are read from a table."""
    if not selectors:
        return lambda scope: [scope]
    if selectors[0].is_table:
        return _table_rows(selectors, wanted or Wanted())
    if selectors[0].schema_name == "variants":
        return lambda scope: [replace(scope, variant=v) for v in scope.subject.variants()] or None
    finds = compile_selectors(selectors, "`each`")

    def rows(scope: Scope) -> Iterable[Scope] | None:
        matches = first_matches(finds, scope)
        if matches is None:
            if scope.node is _PAGE and scope.document.is_binary and not selectors[0].regex:
                raise BadPage(format_advice(scope.document))
            return None
        return _Rows(scope, _unnested(matches)) if matches else []

    return rows


@dataclass(frozen=True)
class _Rows:
    """An iterable of rows, copied lazily: copies of all of them would outweigh the page's tree."""

    parent: Scope
    matches: list[Any]

    def __len__(self) -> int:
        return len(self.matches)

    def __iter__(self) -> Iterator[Scope]:
        document, columns, cells = self.parent.document, self.parent.columns, self.parent.cells
        for match in self.matches:
            if type(match) is TableRow:
                node = match.record if match.element is None else detached_copy(match.element)
                yield Scope(document, columns, node, cells=match.record)
            else:
                yield Scope(document, columns, _isolated(match), cells=cells)


def _unnested(matches: list[Any]) -> list[Any]:
    """Takes out of each row the rows that unclosed tags nested in it."""
    elements = {match for match in matches if isinstance(match, Element)}
    nodes = []
    for match in reversed(matches):
        if isinstance(match, Element) and not elements.isdisjoint(match.iterancestors()):
            nodes.append(_isolated(match))
            match.clear(keep_tail=True)
        else:
            nodes.append(match)
    return nodes[::-1]


def _isolated(match: Any) -> Any:
    """An element as a document of its own, so that `//` stays inside the row."""
    return detached_copy(match) if isinstance(match, Element) else match


def _table_rows(selectors: Sequence[Selector], wanted: Wanted) -> Each:
    choices = [(item.sheet, _css(item.table) if item.table else None) for item in selectors]

    def rows(scope: Scope) -> Iterable[Scope] | None:
        faults = []
        for sheet, find in choices:
            select = partial(find, scope) if find else None
            try:
                tables = tables_in(scope.document, wanted.without(scope.columns), sheet, select)
            except BadTable as fault:
                faults.append(fault)
                continue
            if tables:
                found = [row for table in tables for row in table.rows]
                return _Rows(scope, found) if found else []
        if faults:
            raise BadPage(str(faults[0]))
        return None

    return rows


def _cell(name: str, as_written: bool = False) -> _FastPath:
    column = column_id(name)
    if column == FILE:
        return lambda scope: scope.document.file_name

    def cell(scope: Scope) -> Any:
        if scope.cells is None or (text := scope.cells.get(column)) is None:
            return scope.columns.get(column)
        if type(text) is MarkupCell:
            return text.element if as_written else bare_cell(text.element)
        return Decimal(text) if type(text) is NumberCell else text

    return cell


def _column(name: str, as_written: bool) -> Find:
    cell = _cell(name, as_written)
    return lambda scope: None if (found := cell(scope)) is None or found == "" else [found]


def _label(label: str) -> Find:
    from pipeline_assets.extract.labelled_values import LabelSearch

    search = LabelSearch(label)

    def find(scope: Scope) -> list[Any] | None:
        if scope.node is _PAGE and scope.document.is_binary:
            return search.in_text(scope.document.plain_text) or None
        return None if scope.is_json else search.in_markup(scope.element) or None

    return find


def _within(outer: Find, inner: Find) -> Find:
    def find(scope: Scope) -> list[Any] | None:
        boxes = (detached_copy(box) for box in outer(scope) or () if isinstance(box, Element))
        found = (inner(Scope(scope.document, scope.columns, box)) for box in boxes)
        return [match for matches in found for match in matches or ()] or None

    return find


def _script(selector: Selector, used_by: str, is_single: bool) -> Find:
    from pipeline_assets.extract.scripts.search import Scripts

    key = selector.script or ""
    # From `_source_text`, a string that holds JSON is parsed for `jmespath`.
    has_steps = selector.regex or selector.jmespath
    read = _refined(_source_text, selector, used_by) if has_steps else _jmespath(_whole, "@")

    def find(scope: Scope) -> list[Any] | None:
        if scope.node is _PAGE:
            values = scope.document.scripts.values(key)
        else:
            values = [] if scope.is_json else Scripts(scope.node).values(key)
        results = ((value, read(Scope(scope.document, scope.columns, value))) for value in values)
        # A null is an answer too, where an object that lacks the path is none.
        answers = [matches for value, matches in results if matches is not None or value is None]
        if len(answers) < 2:
            return answers[0] if answers else None
        firsts = {match_text(matches[0]) if matches else "null" for matches in answers}
        if is_single and len(firsts) > 1:
            raise BadPage(
                f"has several values under `{key}` in its scripts ({', '.join(sorted(firsts))[:80]}"
                f"): for {used_by}, name the key above it too, as in `product.{key}`"
            )
        distinct = {match_text(matches): matches for matches in answers if matches is not None}
        return [match for matches in distinct.values() for match in matches] if distinct else None

    return find


def _starting_points(selector: Selector) -> list[Find]:
    if selector.query:
        return [_query(selector.query)]
    on_tree = [*map(_css, selector.css), *map(_xpath, selector.xpath)]
    if name := selector.column or selector.label:
        box = _column(name, as_written=bool(on_tree)) if selector.column else _label(name)
        return [_within(box, find) for find in on_tree] or [box]
    if header := (selector.header or "").lower():
        return [lambda scope: [value] if (value := scope.document.headers.get(header)) else None]
    if name := selector.schema_name:
        return [lambda scope: [found] if (found := scope.subject.find(name)) else None]
    return on_tree or [_source_text if selector.regex else _whole]


def _query(query: str) -> Find:
    on_markup = None if css_fault(query) else _css(query)
    on_json = None if jmespath_fault(query) else _jmespath(_whole, query)

    def find(scope: Scope) -> list[Any] | None:
        chosen = on_json if scope.is_json else on_markup
        return chosen(scope) if chosen else None

    return find


def _css(css: str) -> Find:
    on_html, on_xml = (_on_tree(compile_css(css, xml), Query("css", css)) for xml in (False, True))
    return lambda scope: (on_xml if scope.document.kind == "xml" else on_html)(scope)


def _xpath(expression: str) -> Find:
    return _on_tree(compile_xpath(expression), Query("xpath", expression))


def _on_tree(evaluate: Callable[[Element], Any], query: Query) -> Find:
    def find(scope: Scope) -> list[Any] | None:
        if scope.node is _PAGE and query in scope.document.scanned:
            return scope.document.scanned[query] or None
        if scope.is_json:
            return None
        try:
            result = evaluate(scope.element)
        except XPathError as error:
            raise BadPage(f"cannot be searched with `{query.text}`: {error}") from None
        if isinstance(result, list):
            return result or None
        if isinstance(result, float):
            return parse_json(f"[{result:.15g}]") if abs(result) < float("inf") else None
        return None if result == "" else [result]

    return _or_with_tbody(find) if re.search(r"\btbody\b", query.text) else find


def _or_with_tbody(find: Find) -> Find:
    """A selector that is copied from a browser names a `tbody` that the source may lack."""

    def either(scope: Scope) -> list[Any] | None:
        if (found := find(scope)) or scope.is_json or scope.document.kind != "html":
            return found
        is_page = scope.node is _PAGE
        tree = scope.document.tree_with_tbody if is_page else with_implied_tbody(scope.node)
        return None if tree is None else find(Scope(scope.document, scope.columns, tree))

    return either


def _whole(scope: Scope) -> list[Any]:
    if scope.node is not _PAGE:
        return [scope.node]
    return [scope.document.json] if scope.is_json else []


def _source_text(scope: Scope) -> list[Any]:
    if scope.node is _PAGE:
        return [scope.document.plain_text]
    if isinstance(scope.node, Element):
        return [outer_html(scope.node)]
    return [scope.node]


def _refined(find: Find, selector: Selector, used_by: str) -> Find:
    if selector.regex:
        find = _regex(find, TimedRegex(selector.regex, used_by))
    if selector.jmespath:
        find = _jmespath(find, selector.jmespath)
    return find


def _regex(find: Find, regex: TimedRegex) -> Find:
    def refined(scope: Scope) -> list[Any] | None:
        texts = (m if isinstance(m, str) else match_text(m) for m in find(scope) or ())
        # The first group that took part, or the whole match if the pattern has no groups.
        hits = (hit for text in texts for hit in regex.matches(text))
        if not regex.groups:
            return [hit[0] for hit in hits] or None
        return [next((g for g in hit.groups() if g is not None), "") for hit in hits] or None

    return refined


def _searcher(expression: str) -> Callable[[Any], Any]:
    # Most fields are plain paths, and JMESPath would build an interpreter for each value.
    if _PLAIN_PATH.fullmatch(expression):
        return partial(_at_path, expression.split("."))
    return jmespath.compile(expression).search


def _at_path(names: list[str], value: Any) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _data_in(text: str) -> Any:
    """JSON, or a JavaScript object or array. Raises ValueError."""
    try:
        return parse_json(text)
    except ValueError:
        from pipeline_assets.extract.scripts.literals import parse_literal

        return parse_literal(text)


def _jmespath(find: Find, expression: str) -> Find:
    search = _searcher(expression)

    def refined(scope: Scope) -> list[Any] | None:
        found: list[Any] | None = None
        for match in find(scope) or ():
            try:
                is_text = find is not _whole and isinstance(match, str | Element)
                if is_text or isinstance(match, Element):
                    match = _data_in(match if isinstance(match, str) else element_text(match))
                result = search(match)
            except ValueError:
                # Among several scripts, only some hold JSON, or JSON of the wanted shape.
                continue
            if result is not None:
                items = result if isinstance(result, list) else [result]
                found = found or []
                found += (JsonText(i) if isinstance(i, str) else i for i in items if i is not None)
        return found

    return refined
