"""Turns the visible texts of a page or a card into candidates for its price."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice, pairwise, permutations, takewhile
from typing import Any

from pipeline_assets.extract.html.style_rules import StyleRules, is_struck_inline
from pipeline_assets.extract.html.text import BLOCK_TAGS, AnyElement
from pipeline_assets.extract.prices.line_amounts import (
    Line,
    LineAmount,
    amounts_in,
    normalised,
    read_amount,
)
from pipeline_assets.extract.prices.picker import Candidate, is_plus_tax
from pipeline_assets.extract.prices.roles import (
    NO_ROLES,
    Roles,
    roles_after,
    roles_before,
    roles_of_element,
)
from pipeline_assets.extract.prices.vocabulary import ASIDES, RANGE, Role

_MAX_CANDIDATES = 24
_NAMED_LEVELS = 4
_MAX_LABEL_LENGTH = 45
_CALLED_A_PRICE = 2.0
_AMONG_WORDS = 0.45
_UNSELECTED = 0.2
_ONE_OF_SEVERAL = 0.5
_CALLED = frozenset({Role.PRICE, Role.CURRENT, Role.REGULAR})
_UNKNOWN = frozenset({Role.WORDED, Role.QUALIFIED})
_PLAIN = _CALLED | {Role.NEUTRAL, Role.GROSS, *_UNKNOWN}
_NOTES = frozenset({Role.NET, Role.GROSS, Role.UNIT, Role.RECURRING, Role.RESTRICTED})
_OPTION_TAGS = frozenset({"a", "button", "label"})
_TITLE_TAGS = frozenset("a h1 h2 h3 h4".split())
_PERCENTAGE = re.compile(r"(\d\d?)(?:[.,]\d+)? ?%")
_SENTENCE = re.compile(r" ?(?:[^\W\d][\w'’]*[ =]+){2}[^\W\d]")
_BADGE = re.compile(r"\W*(?:\d\d? ?%\W*(?:\w+\W*)?)?")
_SELECTED_CLASS = re.compile(r"(?<![a-z])(?<!not-)(?:selected|active|checked)(?![a-z])")


class _Entry:
    """A candidate, with where it stands in the text and in the tree."""

    def __init__(self, source: LineAmount, lineage: list[AnyElement], locale: str | None) -> None:
        self.source = source
        self.lineage = lineage
        amount, currency, options = read_amount(source, locale)
        self.candidate = Candidate(amount, currency, element=source.element, readings=options)
        self.candidate.shape = tuple(map(_kind, lineage[:_NAMED_LEVELS]))
        self.label = NO_ROLES
        # The button, label or link that it stands on.
        self.option = next((box for box in lineage[:3] if box.tag in _OPTION_TAGS), None)
        # The text from the previous amount to this one, if they are close.
        self.gap: str | None = None

    def extend_over(self, later: "_Entry") -> None:
        self.source = self.source._replace(last=later.source.last, after=later.source.after)


def _kind(box: AnyElement) -> tuple[object, ...]:
    """Later class names tell the rows of one list apart: `item first`, `item odd`."""
    return box.tag, *box.get("class", "").split()[:1]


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
    entries: list[_Entry] = []
    lines = normalised(lines)
    for source in amounts_in(lines):
        if not (source.has_sign or _is_called_a_price(source, lines)) or is_foreign(source.element):
            continue
        boxes = chain([source.digits], source.digits.iterancestors())
        entry = _Entry(source, list(takewhile(lambda box: box not in outside, boxes)), locale)
        if entry.candidate.amount != 0 and not (styles and any(map(styles.hides, entry.lineage))):
            entries.append(entry)
            if len(entries) == _MAX_CANDIDATES:
                break
    _place(entries, lines)
    _read_names(entries, styles)
    entries = _with_ranges_joined(_without_copies(entries))
    _read_labels(entries, lines)
    for entry in entries:
        _weigh_words(entry)
    _weigh_options(entries)
    _mark_reductions(entries, lines)
    _mark_savings([entry.candidate for entry in entries])
    return [entry.candidate for entry in entries]


def _is_called_a_price(number: LineAmount, lines: Sequence[Line]) -> bool:
    if Role.PRICE in roles_of_element(number.element):
        return True
    label = number.before.strip() or (lines[number.first - 1].text if number.first else "")
    return len(label) < 20 and label.endswith(":") and Role.PRICE in roles_before(label)


def _place(entries: list[_Entry], lines: Sequence[Line]) -> None:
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
        if _touches(entry):
            entry.candidate.position = previous.candidate.position


def _touches(entry: _Entry) -> bool:
    """Whether at most punctuation or a percentage is between it and the previous amount."""
    return entry.gap is not None and _BADGE.fullmatch(entry.gap) is not None


def _without_copies(entries: list[_Entry]) -> list[_Entry]:
    """Shops repeat an amount for screen readers, between it and the words that follow."""
    kept = entries[:1]
    for entry in entries[1:]:
        first, copy = kept[-1].candidate, entry.candidate
        is_same = (first.amount, first.readings) == (copy.amount, copy.readings)
        if entry.gap == "" and is_same and (first.roles ^ copy.roles) <= _PLAIN:
            first.roles |= copy.roles
            kept[-1].extend_over(entry)
        else:
            kept.append(entry)
    return kept


def _with_ranges_joined(entries: list[_Entry]) -> list[_Entry]:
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


def _read_labels(entries: list[_Entry], lines: Sequence[Line]) -> None:
    # The first line that no amount has taken, and what the last amount left of its own line.
    free, left_over = 0, ""
    for order, entry in enumerate(entries):
        source = entry.source
        shares_line = order > 0 and entries[order - 1].source.last == source.first
        own = left_over if shares_line else source.before
        before = roles_before(own) if shares_line else _label(source, lines, free)
        later = entries[order + 1] if order + 1 < len(entries) else None
        limit = later.source.first if later else len(lines)
        following = _following(entry, later, lines, limit)
        words = " ".join(filter(None, (source.after, *following)))
        is_between = limit < len(lines) and limit <= source.last + len(following) + 1
        is_between = is_between and _block(lines[limit].element) == _block(source.element)
        after, rest = roles_after(words, before, is_between)
        left_over = rest if limit == source.last else ""
        free = source.last + 1
        if after and len(rest) < len(" ".join(following)):
            free += 1 + (len(rest) < len(" ".join(following[1:])))
        entry.label = before | after
        if not (after or is_between or limit == source.last) and _SENTENCE.match(rest):
            entry.candidate.weight *= _AMONG_WORDS
        if own.endswith(("-", "–", "−")) and not own[-2:-1].isalpha():
            entry.label |= {Role.NO_PRICE}
        elif order and _touches(entry) and not before - {Role.NEUTRAL}:
            entry.label |= entries[order - 1].label & _CALLED
        is_remark = entry.gap is not None or Role.UNIT in entry.label or "/" in source.after
        if is_remark and (entry.gap or own or lines[source.first - 1].text).endswith("("):
            entry.label |= {Role.CONVERTED}


def _label(source: LineAmount, lines: Sequence[Line], free: int) -> Roles:
    """The roles from the words before an amount, in its own block or else just above it."""
    words, index = [source.before], source.first - 1
    block = _block(source.element)
    while index >= max(free, source.first - 3) and _is_inline_label(lines[index], block):
        words.insert(0, lines[index].text)
        index -= 1
    roles = roles_before(" ".join(words).strip())
    if any(words) and index > free and _is_link_in_a_sentence(lines, index, block):
        return roles | {Role.WORDED}
    if roles or index < free or len(lines[index].text) > _MAX_LABEL_LENGTH:
        return roles
    text, element, _ = lines[index]
    if _is_title(element):
        return NO_ROLES
    roles = roles_before(text)
    # Another block is a label only if it is written as one.
    if text.endswith((":", "：")) or _block(element).tag in ("th", "td", "dt"):
        return roles - {Role.WORDED}
    return NO_ROLES if Role.WORDED in roles else roles - {Role.NO_PRICE, Role.EXTRA}


def _is_link_in_a_sentence(lines: Sequence[Line], index: int, block: AnyElement) -> bool:
    """As in "Also in <a>blue</a> for $5"."""
    return lines[index].element.tag == "a" and _is_inline_label(lines[index - 1], block)


def _is_inline_label(line: Line, block: AnyElement) -> bool:
    is_short = len(line.text) <= 2 * _MAX_LABEL_LENGTH
    return is_short and _block(line.element) == block and not _is_title(line.element)


def _is_title(element: AnyElement) -> bool:
    return any(box.tag == "h1" for box in (element, *islice(element.iterancestors(), 2))) or (
        element.tag in _TITLE_TAGS and Role.WORDED in roles_before(element.text or "")
    )


def _following(entry: _Entry, later: _Entry | None, lines: Sequence[Line], limit: int) -> list[str]:
    """The texts after an amount that may qualify it: in its own block, or a short note below."""
    source, block = entry.source, _block(entry.source.element)
    ahead = lines[source.last + 1 : min(source.last + 3, limit)]
    texts = [line.text for line in takewhile(lambda line: _block(line.element) == block, ahead)]
    if texts or source.after or not ahead:
        return texts
    note = roles_after(ahead[0].text)[0]
    is_label = later is not None and len(ahead) == 1 and _labels(ahead[0], note, entry, later)
    return [ahead[0].text] if note and note <= _NOTES and not is_label else []


def _labels(line: Line, note: Roles, above: _Entry, below: _Entry) -> bool:
    """Whether a line between two amounts is about the lower one on the page."""
    if _block(line.element) == _block(below.source.element):
        return True
    first, second = above.candidate.amount, below.candidate.amount
    if not (first and second) or Role.UNIT in note:
        return False
    # Only the price with tax is the higher of two.
    return (second > first) == (Role.GROSS in note)


def _block(element: AnyElement) -> AnyElement:
    if element.tag in BLOCK_TAGS:
        return element
    return next((box for box in element.iterancestors() if box.tag in BLOCK_TAGS), element)


def _read_names(entries: list[_Entry], styles: StyleRules | None) -> None:
    held: defaultdict[AnyElement, set[object]] = defaultdict(set)
    for entry in entries:
        for box in entry.lineage:
            held[box].add(entry.candidate.amount)
    for entry in entries:
        roles: set[Role] = set()
        inner = (
            entry.lineage.index(entry.source.element)
            if entry.source.element in entry.lineage
            else 0
        )
        for level, box in enumerate(entry.lineage[: inner + _NAMED_LEVELS]):
            names = roles_of_element(box)
            if len(held[box]) > 1:
                # The box of several amounts says only that they are prices, or that none is.
                names &= {Role.PRICE} if Role.PRICE in names else ASIDES
            elif level >= inner + _NAMED_LEVELS - 1:
                names &= ASIDES | {Role.PRICE}
            roles |= names
            if is_struck_inline(box) or (styles and styles.strikes(box)):
                roles.add(Role.FORMER)
        if Role.CURRENT in roles:
            roles.discard(Role.REGULAR)
        if Role.LISTED in roles:
            roles = roles - {Role.LISTED, Role.CURRENT} | {Role.REGULAR}
        entry.candidate.roles = frozenset(roles)


def _weigh_words(entry: _Entry) -> None:
    candidate = entry.candidate
    candidate.roles |= entry.label
    if Role.PRICE in candidate.roles or entry.label & {*_CALLED, Role.GROSS, Role.NET}:
        candidate.weight *= _CALLED_A_PRICE
    if Role.WORDED in candidate.roles:
        candidate.weight *= _AMONG_WORDS


def _weigh_options(entries: list[_Entry]) -> None:
    """A box to tick holds an add-on. Of the prices of several options, the selected one counts."""
    chosen: list[AnyElement] = []
    for entry in entries:
        for box in entry.lineage[:_NAMED_LEVELS]:
            control = _control(box)
            if control is not None and control.get("type") == "checkbox":
                entry.candidate.roles |= {Role.EXTRA}
            elif is_selected(box) or (control is not None and control.get("checked") is not None):
                chosen.append(box)
    for options in _option_lists(entries):
        for entry in options:
            if not any(box in chosen for box in entry.lineage):
                entry.candidate.weight *= _ONE_OF_SEVERAL
    for box in chosen:
        rivals = {*box.itersiblings(str(box.tag)), *box.itersiblings(str(box.tag), preceding=True)}
        others = [entry for entry in entries if not rivals.isdisjoint(entry.lineage)]
        for entry in entries if others else ():
            if entry in others:
                entry.candidate.weight *= _UNSELECTED
            elif box in entry.lineage and Role.WORDED in entry.candidate.roles:
                entry.candidate.roles -= {Role.WORDED}
                entry.candidate.weight /= _AMONG_WORDS


def _option_lists(entries: list[_Entry]) -> list[list[_Entry]]:
    """The amounts on buttons, labels or links that stand side by side."""
    lists: defaultdict[object, dict[AnyElement, _Entry]] = defaultdict(dict)
    for entry in entries:
        if (option := entry.option) is not None and entry.candidate.roles <= _PLAIN:
            lists[option.getparent(), option.tag].setdefault(option, entry)
    return [list(options.values()) for options in lists.values() if len(options) > 1]


def _control(box: AnyElement) -> "AnyElement | None":
    """The input that a label or a short row belongs to."""
    if box.tag != "label":
        return box[0] if 0 < len(box) <= 4 and box[0].tag == "input" else None
    inputs = chain(box.iter("input"), islice(box.itersiblings(preceding=True), 1))
    return next((control for control in inputs if control.tag == "input"), None)


def is_selected(box: AnyElement) -> bool:
    states = map(box.get, ("aria-current", "aria-selected", "aria-checked", "aria-pressed"))
    return "true" in states or _SELECTED_CLASS.search(box.get("class", "").lower()) is not None


def _mark_reductions(entries: list[_Entry], lines: Sequence[Line]) -> None:
    """Of two prices side by side, the higher is the former one, though only a style may say so."""
    for previous, entry in pairwise(entries):
        left, right = previous.candidate, entry.candidate
        if entry.gap is None or not left.amount or not right.amount or left.amount == right.amount:
            continue
        if None not in (previous.option, entry.option) and previous.option != entry.option:
            continue
        low, high = (left, right) if left.amount < right.amount else (right, left)
        assert low.amount and high.amount
        if low.currency != high.currency or not low.roles <= _PLAIN:
            continue
        cut = 100 * (1 - low.amount / high.amount)
        if Role.FORMER in high.roles and Role.PRICE not in low.roles and cut < 50:
            low.roles |= {Role.PRICE}
            low.weight = max(low.weight, 1.0)
        if not high.roles <= _PLAIN:
            continue
        if Role.GROSS in high.roles - low.roles and is_plus_tax(low.amount, high.amount):
            low.roles |= {Role.NET}
            continue
        if Role.CURRENT in high.roles - low.roles or low.roles & _UNKNOWN:
            continue
        around = lines[max(previous.source.first - 1, 0) : entry.source.last + 3]
        percentages = _PERCENTAGE.findall(" ".join(line.text for line in around))
        adds_up = any(abs(cut - int(percentage)) <= 1 for percentage in percentages)
        # After a price, a far smaller amount is more likely the saving.
        is_plausible = _touches(entry) and cut < (50 if low is right else 75)
        if adds_up or is_plausible or Role.CURRENT in low.roles - high.roles:
            high.roles |= {Role.FORMER}
            low.weight = max(low.weight, high.weight)


def _mark_savings(candidates: list[Candidate]) -> None:
    """Where one price less a stated saving is another, the first is the former price."""
    savings = {c.amount for c in candidates if Role.NO_PRICE in c.roles}
    prices = [c for c in candidates if c.roles <= _PLAIN] if savings else []
    for high, low in permutations(prices, 2):
        adds_up = high.amount and low.amount and high.amount - low.amount in savings
        # The lower may be what a coupon would leave.
        if adds_up and Role.WORDED not in low.roles and Role.CURRENT not in high.roles - low.roles:
            high.roles |= {Role.FORMER}
