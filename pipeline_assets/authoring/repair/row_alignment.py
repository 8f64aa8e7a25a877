"""Pairs today's rows with the good day's, without any selector.

A redesign changes a row's markup but keeps its tokens: the texts and links that it contains.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from typing import Any, NamedTuple

from pipeline_assets.extract.html.text import element_text, fold
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

Tokens = Set[Hashable]


class Pair(NamedTuple):
    """One row, or one page, on the good day and today."""

    old: Scope
    new: Scope


def root_of(scope: Scope) -> Any:
    """The element or JSON value that a selector starts from."""
    return scope.json if scope.is_json else scope.element


def tokens_of(node: Any) -> set[str]:
    if not isinstance(node, Element):
        return set(_leaves(node))
    return {token for element in node.iter("*") for token in direct_tokens(element)}


def direct_tokens(element: Element) -> Iterator[str]:
    texts = [element.text, *(child.tail for child in element)]
    texts += map(element.get, ("href", "src", "title", "alt", "content"))
    return filter(None, (fold(text) for text in texts if text))


def significant_digits(text: str) -> str:
    """The same for an amount however it is written: 1.299,00 and 1299 give 1299."""
    return re.sub("[^0-9]", "", text).strip("0")


def numbers_in(node: Any) -> set[str]:
    text = element_text(node) if isinstance(node, Element) else " ".join(_leaves(node))
    return {*map(significant_digits, re.findall(r"[0-9][0-9.,]*", text))}


def short_texts(root: Element, longest: int) -> dict[Element, str]:
    """The text of each element that has some, up to that length, the innermost first."""
    texts: dict[Element, str] = {}
    # Measured from the leaves up: joining every container's text would take quadratic time.
    sizes: dict[Element, int] = {}
    for element in reversed(list(root.iter("*"))):
        if element.tag in ("script", "style", "template"):
            continue
        pieces = (element.text, *(child.tail for child in element))
        sizes[element] = sum(len(fold(piece)) for piece in pieces if piece)
        sizes[element] += sum(sizes.get(child, 0) for child in element)
        if 0 < sizes[element] <= longest:
            is_wrapper = len(element) == 1 and sizes.get(element[0]) == sizes[element]
            texts[element] = texts[element[0]] if is_wrapper else element_text(element)
    return texts


def unique_tokens(rows: Sequence[Tokens]) -> dict[Hashable, int]:
    """The tokens that exactly one row has, each with that row's index."""
    counts = Counter(token for row in rows for token in row)
    return {token: n for n, row in enumerate(rows) for token in row if counts[token] == 1}


def align(old: Sequence[Tokens], new: Sequence[Tokens]) -> list[tuple[int, int]]:
    """Positions of the rows that are each other's best match, by the length of what they share."""
    shared: Counter[tuple[int, int]] = Counter()
    old_tokens = unique_tokens(old)
    for token, position in unique_tokens(new).items():
        if token in old_tokens:
            shared[old_tokens[token], position] += len(str(token))
    row_weight: Counter[int] = Counter()
    for token, position in old_tokens.items():
        row_weight[position] += len(str(token))
    matches: dict[int, int] = {}
    taken: set[int] = set()
    for (before, now), weight in sorted(shared.items(), key=lambda item: (-item[1], item[0])):
        # Two unrelated rows may share a price, but little else.
        if before not in matches and now not in taken and weight >= min(row_weight[before] / 4, 12):
            matches[before] = now
            taken.add(now)
    return sorted(matches.items())


def paired(old: Sequence[Scope], new: Sequence[Scope]) -> list[Pair]:
    old_tokens, new_tokens = ([tokens_of(root_of(scope)) for scope in rows] for rows in (old, new))
    return [Pair(old[before], new[now]) for before, now in align(old_tokens, new_tokens)]


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield fold(str(value))
