"""An HTML table as a grid, with `colspan` and `rowspan` expanded."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from pipeline_assets.extract.html.footnotes import bare_cell
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.tables.grid import (
    MAX_CELLS,
    BadTable,
    Grid,
    GridRow,
    MarkupCell,
    Role,
    is_banner,
    too_many_cells,
)

# HTML's own limits.
_MAX_COLSPAN, _MAX_ROWSPAN = 1000, 65534
# As in Excel.
_MAX_COLUMNS = 16_384
_SPAN = re.compile(r"\s*(\d{1,9})")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_ROLES: dict[object, Role] = {"thead": "head", "tfoot": "foot"}


def html_grids(matches: Iterable[Any]) -> list[Grid]:
    """The tables that the elements are, hold or are a part of."""
    tables: dict[Element, None] = {}
    for match in matches:
        if isinstance(match, Element):
            is_part = match.tag in ("thead", "tbody", "tr")
            found = [*match.iterancestors("table")][:1] if is_part else match.iter("table")
            tables.update(dict.fromkeys([match] if match.tag == "table" else found))
    return [Grid(_rows(table)) for table in tables]


def _rows(table: Element) -> Iterator[GridRow]:
    if title := _title(table):
        yield GridRow(0, [title], "banner")
    rows = list(_own(table, ("tr",)))
    has_body = any(_group(row).tag != "thead" for row in rows)
    # By column: a cell from above, and the number of the last row that it covers.
    hanging: dict[int, tuple[str, int]] = {}
    group, width, size = table, 0, 0
    for number, row in enumerate(rows, start=1):
        if (parent := _group(row)) is not group:
            group, hanging = parent, {}
        cells, widest = _cells(row, number, hanging)
        cells += [""] * (width - len(cells))
        if (size := size + len(cells)) > MAX_CELLS:
            raise too_many_cells()
        if is_banner(cells, widest):
            # It often spans more columns than there are.
            yield GridRow(number, cells, "banner", row)
        elif any(cells):
            width = len(cells)
            yield GridRow(number, cells, _ROLES.get(group.tag, "") if has_body else "", row)


def _cells(row: Element, number: int, hanging: dict[int, tuple[str, int]]) -> tuple[list[str], int]:
    """The row's cells, and the most columns that one of them spans."""
    above = {place: cell for place, (cell, last) in hanging.items() if last >= number}
    cells: list[str] = []
    widest = 1
    for element in _own(row, ("td", "th")):
        while len(cells) in above:
            cells.append(above[len(cells)])
        cell = element_text(bare_cell(element))
        if not (len(element) or element.keys()):
            cells.append(cell)
            continue
        cell = MarkupCell(cell)
        cell.element = element
        across = min(_span(element.get("colspan")) or 1, _MAX_COLSPAN)
        if (down := _span(element.get("rowspan")) or _MAX_ROWSPAN) > 1:
            places = range(len(cells), len(cells) + across)
            hanging.update(dict.fromkeys(places, (cell, number + down - 1)))
        cells += [cell] * across
        widest = max(widest, across)
        if len(cells) > _MAX_COLUMNS:
            raise BadTable(f"has a table of over {_MAX_COLUMNS:,} columns")
    cells += (above.get(place, "") for place in range(len(cells), max(above, default=-1) + 1))
    return cells, widest


def _span(written: str | None) -> int:
    return int(match[1]) if written and (match := _SPAN.match(written)) else 1


def _own(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """The descendants with those tags, also inside a stray `form`, but not in a nested table."""
    opened = [iter(parent)]
    while opened:
        for child in opened[-1]:
            if child.tag in tags:
                yield child
            elif len(child) and child.tag not in ("table", "template"):
                opened.append(iter(child))
                break
        else:
            opened.pop()


def _group(row: Element) -> Element:
    return next(row.iterancestors("thead", "tbody", "tfoot", "table"))


def _title(table: Element) -> str:
    """Its caption, or the heading just before it."""
    if (caption := table.find("caption")) is not None:
        return element_text(caption)
    for box in (table, table.getparent()):
        if box is not None and (before := box.getprevious()) is not None:
            return element_text(before) if before.tag in _HEADINGS else ""
    return ""
