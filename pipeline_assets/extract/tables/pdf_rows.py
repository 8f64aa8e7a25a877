"""The rows of a PDF table that has no rules, given its columns. A cell may have several lines.

Nearly all makers draw a table cell by cell, so the order of drawing tells where a row ends,
however its cells are aligned. The rest is read line by line.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

from pipeline_assets.extract.tables.grid import BadTable, GridRow
from pipeline_assets.extract.tables.pdf_pages import (
    Line,
    Phrase,
    is_numeric,
    is_other_header,
    wrapped,
)
from pipeline_assets.extract.tables.totals import mentions_total

# A gap of this many rows sets a page's header or footer apart from the table.
_APART = 1.7
_SAMPLES = 10
# Phrases, each with the index of its column.
_Cells = list[tuple[int, Phrase]]


class _Row:
    def __init__(self, width: int) -> None:
        self.cells: list[list[Phrase]] = [[] for _ in range(width)]
        self.top, self.bottom = float("inf"), float("-inf")
        self.is_banner = False

    def add(self, place: int, phrase: Phrase) -> None:
        self.cells[place].append(phrase)
        self.top, self.bottom = min(self.top, phrase.top), max(self.bottom, phrase.bottom)

    def phrases(self) -> Iterator[tuple[int, Phrase]]:
        return ((place, phrase) for place, cell in enumerate(self.cells) for phrase in cell)

    def texts(self) -> list[str]:
        return [reduce(wrapped, (phrase.text for phrase in cell), "") for cell in self.cells]

    @property
    def fonts(self) -> set[str]:
        return {phrase.font for _, phrase in self.phrases()}

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def is_full(self) -> bool:
        return self.filled > max(1, len(self.cells) / 2)


class Body(NamedTuple):
    rows: list[GridRow]
    # False once another table has begun.
    goes_on: bool
    # The columns in which a cell stands in the middle of several rows.
    grouped: frozenset[int] = frozenset()
    # The last rows, with which those of the next page line up.
    samples: Sequence[_Row] = ()


def overlap(a: Phrase, b: Phrase) -> float:
    """Negative for a gap."""
    return min(a.right, b.right) - max(a.left, b.left)


def body_rows(lines: Sequence[Line], columns: list[Phrase], page: int, before: Body | None) -> Body:
    """The table's rows among a page's lines. `before` is None if they come below its header."""
    placed = [[(_place(phrase, columns), phrase) for phrase in line] for line in lines]
    numeric = _numeric_columns(placed)
    rows = _rows(placed, columns, numeric)
    is_item = [
        row.filled > 1 and _has_numbers(row, numeric) if numeric else row.is_full for row in rows
    ]
    samples = before.samples if before else ()
    blocks = [*_blocks(rows, is_item)] if any(is_item) else []
    kept = [block for block in blocks if any(is_item[at] for at in block)]
    # A page's own header or footer may look like a row.
    kept = [
        block
        for block in kept
        if len(block) > 1
        or (block is kept[0] and not samples)
        or _is_aligned(rows[block[0]], [*rows, *samples])
    ]
    if not kept:
        return Body([], goes_on=True, samples=samples)
    first, end = kept[0][0] if before else 0, kept[-1][-1] + 1
    starts = {block[0] for block in blocks[1:]}
    others = (
        at for at in range(first, end - 1) if _starts_table(rows, at, columns, numeric, starts)
    )
    table = rows[first : next(others, end)]
    grid_rows = [_grid_row(row, columns, page) for row in table]
    grouped = frozenset(chain(*map(_spanning, table)))
    return Body(grid_rows, len(table) == end - first, grouped, [*samples, *table][-_SAMPLES:])


def _place(phrase: Phrase, columns: list[Phrase]) -> int:
    """The first column that it reaches into, or else the nearest."""
    for place, column in enumerate(columns):
        if phrase.left < column.right and column.left < phrase.right:
            return place
    return max(range(len(columns)), key=lambda place: overlap(phrase, columns[place]))


def _numeric_columns(placed: list[_Cells]) -> list[int]:
    """Those that have more numbers than words, in the lines that have several columns."""
    votes: Counter[int] = Counter()
    for line in placed:
        for place, phrase in line if line[0][0] != line[-1][0] else ():
            votes[place] += 1 if is_numeric(phrase.text) else -1
    return [*+votes]


def _spills(phrase: Phrase, place: int, columns: list[Phrase]) -> bool:
    return place + 1 < len(columns) and phrase.right > columns[place + 1].left


def _has_numbers(row: _Row, numeric: list[int]) -> bool:
    return any(is_numeric(phrase.text) for place in numeric for phrase in row.cells[place])


def _rows(placed: list[_Cells], columns: list[Phrase], numeric: list[int]) -> list[_Row]:
    by_line = [cell for line in placed for cell in line]
    as_drawn = sorted(by_line, key=lambda cell: cell[1].order)
    # Drawn column by column, it would give far more rows than it has lines.
    readings = (_joined(_split(cells, columns, numeric), numeric) for cells in (as_drawn, by_line))
    return min(readings, key=len)


def _joined(parts: list[_Row], numeric: list[int]) -> list[_Row]:
    """Gives the rows those of their texts that were drawn apart from them."""
    items = {row: None for row in parts if row.is_full or _has_numbers(row, numeric)}
    loose = [row for row in parts if row not in items and not _share_out(row, items)]
    joined: list[_Row] = []
    for row in sorted([*items, *loose], key=lambda row: row.top):
        if joined and row not in items and _is_rest(row, joined[-1]):
            for place, phrase in row.phrases():
                joined[-1].add(place, phrase)
        else:
            joined.append(row)
    return joined


def _share_out(texts: _Row, items: Iterable[_Row]) -> bool:
    """Adds wrapped texts to the items beside them. LibreOffice draws these last."""
    places = {place for place, _ in texts.phrases()}
    level = [item for item in items if texts.top < (item.top + item.bottom) / 2 < texts.bottom]
    beside = {item: item.top for item in level if not any(item.cells[at] for at in places)}
    if not beside:
        return False
    starts_level, ends_level = (
        abs(edge(beside.values()) - edge(phrase.top for _, phrase in texts.phrases())) < 2
        for edge in (min, max)
    )
    for place, phrase in texts.phrases():
        distances = {item: top - phrase.top for item, top in beside.items()}
        if starts_level != ends_level:
            # Aligned at the top, a line belongs to the item above it; at the bottom, below.
            distances = {i: d for i, d in distances.items() if (d < 2 if starts_level else d > -2)}
        min(distances, key=lambda item: abs(distances[item])).add(place, phrase)
    return True


def _split(cells: _Cells, columns: list[Phrase], numeric: list[int]) -> list[_Row]:
    """A row ends where the next phrase is further left, or below all of it."""
    gaps = [b.top - a.bottom for (left, a), (right, b) in pairwise(cells) if right < left]
    row_gap = min((gap for gap in gaps if gap > -0.3 * cells[0][1].height), default=0)
    rows: list[_Row] = []
    last_place, last = len(columns), columns[0]
    for at, (place, phrase) in enumerate(cells):
        if place != last_place:
            # A cell that spans rows is lower, but those after it are not.
            ahead = (later.top for _, later in cells[at : at + len(columns) - place])
            goes_on = place > last_place and min(ahead) < rows[-1].bottom - 1
        elif abs(phrase.top - last.top) < last.height / 2:
            goes_on = True
        elif place in numeric and is_numeric(phrase.text) and is_numeric(last.text):
            goes_on = False
        else:
            goes_on = _wraps(last, phrase, place, columns, row_gap)
        if not goes_on:
            rows.append(_Row(len(columns)))
        rows[-1].add(place, phrase)
        last_place, last = place, phrase
    for row in rows:
        row.is_banner = row.filled == 1 and any(
            _spills(p, place, columns) for place, p in row.phrases()
        )
    return rows


def _wraps(upper: Phrase, lower: Phrase, place: int, columns: list[Phrase], row_gap: float) -> bool:
    """Whether these are two lines of one cell. In the first column, the upper may be a heading."""
    gap = lower.top - upper.bottom
    if not -upper.height < gap < upper.height or _spills(upper, place, columns):
        return False
    if place or len(columns) == 1:
        return bool(place)
    is_filled = " " in upper.text and upper.right - upper.left > (columns[1].left - upper.left) / 2
    return upper.font == lower.font and (gap < row_gap - 0.5 or (gap < row_gap + 0.5 and is_filled))


def _is_rest(row: _Row, above: _Row) -> bool:
    """Whether it only has further lines of the texts above it."""
    if row.is_banner or above.is_banner or row.cells[0]:
        return False
    lines = [(upper, cell) for upper, cell in zip(above.cells, row.cells, strict=True) if cell]
    return all(
        upper and cell[0].top - upper[-1].bottom < 0.5 * cell[0].height for upper, cell in lines
    )


def _blocks(rows: list[_Row], is_item: list[bool]) -> Iterator[range]:
    """The runs of rows that no wide gap divides."""
    gaps = [below.top - above.bottom for above, below in pairwise(rows)]
    between_items = [gap for at, gap in enumerate(gaps) if is_item[at] and is_item[at + 1]]
    height = min(row.bottom - row.top for row, flag in zip(rows, is_item, strict=True) if flag)
    usual = min(median(between_items or [height]), 2 * height)
    starts = [at for at, gap in enumerate(gaps, 1) if gap + height > _APART * (usual + height)]
    return (range(*bounds) for bounds in pairwise([0, *starts, len(rows)]))


def _is_aligned(row: _Row, rows: list[_Row]) -> bool:
    """Whether each of its cells shares an edge, or its middle, with one above or below."""
    return all(
        any(
            min(
                abs(a.left - b.left),
                abs(a.right - b.right),
                abs(a.left + a.right - b.left - b.right),
            )
            < 2
            for other in rows
            if other is not row
            for b in other.cells[place]
        )
        for place, cell in enumerate(row.cells)
        for a in cell[:1]
        if any(other.cells[place] for other in rows if other is not row)
    )


def _starts_table(
    rows: list[_Row], at: int, columns: list[Phrase], numeric: list[int], starts: set[int]
) -> bool:
    if not (rows[at].is_full and rows[at + 1].is_full):
        return False
    has_own_font = rows[at].fonts == {columns[0].font} and columns[0].font not in rows[at + 1].fonts
    is_set_apart = at in starts or (at > 0 and not rows[at - 1].is_full)
    return (has_own_font or is_set_apart) and is_other_header(
        rows[at].texts(), numeric, has_own_font
    )


def _spanning(row: _Row) -> Iterator[int]:
    """The columns whose text is drawn with this row, but stands lower than the cells after it."""
    bottom = None
    for place, cell in reversed([*enumerate(row.cells)]):
        if not cell:
            continue
        middle = (cell[0].top + cell[-1].bottom) / 2
        if bottom is not None and cell[0].top > row.top + 1 and middle > bottom - 1:
            yield place
        else:
            bottom = max(bottom or cell[-1].bottom, cell[-1].bottom)


def _grid_row(row: _Row, columns: list[Phrase], page: int) -> GridRow:
    texts = row.texts()
    if row.is_banner and not is_numeric(max(texts).rpartition(" ")[2]):
        return GridRow(0, [max(texts)], "banner")
    for place, cell in enumerate(row.cells):
        is_run_together = any(_spills(p, place, columns) for p in cell) and not texts[place + 1]
        if is_run_together and not (row.is_banner or mentions_total(texts[place])):
            shown = " ".join(filter(None, texts))[:80]
            raise BadTable(f"has a row on page {page} whose columns run together: {shown}")
    return GridRow(0, texts)
