"""The visible text of an element, with white space collapsed."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from lxml import etree
    from turbohtml.etree import ElementView

# Selectors find lxml's elements, and `schema` fields turbohtml's, which have the same interface.
AnyElement: TypeAlias = "etree._Element | ElementView"

_INVISIBLE_TAGS = frozenset({"script", "style", "template"})
BLOCK_TAGS = frozenset(
    "address article aside blockquote br dd div dl dt figcaption footer h1 h2 h3 h4 h5 h6 header "
    "hr li ol option p pre section table td th tr ul".split()
)


def fold(text: str) -> str:
    return " ".join(text.split())


def self_and_ancestors(element: AnyElement, levels: int | None = None) -> list[AnyElement]:
    """The element and its ancestors, or that many of them, innermost first."""
    ancestors: Iterator[AnyElement] = element.iterancestors()
    return [element, *islice(ancestors, levels)]


def has_more_than(box: AnyElement, elements: int) -> bool:
    """Whether `box` has more than that many elements, counting itself."""
    return next(islice(box.iter(), elements, None), None) is not None


def element_text(element: AnyElement) -> str:
    if element.tag == "script":
        # Folding would change the strings in embedded JSON.
        return (element.text or "").strip()
    if len(element) == 0:
        return fold(element.text or "")
    return fold("".join(_pieces(element)))


def _pieces(root: AnyElement) -> Iterator[str]:
    yield root.text or ""
    for node, text, _ in texts_inside(root, lambda node: node.tag in _INVISIBLE_TAGS):
        if node.tag in BLOCK_TAGS:
            yield " "
        if text:
            yield text


def texts_inside(
    root: AnyElement, is_skipped: Callable[[AnyElement], bool]
) -> Iterator[tuple[AnyElement, str | None, int]]:
    """Each tag or comment below `root`: its node, the text after it, and the change in depth.

    What a skipped element holds is left out, and its start tag is followed by None.
    """
    opened: list[tuple[AnyElement, Iterator[AnyElement]]] = [(root, iter(root))]
    while opened:
        parent, children = opened[-1]
        if (node := next(children, None)) is None:
            opened.pop()
            if opened:
                yield parent, parent.tail, -1
        elif not isinstance(node.tag, str):
            yield node, node.tail, 0
        elif is_skipped(node):
            yield node, None, 1
            yield node, node.tail, -1
        else:
            yield node, node.text or "", 1
            opened.append((node, iter(node)))
