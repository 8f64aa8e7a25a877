"""The selectors for what each card's product costs now, and for what it cost before."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from itertools import takewhile

from pipeline_assets.authoring.css_steps import is_identifier
from pipeline_assets.authoring.new.draft import (
    DraftLevel,
    Rejected,
    YamlValue,
    outcomes_of,
    rejects_any,
    values_of,
    with_price_limits,
    written_field,
)
from pipeline_assets.authoring.new.selector_fit import Unknown, fit_selectors, traced_paths
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.style_rules import is_hidden_inline, is_struck_inline
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import names_former_price
from pipeline_assets.extract.prices.card import CardPrice, CardPrices, card_prices
from pipeline_assets.extract.prices.element_text import amount_text
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.prices.roles import roles_of_element, roles_of_names
from pipeline_assets.extract.prices.vocabulary import MONEY, Role
from pipeline_assets.extract.selectors import Scope
from pipeline_assets.extract.values.invalid import InvalidValue

# The first of two amounts with only a dash or "to" between them. It matches no single price,
# and neither "$30 -$6" nor "$30 - 20%".
_LOW_END = (
    r"^(\D*\d[\d., ]*\D{0,4}?)(?<! )(?:[-–~]| (?:[-–~]|to|bis|à) )[^\da-z ]{0,4} ?(?![\d.,]+ ?%)\d"
)
_WORD = re.compile(r"[^\W\d]{2,}")
_CARDS_PROBED = 3
_MAX_MAPPED = 5
_MAX_STAND_IN_LENGTH = 40


def add_prices(level: DraftLevel, cards: Sequence[Scope], originals: Sequence[Element]) -> None:
    """`originals` are the cards as they stand in the page, where its style rules apply."""
    picks, doubts = _picks(originals, cards[0].document.locale)
    if sum(pick.current is not None for pick in picks) < len(cards) / 3:
        return
    copies = {
        original: copy
        for card, root in zip(cards, originals, strict=True)
        for original, copy in zip(root.iter(), card.node.iter(), strict=False)
    }
    current = [copies.get(pick.current.element) for pick in picks if pick.current]
    former = [copies.get(pick.former.element) for pick in picks if pick.former]
    wanted = [
        pick.current.amount if pick.current else _unclear(card)
        for pick, card in zip(picks, cards, strict=True)
    ]
    as_field = _with_low_end if any(pick.is_range for pick in picks) else _price_field
    paths = _current_paths(current, former, cards)
    chosen = fit_selectors(paths, cards, wanted, as_field, at_most=4, tries=90, is_same=_is_amount)
    if not chosen:
        return
    written = _readable(chosen, level.rows)
    level.fields["price"] = with_price_limits(written, level.rows)
    level.doubts += doubts
    if as_field is _with_low_end:
        level.doubts.append("Some cards show a range of prices. `price` is its low end.")
    pairs = zip(values_of(written | {"min": 0}, cards), wanted, strict=True)
    if unsure := sum(w is not None and not (got and _is_amount(got, w)) for got, w in pairs):
        level.doubts.append(f"In {unsure} of {len(cards)} cards it is unclear which price is paid.")
    amounts = [pick.former and pick.former.amount for pick in picks]
    stable = (path for path in _paths(former) if not path.positional)
    chosen = fit_selectors(stable, cards, amounts, _price_field, at_most=1, is_same=_is_amount)
    extra = chosen and written_field(chosen, type="price", max_null=1)
    # An extra is not worth a rejected row.
    if extra and not rejects_any(extra, level.rows):
        level.fields["list_price"] = extra


def _picks(cards: Sequence[Element], locale: str | None) -> tuple[list[CardPrices], list[str]]:
    """The picker's choice in each card, amended by what only a whole list shows, with doubts."""
    picks = [card_prices(card, locale) for card in cards]
    bare = [list(_bare_amounts(card, locale)) for card in cards]
    if sum(bool(pick.current) for pick in picks) < len(cards) / 3:
        sole = [
            found if len(found) == 1 else [*_named_amounts(c, locale)]
            for c, found in zip(cards, bare, strict=True)
        ]
        if sum(len(found) == 1 for found in sole) > len(cards) / 2:
            only = [
                pick if pick.current or len(found) != 1 else CardPrices(found[0])
                for pick, found in zip(picks, sole, strict=True)
            ]
            return only, ["The cards do not plainly say what is paid. Check `price`."]
    amended = [
        _as_reduction(found) or pick if not (pick.former or pick.is_range) else pick
        for pick, found in zip(picks, bare, strict=True)
    ]
    if all(a.current == b.current for a, b in zip(picks, amended, strict=True)):
        return amended, []
    return amended, ["Some cards show two prices and mark neither. `price` is the lower."]


def _bare_amounts(box: Element, locale: str | None) -> Iterator[CardPrice]:
    """The elements that hold one amount and nothing else, and are not struck out or hidden."""
    for element in box.iterchildren("*"):
        if is_struck_inline(element) or is_hidden_inline(element.get):
            continue
        if len(element) > 3 or not MONEY.fullmatch(amount_text(element)):
            yield from _bare_amounts(element, locale)
        else:
            yield from _amount(element, locale)


def _named_amounts(box: Element, locale: str | None) -> Iterator[CardPrice]:
    """The outermost elements that are named for a price, and can be read as one."""
    for element in box.iterchildren("*"):
        is_named = roles_of_element(element) == {Role.PRICE}
        yield from (is_named and _amount(element, locale)) or _named_amounts(element, locale)


def _amount(element: Element, locale: str | None) -> list[CardPrice]:
    try:
        price = read_price(amount_text(element), locale, None, None)
    except InvalidValue:
        return []
    return [CardPrice(element, price.amount, price.currency)] if price.amount else []


def _as_reduction(amounts: list[CardPrice]) -> CardPrices | None:
    """Two amounts side by side with no words, one of which a linked style sheet strikes out."""
    if len(amounts) != 2 or (box := amounts[0].element.getparent()) is None:
        return None
    low, high = sorted(amounts, key=lambda price: price.amount)
    is_pair = amounts[1].element.getparent() is box and low.currency == high.currency
    own_words = _WORD.search(MONEY.sub("", " ".join(map(str, box.xpath("text()")))))
    roles = {role for e in (*low.element.iter("*"), high.element) for role in roles_of_element(e)}
    is_unmarked = (
        roles <= {Role.PRICE} and not own_words and (len(box) == 2 or _has_no_words(box, 2))
    )
    is_reduced = high.amount / 5 < low.amount < high.amount
    return CardPrices(low, high) if is_pair and is_unmarked and is_reduced else None


def _unclear(card: Scope) -> Unknown | None:
    """Of several amounts, the highest is seldom the one that is paid."""
    amounts = {price.amount for price in _bare_amounts(card.node, card.document.locale)}
    highest = max(amounts) if len(amounts) > 1 else None
    return Unknown(highest) if MONEY.search(element_text(card.node)) else None


def _is_amount(got: tuple[Decimal, str], wanted: object) -> bool:
    return got[0] == wanted


_price_field = partial(written_field, type="price", min=0)


def _with_low_end(paths: list[SelectorPath]) -> YamlValue:
    return _price_field([p for path in paths for p in (replace(path, regex=_LOW_END), path)])


def _current_paths(
    current: Sequence[Element | None], former: Sequence[Element | None], cards: Sequence[Scope]
) -> Iterator[SelectorPath]:
    def classes(elements: Sequence[Element | None]) -> set[str]:
        return {name for e in elements if e is not None for name in e.get("class", "").split()}

    marks = sorted(filter(is_identifier, classes(former) - classes(current)))[:2]
    own = {path.text for path in traced_paths(current)}
    for path in set(_paths(current)):
        # On the day of a sale, an element that is called the regular price goes on showing that.
        cost = path.cost + 2 * names_former_price(path.text)
        # A slot that is empty today, or repeats the price, may then hold the former one.
        is_ambiguous = any(path.matches(card)[1:] for card in cards[:_CARDS_PROBED])
        # Or the former price may take its looks or its place, and only their box tells them apart.
        is_unnamed = path.text in own and Role.PRICE not in roles_of_names(path.text)
        is_untested = not former and (is_unnamed or path.positional)
        yield replace(path, cost=cost + 2.5 * is_ambiguous + 4 * is_untested)
        if path.cost < 3:
            yield from (
                replace(path, cost=cost + 1.5, text=f"{path.text}:not(.{m})") for m in marks
            )


def _paths(elements: Sequence[Element | None]) -> Iterator[SelectorPath]:
    """To the amounts, and to the boxes round them that hold nothing but prices."""
    boxes = [[e, *takewhile(_has_no_words, e.iterancestors())] for e in elements if e is not None]
    for depth in range(4):
        layer = [found[depth] for found in boxes if depth < len(found)]
        # A box that is named for prices will also hold the sale price that no card shows today.
        is_named = all(roles_of_element(box) == {Role.PRICE} for box in layer)
        extra = -min(depth, 1) / 10 if is_named else depth / 4
        yield from (replace(p, cost=p.cost + extra) for p in traced_paths(layer, "price"))


def _has_no_words(element: Element, allowed: int = 3) -> bool:
    return len(_WORD.findall(MONEY.sub("", amount_text(element)))) <= allowed


def _readable(paths: list[SelectorPath], rows: Sequence[Scope]) -> YamlValue:
    """The field, with a range read as its low end, and words such as "Call us" as empty."""
    selectors: list[SelectorPath] = []
    stand_ins: list[str] = []
    for path in paths:
        outcomes = outcomes_of(_price_field([path]), rows)
        raws = [str(got.raw) for got in outcomes if isinstance(got, Rejected)]
        if any(re.match(_LOW_END, raw) for raw in raws):
            selectors.append(replace(path, regex=_LOW_END))
        selectors.append(path)
        stand_ins += (raw for raw in raws if not re.search(r"\d|\$\{", raw))
    words = [raw for raw in dict.fromkeys(stand_ins) if len(raw) <= _MAX_STAND_IN_LENGTH]
    written = written_field(selectors, type="price")
    return written | ({"map": dict.fromkeys(words[:_MAX_MAPPED])} if words else {})
