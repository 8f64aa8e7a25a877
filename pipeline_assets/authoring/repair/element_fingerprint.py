"""Fingerprints the elements that a selector matches, to compare old and new ones."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import ValidationError

from pipeline_assets.authoring.css_steps import is_meaningful, names_of, words_of
from pipeline_assets.authoring.repair.row_alignment import tokens_of
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import label_of, label_words
from pipeline_assets.extract.prices.element_text import is_struck_out
from pipeline_assets.extract.selectors import (
    Find,
    Scope,
    compile_selectors,
    first_matches,
    match_text,
)
from pipeline_assets.sources.selector_spec import Selector

_ENDING = re.compile(r"(?:::text|::attr\(([^)]*)\)|/@([\w:-]+)|/text\(\)(?:\[\d+\])?)$")
_NEIGHBOURS = 3


def matches_of(selectors: Sequence[Selector], scopes: Sequence[Scope]) -> list[list[Any]]:
    """In each scope, the elements or JSON values that the selectors take their values from."""
    finds = [_element_finder(one) for selector in selectors for one in _alternatives(selector)]
    found = (first_matches(finds, scope) or [] for scope in scopes)
    return [[match for match in hits if not is_struck_out(match)] or hits for hits in found]


def nearby_tokens(element: Element) -> set[str]:
    """The words nearest to an element, which a redesign tends to leave beside it."""
    inside = tokens_of(element)
    for box in element.iterancestors():
        if len(near := tokens_of(box) - inside) >= _NEIGHBOURS:
            return near
    return set()


def are_related(one: Any, other: Any) -> bool:
    """Whether two matches are one element, or one wraps the other."""
    if not (isinstance(one, Element) and isinstance(other, Element)):
        return False
    return one is other or one in other.iterancestors() or other in one.iterancestors()


@dataclass(frozen=True)
class Fingerprint:
    """What the elements that hold a field have in common from row to row."""

    tag: str = ""
    label: str = ""
    words: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()

    @classmethod
    def of(cls, matches: Sequence[Any]) -> Self:
        elements = [match for match in matches if isinstance(match, Element)]
        if not elements:
            return cls(texts=frozenset(map(match_text, matches)))
        label, count = Counter(map(_label, elements)).most_common(1)[0]
        names = [name for name in names_of(elements[0]).split() if is_meaningful(name)]
        return cls(
            str(elements[0].tag),
            label if count >= 0.8 * len(elements) else "",
            words_of(" ".join(names)),
            frozenset(map(match_text, elements)),
        )

    def confirms(self, other: "Fingerprint") -> bool:
        """Whether `other` is the same field, for when the values are too alike to show it."""
        if self.label and other.label:
            return self.label == other.label
        shares_text = any(len(text) > 3 for text in self.texts & other.texts)
        return bool(self.words & other.words) or (shares_text and not self.label)

    def similarity(self, other: "Fingerprint") -> int:
        same_label = self.label == other.label
        return 2 * same_label + bool(self.words & other.words) + (self.tag == other.tag)


def _label(element: Element) -> str:
    if prefix := re.match(r"([^\W\d][^:\d]{1,30}):\s", match_text(element)):
        return label_words(prefix[1])
    label = label_of(element)
    return label_words(label.text) if label and label.is_plain else ""


def _alternatives(selector: Selector) -> list[Selector]:
    listed = [{"css": (css,)} for css in selector.css] + [{"xpath": (x,)} for x in selector.xpath]
    return [selector.model_copy(update=update) for update in listed] or [selector]


def _element_finder(selector: Selector) -> Find:
    """Finds the elements themselves, less those from which the selector gets nothing."""
    written = selector.query or next(iter((*selector.css, *selector.xpath)), "")
    if not written:
        return compile_selectors([selector])[0]
    ending = _ENDING.search(written)
    attribute = ending and (ending[1] or ending[2])
    bare = written[: ending.start()].rstrip("/") if ending else written
    kind = "xpath" if selector.xpath else "css" if selector.css else "query"
    within = selector.model_dump(include={"column", "label"}, exclude_none=True)
    try:
        [find] = compile_selectors([Selector.model_validate({kind: bare or "*"} | within)])
    except ValidationError:
        return compile_selectors([selector])[0]

    def gives(match: Any) -> bool:
        if not isinstance(match, Element):
            return True
        text = match.get(attribute, "") if attribute else match_text(match)
        if selector.regex:
            return re.search(selector.regex, text, re.DOTALL) is not None
        return bool(text or (not attribute and (match.get("href") or match.get("src"))))

    return lambda scope: list(filter(gives, find(scope) or ()))
