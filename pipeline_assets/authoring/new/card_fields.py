"""The fields of a list's cards: title, price, link, codes, and other values that have a name."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from typing import Any

from pipeline_assets.authoring.new.card_columns import Column, columns_of, own_text
from pipeline_assets.authoring.new.card_link import link_field
from pipeline_assets.authoring.new.card_price import add_prices
from pipeline_assets.authoring.new.card_title import ELLIPSIS, find_title
from pipeline_assets.authoring.new.column_names import class_noun, column_name, stated_name
from pipeline_assets.authoring.new.column_types import is_date, type_options
from pipeline_assets.authoring.new.draft import DraftLevel, rejects_any, values_of, written_field
from pipeline_assets.authoring.new.labelled_fields import labelled_fields
from pipeline_assets.authoring.new.outline import kind_of
from pipeline_assets.authoring.new.selector_fit import fit_selectors
from pipeline_assets.extract.html.style_rules import is_hidden_inline
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

_CARDS_STUDIED = 40
_CARDS_READ = 500
_FAILURES_STUDIED = 10
_MAIN = {"title", "price", "url"}
_MAX_FIELDS = 12
_MAX_UNNAMED = 4
_COLUMNS_TRIED = 16
_STABLE_COST = 3
_CONTROLS = ("button", "label", "noscript")
# By the name of a `data-` attribute, or by the `itemprop` of a `content`.
_CODES = {
    "sku": re.compile(r"(?:data-(?:product[-_]?|item-)?)?sku"),
    "gtin": re.compile(r"(?:data-(?:product[-_]?)?)?(?:gtin\d*|ean|upc|barcode)"),
    "product_id": re.compile(r"data-(?:(?:product|item|article|listing|entity)[-_]?id|pid|asin)"),
}


def add_card_fields(level: DraftLevel, originals: Sequence[Element]) -> None:
    """`originals` are the level's rows as they stand in their pages."""
    studied = _varied(level.rows[:_CARDS_READ])
    best = _drafted(level.rows, studied, originals)
    # The rows that the fields fail on show what the sample lacked.
    if failed := [n for n in _failed(best) if n not in studied][:_FAILURES_STUDIED]:
        again = _drafted(level.rows, sorted([*studied, *failed]), originals)
        is_whole = again.fields.keys() >= best.fields.keys() & _MAIN
        best = again if is_whole and len(_failed(again)) < len(_failed(best)) else best
    level.fields = best.fields
    level.doubts += best.doubts


def _failed(level: DraftLevel) -> list[int]:
    """The rows that lack a title, a link, or the price that they seem to show."""
    rows = level.rows[:_CARDS_READ]
    columns = {name: values_of(level.fields[name], rows) for name in level.fields.keys() & _MAIN}
    return [
        n
        for n, row in enumerate(rows)
        if any(
            values[n] is None and (name != "price" or MONEY.search(element_text(row.node)))
            for name, values in columns.items()
        )
    ]


def _drafted(rows: list[Scope], studied: list[int], originals: Sequence[Element]) -> DraftLevel:
    level = DraftLevel(rows)
    cards = [level.rows[n] for n in studied]
    columns = columns_of(cards)
    link = link_field(cards)
    urls = values_of(link, cards) if link else [None] * len(cards)
    add_prices(level, cards, [originals[n] for n in studied])
    is_product = "price" in level.fields
    if title := find_title(columns, cards, urls, is_product):
        level.fields = {"title": written_field(title.paths)} | level.fields
        if title.has_rival:
            level.doubts.append("Two parts of a card look like its name. Check `title`.")
    elif is_product:
        level.doubts.append(
            'No part of a card looks like its name. Give one: --example title="..."'
        )
    known = [values_of(field, cards) for field in level.fields.values()]
    for name, written in labelled_fields(cards, level.rows, without_money=is_product).items():
        values = values_of({"label": written["label"]}, cards)
        if title and values == known[0] and title.paths[0].cost > _STABLE_COST:
            level.fields["title"] = written
        elif name not in level.fields and not _repeats(values, known):
            level.fields[column_name(name, level.fields)] = written
            known.append(values)
    fresh = (
        (name, column)
        for name, column in _named(columns, is_product)
        if level.fields.keys().isdisjoint((name, _plural(name)))
        and not _repeats(column.texts, known)
    )
    for name, column in islice(fresh, _COLUMNS_TRIED):
        if len(level.fields) < _MAX_FIELDS and _add_column(level, name, column, cards):
            known.append(column.texts)
    if link:
        level.fields[column_name("url", level.fields)] = link
    return level


def _varied(cards: Sequence[Scope]) -> list[int]:
    """The indexes of a sample with each way of showing a price, and of building a card."""
    by_prices: dict[Hashable, int] = {}
    by_parts: dict[Hashable, int] = {}
    for n, card in enumerate(cards):
        by_prices.setdefault(len(MONEY.findall(element_text(card.node))), n)
        by_parts.setdefault(frozenset(map(kind_of, card.node.iter("*"))), n)
    firsts = range(min(8, len(cards)))
    spread = range(0, len(cards), len(cards) // _CARDS_STUDIED + 1)
    wanted = [*firsts, *by_prices.values(), *islice(by_parts.values(), 24), *spread]
    return sorted(islice(dict.fromkeys(wanted), _CARDS_STUDIED))


def _named(columns: Sequence[Column], is_product: bool) -> Iterator[tuple[str, Column]]:
    """Attributes first. A column without a name has "", and is only for what is no product."""
    yield from ((name, c) for c in columns if c.attribute and (name := _attribute_name(c)))
    unnamed = 0
    for column in (c for c in columns if not c.attribute and _is_value(c, is_product)):
        name = _text_name(column, is_product)
        if len(set(column.filled)) < 2 and not (name == "stock" and column.coverage == 1):
            continue
        unnamed += not name
        if name or (not is_product and column.coverage >= 0.8 and unnamed <= _MAX_UNNAMED):
            yield name, column


def _attribute_name(column: Column) -> str:
    if column.attribute == "datetime":
        return "date"
    stated = column.first.get("itemprop", "") if column.attribute == "content" else column.attribute
    texts = column.filled
    is_position = all(len(t) < 9 and t.isdecimal() and int(t) <= len(texts) for t in texts)
    is_code = column.coverage >= 0.7 and len(set(texts)) > len(texts) / 2 and not is_position
    return next((name for name, code in _CODES.items() if is_code and code.fullmatch(stated)), "")


def _is_value(column: Column, is_product: bool) -> bool:
    element, loose = column.first, own_text(column.first)
    # Beside other values, a short text such as "by" or "Tags:" is their label.
    is_label = len(loose) < 15 and any(map(element_text, element.iterchildren("*")))
    around = (element, *element.iterancestors())
    is_unseen = any(box.tag in _CONTROLS or is_hidden_inline(box.get) for box in around)
    is_price = is_product and any(map(MONEY.search, column.filled))
    return bool(loose) and not (is_label or is_unseen or is_price)


def _text_name(column: Column, is_product: bool) -> str:
    stated = stated_name(column.first)
    if stated and stated != "date" and not (is_product and stated == "text"):
        return stated
    if all(map(is_date, column.filled)):
        return "date"
    return "" if is_product else class_noun(column.first)


def _repeats(texts: Sequence[str | None], known: Sequence[Sequence[Any]]) -> bool:
    """Whether a field has those texts already, perhaps whole or without their label."""

    def is_in(text: str, other: object) -> bool:
        if not isinstance(other, str):
            return False
        is_cut = ELLIPSIS.search(text) or len(text) > len(other) / 2
        is_part = bool(is_cut) and ELLIPSIS.sub("", text) in other
        return is_part or text.rpartition(": ")[2] == other

    least = 0.8 * sum(map(bool, texts))
    return any(
        sum(is_in(text, other) for text, other in zip(texts, values, strict=True) if text) > least
        for values in known
    )


def _add_column(level: DraftLevel, name: str, column: Column, cards: Sequence[Scope]) -> bool:
    paths = fit_selectors(column.paths(name), cards, column.texts, at_most=1, tries=15)
    if not paths or (paths[0].positional and column.coverage < 1):
        return False
    texts = values_of(paths[0].written, level.rows)
    options = type_options(list(filter(None, texts)), name, cards[0].document)
    lists = values_of(written_field(paths, many=True), cards)
    is_list = sum(len(set(found or ())) > 1 for found in lists) > len(cards) / 5
    if is_list and name and not options and name not in _CODES:
        options, name = {"many": True}, _plural(name)
    if texts.count(None) > 0.2 * len(texts):
        options["max_null"] = 1
    written = written_field(paths, **options)
    if rejects_any(written, level.rows):
        return False
    level.fields[column_name(name, level.fields)] = written
    return True


def _plural(name: str) -> str:
    return name if name.endswith("s") else f"{name[:-1]}ies" if name.endswith("y") else f"{name}s"
