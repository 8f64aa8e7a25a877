"""The tree that `schema` fields read: a browser's, built in a third of the time that lxml needs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cache
from itertools import compress, count

import turbohtml
from turbohtml import Comment, Node, NodeFilter, NodeIterator, Text
from turbohtml.etree import ElementView

from pipeline_assets.extract.html.text import element_text, fold

BrowserElement = ElementView
# The `node` of a `BrowserElement`. Its `tag` and `attr(name)` are faster, for hot loops.
RawElement = turbohtml.Element
Texts = Iterator[tuple[str, BrowserElement]]

_LABEL_ATTRIBUTES = {"submit": "value", "button": "value", "image": "alt"}
_LISTED_TAGS = ("h1", "meta", "script", "style", "template")


class BrowserTree:
    def __init__(self, html: str) -> None:
        document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
        assert document.root is not None
        self.root = BrowserElement(document.root)
        # One pass finds what every page is asked for: each search would cost as much again.
        self._listed: defaultdict[str, list[RawElement]] = defaultdict(list)
        for element in document.iter_elements(_LISTED_TAGS):
            self._listed[element.tag].append(element)
        # A template's content is a fragment of its own, in which nothing would know its ancestors.
        for template in self._listed["template"]:
            for content in template.children:
                if isinstance(content, turbohtml.DocumentFragment):
                    content.unwrap()

    def listed(self, tag: str) -> list[BrowserElement]:
        """Every `h1`, `meta` or `style`."""
        return list(map(BrowserElement, self._listed[tag]))

    def scripts(self, is_json_ld: bool) -> list[str]:
        """The text of the scripts that are JSON-LD, or of those that are not."""
        return [
            script.text
            for script in self._listed["script"]
            if is_json_ld == ("ld+json" in (script.attr("type") or "").lower())
        ]


def without_comments(element: BrowserElement) -> BrowserElement:
    """The element, or a copy that has no comments: a view loses the text that follows one."""
    if next(NodeIterator(element.node, NodeFilter.SHOW_COMMENT), None) is None:
        return element
    clone = copy(element)
    for comment in list(NodeIterator(clone.node, NodeFilter.SHOW_COMMENT)):
        comment.replace_with(RawElement("comment"))
    return clone


def text_of(element: BrowserElement) -> str:
    if len(element) == 0:
        return fold(element.node.text)
    return element_text(without_comments(element))


def select(scope: BrowserElement, css: str) -> list[BrowserElement]:
    """The descendants that match."""
    return [BrowserElement(element) for element in scope.node.select(css)]


def holders_of(root: BrowserElement, text: str) -> Iterator[BrowserElement]:
    """The elements in the body whose own text contains `text`, less scripts and styles."""
    for node in root.node.xpath_iter("body//text()[contains(., $text)]/..", text=text):
        if isinstance(node, RawElement) and node.tag not in ("script", "style"):
            yield BrowserElement(node)


def all_texts(root: BrowserElement) -> tuple[list[str], Callable[[int], BrowserElement]]:
    """Every non-blank text, and a look-up by index of the element before it, or else around it."""
    texts = list(root.node.strings)
    indexes = list(compress(count(), map(str.strip, texts)))
    nodes = cache(lambda: list(NodeIterator(root.node, NodeFilter.SHOW_TEXT)))

    def element_at(index: int) -> BrowserElement:
        node = nodes()[indexes[index]]
        before = node.previous_sibling
        return BrowserElement(before) if isinstance(before, RawElement) else _parent(node)

    return [texts[index] for index in indexes], element_at


def texts_in(element: BrowserElement, enter: Callable[[RawElement], bool], limit: int) -> Texts:
    """Each text with its parent, from up to `limit` elements, less those that `enter` rejects.

    The label of an `input` button counts as its text.
    """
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
    while stack:
        for node in stack[-1]:
            if type(node) is Text:
                text = node.data
                # The texts on either side of a comment are one, as in React's `$<!-- -->19`.
                if not text.isspace() and not _continues_text(node):
                    if type(node.next_sibling) is Comment:
                        text = _with_continuations(node)
                    yield " ".join(text.split()), _parent(node)
            elif type(node) is RawElement:
                if (limit := limit - 1) <= 0:
                    return
                if len(node):
                    if enter(node):
                        stack.append(iter(node))
                        break
                elif node.tag == "input" and (label := input_label(node)) and enter(node):
                    yield label, BrowserElement(node)
        else:
            stack.pop()


def input_label(node: RawElement) -> str:
    """What an `input` that is a button says."""
    attribute = _LABEL_ATTRIBUTES.get(node.attr("type") or "")
    return fold(node.attr(attribute) or "") if attribute else ""


def _continues_text(node: Text) -> bool:
    before = node.previous_sibling
    if type(before) is not Comment:
        return False
    before = before.previous_sibling
    return type(before) is Text and not before.data.isspace()


def _with_continuations(first: Text) -> str:
    texts, node = [first.data], first
    while type(comment := node.next_sibling) is Comment:
        following = comment.next_sibling
        if type(following) is not Text or following.data.isspace():
            break
        texts.append((node := following).data)
    return "".join(texts)


def _parent(text: Node) -> BrowserElement:
    assert isinstance(text.parent, RawElement)
    return BrowserElement(text.parent)
