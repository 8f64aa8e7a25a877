"""Tells a section's heading or a footnote from an item that has only one of its values."""

import re
from collections.abc import Sequence

from pipeline_assets.extract.tables.grid import GridRow

_FOOTNOTE = re.compile(r"[*†©]|#\s|(?:sources?|notes?|quelle|fuente|fonte)\s*:", re.IGNORECASE)
# One word with a digit or a slash in it: a code, a number, a date or a URL.
_CODE = re.compile(r"(?=.*?[\d/]|\S+\.\w)\S+")
_UNIT = re.compile(r"\D{1,12}")
_DIGIT = re.compile(r"\d")


def is_code(cell: str) -> bool:
    return _CODE.fullmatch(cell) is not None


def has_one_cell(row: GridRow) -> bool:
    return row.cells.count("") == len(row.cells) - 1


def begins_with_units(rows: Sequence[GridRow]) -> bool:
    """Whether the first row has no name, and only such as `kg` or `(%)` above numbers."""
    if len(rows) < 2 or rows[0].cells[0] or not rows[1].cells[0]:
        return False
    pairs = zip(rows[0].cells, rows[1].cells, strict=True)
    return all(_UNIT.fullmatch(cell) and _DIGIT.search(below) for cell, below in pairs if cell)


def mark_notes(rows: list[GridRow]) -> None:
    """Makes banners of the notes among the rows below a header, which have its width."""
    lone = [at for at, row in enumerate(rows) if not row.role and has_one_cell(row)]
    if not lone or len(lone) == len(rows):
        return
    skipped = set(lone)
    items = [at for at, row in enumerate(rows) if at not in skipped and row.role != "banner"]
    if not items:
        return
    columns = [*zip(*(rows[at].cells for at in items), strict=True)]
    first = next((place for place, cells in enumerate(columns) if any(cells)), 0)
    holds_codes = [any(cells) and all(map(is_code, filter(None, cells))) for cells in columns]
    footer = _footer_start(rows, items[-1])
    are_sections = _are_sections(rows, [at for at in lone if at < items[-1]], items)
    for at in lone:
        text = max(rows[at].cells)
        place = rows[at].cells.index(text)
        is_heading = place == first and (holds_codes[first] or (are_sections and at < items[-1]))
        is_postscript = at >= footer and (":" in text or text.count(" ") > 1)
        is_aside = place < first or is_postscript or (at > items[-1] and _FOOTNOTE.match(text))
        if (is_heading or is_aside) and not (holds_codes[place] and is_code(text)):
            rows[at] = rows[at]._replace(role="banner")


def _footer_start(rows: Sequence[GridRow], last_item: int) -> int:
    """The first row after the items that an empty one sets apart from them."""
    spacing = rows[last_item].number - rows[last_item - 1].number if last_item else 1
    below = range(last_item + 1, len(rows))
    return next((at for at in below if rows[at].number - rows[at - 1].number > spacing), len(rows))


def _are_sections(rows: Sequence[GridRow], lone: list[int], items: list[int]) -> bool:
    """Whether the table begins with such a row, has more of them, and no item is nearly as bare."""
    are_full = all(len(rows[at].cells) - rows[at].cells.count("") > 2 for at in items)
    return len(lone) > 1 and lone[0] == 0 and are_full
