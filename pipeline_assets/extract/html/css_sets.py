"""Matching CSS on a large tree, with a set of elements for each part of the selector.

libxml2 joins two sets of nodes by comparing every pair, and counts an element's siblings anew for
each element. So it is asked only for the parts that take one scan, and they are combined here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import chain, islice
from typing import Any

from cssselect import GenericTranslator, parser

from pipeline_assets.extract.html.text import texts_inside
from pipeline_assets.extract.html.tree import Element

Elements = set[Element]

# Where the left side of each combinator may stand, nearest first.
_LEFT_OF: dict[str, Callable[[Element], Iterator[Element]]] = {
    " ": lambda element: element.iterancestors(),
    ">": lambda element: islice(element.iterancestors(), 1),
    "~": lambda element: element.itersiblings("*", preceding=True),
    "+": lambda element: islice(element.itersiblings("*", preceding=True), 1),
}
_HOLDS_SELECTORS = (parser.Negation, parser.Relation, parser.Matching, parser.SpecificityAdjustment)


def is_one_scan(selectors: Sequence[parser.Selector]) -> bool:
    tree = selectors[0].parsed_tree
    return not (selectors[1:] or isinstance(tree, parser.CombinedSelector) or _split(tree)[1])


def match_by_sets(
    selectors: Sequence[parser.Selector], translator: GenericTranslator, root: Element
) -> list[Element | str]:
    matcher = _Matcher(translator, root)
    whole: Elements = set()
    for_text: Elements = set()
    for_attribute: dict[str, Elements] = defaultdict(set)
    for selector in selectors:
        tree, pseudo = selector.parsed_tree, selector.pseudo_element
        found = matcher.matches(tree)
        # In parsel, `a ::text` includes the text of `a` itself, and `a ::attr(x)` its attribute.
        if pseudo and isinstance(tree, parser.CombinedSelector) and tree.combinator == " ":
            is_anything = str(translator.xpath(tree.subselector)) == "*"
            found |= matcher.matches(tree.selector) if is_anything else set()
        if isinstance(pseudo, parser.FunctionalPseudoElement):
            for_attribute[str(pseudo.arguments[0].value)] |= found
        else:
            (for_text if pseudo else whole).update(found)
    if not (for_text or for_attribute):
        return [element for element in root.iter() if element in whole] if whole else []
    return list(_in_document_order(root, whole, for_text, for_attribute))


def _in_document_order(
    root: Element, whole: Elements, for_text: Elements, for_attribute: dict[str, Elements]
) -> Iterator[Element | str]:
    node: Any
    for node, text, descent in chain([(root, root.text, 1)], texts_inside(root, lambda _: False)):
        if descent > 0:
            if node in whole:
                yield node
            yield from (value for key, value in node.items() if node in for_attribute.get(key, ()))
        if text and (node if descent > 0 else node.getparent()) in for_text:
            yield text


class _Matcher:
    def __init__(self, translator: GenericTranslator, root: Element) -> None:
        self._translator = translator
        self._root = root

    def matches(self, tree: parser.Tree) -> Elements:
        if isinstance(tree, parser.CombinedSelector):
            left = self.matches(tree.selector)
            return left and set(_right_of(left, tree.combinator, self.matches(tree.subselector)))
        scanned, others = _split(tree)
        found = set(self._root.xpath(f"descendant-or-self::{self._translator.xpath(scanned)}"))
        for part in others:
            found = found and self._narrowed(found, part)
        return found

    def _narrowed(self, found: Elements, part: Any) -> Elements:
        if isinstance(part, parser.Function):
            return found & _in_series(found, part)
        if isinstance(part, parser.Negation):
            return found - self.matches(part.subselector)
        if isinstance(part, parser.Relation):
            choices = (self._having(str(op.value), arg.parsed_tree) for op, arg in part.arguments)
        else:
            choices = (self.matches(selector) for selector in part.selector_list)
        return found.intersection(chain.from_iterable(choices))

    def _having(self, combinator: str, tree: parser.Tree) -> Elements:
        """What `:has` matches, found from the right end of its selector."""
        steps = []
        while isinstance(tree, parser.CombinedSelector):
            steps.append((tree.combinator, tree.subselector))
            tree = tree.selector
        reached = set(self._root.iter())
        for relation, compound in [*steps, (combinator, tree)]:
            reached = _left_of(reached & self.matches(compound), relation)
        return reached


def _split(compound: Any) -> tuple[parser.Tree, list[parser.Tree]]:
    """`li.a:nth-child(2)[b]` as `li.a[b]`, which one scan finds, and the parts that are left."""
    if isinstance(compound, parser.Element):
        return compound, []
    scanned, others = _split(compound.selector)
    is_series = isinstance(compound, parser.Function) and compound.name.startswith("nth-")
    if is_series or isinstance(compound, _HOLDS_SELECTORS):
        return scanned, [*others, compound]
    clone = copy(compound)
    clone.selector = scanned
    return clone, others


def _right_of(left: Elements, combinator: str, right: Elements) -> Iterator[Element]:
    if combinator == ">":
        yield from (element for element in right if element.getparent() in left)
        return
    # Each element is visited once: a later walk that reaches it reuses its answer.
    leads_to_left = dict.fromkeys(left, True)
    for element in right:
        passed, answer = [], False
        for other in _LEFT_OF[combinator](element):
            if other in leads_to_left:
                answer = leads_to_left[other]
                break
            passed.append(other)
        leads_to_left.update(dict.fromkeys(passed, answer))
        if answer:
            yield element


def _left_of(right: Elements, combinator: str) -> Elements:
    reached: Elements = set()
    for element in right:
        for other in _LEFT_OF[combinator](element):
            if other in reached:
                break
            reached.add(other)
    return reached


def _in_series(elements: Elements, nth: parser.Function) -> Elements:
    """Among the elements and their siblings, those at the positions that an `:nth-` names."""
    step, first = parser.parse_series(nth.arguments)
    counted: Elements = set()
    found: Elements = set()
    for element in elements:
        if element in counted:
            continue
        tag = str(element.tag) if nth.name.endswith("type") else "*"
        before = list(element.itersiblings(tag, preceding=True))
        siblings = [*reversed(before), element, *element.itersiblings(tag)]
        counted.update(siblings)
        end = len(siblings) + 1 if step > 0 else 0
        positions = range(first, end, step) if step else [first]
        ordered = reversed(siblings) if "last" in nth.name else siblings
        found.update(node for position, node in enumerate(ordered, 1) if position in positions)
    return found
