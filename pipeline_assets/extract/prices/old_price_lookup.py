"""Looks for a row's previous price on today's page, to check that a price change is real."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import is_former_price, label_of, names_former_price
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.prices.roles import (
    roles_after,
    roles_before,
    roles_of_element,
    roles_of_names,
)
from pipeline_assets.extract.prices.vocabulary import ASIDES, MONEY, Role
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.values.invalid import InvalidValue

_MAX_LENGTH = 80
_MAX_BOX_TEXT, _MAX_AMOUNTS = 240, 3
_SKIPPED = ("script", "style", "template", "option", "head", "noscript")
_HIDDEN = re.compile(r"display\s*:\s*none|line-through", re.I)
_UNRELATED = re.compile(r"related|recommend|similar|upsell|cross-?sell|recent|carousel", re.I)
_NOT_PAID = frozenset({*ASIDES, Role.NET, Role.UNIT, Role.RESTRICTED, Role.FORMER, Role.LISTED})
_REDUCTION = re.compile(
    r"\d\s?%|\bsale\b|\bsave\b|\bnow\b|\bdeal\b|\boffer\b|rabatt|solde|oferta", re.I
)


class Shown(Enum):
    """How today's page shows the previous price."""

    CURRENT = auto()
    # Higher than the new price and unmarked. A style sheet may strike it out.
    PLAIN = auto()
    FORMER = auto()
    ABSENT = auto()


def old_price_status(
    scope: Scope, old: Decimal, new: Decimal, selected: list[Any], most_moved: bool
) -> Shown:
    """How `old` is shown. `selected` holds the matches of the selector that now gives `new`.

    Unless most of the source's prices moved, the old one may be another product's or variant's.
    """
    if scope.is_json:
        return _in_json(scope.json, old, new)
    olds, news = _elements_with_price(scope, old), _elements_with_price(scope, new)
    unmarked = [element for element in olds if not (is_former_price(element) or _is_other(element))]
    if not unmarked:
        return Shown.FORMER if any(map(is_former_price, olds)) else Shown.ABSENT
    near = [(now, was) for now in news for was in unmarked if _box_text(now, was) is not None]
    if not (near or most_moved):
        return Shown.ABSENT
    is_new_other = news and all(map(_is_other, news))
    if new > old or is_new_other or any(_is_paid(_names(element)) for element in unmarked):
        return Shown.CURRENT
    if any(
        _is_paid(_names(now)) or _REDUCTION.search(_box_text(now, was) or "") for now, was in near
    ):
        return Shown.FORMER
    is_selected = any(node in selected or node.getparent() in selected for node in unmarked)
    return Shown.CURRENT if is_selected and most_moved else Shown.PLAIN


def _in_json(data: Any, old: Decimal, new: Decimal) -> Shown:
    prices = [(path, value) for path, value in _leaves(data) if Role.PRICE in roles_of_names(path)]
    olds = [path for path, value in prices if _is_amount(value, old)]
    news = [path for path, value in prices if _is_amount(value, new)]
    unmarked = [path for path in olds if not names_former_price(path)]
    if not unmarked:
        return Shown.FORMER if olds else Shown.ABSENT
    if new > old or any(map(_is_paid, unmarked)):
        return Shown.CURRENT
    return Shown.FORMER if any(map(_is_paid, news)) else Shown.PLAIN


def _is_paid(names: str) -> bool:
    return Role.CURRENT in roles_of_names(names)


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Lists are left out: their items are other variants or products."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}")
    else:
        yield path, value


def _is_amount(value: Any, amount: Decimal) -> bool:
    with suppress(InvalidValue):
        if isinstance(value, str | int | Decimal) and not isinstance(value, bool):
            return read_price(value, None, None, None).amount in (amount, amount * 100)
    return False


def _elements_with_price(scope: Scope, amount: Decimal) -> list[Element]:
    """The innermost visible elements that hold that price and little else."""
    root, whole = scope.element, str(int(amount))
    is_page = root is scope.document.tree
    found = []
    for element in root.iter("*"):
        if len(element) > 6 or element.tag in _SKIPPED or len(element_text(element)) > _MAX_LENGTH:
            continue
        text = amount_text(element)
        if whole not in re.sub(r"\D", "", text):
            continue
        if not (MONEY.search(text) or Role.PRICE in roles_of_element(element)):
            continue
        with suppress(InvalidValue):
            if read_price(text, scope.document.locale, None, None).amount == amount:
                found.append(element)
    outer = {above for element in found for above in element.iterancestors()}
    return [node for node in found if node not in outer and not _is_ignored(node, is_page)]


def _is_ignored(element: Element, is_page: bool) -> bool:
    return any(
        box.tag in _SKIPPED
        or "hidden" in box.attrib
        or _HIDDEN.search(box.get("style", ""))
        or (is_page and (box.tag in ("a", "nav", "footer") or _UNRELATED.search(_names(box))))
        for box in (element, *element.iterancestors())
        if box.tag not in ("html", "body")
    )


def _is_other(element: Element) -> bool:
    """An instalment, a saving, a price before tax or for members, or an earlier low."""
    box, parent = element, element.getparent()
    if parent is not None:
        around = element_text(parent)
        if len(around) <= _MAX_LENGTH and len(MONEY.findall(around)) == 1:
            box = parent
    label = label_of(element)
    label_text = label.text if label and label.is_plain and not MONEY.search(label.text) else ""
    text = f"{label_text} {element_text(box)}".lower()
    money = MONEY.search(text)
    before, after = (text[: money.start()], text[money.end() :]) if money else (text, "")
    roles = roles_before(before)
    roles |= roles_after(after, roles)[0] | roles_of_element(element) | roles_of_element(box)
    return not _NOT_PAID.isdisjoint(roles)


def _box_text(one: Element, other: Element) -> str | None:
    """The text of the smallest element that contains both, or None if they are far apart."""
    above = set(other.iterancestors())
    text = element_text(next((box for box in one.iterancestors() if box in above), one))
    return text if len(text) <= _MAX_BOX_TEXT and len(MONEY.findall(text)) <= _MAX_AMOUNTS else None


def _names(element: Element) -> str:
    return " ".join(element.get(name, "") for name in ("class", "id", "itemprop"))
