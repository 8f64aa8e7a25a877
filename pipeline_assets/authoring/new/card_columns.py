"""Lines up the cards of a list: a column is the element at one place in each of them."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from pipeline_assets.authoring.new.outline import HEADINGS, UNSEEN_TAGS, kind_of
from pipeline_assets.authoring.new.selector_fit import traced_paths
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_ELEMENTS_READ = 400
_REPEATS_KEPT = 12
_TEXT_ATTRIBUTES = ("alt", "title", "aria-label", "content", "datetime")


@dataclass(frozen=True, eq=False)
class Column:
    # By card, or None where a card lacks it.
    elements: list[Element | None]
    # Without one, the value is the element's text.
    attribute: str = ""

    @cached_property
    def first(self) -> Element:
        return next(element for element in self.elements if element is not None)

    @cached_property
    def texts(self) -> list[str | None]:
        return [None if e is None else self._text(e) or None for e in self.elements]

    @cached_property
    def filled(self) -> list[str]:
        return [text for text in self.texts if text]

    @property
    def coverage(self) -> float:
        return len(self.filled) / len(self.elements)

    def paths(self, hint: str = "") -> list[SelectorPath]:
        return [path.of_attribute(self.attribute) for path in traced_paths(self.elements, hint)]

    def _text(self, element: Element) -> str:
        return fold(element.get(self.attribute, "")) if self.attribute else element_text(element)


def columns_of(cards: Sequence[Scope]) -> list[Column]:
    """In the order in which they first appear."""
    columns: dict[tuple[Hashable, str, int], list[Element | None]] = {}
    for n, card in enumerate(cards):
        seen: Counter[Hashable] = Counter()
        for element in islice(_seen_elements(card.node), _ELEMENTS_READ):
            place = _place(element, card.node)
            for attribute in _value_sources(element):
                seen[place, attribute] += 1
                if (repeat := seen[place, attribute]) <= _REPEATS_KEPT:
                    columns.setdefault((place, attribute, repeat), [None] * len(cards))[n] = element
    found = (Column(elements, attribute) for (_, attribute, _), elements in columns.items())
    return [column for column in found if column.filled]


def own_text(element: Element) -> str:
    """Without that of its children."""
    return fold(" ".join([element.text or "", *(child.tail or "" for child in element)]))


def _seen_elements(card: Element) -> Iterator[Element]:
    waiting = [card]
    while waiting:
        yield (element := waiting.pop())
        waiting += (e for e in element.iterchildren("*", reversed=True) if e.tag not in UNSEEN_TAGS)


def _place(element: Element, card: Element) -> Hashable:
    around = islice((element, *islice(element.iterancestors(), 2)), 3)
    return element.get("itemprop"), *(kind_of(box) for box in around if box is not card)


def _value_sources(element: Element) -> Iterator[str]:
    if element.tag in (*HEADINGS, "a", "td") or own_text(element):
        yield ""
    for name in map(str, element.attrib):
        if name in _TEXT_ATTRIBUTES or (
            name.startswith("data-") and name.replace("-", "_").isidentifier()
        ):
            yield name
