"""The text of a price element: cents in markup are joined on, and old prices left out."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import or_
from typing import NamedTuple

from pipeline_assets.extract.html.style_rules import STRUCK_TAGS
from pipeline_assets.extract.html.text import AnyElement, fold, texts_inside
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.prices.currencies import lookup_sign
from pipeline_assets.extract.prices.roles import name_words, roles_of_names
from pipeline_assets.extract.prices.vocabulary import Role

_SKIPPED_TAGS = frozenset({"script", "style", "template", *STRUCK_TAGS})
_BLOCK_TAGS = frozenset("br dd div dt li p td th tr".split())
_SKIPPED_STYLE = re.compile(r"line-through|display\s*:\s*none", re.IGNORECASE)
_CENTS_CLASS = re.compile(
    r"\b(?:cents?|centavos|dec|decimals?|fraction\w*|pence|penny|mantissa|sup|superscript)\b"
)
_SCREEN_READER_CLASS = re.compile(r"\b(?:sr only|screen ?reader|visually ?hidden|off ?screen)\b")
_DIGIT = re.compile(r"\d")
_TWO_DIGITS = re.compile(r"\d\d ?([^\d*/]{0,8}?) ?(?:[*/].*)?")
_LAST_NUMERAL = re.compile(r"\d[\d.,]*$")
_HAS_CENTS = re.compile(r"[.,]\d\d$")
_SPLIT_NUMBER = re.compile(r"\d \d\d(?!\d)")
_NUMERAL_REACH = 40


class _Style(NamedTuple):
    """How a stretch of text is shown. It holds for everything inside the element."""

    small: bool = False
    old: bool = False
    sr_only: bool = False


def is_struck_out(match: object) -> bool:
    return isinstance(match, Element) and _is_in_struck_tag(match)


def _is_in_struck_tag(element: AnyElement) -> bool:
    return element.tag in STRUCK_TAGS or any(True for _ in element.iterancestors(*STRUCK_TAGS))


def price_text(element: AnyElement) -> str:
    """Like `amount_text`, and empty for an element that is itself struck out."""
    return "" if _is_in_struck_tag(element) else amount_text(element)


def amount_text(element: AnyElement) -> str:
    """`$19<sup>99</sup>` as `$19.99`, without the old prices inside it."""
    if len(element) == 0:
        return fold(element.text or "")
    pieces = list(_pieces(element))
    # A class name is only a hint, so it never takes away the last price.
    current = [(text, style) for text, style in pieces if not style.old]
    if any(_DIGIT.search(text) for text, _ in current):
        pieces = current
    # A screen reader's copy of an amount is left out. Its labels, such as "Was", are kept.
    shown = _joined([p for p in pieces if not (p[1].sr_only and _DIGIT.search(p[0]))])
    if _DIGIT.search(shown) and not _SPLIT_NUMBER.search(shown):
        return shown
    sr_only = _joined([(text, style) for text, style in pieces if style.sr_only])
    return sr_only if _DIGIT.search(sr_only) else shown


def _pieces(root: AnyElement) -> Iterator[tuple[str, _Style]]:
    styles = [_Style()]
    if root.text:
        yield root.text, styles[-1]
    for node, text, depth_change in texts_inside(root, _is_skipped):
        if node.tag in _BLOCK_TAGS:
            yield " ", styles[-1]
        if depth_change < 0:
            styles.pop()
        elif depth_change:
            styles.append(_style_of(node, styles[-1]))
            text = " " if text is None else text
        if text:
            yield text, styles[-1]


def _is_skipped(node: AnyElement) -> bool:
    return (
        node.tag in _SKIPPED_TAGS
        or node.get("hidden") is not None
        or _SKIPPED_STYLE.search(node.get("style", "")) is not None
    )


def _style_of(node: AnyElement, outer: _Style) -> _Style:
    return _Style(*map(or_, outer, _declared_style(str(node.tag), node.get("class", ""))))


@lru_cache(maxsize=4096)
def _declared_style(tag: str, classes: str) -> _Style:
    words = name_words(classes)
    return _Style(
        small=tag in ("sup", "small") or bool(_CENTS_CLASS.search(words)),
        old=not roles_of_names(classes).isdisjoint((Role.FORMER, Role.LISTED)),
        sr_only=bool(_SCREEN_READER_CLASS.search(words)),
    )


def is_small(element: AnyElement) -> bool:
    """Whether it is raised, or named as cents."""
    return _declared_style(str(element.tag), element.get("class", "")).small


def joined_text(parts: Iterable[tuple[str, AnyElement]]) -> str:
    """One amount from the texts of its parts, each with the element that holds it."""
    return _joined([(text, _Style(is_small(holder))) for text, holder in parts])


def _joined(pieces: list[tuple[str, _Style]]) -> str:
    parts: list[str] = []
    # The end of the text so far, and the white space that is held back after it.
    tail = gap = ""
    for text, style in pieces:
        words = fold(text)
        if text[:1].isspace() or style.sr_only:
            gap = " "
        if not words:
            continue
        numeral = _LAST_NUMERAL.search(tail)
        part = _after_numeral(numeral[0], gap, words, style.small) if numeral else gap + words
        parts.append(part)
        tail = (tail + part)[-_NUMERAL_REACH:]
        gap = " " if text[-1].isspace() or style.sr_only else ""
    return "".join(parts).strip()


def _after_numeral(numeral: str, gap: str, words: str, is_small: bool) -> str:
    """The next piece as the number's cents, or else spaced so that their digits do not merge."""
    if _HAS_CENTS.search(numeral):
        if is_small and words.isdecimal():
            return ""  # a footnote mark
    elif numeral[-1] in ".,":
        return words if _is_cents(words) else gap + words
    elif is_small and _is_cents(words):
        return ("," if "." in numeral else ".") + words
    elif words in (".", ",") or (words[0] in ".," and _is_cents(words[1:])):
        return words
    return f" {words}" if words[0].isdecimal() else gap + words


def _is_cents(words: str) -> bool:
    match = _TWO_DIGITS.fullmatch(words)
    return match is not None and (not match[1] or lookup_sign(match[1], None) is not None)
