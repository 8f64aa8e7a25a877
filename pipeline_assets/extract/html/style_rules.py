"""Which elements a page hides or strikes out, by their attributes and by simple `<style>` rules."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from pipeline_assets.extract.html.text import AnyElement, self_and_ancestors

STRUCK_TAGS = ("del", "s", "strike")
_HIDDEN_CLASS = re.compile(r"(?:^|\s)(?:[a-z]{1,3}-)?(?:hidden|hide|d-none)(?:\s|$)")
_SHOWN_WHEN_WIDE = re.compile(
    r"\b(?:d-(?:sm|md|lg|xl)-|(?:sm|md|lg|xl):)(?:block|flex|inline|grid)|show-for-[ml]"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)

_COMMENT = re.compile(r"/\*.*?\*/|@(?:import|charset)[^;]*;", re.DOTALL)
_NAME = r"[.#]?[\w-]++|\[[\w-]++(?:=[\w-]*+)?\]"
_COMPOUND = rf"(?:{_NAME}|:not\((?:{_NAME})\))++"
_SELECTOR = re.compile(rf"(?:{_COMPOUND}[\s>]++)*({_COMPOUND})")
_STEP = re.compile(rf"(>?)\s*({_COMPOUND})")
_PART = re.compile(rf"(:not\()?({_NAME})")
_IMPORTANT = re.compile(r"[\w\s-]*!important")
_UNCONDITIONAL = re.compile(r"@(?:media\s+(?:only\s+)?(?:screen|all)\s*\{|layer\b)")
_MAX_SELECTORS_LENGTH = 2000
_MAX_RULES_PER_NAME = 100


class _Effect(NamedTuple):
    """The declaration that has an effect, and those that undo it."""

    declaration: str
    undoing: str


_DISPLAY = _Effect(r"display\s*:\s*none", r"display\s*:\s*(?!none)\w")
_VISIBILITY = _Effect(r"visibility\s*:\s*hidden", r"visibility\s*:\s*visible")
_LINE_THROUGH = _Effect("line-through", r"text-decoration(?:-line)?\s*:\s*none")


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


class _Sheet:
    def __init__(self, text: str) -> None:
        self._text = text.lower()
        self._indexes: dict[str, dict[str, list[_Rule]]] = {}
        self.always_applies = cache(self._always_applies)

    def rules(self, declaration: str) -> dict[str, list[_Rule]]:
        """The rules with that declaration, each under one name that its element must have."""
        if declaration not in self._indexes:
            index = self._indexes[declaration] = {}
            for rule in self._declaring(declaration):
                if selector := _SELECTOR.fullmatch(rule.selector):
                    names = [name for negated, name in _PART.findall(selector[1]) if not negated]
                    for name in names[-1:]:
                        index.setdefault(name, []).append(rule)
        return self._indexes[declaration]

    def _declaring(self, declaration: str) -> Iterator[_Rule]:
        text, read = self._text, 0
        for match in re.finditer(declaration, text):
            opening = text.rfind("{", read, match.start())
            if opening >= 0:
                reach = max(read, opening - _MAX_SELECTORS_LENGTH)
                start = max(reach - 1, *(text.rfind(brace, reach, opening) for brace in "{}"))
                selectors = _COMMENT.sub("", text[start + 1 : opening])
                for selector in selectors.replace('"', "").replace("'", "").split(","):
                    yield _Rule(selector.strip(), match.end())
            read = match.end()

    def _always_applies(self, rule: _Rule) -> bool:
        text, end = self._text, rule.offset
        if text.rfind("/*", 0, end) > text.rfind("*/", 0, end):
            return False
        depth = text.count("{", 0, end) - text.count("}", 0, end)
        return depth == 1 or bool(
            depth == 2 and _UNCONDITIONAL.match(text, text.rfind("@", 0, end))
        )

    def priority(self, rule: _Rule) -> tuple[int, ...]:
        """Its importance and specificity."""
        count = rule.selector.count
        is_important = _IMPORTANT.match(self._text, rule.offset) is not None
        return is_important, count("#"), count(".") + count("[")


# A shop's pages share their sheets.
_sheet = lru_cache(maxsize=256)(_Sheet)


@lru_cache(maxsize=128)
def _rules(
    sheets: tuple[_Sheet, ...], declaration: str
) -> dict[str, list[tuple[int, _Sheet, _Rule]]]:
    """The sheets' rules under their names, each with its sheet and that one's number."""
    merged: dict[str, list[tuple[int, _Sheet, _Rule]]] = {}
    for number, sheet in enumerate(sheets):
        for name, rules in sheet.rules(declaration).items():
            merged.setdefault(name, []).extend((number, sheet, rule) for rule in rules)
    return merged


class StyleRules:
    """The rules that select by tag, class, id and attribute. Sheets are read on first use."""

    def __init__(self, style_elements: Iterable[AnyElement]) -> None:
        self._style_elements = style_elements
        self._known_names: dict[AnyElement, frozenset[str]] = {}
        self._hidden: dict[AnyElement, bool] = {}

    def hides(self, element: AnyElement) -> bool:
        if element not in self._hidden:
            is_ruled = self._has(element, _DISPLAY) or self._has(element, _VISIBILITY)
            self._hidden[element] = is_ruled and not re.search(
                "display|visibility", element.get("style", "")
            )
        return self._hidden[element]

    def strikes(self, element: AnyElement) -> bool:
        return self._has(element, _LINE_THROUGH)

    @cached_property
    def _sheets(self) -> tuple[_Sheet, ...]:
        return tuple(
            _sheet(text)
            for style in self._style_elements
            if style.get("media", "all") in ("", "all", "screen") and (text := style.text)
            if next(style.iterancestors("noscript", "template"), None) is None
        )

    def _has(self, element: AnyElement, effect: _Effect) -> bool:
        names = _rules(self._sheets, effect.declaration).keys()
        if not names or names.isdisjoint(self._names(element)):
            return False
        # A rule for some screens only may undo an effect, but is not enough to have it.
        ranks = self._ranks(element, effect.declaration, on_every_screen=True)
        return bool(ranks) and max(ranks + self._ranks(element, effect.undoing)) == max(ranks)

    def _ranks(
        self, element: AnyElement, declaration: str, on_every_screen: bool = False
    ) -> list[tuple[int, ...]]:
        """The place in the cascade of each rule that gives the element that declaration."""
        rules = _rules(self._sheets, declaration)
        return [
            (*sheet.priority(rule), number, rule.offset)
            for name in self._names(element)
            for number, sheet, rule in rules.get(name, ())[:_MAX_RULES_PER_NAME]
            if self._matches(element, rule) and (not on_every_screen or sheet.always_applies(rule))
        ]

    def _names(self, element: AnyElement) -> frozenset[str]:
        if element not in self._known_names:
            self._known_names[element] = _simple_selectors(str(element.tag), *element.items())
        return self._known_names[element]

    def _matches(self, element: AnyElement, rule: _Rule) -> bool:
        reached: Iterable[AnyElement] = [element]
        for is_child, wanted, barred in _steps(rule.selector):
            matching = [
                box
                for box in reached
                if wanted <= (names := self._names(box)) and barred.isdisjoint(names)
            ]
            if not matching:
                return False
            parents = (above for box in matching for above in self_and_ancestors(box, 1)[1:])
            reached = parents if is_child else matching[0].iterancestors()
        return True


@lru_cache(maxsize=4096)
def _simple_selectors(tag: str, *attributes: tuple[str, str]) -> frozenset[str]:
    """Those that match such an element."""
    names = [tag]
    for attribute, value in attributes:
        if attribute == "class":
            names += ["." + name for name in value.split()]
        elif attribute == "id":
            names.append("#" + value)
        else:
            names += (f"[{attribute}]", f"[{attribute}={value[:40]}]")
    return frozenset(map(str.lower, names))


@lru_cache(maxsize=4096)
def _steps(selector: str) -> list[tuple[bool, set[str], set[str]]]:
    """From the element upwards: whether the step is a child, what it has, and what it has not."""
    steps = []
    for combinator, compound in reversed(_STEP.findall(selector)):
        parts = _PART.findall(compound)
        barred = {name for negated, name in parts if negated}
        steps.append((bool(combinator), {name for _, name in parts} - barred, barred))
    return steps
