"""What stands in a value's markup and is no part of it: footnote marks, sort keys, cell labels."""

import re
from collections.abc import Iterator

from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element, detached_copy

_MARK_CLASS = re.compile(r"\b(?:reference|footnote|noteref)", re.IGNORECASE)
_MARK_TEXT = re.compile(r"(?:\[[^][]{1,20}\])+|[*†‡§]+|\(?\w{1,2}\)")
# A responsive table repeats the column's name in each cell.
_PREFIX_CLASS = re.compile(r"sortkey|cell-label|column-title")
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
# Stands for a `sup` tag until the text before it is known.
_RAISED = "\ue000"


def bare_cell(cell: Element) -> Element:
    """The cell, or if it has any of these, a copy in which they are empty."""
    if not len(cell) or next(_additions(cell), None) is None:
        return cell
    for addition in [*_additions(copy := detached_copy(cell))]:
        addition.clear(keep_tail=True)
    return copy


def number_text(element: Element) -> str:
    """Raised digits that are no footnote are cents or a power: `10<sup>6</sup>` is not 106."""
    if not len(element) or element.find(".//sup") is None:
        return element_text(element)
    copy = detached_copy(element)
    for raised in [*copy.iterdescendants("sup")]:
        if _is_footnote(raised):
            raised.clear(keep_tail=True)
        else:
            raised.text = _RAISED + (raised.text or "")
    return re.sub(rf"(?<=\d){_RAISED}(?=\d)", "^", element_text(copy)).replace(_RAISED, "")


def _additions(cell: Element) -> Iterator[Element]:
    yield from filter(_is_footnote, cell.iterdescendants("sup"))
    first = cell[0]
    if first.tag in ("span", "b", "div") and not (cell.text or "").strip():
        is_hidden = "hidden" in first.attrib or _HIDDEN.search(first.get("style", ""))
        is_sort_key = is_hidden and element_text(first) != element_text(cell)
        if is_sort_key or _PREFIX_CLASS.search(first.get("class", "")):
            yield first


def _is_footnote(raised: Element) -> bool:
    text = element_text(raised)
    around = (link for link in raised.iterancestors("a") if element_text(link) == text)
    is_linked = any("#" in link.get("href", "") for link in (*raised.iter("a"), *around))
    return is_linked or bool(
        _MARK_CLASS.search(raised.get("class", "")) or _MARK_TEXT.fullmatch(text)
    )
