"""XPath 1.0, with EXSLT's `re:` and `set:` functions as in parsel."""

from collections.abc import Callable
from typing import Any

from lxml import etree

XPathError = etree.XPathError
_NAMESPACES = {"re": "http://exslt.org/regular-expressions", "set": "http://exslt.org/sets"}


def compile_xpath(expression: str) -> Callable[[etree._Element], Any]:
    """A search that gives a list, a string, a float or a bool. It may raise XPathError."""
    # lxml registers namespaces and their functions anew for every evaluation.
    used = {prefix: uri for prefix, uri in _NAMESPACES.items() if f"{prefix}:" in expression}
    return etree.XPath(expression, namespaces=used, regexp="re" in used, smart_strings=False)


def xpath_fault(expression: str) -> str | None:
    """The syntax error, if there is one."""
    try:
        etree.XPath(expression, namespaces=_NAMESPACES)(etree.Element("html"))
    except XPathError as error:
        return str(error)
    return None
