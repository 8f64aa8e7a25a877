"""Turns the visible texts of a page or a card into candidates for its price."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, pairwise, takewhile
from typing import Any

from pipeline_assets.extract.html.style_rules import StyleRules, is_struck_inline
from pipeline_assets.extract.html.text import AnyElement
from pipeline_assets.extract.prices.amount_labels import read_labels
from pipeline_assets.extract.prices.entries import (
    AMONG_WORDS,
    CALLED,
    NAMED_LEVELS,
    PLAIN,
    Entry,
    touches,
)
from pipeline_assets.extract.prices.line_amounts import (
    Line,
    LineAmount,
    amounts_in,
    has_cents,
    normalised,
)
from pipeline_assets.extract.prices.options import weigh_options
from pipeline_assets.extract.prices.picker import Candidate
from pipeline_assets.extract.prices.reductions import mark_reductions, mark_savings
from pipeline_assets.extract.prices.roles import NO_ROLES, Roles, roles_before, roles_of_element
from pipeline_assets.extract.prices.vocabulary import ASIDES, RANGE, Role

_MAX_CANDIDATES = 24
_CALLED_A_PRICE = 2.0
_HINTED = frozenset({Role.FORMER, Role.NET, Role.RESTRICTED, Role.RECURRING})


def candidates_in(
    lines: Sequence[Line],
    outside: Collection[AnyElement],
    styles: StyleRules | None,
    locale: str | None,
    is_foreign: Callable[[Any], bool] = lambda _: False,
) -> list[Candidate]:
    """`outside` are the elements around the whole product, which say nothing about one amount.

    `is_foreign` tells the elements that belong to another product.
    """
    entries: list[Entry] = []
    lines = normalised(lines)
    for source in amounts_in(lines):
        if not (source.has_sign or _is_called_a_price(source, lines)) or is_foreign(source.element):
            continue
        boxes = chain([source.digits], source.digits.iterancestors())
        entry = Entry(source, list(takewhile(lambda box: box not in outside, boxes)), locale)
        if entry.candidate.amount != 0 and not (styles and any(map(styles.hides, entry.lineage))):
            entries.append(entry)
            if len(entries) == _MAX_CANDIDATES:
                break
    _place(entries, lines)
    _read_names(entries, styles)
    entries = _with_ranges_joined(_without_copies(entries))
    read_labels(entries, lines)
    for entry in entries:
        _weigh_words(entry)
    weigh_options(entries)
    mark_reductions(entries, lines)
    mark_savings([entry.candidate for entry in entries])
    return [entry.candidate for entry in entries]


def _is_called_a_price(number: LineAmount, lines: Sequence[Line]) -> bool:
    if Role.PRICE in roles_of_element(number.element):
        return True
    parent = number.element.getparent()
    if parent is not None and has_cents(number.text) and Role.PRICE in roles_of_element(parent):
        return True
    label = number.before.strip() or (lines[number.first - 1].text if number.first else "")
    return len(label) < 20 and label.endswith(":") and Role.PRICE in roles_before(label)


def _place(entries: list[Entry], lines: Sequence[Line]) -> None:
    for entry in entries:
        line = lines[entry.source.first]
        entry.candidate.position = line.distance + max(line.text.find(entry.source.text), 0)
    for previous, entry in pairwise(entries):
        left, right = previous.source, entry.source
        if left.last == right.first:
            entry.gap = right.before.strip()
        elif right.first - left.last <= 3:
            between = (line.text for line in lines[left.last + 1 : right.first])
            entry.gap = " ".join((left.after, *between, right.before)).strip()
        if touches(entry):
            entry.candidate.position = previous.candidate.position


def _without_copies(entries: list[Entry]) -> list[Entry]:
    """Shops repeat an amount for screen readers, between it and the words that follow."""
    kept = entries[:1]
    for entry in entries[1:]:
        first, copy = kept[-1].candidate, entry.candidate
        is_same = (first.amount, first.readings) == (copy.amount, copy.readings)
        if entry.gap == "" and is_same and (first.roles ^ copy.roles) <= PLAIN:
            first.roles |= copy.roles
            kept[-1].extend_over(entry)
        else:
            kept.append(entry)
    return kept


def _with_ranges_joined(entries: list[Entry]) -> list[Entry]:
    joined = entries[:1]
    for entry in entries[1:]:
        low, high = joined[-1].candidate, entry.candidate
        ends = [c.amount or next(iter(c.readings), 0) for c in (low, high)]
        if entry.gap and RANGE.fullmatch(entry.gap) and 0 < ends[0] < ends[1]:
            low.readings += tuple(filter(None, (low.amount, high.amount, *high.readings)))
            low.is_range, low.amount = low.amount is not None, None
            joined[-1].extend_over(entry)
        else:
            joined.append(entry)
    return joined


def _read_names(entries: list[Entry], styles: StyleRules | None) -> None:
    held: defaultdict[AnyElement, set[object]] = defaultdict(set)
    for entry in entries:
        for box in entry.lineage:
            held[box].add(entry.candidate.amount)
    for entry in entries:
        roles: set[Role] = set()
        holders = (level for level, box in enumerate(entry.lineage) if box == entry.source.element)
        inner = next(holders, 0)
        for level, box in enumerate(entry.lineage[: inner + NAMED_LEVELS]):
            names = roles_of_element(box)
            if len(held[box]) > 1:
                # The box of several amounts says only that they are prices, or that none is.
                names &= {Role.PRICE} if Role.PRICE in names else ASIDES
            elif level >= inner + NAMED_LEVELS - 1:
                names &= ASIDES | {Role.PRICE}
            else:
                names |= _hinted_roles(box)
            roles |= names
            if is_struck_inline(box) or (styles and styles.strikes(box)):
                roles.add(Role.FORMER)
        if Role.CURRENT in roles:
            roles.discard(Role.REGULAR)
        if Role.LISTED in roles:
            roles = roles - {Role.LISTED, Role.CURRENT} | {Role.REGULAR}
        entry.candidate.roles = frozenset(roles)


def _hinted_roles(box: AnyElement) -> Roles:
    """From a tooltip or a spoken label that is only words. A link's is its target's name."""
    hint = box.get("aria-label") or box.get("title", "")
    is_words = box.tag != "a" and hint.replace(" ", "").isalpha()
    return roles_before(hint) & _HINTED if is_words else NO_ROLES


def _weigh_words(entry: Entry) -> None:
    candidate = entry.candidate
    candidate.roles |= entry.label
    if Role.PRICE in candidate.roles or entry.label & {*CALLED, Role.GROSS, Role.NET}:
        candidate.weight *= _CALLED_A_PRICE
    if Role.WORDED in candidate.roles:
        candidate.weight *= AMONG_WORDS
