"""Gives each amount the roles of the words before and after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from pipeline_assets.extract.html.text import (
    BLOCK_TAGS,
    AnyElement,
    element_text,
    self_and_ancestors,
)
from pipeline_assets.extract.prices.entries import AMONG_WORDS, CALLED, Entry, touches
from pipeline_assets.extract.prices.line_amounts import Line, LineAmount
from pipeline_assets.extract.prices.roles import NO_ROLES, Roles, roles_after, roles_before
from pipeline_assets.extract.prices.vocabulary import Role

_MAX_LABEL_LENGTH = 45
_NOTES = frozenset({Role.NET, Role.GROSS, Role.UNIT, Role.RECURRING, Role.RESTRICTED})
_TITLE_TAGS = frozenset("a h1 h2 h3 h4".split())
_SENTENCE = re.compile(r" ?(?:[^\W\d][\w'’]*[ =]+){2}[^\W\d]")


def read_labels(entries: list[Entry], lines: Sequence[Line]) -> None:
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
            entry.candidate.weight *= AMONG_WORDS
        if own.endswith(("-", "–", "−")) and not own[-2:-1].isalpha():
            entry.label |= {Role.NO_PRICE}
        elif order and touches(entry) and not before - {Role.NEUTRAL}:
            entry.label |= entries[order - 1].label & CALLED
        is_remark = entry.gap is not None and Role.GROSS not in entry.label
        is_remark = is_remark or Role.UNIT in entry.label or "/" in source.after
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
    if not roles and (header := _column_header(block)):
        is_in_row = index >= free and _block(lines[index].element).getparent() == block.getparent()
        beside = roles_before(lines[index].text) if is_in_row else NO_ROLES
        return (roles_before(header) | beside) - {Role.WORDED}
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


def _column_header(cell: AnyElement) -> str:
    """The text above a cell in the table's first row, if that is all headers."""
    if cell.tag != "td" or (row := cell.getparent()) is None or row.tag != "tr":
        return ""
    tables = (box for box in self_and_ancestors(row, 2) if box.tag == "table")
    rows: Iterator[AnyElement] = next(tables, row).iter("tr")
    headers = next(rows)
    if len(headers) != len(row) or any(header.tag != "th" for header in headers):
        return ""
    return element_text(headers[sum(1 for _ in cell.itersiblings(preceding=True))])


def _is_link_in_a_sentence(lines: Sequence[Line], index: int, block: AnyElement) -> bool:
    """As in "Also in <a>blue</a> for $5"."""
    return lines[index].element.tag == "a" and _is_inline_label(lines[index - 1], block)


def _is_inline_label(line: Line, block: AnyElement) -> bool:
    is_short = len(line.text) <= 2 * _MAX_LABEL_LENGTH
    return is_short and _block(line.element) == block and not _is_title(line.element)


def _is_title(element: AnyElement) -> bool:
    return any(box.tag == "h1" for box in self_and_ancestors(element, 2)) or (
        element.tag in _TITLE_TAGS and Role.WORDED in roles_before(element.text or "")
    )


def _following(entry: Entry, later: Entry | None, lines: Sequence[Line], limit: int) -> list[str]:
    """The texts after an amount that may qualify it: in its own block, or a short note below."""
    source, block = entry.source, _block(entry.source.element)
    ahead = lines[source.last + 1 : min(source.last + 3, limit)]
    texts = [line.text for line in takewhile(lambda line: _block(line.element) == block, ahead)]
    if texts or source.after or not ahead:
        return texts
    note = roles_after(ahead[0].text)[0]
    is_label = later is not None and len(ahead) == 1 and _is_label_of(ahead[0], note, entry, later)
    return [ahead[0].text] if note and note <= _NOTES and not is_label else []


def _is_label_of(line: Line, note: Roles, above: Entry, below: Entry) -> bool:
    """Whether a line between two amounts is the label of the second."""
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
