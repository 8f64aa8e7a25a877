"""Every reasonable selector for an element or a JSON value, the most stable first."""

import json
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from pipeline_assets.authoring.css_steps import Step, steps_to, tag_of
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import label_of
from pipeline_assets.extract.selectors import Scope, compile_selectors, first_matches
from pipeline_assets.sources.selector_spec import Selector

# In place of an attribute's name: the text that stands directly in an element.
OWN_TEXT = "text()"
_ANCESTORS = 6
_BY_POSITION = 6
_COMMON_TAGS = ("a", "b", "div", "em", "i", "li", "p", "section", "span", "strong", "td")


@dataclass(frozen=True, order=True)
class SelectorPath:
    cost: float
    # `query` is a bare string: CSS on a page, JMESPath on JSON.
    language: Literal["query", "xpath", "column", "label", "script", "table"]
    text: str
    positional: bool = False
    regex: str = ""
    jmespath: str = ""
    # Goes behind a source's old selectors, since it matches something else on their pages.
    is_fallback: bool = False

    def of_attribute(self, name: str) -> "SelectorPath":
        ending = f"::attr({name})" if self.language == "query" else f"/@{name}"
        if name == OWN_TEXT:
            ending = "::text" if self.language == "query" else "/text()"
        return replace(self, text=self.text + ending) if name else self

    def placements(self) -> tuple["SelectorPath", "SelectorPath"]:
        return self, replace(self, cost=self.cost + 0.5, is_fallback=True)

    def among(self, selectors: Sequence[Selector]) -> tuple[Selector, ...]:
        return (*selectors, self.selector) if self.is_fallback else (self.selector, *selectors)

    @property
    def written(self) -> str | dict[str, str]:
        """As it goes into a source file."""
        if self.language == "query" and not self.refinements:
            return self.text
        return ({self.key: self.text} if self.text else {}) | self.refinements

    @property
    def refinements(self) -> dict[str, str]:
        return {k: v for k, v in (("regex", self.regex), ("jmespath", self.jmespath)) if v}

    @property
    def key(self) -> str:
        """Under which its text stands in a mapping."""
        return "css" if self.language == "query" else self.language

    @cached_property
    def selector(self) -> Selector:
        written = self.written
        return Selector.model_validate({"query": written} if isinstance(written, str) else written)

    def matches(self, scope: Scope) -> list[Any]:
        return first_matches(compile_selectors([self.selector]), scope) or []


def paths_to(element: Element, hints: Set[str] = frozenset()) -> list[SelectorPath]:
    """Selectors that match the element, cheapest first. They may match other elements too."""
    steps = steps_to(element, hints)
    # Alone, a common tag matches whatever a page gains next.
    paths = [SelectorPath(s.cost + 2 * (s.css in _COMMON_TAGS), "query", s.css) for s in steps]
    paths += _via_ancestors(element, steps, hints)
    paths += _by_label(element)
    if (before := element.getprevious()) is not None and isinstance(before.tag, str):
        for step in steps_to(before, hints)[:4]:
            # An id names one element, so what follows it is as good as labelled.
            is_named = step.css.startswith("#")
            css = f"{step.css} + {tag_of(element)}"
            cost = step.cost + (2 if is_named else 5)
            paths.append(SelectorPath(cost, "query", css, not is_named))
    # A page's text must not become a reference to one of the user's secrets.
    return sorted(path for path in set(paths) if "${" not in path.text)


def paths_by_text(element: Element) -> list[SelectorPath]:
    """For a link such as "Next", whose words are the same on every page."""
    text = element_text(element)
    if not (literal := _literal(text)) or len(text) > 30 or re.search(r"\d", text):
        return []
    return [SelectorPath(3, "xpath", f"//{tag_of(element)}[normalize-space()={literal}]")]


def json_key(key: str) -> str:
    """As JMESPath spells it."""
    return key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)


def json_values(value: Any, at: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in JSON with its JMESPath. `[]` stands for all items, and `[0]` for the first."""
    if at:
        yield at, value
    if isinstance(value, dict):
        for key, item in value.items():
            name = json_key(key)
            yield from json_values(item, f"{at}.{name}" if at else name)
    elif isinstance(value, list) and value:
        yield from json_values(value[0], f"{at}[]")


def _via_ancestors(element: Element, steps: list[Step], hints: Set[str]) -> Iterator[SelectorPath]:
    route = by_position = ""
    child = element
    for distance, ancestor in enumerate(islice(element.iterancestors(), _ANCESTORS)):
        route = f" > {tag_of(child)}{route}"
        inner = by_position
        by_position = f" > {_nth(child)}{inner}"
        for above in steps_to(ancestor, hints)[:3]:
            cost = above.cost + 0.1 * distance
            # A row's selectors see only that row, so naming it adds nothing.
            # Nor does a common tag, and libxml2 takes quadratic time over nested ones.
            narrows = ancestor.getparent() is not None and above.css not in _COMMON_TAGS
            for step in steps[:4] if narrows else ():
                yield SelectorPath(cost + 0.5 + step.cost / 2, "query", f"{above.css} {step.css}")
            yield SelectorPath(cost + 3 + distance, "query", above.css + route)
            cost += _BY_POSITION + distance
            yield SelectorPath(cost, "query", above.css + by_position, True)
            if child.getnext() is None:
                last = f"{above.css} > {tag_of(child)}:last-child{inner}"
                yield SelectorPath(cost + 0.5, "query", last, True)
            if distance:
                css = f"{above.css} > {_nth(child)} {steps[0].css}"
                yield SelectorPath(cost - 1, "query", css, True)
        child = ancestor


def _nth(element: Element) -> str:
    tag = tag_of(element)
    earlier = len(list(element.itersiblings(str(element.tag), preceding=True)))
    is_alone = not earlier and next(element.itersiblings(str(element.tag)), None) is None
    return tag if is_alone else f"{tag}:nth-of-type({earlier + 1})"


def _by_label(element: Element) -> Iterator[SelectorPath]:
    if (label := label_of(element)) and (literal := _literal(label.text)):
        after = f"following-sibling::{tag_of(label.holder)}[1]"
        inside = "" if label.holder is element else f"//{tag_of(element)}"
        xpath = f"//{tag_of(label.element)}[normalize-space()={literal}]/{after}{inside}"
        cost = (2.5 if label.is_plain else 6.5) + 0.3 * bool(inside)
        yield SelectorPath(cost, "xpath", xpath)
    # The label may be the start of the element's own text, as in "UPC: 123".
    text = element_text(element)
    first = element_text(element[0]) if len(element) and isinstance(element[0].tag, str) else ""
    prefix = re.match(r"[^\W\d][^:\d]{1,30}:", text)
    start = prefix[0] if prefix else first if text.startswith(first) and first != text else ""
    if len(start) <= 40 and (literal := _literal(start)):
        xpath = f"//{tag_of(element)}[starts-with(normalize-space(), {literal})]"
        yield SelectorPath(2.6 if prefix else 4.5, "xpath", xpath)


def _literal(text: str) -> str | None:
    """The text as an XPath string, or None if it cannot be one: XPath 1.0 has no escapes."""
    if not text or not text.isprintable() or "${" in text:
        return None
    return next((f"{quote}{text}{quote}" for quote in "'\"" if quote not in text), None)
