"""Finds a known value in a row, and the selectors that lead to it."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from pipeline_assets.authoring.css_steps import is_identifier, names_of, words_of
from pipeline_assets.authoring.repair.json_locator import json_leaves
from pipeline_assets.authoring.repair.row_alignment import root_of, short_texts, significant_digits
from pipeline_assets.authoring.repair.selector_refs import Read, SelectorRef, Value
from pipeline_assets.authoring.selector_candidates import (
    OWN_TEXT,
    SelectorPath,
    paths_by_text,
    paths_to,
)
from pipeline_assets.extract.document import BadPage, parse_json
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import label_of
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.selectors import Scope, match_text
from pipeline_assets.sources.field_spec import NUMERIC_TYPES
from pipeline_assets.sources.selector_spec import Selector

_NO_VALUES = ("style", "srcset", "width", "height", "id")
_LABEL_ALLOWANCE = 60
_MAX_HITS = 200
_MAX_OCCURRENCES = 12
_MAX_AFFIX = 30
_URL_WORD = re.compile(r"\w+")
# What sets a value off from the rest of its line, as in "Jane Doe | 5 May" or "Jane Doe 5 May".
_SEPARATOR = re.compile(r"[|·•,(/]|[–—-](?= )|\d")


@dataclass(frozen=True)
class Occurrence:
    element: Element
    attribute: str = ""
    regex: str = ""


class ValueLocator:
    def __init__(
        self, ref: SelectorRef, also: Callable[[Value], bool] = lambda value: False
    ) -> None:
        """`also` accepts values that are not equal to the one sought."""
        self._also = also
        self._ref = ref
        self._reader = cache(self._self_reader)
        known = list(dict.fromkeys(s.regex for s in ref.selectors if s.regex and not s.jmespath))
        # The keys of the field's `map` are recognisable whatever text surrounds them.
        keys = "|".join(map(re.escape, ref.spec.map))
        mapped = [rf"\b({keys})\b", rf"_({keys})(?![^\W_])"] if keys else []
        self._regexes = [*known, "", *mapped]

    def paths(self, scope: Scope, value: Value, text: str) -> Iterator[SelectorPath]:
        """`text` is how the good day's page wrote the value."""
        return chain.from_iterable(self.paths_by_place(scope, value, text))

    def paths_by_place(self, scope: Scope, value: Value, text: str) -> Iterator[list[SelectorPath]]:
        """For each place that holds the value, the paths to it, cheapest first."""
        if scope.cells is not None and self._ref.has("column"):
            yield from ([path] for path in self._in_columns(scope.cells))
            return
        root = root_of(scope)
        if self._ref.has("script"):
            yield from ([path] for path in self._in_script_data(scope, value, text))
        if not isinstance(root, Element):
            yield from ([path] for path in self._in_json(scope, root, value, text))
            return
        for hit in self.occurrences(scope, value, text):
            extra = 0.3 * bool(hit.attribute) + (hit.regex != self._regexes[0])
            # A wrapper may come to hold more than the value, and so may a line's other words.
            extra += 0.2 * (len(hit.element) > 0) + 3 * (hit.regex not in self._regexes)
            by_text = paths_by_text(hit.element) if self._ref.gives_links else []
            yield [
                replace(path, cost=path.cost + extra, regex=hit.regex).of_attribute(hit.attribute)
                for path in sorted(paths_to(hit.element, self._ref.hints) + by_text)
            ]
            if self._ref.has("label") and not hit.attribute and (label := label_of(hit.element)):
                name = label.text.rstrip(" :")
                if label.is_plain and "${" not in name:
                    yield [SelectorPath(0, "label", name, regex=hit.regex)]
        for script in () if self._ref.gives_links else root.iter("script"):
            yield from ([path] for path in self._in_script(scope, script, value, text))

    def occurrences(self, scope: Scope, value: Value, text: str) -> list[Occurrence]:
        root = root_of(scope)
        if not isinstance(root, Element):
            return []
        found = list(islice(self._hits(scope, root, value, text), _MAX_HITS))
        if not self._ref.spec.many and not self._ref.gives_links:
            found.sort(key=self._rank)
        # A page's metadata repeats its title a dozen times before the heading comes.
        shown = [hit for hit in found if not hit.attribute][: 2 * _MAX_OCCURRENCES]
        shown = [hit for hit in shown if not _is_wrapper(hit, shown)]
        return shown + [hit for hit in found if hit.attribute][:_MAX_OCCURRENCES]

    def _rank(self, hit: Occurrence) -> tuple[bool, bool]:
        is_named = hit.element.tag == "h1" or words_of(names_of(hit.element)) & self._ref.hints
        return hit.regex not in self._regexes, not is_named

    def _hits(self, scope: Scope, root: Element, value: Value, text: str) -> Iterator[Occurrence]:
        may_hold = self._quick_test(value, text)
        for element, attribute, shown in self._texts(root, 2 * len(text) + _LABEL_ALLOWANCE):
            if not may_hold(shown):
                continue
            inner = replace(scope, node=element)
            for regex in (*self._regexes, *_affix_regexes(shown, value)):
                if self._is_wanted(self._reader(attribute, regex)(inner), value, shown, text):
                    yield Occurrence(element, attribute, regex)
                    break

    def _quick_test(self, value: Value, text: str) -> Callable[[str], bool]:
        """Rules out most texts without converting them, which is what takes the time."""
        spec = self._ref.spec
        if spec.map or spec.many or self._ref.gives_links:
            return lambda shown: True
        if spec.type == "text" and not spec.html:
            return lambda shown: value in shown
        if spec.type in ("url", "file") and self._regexes == [""]:
            words = {*_URL_WORD.findall(unquote(value).lower())}
            return lambda shown: words.issuperset(
                _URL_WORD.findall(unquote(re.split("[?#]", shown)[0]).lower())
            )
        if spec.type in NUMERIC_TYPES and re.search("[0-9]", text):
            digits = significant_digits(str(value[0] if isinstance(value, tuple) else value))
            # A quantity such as `6 x 330 ml` does not show its value's digits.
            if digits in re.sub("[^0-9]", "", text):
                return lambda shown: bool(found := re.sub("[^0-9]", "", shown)) and digits in found
        needs_digit = re.search(r"\d", text)
        return lambda shown: not needs_digit or bool(re.search(r"\d", shown))

    def _texts(self, root: Element, longest: int) -> Iterator[tuple[Element, str, str]]:
        """Each element with an attribute's name, or "" for the element itself, and that text."""
        if self._ref.gives_links:
            for element in root.iter("*"):
                if (href := element.get("href")) is not None or element.tag in ("link", "loc"):
                    yield element, "", href or match_text(element)
            return
        texts = short_texts(root, longest)
        reads_urls = self._ref.spec.type in ("url", "domain", "file")
        for element in root.iter("*"):
            if element.tag in ("script", "style", "template"):
                continue
            if reads_urls and element.tag in ("a", "img"):
                yield element, "", element.get("href") or element.get("src", "")
            elif shown := texts.get(element, ""):
                yield element, "", shown
            if len(element) and self._ref.spec.type == "text":
                pieces = (fold(text or "") for text in (element.text, *(c.tail for c in element)))
                if (first := next(filter(None, pieces), "")) and first != texts.get(element):
                    yield element, OWN_TEXT, first
            for name, shown in element.items():
                fits = reads_urls or len(shown) <= longest
                if name not in _NO_VALUES and fits and is_identifier(name):
                    yield element, name, fold(shown)

    def _is_wanted(self, read: Value, value: Value, shown: str, text: str) -> bool:
        if read is None:
            return False
        if self._ref.spec.many or self._ref.gives_links:
            return set(read) <= set(value)
        # Nearly every text lacks what `contains` looks for.
        is_default = self._ref.spec.contains is not None and not value
        return (read == value or self._also(read)) and (not is_default or shown == text)

    def _self_reader(self, attribute: str, regex: str) -> Read:
        path = SelectorPath(0, "xpath", ".", regex=regex).of_attribute(attribute)
        return self._ref.reader([path.selector])

    def _in_columns(self, cells: Iterable[str]) -> Iterator[SelectorPath]:
        """Every column, read in the way that the old one was."""
        old = next(selector for selector in self._ref.selectors if selector.column)
        if not (old.css or old.xpath):
            for name in cells:
                if name.strip() and "${" not in name:
                    yield SelectorPath(
                        0, "column", name, False, old.regex or "", old.jmespath or ""
                    )

    def _in_script_data(self, scope: Scope, value: Value, text: str) -> Iterator[SelectorPath]:
        """Elsewhere under the old key, or under the key that now stands before the value."""
        for key in {selector.script for selector in self._ref.selectors if selector.script}:
            with suppress(BadPage):
                for data in SelectorPath(0, "script", key).matches(scope):
                    for path in self._in_json(scope, data, value, text):
                        yield SelectorPath(path.cost, "script", key, jmespath=path.text)
        if isinstance(root := root_of(scope), Element):
            before_value = re.compile(rf"""\b(\w+)["']?\s*[:=]\s*["']?{re.escape(text)}(?!\w)""")
            keys = (key for s in root.iter("script") for key in before_value.findall(s.text or ""))
            for key in dict.fromkeys(islice(keys, _MAX_OCCURRENCES)):
                yield SelectorPath(1, "script", key)

    def _in_script(
        self, scope: Scope, script: Element, value: Value, text: str
    ) -> Iterator[SelectorPath]:
        if "json" not in (kind := script.get("type", "")):
            return
        try:
            data = parse_json(script.text or "")
        except ValueError:
            return
        if script.get("id") or re.fullmatch(r"[\w/+]+", kind):
            by_type = SelectorPath(0, "query", f'script[type="{kind}"]')
            start = paths_to(script)[0] if script.get("id") else by_type
            for path in self._in_json(scope, data, value, text):
                yield replace(start, cost=path.cost + 5, jmespath=path.text)

    def _in_json(self, scope: Scope, data: Any, value: Value, text: str) -> Iterator[SelectorPath]:
        may_hold = self._quick_test(value, text)
        read = self._ref.reader([Selector.model_construct(jmespath="value")])
        holders = (
            at
            for at, item in json_leaves(data)
            if "${" not in at and may_hold(match_text(item))
            if self._is_part(read(Scope(scope.document, scope.columns, {"value": item})), value)
        )
        for at in dict.fromkeys(islice(holders, _MAX_HITS)):
            cost = 0.1 * at.count(".") + at.count("[]") - bool(words_of(at) & self._ref.hints)
            yield SelectorPath(cost, "query", at)

    def _is_part(self, read: Value, value: Value) -> bool:
        if read and (self._ref.spec.many or self._ref.gives_links):
            return set(read) <= set(value)
        return bool(read == value)


def _affix_regexes(shown: str, value: Value) -> list[str]:
    """A regex for a value that now has words around it, as in "Code: 123"."""
    if not isinstance(value, str) or len(value) < 3 or "${" in shown:
        return []
    before, found, after = shown.partition(value)
    if not found or not (before or after) or before[-1:].isalnum() or after[:1].isalnum():
        return []
    before, after = before.strip(), after.strip()
    # What follows a separator, such as a date, differs from page to page.
    if separator := _SEPARATOR.match(after):
        spaces = r"\s+" if shown.partition(value)[2][0] == " " else ""
        end = spaces + (r"\d" if separator[0].isdigit() else _literal(separator[0]))
        endings = [rf"(.+?){end}", rf"(.+){end}"]
    elif len(before + after) <= _MAX_AFFIX:
        endings = [rf"(.+?)\s*{_literal(after)}$" if after else "(.+)"]
    else:
        return []
    start = rf"^\s*{_literal(before)}\s*" if before else "^"
    return [start + ending for ending in endings] if len(before) <= _MAX_AFFIX else []


def _literal(text: str) -> str:
    return re.sub(r"\d+", r"\\d+", re.escape(text).replace("\\ ", " "))


def _is_wrapper(hit: Occurrence, occurrences: list[Occurrence]) -> bool:
    """Whether it only wraps another occurrence, together with more text."""
    inner = (other for other in occurrences if hit.element in other.element.iterancestors())
    text = amount_text(hit.element)
    return bool(text) and any(amount_text(other.element) != text for other in inner)
