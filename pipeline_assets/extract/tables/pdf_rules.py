"""The tables on a PDF's page that have lines round their cells. pdfplumber finds the cells."""

from bisect import bisect_left
from collections import Counter, defaultdict
from functools import reduce
from typing import Any

from pipeline_assets.extract.tables.grid import Merge, merged_rows
from pipeline_assets.extract.tables.pdf_content import Box
from pipeline_assets.extract.tables.pdf_pages import Phrase, RuledTable, lines_of, wrapped

# In points. Lines that are nearer to each other are one, as in a double border.
_NEAR = 3


def ruled_tables(rules: list[Box], words: list[Phrase]) -> list[RuledTable]:
    edges = [_edge(*box) for box in rules if max(box[2] - box[0], box[3] - box[1]) > _NEAR]
    if not any(edge["orientation"] == "v" for edge in edges):
        return []
    # Slow to import.
    from pdfplumber import table

    edges = table.merge_edges(edges, _NEAR, _NEAR, _NEAR, _NEAR)
    cells = table.intersections_to_cells(table.edges_to_intersections(edges, _NEAR, _NEAR))
    tables = (_filled(boxes, words) for boxes in table.cells_to_tables(cells))
    return [found for found in tables if found.rows and len(found.rows[0].cells) > 1]


def _edge(left: float, top: float, right: float, bottom: float) -> dict[str, Any]:
    is_level = right - left > bottom - top
    right, bottom = (right, top) if is_level else (left, bottom)
    edge = {"x0": left, "x1": right, "top": top, "bottom": bottom}
    size = {"width": right - left, "height": bottom - top}
    return edge | size | {"orientation": "h" if is_level else "v"}


def _filled(boxes: list[Box], words: list[Phrase]) -> RuledTable:
    xs = sorted({x for box in boxes for x in box[::2]})
    ys = sorted({y for box in boxes for y in box[1::2]})
    cells = [
        Merge(ys.index(top), xs.index(left), ys.index(bottom) - 1, xs.index(right) - 1)
        for left, top, right, bottom in boxes
    ]
    cell_at = {
        (row, column): cell
        for cell in cells
        for row in range(cell.top, cell.bottom + 1)
        for column in range(cell.left, cell.right + 1)
    }
    held = defaultdict(list)
    for word in words:
        x, y = (word.left + word.right) / 2, word.top + word.height / 2
        if cell := cell_at.get((bisect_left(ys, y) - 1, bisect_left(xs, x) - 1)):
            held[cell].append(word)
    rows = {row: [""] * (len(xs) - 1) for row in range(len(ys) - 1)}
    for cell, inside in held.items():
        lines = (" ".join(phrase.text for phrase in line) for line in lines_of(inside))
        rows[cell.top][cell.left] = reduce(wrapped, lines)
    merges = [cell for cell in cells if cell[:2] != cell[2:]]
    grouped = {merge.left for merge in merges if merge.bottom > merge.top > 0}
    fonts = Counter(inside[0].font for inside in held.values()).most_common(1)
    has_heading = all(held[cell][0].font != fonts[0][0] for cell in held if cell.top == 0)
    return RuledTable(merged_rows(rows, merges), ys[0], ys[-1], xs, has_heading, grouped)
