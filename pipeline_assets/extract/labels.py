"""The label before a value, and whether an element is marked as a former price."""

import re
from typing import NamedTuple

from pipeline_assets.extract.html.style_rules import STRUCK_TAGS
from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.element_text import is_struck_out
from pipeline_assets.extract.prices.roles import roles_before, roles_of_names
from pipeline_assets.extract.prices.vocabulary import Role

_MAX_LABEL_LENGTH = 40
_FORMER = frozenset({Role.FORMER, Role.LISTED, Role.REGULAR})
_LABEL_TAGS = ("th", "dt", "label", "b", "strong", "td")
_BEFORE_DIGITS = re.compile(r"\D*")
_CURRENCY_AT_END = re.compile(r"(?:[^\w:]|\b[A-Z]{3}(?<!RRP|UVP|WAS|MRP)\b)*$")


class Label(NamedTuple):
    element: Element
    # The labelled element, or its wrapper, that follows the label.
    holder: Element
    text: str

    @property
    def is_plain(self) -> bool:
        """Whether it is written as a label, and does not just happen to come first."""
        parent = self.holder.getparent()
        in_pair = parent is not None and len(parent) == 2
        return self.element.tag in _LABEL_TAGS or self.text.endswith(":") or in_pair


def label_of(element: Element) -> Label | None:
    value_box = element
    while (before := _previous(value_box)) is None:
        parent = value_box.getparent()
        if parent is None or len(parent) > 1 or (parent.text or "").strip():
            return None
        value_box = parent
    text = element_text(before) if len(before) < 4 else ""
    is_label = len(text) <= _MAX_LABEL_LENGTH and re.search(r"[^\W\d]{2}", text)
    return Label(before, value_box, text) if is_label else None


def label_words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def is_former_price(element: Element) -> bool:
    """Struck out, or named or labelled as a regular price, a list price or an earlier one."""
    if is_struck_out(element):
        return True
    digits = re.sub(r"\D", "", element_text(element))
    for box in (element, *element.iterancestors()):
        text = element_text(box)
        if re.sub(r"\D", "", text) != digits or len(text) > 80:
            break
        attributes = " ".join(f"{name} {value}" for name, value in box.items() if name != "href")
        if names_former_price(attributes) or _ends_with_former_label(text) or _is_all_struck(box):
            return True
    label = label_of(element)
    before = _previous(element)
    loose = "" if before is None else fold(before.tail or "")
    if label and not re.search(r"\d", label.text) and _ends_with_former_label(label.text):
        return True
    return _ends_with_former_label(loose)


def names_former_price(names: str) -> bool:
    """Whether classes, attributes or JSON keys name a former price."""
    return not _FORMER.isdisjoint(roles_of_names(names))


def _is_all_struck(element: Element) -> bool:
    return any(element_text(tag) == element_text(element) for tag in element.iter(*STRUCK_TAGS))


def _ends_with_former_label(text: str) -> bool:
    words = _CURRENCY_AT_END.sub("", _BEFORE_DIGITS.findall(text)[0])
    return not _FORMER.isdisjoint(roles_before(words))


def _previous(element: Element) -> Element | None:
    return next(element.itersiblings("*", preceding=True), None)
