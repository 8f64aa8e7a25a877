"""XPath 1.0, with EXSLT's `re:` and `set:` functions as in parsel."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lxml import etree

from pipeline_assets.extract.timed_regex import TimedRegex

XPathError = etree.XPathError
_NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


def compile_xpath(expression: str) -> Callable[[etree._Element], Any]:
    """A search that gives a list, a string, a float or a bool. It may raise XPathError."""
    # lxml registers namespaces and their functions anew for every evaluation.
    used = {prefix: uri for prefix, uri in _NAMESPACES.items() if f"{prefix}:" in expression}
    functions = _REGEX_FUNCTIONS if "re" in used else None
    return etree.XPath(
        expression, namespaces=used, extensions=functions, regexp=False, smart_strings=False
    )


def xpath_fault(expression: str) -> str | None:
    """The syntax error, if there is one."""
    try:
        compile_xpath(expression)(etree.Element("html"))
    except XPathError as error:
        return str(error)
    return None


# These do what lxml's do, which cannot be stopped.
def _test(_: Any, text: Any, pattern: Any, flags: Any = "") -> bool:
    return bool(_matches(_string(text), pattern, flags))


def _match(_: Any, text: Any, pattern: Any, flags: Any = "") -> list[etree._Element]:
    matches = _matches(_string(text), pattern, flags)
    if "g" in _string(flags):
        texts = ["".join(match.groups("")) if match.groups() else match[0] for match in matches]
    else:
        texts = [part for match in matches for part in (match[0], *match.groups(""))]
    root = etree.Element("matches")
    for part in texts:
        etree.SubElement(root, "match").text = part
    return list(root)


def _replace(_: Any, text: Any, pattern: Any, flags: Any, replacement: Any) -> str:
    text, position = _string(text), 0
    pieces: list[str] = []
    for match in _matches(text, pattern, flags):
        pieces += text[position : match.start()], match.expand(_string(replacement))
        position = match.end()
    return "".join([*pieces, text[position:]])


def _matches(text: str, pattern: Any, flags: Any) -> list[re.Match[str]]:
    matches = _compiled(_string(pattern), "i" in _string(flags)).matches(text)
    return matches if "g" in _string(flags) else matches[:1]


@lru_cache
def _compiled(pattern: str, ignores_case: bool) -> TimedRegex:
    try:
        return TimedRegex(pattern, "an XPath", re.IGNORECASE if ignores_case else 0)
    except re.error as error:
        raise etree.XPathEvalError(f"`{pattern}` is not a regular expression: {error}") from None


def _string(value: Any) -> str:
    """A set of nodes stands for the text of its first."""
    first = next(iter(value), "") if isinstance(value, list) else value
    return "".join(first.itertext()) if isinstance(first, etree._Element) else str(first)


_REGEX_FUNCTIONS: dict[Any, Any] = {
    (_NAMESPACES["re"], name): function
    for name, function in {"test": _test, "match": _match, "replace": _replace}.items()
}
