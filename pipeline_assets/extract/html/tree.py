"""The tree that selectors search: lxml's, parsed as parsel parses it."""

from copy import copy

from lxml import etree
from parsel.selector import create_root_node

Element = etree._Element


def parse_html(utf8: bytes) -> Element:
    root = create_root_node("", etree.HTMLParser, body=utf8)
    # libxml2 puts what follows </body> or </html> outside the body; a browser puts it inside.
    body = root.find("body")
    if body is not None:
        body.extend(list(body.itersiblings()))
    for stray in list(root.itersiblings("html")):
        (root if body is None else body).extend(list(stray))
    return root


def parse_fragment(html: str) -> Element:
    return create_root_node("", etree.HTMLParser, body=html.encode(errors="replace"))


def detached_copy(element: Element) -> Element:
    clone = copy(element)  # lxml copies the descendants too
    clone.tail = None
    return clone


def outer_html(element: Element) -> str:
    return etree.tostring(element, encoding="unicode", method="html")


def with_implied_tbody(root: Element) -> Element | None:
    """A copy with the `tbody` that a browser puts round a table's bare rows, if it has any."""
    if root.find(".//table/tr") is None and not (
        root.tag == "table" and root.find("tr") is not None
    ):
        return None
    clone = detached_copy(root)
    for table in list(clone.iter("table")):
        body = None
        for child in table.findall("*"):
            if child.tag in ("thead", "tbody", "tfoot"):
                body = None
            elif child.tag == "tr":
                if body is None:
                    child.addprevious(body := table.makeelement("tbody"))
                body.append(child)
    return clone
