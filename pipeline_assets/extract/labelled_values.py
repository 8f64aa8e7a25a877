"""`{label: TEXT}`: the value beside a label, in a table, a definition list or running text."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile, zip_longest
from typing import Any

from pipeline_assets.extract.html.text import BLOCK_TAGS, element_text, fold
from pipeline_assets.extract.html.tree import Element

# From the surest way of writing a label to the least sure. Only the best on a page counts.
_IN_TABLE, _WITH_COLON, _SIDE_BY_SIDE, _IN_SIDEBAR = range(4)
_NO_LABELS = frozenset("a button nav option script select style template title".split())
# They set the direction of text, and cannot be seen.
_MARKS = "\u200e\u200f"
# After a label, with the icons that open its explanation.
_PADDING = f" *{_MARKS}ⓘℹ🛈?"
_COLON = "[:：]"
_LETTER = r"[^\W\d]"
# After a colon, three words that no further colon follows are a subtitle, as in a film's name.
_NO_SUBTITLE = r"(?!(?: [^\s:：]++){3}[^:：\n]*+(?![:：]))"
_ENDS = (
    r"\s[|•·]\s|[\t\n]",
    # The next label, after punctuation or as one word.
    rf"[.,;]\s+(?={_LETTER}(?:{_LETTER}|[ .()-]){{0,30}}{_COLON}\s)",
    rf"[\s;](?=[A-Z][a-z]{{2,20}}{_COLON}(?![\s/]))",
    rf"\s(?={_LETTER}(?:{_LETTER}|[.-]){{1,30}}{_COLON}(?=\s){_NO_SUBTITLE})",
    # The end of a sentence, but not of "Dr".
    r"(?<=[\w)]{2})(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})\.\s+(?=[A-Z][a-z]+ [a-z])",
)
_VALUE_END = re.compile("|".join(_ENDS))
_MAX_CELLS = 100
_Ranked = Iterator[tuple[int, Any]]


class LabelSearch:
    def __init__(self, label: str) -> None:
        words = label.strip().rstrip(":：").split()
        name = r"[^\S\t\n]+".join(map(re.escape, words))
        self._mention = re.compile(re.escape(max(words, key=len)), re.IGNORECASE)
        self._alone = re.compile(rf"{name}[.{_PADDING}]*+({_COLON})?[{_PADDING}]*", re.IGNORECASE)
        # After a word, it would be the end of another label: "Net weight".
        self._in_text = re.compile(
            rf"(?:^|[\t\n|•·(]|[.,;!?]\s|(?<=\d)\s|{_COLON}\s(?:\S+ ){{1,4}}?(?=(?-i:[A-Z])))"
            rf"[^\S\t\n]*+{name}\.? ?(?:(?P<colon>{_COLON})\t*|\t+| (?=[#$€£]?\d))",
            re.IGNORECASE,
        )

    def in_markup(self, root: Element) -> list[Any]:
        """Elements, or strings from running text."""
        return _best(
            (rank + _IN_SIDEBAR * _is_in_sidebar(node), value)
            for node in root.iter()
            for rank, value in self._at(node, root)
        )

    def in_text(self, text: str) -> list[Any]:
        """In lines whose cells are separated by tabs."""
        values = ((rank, _cut(rest)) for rank, rest, _ in self._mentions(text))
        return _best((rank, value) for rank, value in values if not _has_colon(value))

    def _at(self, node: Element, root: Element) -> _Ranked:
        if node.text and self._mention.search(node.text) and _may_hold_label(node):
            box = node
            # A label may be split by inline tags.
            while not (alone := self._alone.fullmatch(_short_text(box))) and not _is_block(box):
                if box is root or (box := _parent(box)) is box:
                    break
            if alone:
                yield from self._beside(box, root)
            else:
                yield from self._in_flow(node.text, next(iter(node), None))
        is_mentioned = node.tail and node is not root and self._mention.search(node.tail)
        if is_mentioned and _may_hold_label(_parent(node)):
            yield from self._in_flow(node.tail or "", node.getnext())

    def _beside(self, label: Element, root: Element) -> _Ranked:
        while label is not root and label.tag not in ("th", "td", "dt"):
            if not self._alone.fullmatch(_short_text(parent := _parent(label))):
                break
            label = parent
        if label is root:
            return
        has_colon = _has_colon(element_text(label))
        if label.tag in ("th", "td"):
            yield from _in_table(label, has_colon)
        elif label.tag == "dt":
            below = label.itersiblings("dt", "dd")
            yield from ((_IN_TABLE, dd) for dd in takewhile(lambda e: e.tag == "dd", below))
        else:
            after = (label.tail or "").lstrip()
            value = _following(after.lstrip(":："), label.getnext())
            if has_colon or after.startswith((":", "：")):
                yield _WITH_COLON, value
            elif _is_one_of_a_pair(label):
                yield _SIDE_BY_SIDE, value

    def _in_flow(self, text: str, following: Element | None) -> _Ranked:
        """In a text between tags. The value may go on in the elements that follow it."""
        line = fold(text)
        if (alone := self._alone.fullmatch(line)) and not alone[1] and following is not None:
            yield _SIDE_BY_SIDE, _following("", following)
        for rank, rest, is_last in self._mentions(line + " " * text[-1].isspace()):
            yield rank, _following(rest, following if is_last else None)

    def _mentions(self, text: str) -> Iterator[tuple[int, str, bool]]:
        """For each place of the label: its rank, the text up to the next, and if it is the last."""
        matches = [*self._in_text.finditer(text)]
        for match, later in zip_longest(matches, matches[1:]):
            rest = text[match.end() : later.end() + 1 if later else None]
            yield _WITH_COLON if match["colon"] else _SIDE_BY_SIDE, rest, not later


def _best(found: _Ranked) -> list[Any]:
    ranked = [(rank, value) for rank, value in found if not _is_choice(value)]
    best = min((rank for rank, _ in ranked), default=0)
    return list(dict.fromkeys(value for rank, value in ranked if rank == best))


def _is_in_sidebar(node: Element) -> bool:
    return next(node.iterancestors("aside", "footer"), None) is not None


def _is_choice(value: Any) -> bool:
    """A menu or a filter lists what could be chosen."""
    controls = value.iter("select", "input") if isinstance(value, Element) else ()
    return any(c.tag == "select" or c.get("type") in ("checkbox", "radio") for c in controls)


def _has_colon(text: str) -> bool:
    return text.rstrip(f" *{_MARKS}").endswith((":", "："))


def _is_block(element: Element) -> bool:
    return element.tag in BLOCK_TAGS


def _parent(node: Element) -> Element:
    parent = node.getparent()
    return node if parent is None else parent


def _short_text(element: Element) -> str:
    """Its text, if it is small enough to be a label."""
    return "" if next(islice(element.iter(), 12, None), None) is not None else element_text(element)


def _may_hold_label(node: Element) -> bool:
    """Menus have the same words. A link is a label only where a table says so."""
    tags = {node.tag, *(above.tag for above in node.iterancestors())}
    allowed = {"a", "button"} if tags & {"th", "td", "dt"} else set()
    return isinstance(node.tag, str) and not tags & (_NO_LABELS - allowed)


def _is_one_of_a_pair(label: Element) -> bool:
    """Whether it is written as a label, and is not one entry of a list."""
    before, after = label.getprevious(), label.getnext()
    is_first = before is None and not fold(_parent(label).text or "")
    if label.tag in ("b", "strong", "label", "h2", "h3", "h4", "h5", "h6"):
        return is_first or before is not None
    if is_first and (after is None or after.getnext() is None):
        return label.tag != "li"
    # In a longer run, labels and values take turns, and look different.
    return _look(after) != _look(label) and _look(label) in (
        _look(None if before is None else before.getprevious()),
        _look(after.getnext() if is_first and after is not None else None),
    )


def _look(element: Element | None) -> tuple[object, str | None] | None:
    return None if element is None else (element.tag, element.get("class"))


def _in_table(label: Element, has_colon: bool) -> _Ranked:
    """The next cell, or in a row of headings the cell below."""
    before = [*islice(label.itersiblings("td", "th", preceding=True), _MAX_CELLS)]
    after = [*islice(label.itersiblings("td", "th"), _MAX_CELLS)]
    width = len(before) + 1 + len(after)
    if width > 1 and not has_colon and all(map(_is_heading, (*before, label, *after))):
        rows = [cells for cells in _rows_below(_parent(label)) if len(cells) == width]
        # Bold cells are headings only above cells that are not.
        rows = [] if label.tag == "td" and any(_is_heading(cells[0]) for cells in rows) else rows
        yield from ((_SIDE_BY_SIDE, cells[len(before)]) for cells in rows)
        if rows or _parent(_parent(label)).tag == "thead":
            return
    value = next((cell for cell in after if element_text(cell) != ":"), None)
    # In a row of several values, a plain cell is one of them.
    if value is not None and (label.tag == "th" or has_colon or len(before) % 2 == 0):
        yield _IN_TABLE, value


def _is_heading(cell: Element) -> bool:
    if cell.tag == "th" or len(cell) != 1 or cell[0].tag not in ("b", "strong"):
        return cell.tag == "th"
    return (text := element_text(cell)) == element_text(cell[0]) and not re.search(r"\d", text)


def _rows_below(headings: Element) -> Iterator[list[Element]]:
    """The cells of each row, up to the next row of headings."""
    bodies = _parent(headings).itersiblings("tbody") if _parent(headings).tag == "thead" else ()
    loose = _parent(headings).itersiblings("tr")
    rows = chain(headings.itersiblings("tr"), loose, (tr for body in bodies for tr in body))
    return (row.findall("*") for row in takewhile(lambda row: row.find("td") is not None, rows))


def _following(text: str, element: Element | None) -> Any:
    """What `text` and the siblings from `element` on hold, up to a line's end or the next label."""
    parts: list[Any] = [text] if text.strip() else []
    while element is not None and len(parts) < 50:
        if isinstance(element.tag, str) and element.tag not in ("script", "style"):
            own = element_text(element)
            is_label = _has_colon(own) or (element.tail or "").lstrip().startswith(":")
            if (is_label and own != ":") or (parts and _is_block(element)):
                break
            if _is_choice(element) or element.tag == "dt":
                break
            if _is_block(element) and element.tag != "br":
                # After an empty value comes the next label, with its own.
                return "" if re.match(rf"[^\d:]{{1,30}}{_COLON}\s", own) else element
            if own != ":" and (own or parts or element.tag in ("a", "img")):
                parts.append(element)
        if element.tail and (parts or element.tail.strip()):
            parts.append(element.tail)
        element = element.getnext()
    filled = [part for part in parts if not isinstance(part, str) or part.strip(" \t\r\n|•·,;.")]
    if len(filled) == 1 and not isinstance(filled[0], str):
        return filled[0]
    return _cut(fold("".join(p if isinstance(p, str) else element_text(p) for p in parts)))


def _cut(text: str) -> str:
    value = _VALUE_END.split(f" {text.lstrip(f':：{_MARKS}')}", maxsplit=1)[0]
    # After a word, a full stop may be a part of the value: "Acme Inc."
    return fold(value).rstrip("|•·,; " + "." * any(map(str.isdigit, value)))
