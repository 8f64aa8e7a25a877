"""The fields of a list's cards: title, price, link, and whatever else varies between them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from pipeline_assets.authoring.css_steps import is_meaningful
from pipeline_assets.authoring.new.card_prices import price_field
from pipeline_assets.authoring.new.column_names import column_name, type_options
from pipeline_assets.authoring.new.common_selector import ELLIPSIS, common_path, untruncated
from pipeline_assets.authoring.new.draft import YamlValue, slot_of, values_of, written_field
from pipeline_assets.authoring.repair.element_fingerprint import matches_of
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.labels import label_of
from pipeline_assets.extract.prices.vocabulary import MONEY
from pipeline_assets.extract.selectors import Scope

_MAX_FIELDS = 12
_HEADINGS = ("h1", "h2", "h3", "h4", "h5")
_NOT_CONTENT = ("script", "style", "button", "option", "label", "svg", "noscript", "form")
_STOCK = re.compile(r"stock|availab", re.IGNORECASE)


def card_fields(cards: Sequence[Scope], headers: Sequence[str]) -> dict[str, YamlValue]:
    """Draft the fields. `headers` name the cells, if the cards are a table's rows."""
    by_size = sorted(cards, key=lambda card: sum(1 for _ in card.node.iter()))
    typical, fullest = by_size[len(by_size) // 2], by_size[-1]
    fields: dict[str, YamlValue] = {}
    title = None if headers else _title(typical.node)
    if title is not None and (path := common_path(title, typical, cards)):
        fields["title"] = untruncated(path, cards).written
    if not headers and (price := price_field(cards)):
        fields["price"] = price
    for card in (typical, fullest):
        for element, name in _texts(card.node, headers):
            is_price = "price" in fields and MONEY.search(element_text(element))
            if len(fields) < _MAX_FIELDS and not is_price and not _is_taken(element, card, fields):
                fields |= _column(name, element, card, cards, fields)
    if link := link_path(cards, typical):
        fields[column_name("url", fields)] = written_field([link], type="url")
    return fields


def link_path(cards: Sequence[Scope], card: Scope) -> SelectorPath | None:
    """The link to each card's own page."""
    links = [a for a in card.node.iter("a") if not a.get("href", "#").startswith(("#", "java"))]
    counts = Counter(link.get("href") for link in links)
    title = _title(card.node)
    near_title = [] if title is None else [*title.iter("a"), *title.iterancestors("a")]
    for link in sorted(links, key=lambda a: (a not in near_title, -counts[a.get("href")]))[:4]:
        if path := common_path(link, card, cards, "href"):
            urls = values_of(written_field([path], type="url"), cards)
            different = len({element_text(other.node) for other in cards})
            is_detail = link in near_title or len(set(urls)) >= different
            if is_detail and urls.count(None) <= len(urls) / 20 and len(set(urls)) > different / 2:
                return path
    return None


def _title(card: Element) -> Element | None:
    named = (e for e in card.iter("*") if re.search("title|name", _name(e)) and len(e) < 2)
    links = (a for a in card.iterdescendants("a") if len(card.findall(".//a")) < 3 and not len(a))
    for element in (*card.iter(*_HEADINGS), *named):
        if element_text(element) and not MONEY.fullmatch(element_text(element)):
            return element
    has_price = MONEY.search(element_text(card))
    return max(links, key=lambda link: len(element_text(link)), default=None) if has_price else None


def _texts(card: Element, headers: Sequence[str]) -> Iterator[tuple[Element, str]]:
    if headers:
        yield from zip(card.iterchildren("td", "th"), headers, strict=False)
        return
    for element in card.iterdescendants("*"):
        loose = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
        # Beside other values, a short text such as "by" or "Tags:" is their label.
        is_label = len(loose) < 15 and any(map(element_text, element.iterchildren("*")))
        is_content = next(element.iterancestors(*_NOT_CONTENT), None) is None
        if loose and not is_label and is_content and element.tag not in _NOT_CONTENT:
            yield element, _name(element)


def _name(element: Element) -> str:
    label = label_of(element)
    if label and (label.text.endswith(":") or label.element.tag in ("dt", "th")):
        return label.text
    names = [name for name in element.get("class", "").split() if is_meaningful(name)]
    stated = element.get("itemprop") or element.get("data-testid") or next(reversed(names), "")
    return stated.rpartition("__")[2] or ("date" if element.tag == "time" else "")


def _is_taken(element: Element, card: Scope, fields: dict[str, YamlValue]) -> bool:
    for ref in map(slot_of, fields.values()):
        [matches] = matches_of(ref.selectors, [card])
        if any(match is element or match in element.iterancestors() for match in matches):
            return True
    return False


def _column(
    name: str, element: Element, card: Scope, cards: Sequence[Scope], fields: dict[str, YamlValue]
) -> dict[str, YamlValue]:
    if not (path := common_path(element, card, cards)):
        return {}
    if element.tag == "time" and element.get("datetime"):
        path = path.of_attribute("datetime")
    values = values_of(path.written, cards)
    texts = [value for value in values if value is not None]
    is_sparse = len(texts) < 0.8 * len(cards)
    varies = len(set(texts)) > 1 or _STOCK.search(name) or element.tag == "td"
    is_repeat = any(_repeats(values, values_of(known, cards)) for known in fields.values())
    if not texts or not varies or is_repeat or (is_sparse and not name):
        return {}
    options = type_options(texts)
    several = sum(len(matches) > 1 for matches in matches_of([path.selector], cards))
    if several > len(cards) / 5 and options.get("type") != "price":
        options["many"] = True
        name += "s" * (bool(name) and not name.endswith("s"))
    options |= {"max_null": 1} if is_sparse else {}
    return {column_name(name, fields): written_field([path], **options)}


def _repeats(values: list[Any], known: list[Any]) -> bool:
    both = zip(values, known, strict=True)
    return all(value in (None, other) or ELLIPSIS.search(value) for value, other in both)
