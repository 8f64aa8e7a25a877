"""Which elements a page hides or strikes out, by their attributes and by simple `<style>` rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from pipeline_assets.extract.html.text import AnyElement

STRUCK_TAGS = ("del", "s", "strike")
_HIDDEN_CLASS = re.compile(r"(?:^|\s)(?:[a-z]{1,3}-)?(?:hidden|hide|d-none)(?:\s|$)")
_SHOWN_WHEN_WIDE = re.compile(
    r"\b(?:d-(?:sm|md|lg|xl)-|(?:sm|md|lg|xl):)(?:block|flex|inline|grid)"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# For each property, the declaration that has the effect and those that undo it.
_DISPLAY = (r"display\s*:\s*none", r"display\s*:\s*(?!none)\w")
_VISIBILITY = (r"visibility\s*:\s*hidden", r"visibility\s*:\s*visible")
_LINE_THROUGH = ("line-through", r"text-decoration(?:-line)?\s*:\s*none")

_COMMENT = re.compile(r"/\*.*?\*/|@(?:import|charset)[^;]*;", re.DOTALL)
_LAST_NAME = re.compile(r"[.#][\w-]+$")
_SIMPLE_SELECTOR = re.compile(r"[\w\s.#>-]+")
_STEP = re.compile(r"(>?)\s*([\w.#-]+)")
_NAME = re.compile(r"[.#]?[\w-]+")
_IMPORTANT = re.compile(r"[\w\s-]*!important")
_MAX_SELECTORS_LENGTH = 2000
_MAX_RULES_PER_NAME = 30


class _Rule(NamedTuple):
    selector: str
    # Where its declaration ends in the sheet.
    offset: int


def is_hidden_inline(attribute: Callable[[str], str | None]) -> bool:
    """Whether an element's own attributes hide it. `attribute` looks one up."""
    return bool(
        attribute("hidden") is not None
        or ((style := attribute("style")) and _HIDDEN_STYLE.search(style))
        or ((classes := attribute("class")) and _has_hiding_class(classes))
    )


def is_struck_inline(element: AnyElement) -> bool:
    return element.tag in STRUCK_TAGS or "line-through" in element.get("style", "")


@lru_cache(maxsize=4096)
def _has_hiding_class(classes: str) -> bool:
    return bool(_HIDDEN_CLASS.search(classes)) and not _SHOWN_WHEN_WIDE.search(classes)


class StyleRules:
    """The rules that select by tag, class and id alone. Sheets are read on first use."""

    def __init__(self, style_elements: Iterable[AnyElement]) -> None:
        self._style_elements = style_elements
        self._indexes: dict[str, list[tuple[int, dict[str, list[_Rule]]]]] = {}
        self._hidden: dict[AnyElement, bool] = {}

    def hides(self, element: AnyElement) -> bool:
        if element not in self._hidden:
            is_ruled = self._holds(element, *_DISPLAY) or self._holds(element, *_VISIBILITY)
            is_shown_inline = re.search("display|visibility", element.get("style", ""))
            self._hidden[element] = is_ruled and not is_shown_inline
        return self._hidden[element]

    def strikes(self, element: AnyElement) -> bool:
        return self._holds(element, *_LINE_THROUGH)

    @cached_property
    def _sheets(self) -> list[str]:
        return [
            text
            for style in self._style_elements
            if style.get("media", "all") in ("", "all", "screen") and (text := style.text)
            if not any(True for _ in style.iterancestors("noscript", "template"))
        ]

    def _holds(self, element: AnyElement, effect: str, undoing: str) -> bool:
        # A rule for some screens only may undo an effect, but is not enough to have it.
        rules = self._matching(element, effect)
        ranks = [self._rank(*found) for found in rules if self._always_applies(*found)]
        if not ranks:
            return False
        return all(self._rank(*found) < max(ranks) for found in self._matching(element, undoing))

    def _matching(self, element: AnyElement, declaration: str) -> Iterator[tuple[int, _Rule]]:
        if declaration not in self._indexes:
            indexes = enumerate(_rules_by_name(sheet, declaration) for sheet in self._sheets)
            self._indexes[declaration] = [(number, index) for number, index in indexes if index]
        names = _names(element) if self._indexes[declaration] else set()
        for number, index in self._indexes[declaration]:
            for name in index.keys() & names:
                for rule in index[name][:_MAX_RULES_PER_NAME]:
                    if _matches(element, rule.selector):
                        yield number, rule

    def _always_applies(self, number: int, rule: _Rule) -> bool:
        before = self._sheets[number][: rule.offset]
        is_in_comment = before.rfind("/*") > before.rfind("*/")
        return before.count("{") - before.count("}") == 1 and not is_in_comment

    def _rank(self, number: int, rule: _Rule) -> tuple[int, ...]:
        """Its place in the cascade."""
        is_important = _IMPORTANT.match(self._sheets[number], rule.offset) is not None
        return is_important, rule.selector.count("#"), rule.selector.count("."), number, rule.offset


# A shop's pages share their sheets.
@lru_cache(maxsize=256)
def _rules_by_name(sheet: str, declaration: str) -> dict[str, list[_Rule]]:
    """The rules with that declaration, under the class or id with which their selector ends."""
    rules: dict[str, list[_Rule]] = {}
    read = 0
    for match in re.finditer(declaration, sheet):
        opening = sheet.rfind("{", read, match.start())
        if opening >= 0:
            reach = max(read, opening - _MAX_SELECTORS_LENGTH)
            start = max(
                sheet.rfind("}", reach, opening), sheet.rfind("{", reach, opening), reach - 1
            )
            for text in _COMMENT.sub("", sheet[start + 1 : opening]).split(","):
                if _SIMPLE_SELECTOR.fullmatch(text) and (name := _LAST_NAME.search(text.rstrip())):
                    rules.setdefault(name[0], []).append(_Rule(text, match.end()))
        read = match.end()
    return rules


def _names(element: AnyElement) -> set[str]:
    classes = (f".{name}" for name in element.get("class", "").split())
    return {str(element.tag), f"#{element.get('id', '')}", *classes}


def _matches(element: AnyElement, selector: str) -> bool:
    reached: Iterable[AnyElement] = [element]
    for combinator, compound in reversed(_STEP.findall(selector)):
        wanted = set(_NAME.findall(compound))
        matching = [box for box in reached if wanted <= _names(box)]
        if not matching:
            return False
        parents = (above for box in matching for above in islice(box.iterancestors(), 1))
        reached = parents if combinator else matching[0].iterancestors()
    return True
