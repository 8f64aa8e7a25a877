"""`{label: TEXT}`: the value beside a label, in a table, a definition list or running text."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from pipeline_assets.extract.html.text import _BREAKING, element_text, fold
from pipeline_assets.extract.html.tree import Element

# From the surest way of writing a label to the least sure. Only the best on a page counts.
_IN_TABLE, _WITH_COLON, _SIDE_BY_SIDE = range(3)
_NO_LABELS = frozenset("a button nav option script select style template title".split())
_COLON = "[:：]"
# What ends a value in running text: a separator, or the next label.
_VALUE_END = re.compile(
    rf"\s[|•·]\s|[\t\n]|[.,;]\s+(?=[^\W\d](?:[^\W\d]|[ .()-]){{0,30}}{_COLON}\s)"
    rf"|\s(?=[^\W\d](?:[^\W\d]|[.-]){{1,30}}{_COLON}\s)|(?<=[\w)]{{2}})\.\s+(?=[A-Z][a-z]+ [a-z])"
)
_Ranked = Iterator[tuple[int, Any]]


class LabelSearch:
    def __init__(self, label: str) -> None:
        words = label.strip().rstrip(":：").split()
        name = r"[^\S\t\n]+".join(map(re.escape, words))
        self._mention = re.compile(re.escape(max(words, key=len)), re.IGNORECASE)
        self._alone = re.compile(rf"{name}[ *.]*({_COLON})?[ *]*", re.IGNORECASE)
        # After a word, it would be the end of another label: "Net weight".
        self._in_text = re.compile(
            rf"(?:^|[\t\n|•·(]|[.,;!?]\s|(?<=\d)\s|{_COLON}\s(?:\S+ ){{1,4}}?(?=(?-i:[A-Z])))"
            rf"[^\S\t\n]*+{name}\.? ?(?:(?P<colon>{_COLON})\t*|\t+| (?=[#$€£]?\d))",
            re.IGNORECASE,
        )

    def in_markup(self, root: Element) -> list[Any]:
        """Elements, or strings from running text."""
        return _best(found for node in root.iter() for found in self._at(node, root))

    def in_text(self, text: str) -> list[Any]:
        """In lines whose cells are separated by tabs."""
        return _best(self._in_running_text(text))

    def _at(self, node: Element, root: Element) -> _Ranked:
        if node.text and self._mention.search(node.text) and _may_hold_label(node):
            box = node
            # A label may be split by inline tags.
            while not (alone := self._alone.fullmatch(_short_text(box))) and not is_block(box):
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
        has_colon = element_text(label).rstrip(" *").endswith((":", "："))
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
        for match in self._in_text.finditer(line):
            rest = line[match.end() :] + " " * text[-1].isspace()
            yield _WITH_COLON if match["colon"] else _SIDE_BY_SIDE, _following(rest, following)

    def _in_running_text(self, text: str) -> _Ranked:
        for match in self._in_text.finditer(text):
            value = _cut(text[match.end() : match.end() + 2000])
            if not value.endswith((":", "：")):
                yield _WITH_COLON if match["colon"] else _SIDE_BY_SIDE, value


def _best(found: _Ranked) -> list[Any]:
    ranked = list(found)
    best = min((rank for rank, _ in ranked), default=0)
    return list(dict.fromkeys(value for rank, value in ranked if rank == best))


def is_block(element: Element) -> bool:
    return element.tag in _BREAKING


def _parent(node: Element) -> Element:
    parent = node.getparent()
    return node if parent is None else parent


def _short_text(element: Element) -> str:
    """Its text, if it is small enough to be a label."""
    is_small = len(element) < 4 and all(len(child) < 4 for child in element)
    return element_text(element) if is_small else ""


def _may_hold_label(node: Element) -> bool:
    """Menus have the same words. A link is a label only where a table says so."""
    tags = {node.tag, *(above.tag for above in node.iterancestors())}
    allowed = {"a", "button"} if tags & {"th", "td", "dt"} else set()
    return isinstance(node.tag, str) and not tags & (_NO_LABELS - allowed)


def _is_one_of_a_pair(label: Element) -> bool:
    """Whether it is written as a label, and is not one entry of a list."""
    siblings = _parent(label)
    if label.tag in ("b", "strong", "label", "h2", "h3", "h4", "h5", "h6"):
        return not fold(siblings.text or "") or label.getprevious() is not None
    is_first = label.getprevious() is None and not fold(siblings.text or "")
    return is_first and len(siblings) <= 2 and label.tag != "li"


def _in_table(label: Element, has_colon: bool) -> _Ranked:
    """The next cell, or in a row of headings the cell below."""
    row = _parent(label)
    cells = row.findall("*")
    if len(cells) > 1 and not has_colon and all(cell.tag == "th" for cell in cells):
        table = next(row.iterancestors("table"), row)
        rows = (below.findall("*") for below in table.iter("tr") if below.find("td") is not None)
        values = [below[cells.index(label)] for below in rows if len(below) == len(cells)]
        if values or row.getparent() is None or _parent(row).tag == "thead":
            yield from ((_SIDE_BY_SIDE, value) for value in values)
            return
    after = (cell for cell in label.itersiblings("td", "th") if element_text(cell) != ":")
    value = next(after, None)
    # In a row of several values, a plain cell is one of them.
    is_in_place = label.tag == "th" or has_colon or cells.index(label) % 2 == 0
    if value is not None and is_in_place:
        yield _IN_TABLE, value


def _following(text: str, element: Element | None) -> Any:
    """What `text` and the siblings from `element` on hold, up to a line's end or the next label."""
    parts: list[Any] = [text] if text.strip() else []
    while element is not None and len(parts) < 50:
        if isinstance(element.tag, str) and element.tag not in ("script", "style"):
            own = element_text(element)
            is_label = own.endswith((":", "：")) or (element.tail or "").lstrip().startswith(":")
            if (is_label and own != ":") or (parts and is_block(element)):
                break
            if is_block(element) and element.tag != "br":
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
    value = _VALUE_END.split(f" {text}", maxsplit=1)[0]
    return fold(value).rstrip("|•·,; ")
