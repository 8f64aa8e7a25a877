"""The tree that `schema` fields read: a browser's, built in a third of the time that lxml needs."""

from itertools import islice

import turbohtml
from turbohtml.etree import ElementView


def browser_tree(html: str) -> ElementView:
    document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    # A view has no nodes for comments, and would lose the text that follows one.
    for comment in list(turbohtml.NodeIterator(document, turbohtml.NodeFilter.SHOW_COMMENT)):
        if comment.parent != document:
            comment.replace_with(turbohtml.Element("comment"))
    # A template's content is a fragment of its own, in which nothing would know its ancestors.
    for template in document.select("template"):
        for content in template.children:
            if isinstance(content, turbohtml.DocumentFragment):
                content.unwrap()
    assert document.root is not None
    return ElementView(document.root)


def select(scope: ElementView, css: str) -> list[ElementView]:
    """The descendants that match. From the root, a search for one tag uses an index."""
    return [ElementView(element) for element in scope.node.select(css)]


def has_more_than(box: ElementView, elements: int) -> bool:
    """The box itself counts."""
    return next(islice(box.iter(), elements, None), None) is not None


def holder_of(text: turbohtml.Node) -> ElementView:
    assert isinstance(text.parent, turbohtml.Element)
    return ElementView(text.parent)
