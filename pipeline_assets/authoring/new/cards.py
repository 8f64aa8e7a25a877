"""Finds a list page's cards: the repeated elements that are content and not menus."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from math import sqrt
from typing import NamedTuple

from pipeline_assets.authoring.repair.row_alignment import tokens_of
from pipeline_assets.authoring.selector_candidates import SelectorPath, paths_to
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

_NO_CARDS = ("script", "style", "option", "meta", "link", "br", "td", "th", "path", "input", "head")
_BOILERPLATE = ("nav", "header", "footer", "aside", "select", "template", "noscript")
# Punctuation, or the count after a menu's entry.
_NO_VALUE = re.compile(r"\W*|\(\d+\)")
_GROUPS_TRIED = 8
_PATHS_TRIED = 50
_CARDS_SCORED = 30
# The tag and first class of each descendant.
_Shape = set[tuple[object, str]]


class Cards(NamedTuple):
    each: SelectorPath
    elements: list[Element]
    score: float


def find_cards(page: Scope, examples: Sequence[str]) -> Cards | None:
    """The best group of cards. A group that contains one of the examples is preferred."""
    groups = [(_score(group, examples), group) for group in _sibling_groups(page.document.tree)]
    ranked = sorted((pair for pair in groups if pair[0]), key=lambda pair: -pair[0])
    found = (_with_selector(group, page, examples) for _, group in ranked[:_GROUPS_TRIED])
    return max(filter(None, found), key=lambda cards: cards.score, default=None)


def contains_text(element: Element, example: str) -> bool:
    return example in element_text(element) or example in tokens_of(element)


def _sibling_groups(root: Element) -> Iterator[list[Element]]:
    for parent in root.iter("*"):
        by_tag: dict[object, list[Element]] = defaultdict(list)
        for child in parent.iterchildren("*"):
            is_heading_row = child.tag == "tr" and child.find("td") is None
            if child.tag not in _NO_CARDS and not is_heading_row:
                by_tag[child.tag].append(child)
        for children in (same_tag for same_tag in by_tag.values() if len(same_tag) > 1):
            shapes = list(map(_shape, children))
            usual = _usual_shape(shapes)
            alike = [c for c, s in zip(children, shapes, strict=True) if _is_like(s, usual)]
            if len(alike) > 1:
                yield alike


def _shape(element: Element) -> _Shape:
    below = element.iterdescendants("*")
    return {(node.tag, next(iter(node.get("class", "").split()), "")) for node in below}


def _usual_shape(shapes: list[_Shape]) -> _Shape:
    counts = Counter(part for shape in shapes for part in shape)
    return {part for part, count in counts.items() if count > len(shapes) / 2}


def _is_like(shape: _Shape, usual: _Shape) -> bool:
    return bool(usual) and len(shape & usual) >= len(usual) / 2 and len(shape) <= 4 * len(usual) + 4


def _score(group: list[Element], examples: Sequence[str]) -> float:
    sample = group[:_CARDS_SCORED]
    texts = [set(filterfalse(_NO_VALUE.fullmatch, map(fold, card.itertext()))) for card in sample]
    counts = Counter(text for card_texts in texts for text in card_texts)
    varying = sorted(sum(counts[text] < len(sample) for text in card_texts) for card_texts in texts)
    parts = varying[len(varying) // 2]

    def mostly(has: Iterator[object]) -> bool:
        return sum(map(bool, has)) > len(sample) / 2

    is_priced = mostly(MONEY.search(element_text(card)) for card in sample)
    is_titled = mostly(list(card.iter("h2", "h3", "h4", "img")) for card in sample)
    is_menu = mostly(_is_all_links(card) for card in sample) and not (is_priced or is_titled)
    if parts + is_titled < 2 or not parts or is_menu:
        return 0
    score = sqrt(len(group)) * min(parts, 3) * (3 if is_priced else 1) * (1.5 if is_titled else 1)
    if mostly(map(_holds_several, sample)):
        score /= 4
    if next(group[0].iterancestors(*_BOILERPLATE), None) is not None:
        score /= 20
    has_example = any(contains_text(card, text) for card in group for text in examples)
    return score * (1000 if has_example else 1)


def _holds_several(element: Element) -> bool:
    """Whether it holds several cards, as a row of a grid does."""
    headings = Counter(heading.tag for heading in element.iter("h2", "h3", "h4"))
    pictured = set(element.xpath(".//a[.//img]/@href"))
    return max(headings.values(), default=0) > 1 or len(pictured) > 1


def _is_all_links(element: Element) -> bool:
    linked = sum(len(element_text(link)) for link in element.iter("a"))
    return linked >= 0.9 * len(element_text(element).replace(" ", ""))


def _with_selector(group: list[Element], page: Scope, examples: Sequence[str]) -> Cards | None:
    """The most stable selector for the group and for similar cards in a grid's other rows."""
    usual = _usual_shape(list(map(_shape, group)))
    parent = _kind(group[0].getparent())

    def is_card(box: Element | None) -> bool:
        return box is not None and _kind(box.getparent()) == parent and _is_like(_shape(box), usual)

    options = []
    for members, climb in _layers(group):
        paths = [path for path in paths_to(members[0]) if path.language == "query"]
        paths += [_data_rows(path) for path in paths if members[0].tag == "tr"]
        for path in sorted(path for path in paths if not path.positional)[:_PATHS_TRIED]:
            matches = path.matches(page)
            extra = (_above(match, climb) for match in set(matches) - set(members))
            if set(members) <= set(matches) and all(map(is_card, extra)):
                options.append((-len(matches), path, matches))
    if not options:
        return None
    _, each, matches = min(options, key=lambda option: option[:2])
    is_list = len(matches) > 2 or all(MONEY.search(element_text(match)) for match in matches)
    return Cards(each, matches, _score(matches, examples)) if is_list else None


def _layers(group: list[Element]) -> Iterator[tuple[list[Element], int]]:
    """The group, then its only children: a card often has a better name than its grid cell."""
    climb = 0
    yield group, climb
    while all(len(cell) == 1 and not (cell.text or cell[0].tail or "").strip() for cell in group):
        group, climb = [cell[0] for cell in group], climb + 1
        if not all(isinstance(cell.tag, str) and len(cell) for cell in group):
            return
        yield group, climb


def _above(element: Element, levels: int) -> Element | None:
    return next(iter([element, *element.iterancestors()][levels:]), None)


def _kind(element: Element | None) -> object:
    return None if element is None else (element.tag, element.get("class"))


def _data_rows(path: SelectorPath) -> SelectorPath:
    return SelectorPath(path.cost + 0.1, "query", f"{path.text}:has(td)")
