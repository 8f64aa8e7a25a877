"""Parses XML to a tree without namespaces, fixing the errors that feeds commonly have."""

import re
from functools import lru_cache
from html.entities import html5

from lxml import etree

# Nothing may precede the declaration, and the text is already decoded.
_DECLARATION = re.compile(r"<\?xml\s[^>]*>")
_CONTROLS = [chr(code) for code in range(32) if chr(code) not in "\t\n\r"]
# `re` skips ahead quickly only if every alternative begins with a literal.
_FIXABLE = re.compile(
    "|".join([r"<!\[CDATA\[.*?(?:\]\]>|\Z)", r"&(?!#\d+;|#x[0-9a-fA-F]+;)(\w+;)?", *_CONTROLS]),
    re.DOTALL,
)


def parse_xml(text: str) -> etree._Element:
    """Raises ValueError for an error it cannot fix, after which libxml2 would drop content."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True, encoding="utf-8")
    repaired = _FIXABLE.sub(_fixed, _DECLARATION.sub("", text, count=1))
    try:
        root = etree.fromstring(repaired.encode(errors="replace"), parser)
    except etree.XMLSyntaxError:
        root = None
    # Text after the root, such as a cache's signature, harms nothing.
    faults = [e for e in parser.error_log.filter_from_fatals() if e.type_name != "ERR_DOCUMENT_END"]
    if faults or root is None:
        raise ValueError(faults[0].message if faults else "it has no element")
    for element in root.iter(etree.Element):
        if (local := _local_name(tag := str(element.tag))) != tag:
            element.tag = local
        for name in element.keys():  # noqa: SIM118 - iterating an element gives its children
            if name[0] == "{":
                element.set(name.rpartition("}")[2], element.attrib.pop(name))
    etree.cleanup_namespaces(root)
    return root


@lru_cache(maxsize=1024)
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2].rpartition(":")[2]


def _fixed(match: re.Match[str]) -> str:
    """HTML's entities become character references, and any other `&` stands for itself."""
    if match[0][0] != "&":
        return "" if match[0] in _CONTROLS else match[0]
    entity = match[1] or ""
    if entity in html5:
        return "".join(f"&#{ord(character)};" for character in html5[entity])
    return f"&amp;{entity}"
