"""Finds a known value in a row, and the selectors that lead to it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

from pipeline_assets.authoring.css_steps import is_identifier, words_of
from pipeline_assets.authoring.repair.row_alignment import root_of
from pipeline_assets.authoring.repair.selector_refs import Read, SelectorRef, Value
from pipeline_assets.authoring.selector_candidates import (
    SelectorPath,
    json_values,
    paths_by_text,
    paths_to,
)
from pipeline_assets.extract.document import parse_json
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.selectors import Scope, match_text
from pipeline_assets.sources.selector_spec import Selector

_INVISIBLE_TAGS = ("script", "style", "template", "html", "head", "body")
_NO_VALUES = ("style", "srcset", "width", "height", "id")
_LABEL_ALLOWANCE = 60
_MAX_OCCURRENCES = 12
_MAX_AFFIX = 30
_MAX_JSON_VALUES = 2000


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
        root = root_of(scope)
        if not isinstance(root, Element):
            yield from self._in_json(scope, root, value, None)
            return
        for hit in self.occurrences(scope, value, text):
            extra = 0.3 * bool(hit.attribute) + (hit.regex != self._regexes[0])
            # A wrapper may come to hold more than the value.
            extra += 0.2 * (len(hit.element) > 0)
            by_text = paths_by_text(hit.element) if self._ref.gives_links else []
            for path in paths_to(hit.element, self._ref.hints) + by_text:
                path = replace(path, cost=path.cost + extra, regex=hit.regex)
                yield path.of_attribute(hit.attribute)
        for script in root.iter("script"):
            if "json" in script.get("type", "") and not self._ref.gives_links:
                yield from self._in_script(scope, script, value)

    def occurrences(self, scope: Scope, value: Value, text: str) -> list[Occurrence]:
        root = root_of(scope)
        if not isinstance(root, Element):
            return []
        longest = 2 * len(text) + _LABEL_ALLOWANCE
        needs_digit = re.search(r"\d", text) and not self._ref.spec.map
        found: list[Occurrence] = []
        for element in root.iter("*"):
            for attribute, shown in self._texts(element, longest):
                if needs_digit and not re.search(r"\d", shown):
                    continue
                inner = replace(scope, node=element)
                for regex in (*self._regexes, *self._affix_regexes(shown, value, attribute)):
                    if self._is_wanted(self._reader(attribute, regex)(inner), value, shown, text):
                        found.append(Occurrence(element, attribute, regex))
                        break
            if len(found) >= _MAX_OCCURRENCES and not isinstance(value, tuple):
                break
        return [hit for hit in found[: 2 * _MAX_OCCURRENCES] if not _is_wrapper(hit, found)]

    def _texts(self, element: Element, longest: int) -> Iterator[tuple[str, str]]:
        if element.tag in _INVISIBLE_TAGS:
            return
        if self._ref.gives_links:
            if (href := element.get("href")) is not None or element.tag in ("link", "loc"):
                yield "", href or match_text(element)
            return
        if self._ref.spec.type in ("url", "domain") and element.tag in ("a", "img"):
            yield "", element.get("href") or element.get("src", "")
        elif len(element) < 20 and 0 < len(shown := match_text(element)) <= longest:
            yield "", shown
        for name, shown in element.items():
            if name not in _NO_VALUES and len(shown) <= longest and is_identifier(name):
                yield name, shown

    def _is_wanted(self, read: Value, value: Value, shown: str, text: str) -> bool:
        if read is None:
            return False
        if self._ref.spec.many or self._ref.gives_links:
            return set(read) <= set(value)
        # Nearly every text lacks what `contains` looks for.
        is_default = self._ref.spec.contains is not None and not value
        return (read == value or self._also(read)) and (not is_default or shown == text)

    def _affix_regexes(self, shown: str, value: Value, attribute: str) -> list[str]:
        """A regex for a value that now has words around it, as in "Code: 123"."""
        if not isinstance(value, str) or attribute or len(value) < 3:
            return []
        before, found, after = shown.partition(value)
        if not found or not (before or after) or len(before + after) > _MAX_AFFIX or "${" in shown:
            return []
        before, after = (re.escape(affix.strip()).replace("\\ ", " ") for affix in (before, after))
        return [(rf"^{before}\s*" if before else "^") + (rf"(.+?)\s*{after}$" if after else "(.+)")]

    def _self_reader(self, attribute: str, regex: str) -> Read:
        path = SelectorPath(0, "xpath", f"@{attribute}" if attribute else ".", regex=regex)
        return self._ref.reader([path.selector])

    def _in_script(self, scope: Scope, script: Element, value: Value) -> Iterator[SelectorPath]:
        try:
            data = parse_json(script.text or "")
        except ValueError:
            return
        kind = script.get("type", "")
        start = paths_to(script)[0] if script.get("id") else None
        if start or re.fullmatch(r"[\w/+]+", kind):
            start = start or SelectorPath(0, "query", f'script[type="{kind}"]')
            yield from self._in_json(scope, data, value, start)

    def _in_json(
        self, scope: Scope, data: Any, value: Value, script: SelectorPath | None
    ) -> Iterator[SelectorPath]:
        json_scope = Scope(scope.document, scope.columns, data)
        for at, item in islice(json_values(data), _MAX_JSON_VALUES):
            if isinstance(item, dict) or "${" in at:
                continue
            if self._ref.reader([Selector.model_construct(jmespath=at)])(json_scope) == value:
                cost = 0.1 * at.count(".") + at.count("[]") - bool(words_of(at) & self._ref.hints)
                if script:
                    yield replace(script, cost=cost + 5, jmespath=at)
                else:
                    yield SelectorPath(cost, "query", at)


def _is_wrapper(hit: Occurrence, occurrences: list[Occurrence]) -> bool:
    """Whether it only wraps another occurrence, together with more text."""
    inner = (s for s in occurrences if not s.attribute and hit.element in s.element.iterancestors())
    text = "" if hit.attribute else amount_text(hit.element)
    return bool(text) and any(amount_text(other.element) != text for other in inner)
