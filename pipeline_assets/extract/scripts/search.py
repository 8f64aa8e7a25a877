"""Finds the data under a key, a variable or a script's id."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from pipeline_assets.extract.document import BadPage, parse_json
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.scripts import next_flight
from pipeline_assets.extract.scripts.literals import (
    COMMENT,
    REGEX,
    STRING,
    UNKNOWN,
    LiteralReader,
    string_value,
)
from pipeline_assets.extract.scripts.nuxt_payload import unflattened

_NUXT_2 = "__NUXT__"
_GLOBAL = re.compile(r"^(?:window|self|globalThis)\.")
_JSON_START = re.compile(r"\s*[\[{]")
# Shared values are written out in each place, up to this many values for each character.
_MAX_GROWTH = 20


class _Script(NamedTuple):
    text: str
    id: str = ""
    is_nuxt_payload: bool = False


class Scripts:
    """The scripts of a page or of a row. Each is parsed when a key first needs it."""

    def __init__(self, holder: Element | str) -> None:
        """`holder` is an element, or a response that is itself a script or JSON."""
        self._scripts = (
            [_Script(holder)]
            if isinstance(holder, str)
            else [_script(element) for element in holder.iter("script") if element.text]
        )
        self._parsed: dict[_Script, Any] = {}
        self._found: dict[str, list[Any]] = {}

    def values(self, key: str) -> list[Any]:
        """In the page's order. `a.b` is a name with a dot in it, or else `b` within `a`."""
        steps = _GLOBAL.sub("", key).split(".")
        for length in range(len(steps), 0, -1):
            if found := self._named(".".join(steps[:length])):
                for step in steps[length:]:
                    found = [v[step] for v in found if isinstance(v, dict) and step in v]
                return found
        return []

    def _named(self, key: str) -> list[Any]:
        if key not in self._found:
            budget = iter(range(_MAX_GROWTH * sum(len(script.text) for script in self._scripts)))
            try:
                self._found[key] = [_as_tree(value, set(), budget) for value in self._search(key)]
            except RecursionError:
                raise BadPage(f"nests the data under `{key}` too deeply") from None
            except EOFError:
                raise BadPage(f"has a script that is cut short within `{key}`") from None
        return self._found[key]

    def _search(self, key: str) -> list[Any]:
        if by_id := [self._data(script) for script in self._scripts if script.id == key]:
            return [data for data in by_id if data is not UNKNOWN]
        variables: list[Any] = []
        members = list(_under(key, self._flight_rows))
        for script in self._scripts:
            if key not in script.text or next_flight.MARKER in script.text[:100]:
                continue
            if key != _NUXT_2 and (data := self._data(script)) is not UNKNOWN:
                members += _under(key, data)
                continue
            for is_variable, value in _in_code(key, script.text):
                (variables if is_variable else members).append(value)
        # A variable is often declared empty before it is set.
        return [v for v in variables if v not in (None, {}, [])] or members or variables

    def _data(self, script: _Script) -> Any:
        """The whole of a script that is data and not code, or UNKNOWN."""
        if script not in self._parsed:
            self._parsed[script] = _whole(script)
        return self._parsed[script]

    @cached_property
    def _flight_rows(self) -> list[Any]:
        texts = (script.text for script in self._scripts)
        return next_flight.flight_rows(text for text in texts if next_flight.MARKER in text)


def _script(element: Element) -> _Script:
    name = element.get("id", "")
    is_payload = name == "__NUXT_DATA__" or "data-nuxt-data" in element.attrib
    return _Script(element.text or "", name, is_payload)


def _whole(script: _Script) -> Any:
    text = script.text.strip().removeprefix("<!--").removesuffix("-->")
    with suppress(ValueError):
        data = parse_json(text)
        return unflattened(data) if script.is_nuxt_payload and isinstance(data, list) else data
    # Its values are the arguments of a function, so a key cannot be read where it stands.
    if re.match(rf"window\.{_NUXT_2}\s*=\s*\(\s*function", text):
        return next((value for _, value in _in_code(_NUXT_2, text)), UNKNOWN)
    return UNKNOWN


@lru_cache
def _places(key: str) -> re.Pattern[str]:
    """Matches where the key is set, and passes over what only looks like that."""
    name = re.escape(key)
    variable = rf"""(?:(?<![\w$]){name}|\[["']{name}["']\])\s*=(?![=>])"""
    member = rf"""[{{,](?:\s++|{COMMENT})*+(?:{name}|"{name}"|'{name}')\s*:"""
    return re.compile(
        f"(?P<variable>{variable})|(?P<member>{member})|(?P<string>{STRING})|{COMMENT}|{REGEX}",
        re.DOTALL,
    )


def _in_code(key: str, code: str) -> Iterator[tuple[bool, Any]]:
    """Each literal that the key is set to, and whether that is as a variable."""
    reader, places, last = LiteralReader(code), _places(key), code.rfind(key)
    while reader.position <= last and (place := places.search(code, reader.position)):
        reader.position = place.end()
        if place["variable"] or place["member"]:
            if (value := reader.value()) is not UNKNOWN:
                yield bool(place["variable"]), value
        elif key in (place["string"] or ""):
            yield from ((False, value) for value in _under(key, string_value(place["string"])))


def _under(key: str, data: Any) -> Iterator[Any]:
    """The values of that key at any depth, also in JSON that is held as a string."""
    stack, seen = [data], {}
    while stack:
        current = stack.pop()
        if isinstance(current, str):
            if key in current and _JSON_START.match(current):
                with suppress(ValueError):
                    stack.append(parse_json(current))
        elif isinstance(current, dict | list) and id(current) not in seen:
            seen[id(current)] = current
            if isinstance(current, list):
                stack += reversed(current)
                continue
            if key in current:
                yield current[key]
            stack += (value for name, value in reversed(current.items()) if name != key)


def _as_tree(value: Any, above: set[int], budget: Iterator[int]) -> Any:
    """A copy in which a value that holds itself has null in that place."""
    if not isinstance(value, dict | list):
        return value
    if id(value) in above:
        return None
    if next(islice(budget, len(value), None), None) is None:
        raise BadPage(f"has script data that grows over {_MAX_GROWTH} times when written out")
    above.add(id(value))
    copy = (
        {key: _as_tree(item, above, budget) for key, item in value.items()}
        if isinstance(value, dict)
        else [_as_tree(item, above, budget) for item in value]
    )
    above.remove(id(value))
    return copy
