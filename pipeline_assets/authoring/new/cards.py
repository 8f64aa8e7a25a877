"""Finding the repeated boxes that are a page's content, as opposed to its menus."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from math import sqrt
from typing import NamedTuple

from pipeline_assets.authoring.repair.row_alignment import marks_of
from pipeline_assets.authoring.selector_candidates import Path, paths_to
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Element, Scope

_NO_CARDS = ("script", "style", "option", "meta", "link", "br", "td", "th", "path", "input", "head")
_FURNITURE = ("nav", "header", "footer", "aside", "select", "template", "noscript")
# Punctuation, or the count after a menu's entry.
_NO_VALUE = re.compile(r"\W*|\(\d+\)")
_GROUPS_TRIED = 8
_PATHS_TRIED = 50
_CARDS_SCORED = 30


class Cards(NamedTuple):
    each: Path
    elements: list[Element]
    score: float


def find_cards(page: Scope, examples: Sequence[str]) -> Cards | None:
    """Boxes that hold one of the examples come first."""
    groups = [(_score(group, examples), group) for group in _sibling_groups(page.document.tree)]
    best = sorted((scored for scored in groups if scored[0]), key=lambda scored: -scored[0])[
        :_GROUPS_TRIED
    ]
    found = (_selected(group, page, examples) for _, group in best)
    return max(filter(None, found), key=lambda cards: cards.score, default=None)


def holds(element: Element, example: str) -> bool:
    return example in element_text(element) or example in marks_of(element)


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


def _shape(element: Element) -> set[tuple[object, str]]:
    below = element.iterdescendants("*")
    return {(node.tag, next(iter(node.get("class", "").split()), "")) for node in below}


def _usual_shape(shapes: list[set[tuple[object, str]]]) -> set[tuple[object, str]]:
    counts = Counter(part for shape in shapes for part in shape)
    return {part for part, count in counts.items() if count > len(shapes) / 2}


def _is_like(shape: set[tuple[object, str]], usual: set[tuple[object, str]]) -> bool:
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
    is_titled = mostly(
        next(card.iter("h2", "h3", "h4", "img"), None) is not None for card in sample
    )
    is_menu = mostly(_is_all_links(card) for card in sample) and not (is_priced or is_titled)
    if parts + is_titled < 2 or not parts or is_menu:
        return 0
    score = sqrt(len(group)) * min(parts, 3) * (3 if is_priced else 1) * (1.5 if is_titled else 1)
    if mostly(map(_holds_several, sample)):
        score /= 4
    if next(group[0].iterancestors(*_FURNITURE), None) is not None:
        score /= 20
    return score * (1000 if any(holds(card, text) for card in group for text in examples) else 1)


def _holds_several(element: Element) -> bool:
    """A grid's row repeats too, but each holds more than one card."""
    headings = Counter(heading.tag for heading in element.iter("h2", "h3", "h4"))
    pictured = set(element.xpath(".//a[.//img]/@href"))
    return max(headings.values(), default=0) > 1 or len(pictured) > 1


def _is_all_links(element: Element) -> bool:
    linked = sum(len(element_text(link)) for link in element.iter("a"))
    return linked >= 0.9 * len(element_text(element).replace(" ", ""))


def _selected(group: list[Element], page: Scope, examples: Sequence[str]) -> Cards | None:
    """The most stable selector for the group, with its like in the other rows of a grid."""
    usual = _usual_shape(list(map(_shape, group)))
    parent_kind = _kind(group[0].getparent())
    options = []
    for members, climb in _layers(group):
        paths = [path for path in paths_to(members[0]) if path.language == "query"]
        paths += [_data_rows(path) for path in paths if members[0].tag == "tr"]
        for path in sorted(path for path in paths if not path.positional)[:_PATHS_TRIED]:
            matches = path.matches(page)
            extra = (_above(match, climb) for match in set(matches) - set(members))
            if set(members) <= set(matches) and all(
                match is not None
                and _kind(match.getparent()) == parent_kind
                and _is_like(_shape(match), usual)
                for match in extra
            ):
                options.append((-len(matches), path, matches))
    if not options:
        return None
    _, each, matches = min(options, key=lambda option: option[:2])
    is_list = len(matches) > 2 or all(MONEY.search(element_text(match)) for match in matches)
    return Cards(each, matches, _score(matches, examples)) if is_list else None


def _layers(group: list[Element]) -> Iterator[tuple[list[Element], int]]:
    """A grid's cell often holds nothing but the card, which has the better name."""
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


def _data_rows(path: Path) -> Path:
    return Path(path.cost + 0.1, "query", f"{path.text}:has(td)")
