"""Where a known value is in a row, and the selectors that lead there."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

from pipeline_assets.authoring.css_steps import words_of
from pipeline_assets.authoring.repair.row_alignment import root_of
from pipeline_assets.authoring.repair.selector_refs import Read, Slot, Value
from pipeline_assets.authoring.selector_candidates import Path, json_values, paths_by_text, paths_to
from pipeline_assets.extract.document import parse_json
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.selectors import Element, Scope, match_text
from pipeline_assets.sources.selector_spec import Selector

_UNSEEN = ("script", "style", "template", "html", "head", "body")
_NO_VALUES = ("style", "srcset", "width", "height", "id")
_ROOM_FOR_A_LABEL = 60
_MOST_SPOTS = 12
_AFFIX = 30
_MOST_JSON_VALUES = 2000


@dataclass(frozen=True)
class Spot:
    element: Element
    attribute: str = ""
    regex: str = ""


class Finder:
    def __init__(self, slot: Slot, also: Callable[[Value], bool] = lambda value: False) -> None:
        """`also` accepts values that are not equal to the one sought."""
        self._also = also
        self._slot = slot
        self._reader = cache(self._read_own)
        existing = list(
            dict.fromkeys(s.regex for s in slot.selectors if s.regex and not s.jmespath)
        )
        # Words that the field maps stay recognisable whatever is put round them.
        keys = "|".join(map(re.escape, slot.spec.map))
        mapped = [rf"\b({keys})\b", rf"_({keys})(?![^\W_])"] if keys else []
        self._regexes = [*existing, "", *mapped]

    def paths(self, scope: Scope, value: Value, text: str) -> Iterator[Path]:
        """`text` is how the good day's page wrote the value."""
        root = root_of(scope)
        if not isinstance(root, Element):
            yield from self._in_json(scope, root, value, None)
            return
        for spot in self.spots(scope, value, text):
            extra = 0.3 * bool(spot.attribute) + (spot.regex != self._regexes[0])
            # A wrapper may come to hold more than the value.
            extra += 0.2 * (len(spot.element) > 0)
            by_text = paths_by_text(spot.element) if self._slot.gives_links else []
            for path in paths_to(spot.element, self._slot.hints) + by_text:
                path = replace(path, cost=path.cost + extra, regex=spot.regex)
                yield path.of_attribute(spot.attribute)
        for script in root.iter("script"):
            if "json" in script.get("type", "") and not self._slot.gives_links:
                yield from self._in_script(scope, script, value)

    def spots(self, scope: Scope, value: Value, text: str) -> list[Spot]:
        root = root_of(scope)
        if not isinstance(root, Element):
            return []
        longest = 2 * len(text) + _ROOM_FOR_A_LABEL
        needs_digit = re.search(r"\d", text) and not self._slot.spec.map
        found: list[Spot] = []
        for element in root.iter("*"):
            for attribute, content in self._texts(element, longest):
                if needs_digit and not re.search(r"\d", content):
                    continue
                inner = replace(scope, node=element)
                for regex in (*self._regexes, *self._affixed(content, value, attribute)):
                    if self._is_it(self._reader(attribute, regex)(inner), value, content, text):
                        found.append(Spot(element, attribute, regex))
                        break
            if len(found) >= _MOST_SPOTS and not isinstance(value, tuple):
                break
        return [spot for spot in found[: 2 * _MOST_SPOTS] if not _is_loose(spot, found)]

    def _texts(self, element: Element, longest: int) -> Iterator[tuple[str, str]]:
        if element.tag in _UNSEEN:
            return
        if self._slot.gives_links:
            if (href := element.get("href")) is not None or element.tag in ("link", "loc"):
                yield "", href or match_text(element)
            return
        if self._slot.spec.type in ("url", "domain") and element.tag in ("a", "img"):
            yield "", element.get("href") or element.get("src", "")
        elif len(element) < 20 and 0 < len(content := match_text(element)) <= longest:
            yield "", content
        for name, content in element.items():
            if name not in _NO_VALUES and len(content) <= longest and re.fullmatch(r"[\w-]+", name):
                yield name, content

    def _is_it(self, read: Value, value: Value, content: str, text: str) -> bool:
        if read is None:
            return False
        if self._slot.spec.many or self._slot.gives_links:
            return set(read) <= set(value)
        # Nearly every text lacks what `contains` looks for.
        is_default = self._slot.spec.contains is not None and not value
        return (read == value or self._also(read)) and (not is_default or content == text)

    def _affixed(self, content: str, value: Value, attribute: str) -> list[str]:
        """A regex for a value that now has words round it, as in "Code: 123"."""
        if not isinstance(value, str) or attribute or len(value) < 3:
            return []
        before, found, after = content.partition(value)
        if not found or not (before or after) or len(before + after) > _AFFIX or "${" in content:
            return []
        before, after = (re.escape(affix.strip()).replace("\\ ", " ") for affix in (before, after))
        return [(rf"^{before}\s*" if before else "^") + (rf"(.+?)\s*{after}$" if after else "(.+)")]

    def _read_own(self, attribute: str, regex: str) -> Read:
        path = Path(0, "xpath", f"@{attribute}" if attribute else ".", regex=regex)
        return self._slot.reader([path.selector])

    def _in_script(self, scope: Scope, script: Element, value: Value) -> Iterator[Path]:
        try:
            data = parse_json(script.text or "")
        except ValueError:
            return
        kind = script.get("type", "")
        start = paths_to(script)[0] if script.get("id") else None
        if start or re.fullmatch(r"[\w/+]+", kind):
            start = start or Path(0, "query", f'script[type="{kind}"]')
            yield from self._in_json(scope, data, value, start)

    def _in_json(
        self, scope: Scope, data: Any, value: Value, script: Path | None
    ) -> Iterator[Path]:
        json_scope = Scope(scope.document, scope.columns, data)
        for at, item in islice(json_values(data), _MOST_JSON_VALUES):
            if isinstance(item, dict) or "${" in at:
                continue
            if self._slot.reader([Selector.model_construct(jmespath=at)])(json_scope) == value:
                cost = 0.1 * at.count(".") + at.count("[]") - bool(words_of(at) & self._slot.hints)
                if script:
                    yield replace(script, cost=cost + 5, jmespath=at)
                else:
                    yield Path(cost, "query", at)


def _is_loose(spot: Spot, spots: list[Spot]) -> bool:
    """Whether it holds the value only by holding another spot, and more besides."""
    inner = (s for s in spots if not s.attribute and spot.element in s.element.iterancestors())
    text = "" if spot.attribute else amount_text(spot.element)
    return bool(text) and any(amount_text(other.element) != text for other in inner)
