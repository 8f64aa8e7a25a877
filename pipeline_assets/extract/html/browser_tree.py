"""The tree that `schema` fields read: a browser's, built in a third of the time that lxml needs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import turbohtml
from turbohtml import Node, NodeFilter, NodeIterator, Text
from turbohtml.etree import ElementView

from pipeline_assets.extract.html.text import fold

BrowserElement = ElementView
# The `node` of a `BrowserElement`. Its `tag` and `attr(name)` are faster, for hot loops.
RawElement = turbohtml.Element
Texts = Iterator[tuple[str, BrowserElement]]


def parse_as_browser(html: str) -> BrowserElement:
    document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    # A view has no nodes for comments, and would lose the text that follows one.
    for comment in list(NodeIterator(document, NodeFilter.SHOW_COMMENT)):
        if comment.parent != document:
            comment.replace_with(RawElement("comment"))
    # A template's content is a fragment of its own, in which nothing would know its ancestors.
    for template in document.select("template"):
        for content in template.children:
            if isinstance(content, turbohtml.DocumentFragment):
                content.unwrap()
    assert document.root is not None
    return BrowserElement(document.root)


def select(scope: BrowserElement, css: str) -> list[BrowserElement]:
    """The descendants that match. From the root, a search for one tag uses an index."""
    return [BrowserElement(element) for element in scope.node.select(css)]


def has_more_than(box: BrowserElement, elements: int) -> bool:
    """Whether `box` has more than that many elements, counting itself."""
    return next(islice(box.iter(), elements, None), None) is not None


def all_texts(root: BrowserElement) -> tuple[list[str], Callable[[int], BrowserElement]]:
    """Every non-blank text, and a look-up by index of the element before it, or else around it."""
    every = NodeIterator(root.node, NodeFilter.SHOW_TEXT)
    nodes = [node for node in every if node.text.strip(" \t\r\n")]

    def element_at(index: int) -> BrowserElement:
        before = nodes[index].previous_sibling
        return BrowserElement(before) if isinstance(before, RawElement) else _parent(nodes[index])

    return [node.text for node in nodes], element_at


def texts_in(element: BrowserElement, enter: Callable[[RawElement], bool], limit: int) -> Texts:
    """Each text with its parent, from up to `limit` elements, less those that `enter` rejects."""
    return _texts([element.node], enter, limit)


def texts_from(element: BrowserElement, enter: Callable[[RawElement], bool], limit: int) -> Texts:
    """Like `texts_in`, but continues past the element towards the end of the page."""
    return _texts(_self_and_following(element), enter, limit)


def _self_and_following(element: BrowserElement) -> Iterator[Node]:
    yield element.node
    for level in (element, *element.iterancestors()):
        if level.getparent() is not None:
            yield from level.node.next_siblings


def _texts(nodes: Iterable[Node], enter: Callable[[RawElement], bool], limit: int) -> Texts:
    stack = [iter(nodes)]
    visited = 0
    while stack:
        for node in stack[-1]:
            if isinstance(node, RawElement):
                if (visited := visited + 1) >= limit:
                    return
                if enter(node):
                    stack.append(iter(node))
                    break
            elif isinstance(node, Text) and not (text := node.data).isspace():
                yield fold(text), _parent(node)
        else:
            stack.pop()


def _parent(text: Node) -> BrowserElement:
    assert isinstance(text.parent, RawElement)
    return BrowserElement(text.parent)
