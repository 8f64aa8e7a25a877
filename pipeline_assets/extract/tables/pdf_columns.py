"""A PDF table that has no rules: its columns are where its header's names stand.

pdfplumber's own method for these takes a page's title and prose for parts of the table.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pipeline_assets.extract.tables.grid import Grid, GridRow
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.pdf_pages import (
    Line,
    PdfPage,
    Phrase,
    is_numeric,
    without_cut_row,
    wrapped,
)
from pipeline_assets.extract.tables.pdf_rows import Body, body_rows, overlap

# In points.
_ALIGNED = 2
_MAX_HEADER_LINES = 5
_WORD = re.compile(r"[^\W_]+")


def aligned_grids(pages: Sequence[PdfPage], wanted: Wanted) -> list[Grid]:
    """One grid from each header on, through the pages that follow without one."""
    tables: list[tuple[list[list[str]], list[Body]]] = []
    columns: list[Phrase] = []
    for number, (lines, bounds) in enumerate(_with_headers(pages, wanted), start=1):
        ends = [*(start for start, _ in bounds), len(lines)]
        if tables and (bodies := tables[-1][1])[-1].goes_on:
            bodies.append(body_rows(lines[: ends[0]], columns, number, bodies[-1]))
        for (start, end), body_end in zip(bounds, ends[1:], strict=True):
            columns, header = _header(lines[start:end], lines[end:body_end])
            if not tables or tables[-1][0] != header:
                tables.append((header, []))
            tables[-1][1].append(body_rows(lines[end:body_end], columns, number, None))
    return [_grid(header, bodies) for header, bodies in tables]


def _with_headers(
    pages: Sequence[PdfPage], wanted: Wanted
) -> Iterator[tuple[list[Line], list[tuple[int, int]]]]:
    """Each page's lines, and where each header among them starts and ends."""
    names = [_words(name) for name in wanted.names]
    scored = [[_header_score(line, names) for line in page.lines] for page in pages]
    best = max((score for scores in scored for score in scores), default=0)
    # With no names to go by, the header is the first line that has the most phrases, and no number.
    likely = [] if best else _texts(max(_wordy_lines(pages[:3]), key=len, default=[]))
    depths: dict[tuple[str, ...], int] = {}
    for page, scores in zip(pages, scored, strict=True):
        bounds: list[tuple[int, int]] = []
        for at, line in enumerate(page.lines):
            is_header = scores[at] == best if best else _texts(line) == likely
            if is_header and not (bounds and at < bounds[-1][1]):
                start, end = _header_bounds(page.lines, scores, at)
                # Where it comes again, the rest of a cut row may stand right below it.
                depth = depths.setdefault(tuple(_texts(line)), end - at)
                bounds.append((start, min(end, at + depth)))
        yield page.lines, bounds


def _grid(header: list[list[str]], bodies: list[Body]) -> Grid:
    rows = [GridRow(0, cells, "head") for cells in header]
    for body in bodies:
        rows += without_cut_row(rows, body.rows)
    numbered = [row._replace(number=number) for number, row in enumerate(rows, start=1)]
    grouped = frozenset(place for body in bodies for place in body.grouped)
    return Grid(numbered, hides_merges=True, grouped=grouped)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _texts(line: Line) -> list[str]:
    return [phrase.text for phrase in line]


def _has_numbers(line: Line) -> bool:
    return any(map(is_numeric, _texts(line)))


def _wordy_lines(pages: Sequence[PdfPage]) -> Iterator[Line]:
    lines = (line for page in pages for line in page.lines)
    return (line for line in lines if len(line) > 1 and not _has_numbers(line))


def _header_score(line: Line, names: list[set[str]]) -> int:
    """How many of the names the line has a part of: a narrow column wraps its name."""
    phrases = [words for phrase in line if (words := _words(phrase.text))] if len(line) > 1 else []
    return sum(any(words <= name for words in phrases) for name in names)


def _header_bounds(lines: Sequence[Line], scores: list[int], at: int) -> tuple[int, int]:
    """The header's lines: that one, and those close to it that name groups or go on with names."""
    anchor = lines[at]
    fonts_below = [line[-1].font for line in lines[at + 1 : at + 1 + 2 * _MAX_HEADER_LINES]]
    has_own_font = 2 * fonts_below.count(anchor[-1].font) < len(fonts_below)

    def is_level(index: int, neighbour: int) -> bool:
        line, first = lines[index], lines[index][0]
        is_near = abs(first.top - lines[neighbour][0].top) < 2.5 * first.height
        if not is_near or first.height > anchor[0].height + 1:
            return False
        # One that has only the first column is a title above, and a section's heading below.
        if len(line) == 1 and first.left < anchor[0].right:
            return first.font == anchor[0].font and abs(first.top - anchor[0].top) < first.height
        if index > at and _has_numbers(line) and not scores[index]:
            return False
        if has_own_font:
            is_alike = all(phrase.font == anchor[-1].font for phrase in line)
            return is_alike or (scores[index] > 0 and (index < at or first.left > anchor[0].right))
        # The upper lines of a tall first row are drawn after its first cell.
        is_in_row = any(b[0].order < first.order and _has_numbers(b) for b in lines[index:][:5])
        if (_has_numbers(line) and not scores[index]) or (index > at and is_in_row):
            return False
        upper, lower = (line, anchor) if index < at else (anchor, line)
        is_indented = abs(upper[0].left - lower[0].left) > 3 * first.height
        return is_indented or (line is upper and len(upper) < len(lower)) or scores[index] > 1

    start, end = at, at + 1
    while end < len(lines) and end - start < _MAX_HEADER_LINES and is_level(end, end - 1):
        end += 1
    while start and end - start < _MAX_HEADER_LINES and is_level(start - 1, start):
        start -= 1
    return start, end


def _header(lines: Sequence[Line], body: Sequence[Line]) -> tuple[list[Phrase], list[list[str]]]:
    """The columns, and the header's rows of cells."""
    fullest = max(body, key=len, default=[])
    columns: list[Phrase] = []
    levels: list[list[tuple[Phrase, list[Phrase]]]] = []
    for line in reversed(lines):
        labels = []
        for phrase in line:
            under = [at for at, column in enumerate(columns) if overlap(phrase, column) > 0]
            if len(under) == 1 and _goes_on_in(phrase, column := columns[under[0]]):
                left, right = min(phrase.left, column.left), max(phrase.right, column.right)
                text = wrapped(phrase.text, column.text)
                columns[under[0]] = phrase._replace(text=text, left=left, right=right)
            elif under or _names_group(phrase, columns, fullest):
                labels.append(phrase)
            else:
                columns.append(phrase)
        columns.sort(key=lambda column: column.left)
        below = [column for column in columns if column.top > line[0].bottom - _ALIGNED]
        groups = [*_groups(labels, below)] if labels else []
        is_title = len(line) == 1 and (levels or (groups[:1] and len(groups[0][1]) == len(columns)))
        if groups and not is_title:
            levels.insert(0, groups)
    rows = [
        [next((label.text for label, under in level if _is_in(c, under)), "") for c in columns]
        for level in levels
    ]
    # A name that is in no group spans all the levels.
    rows = [[cell or c.text for cell, c in zip(row, columns, strict=True)] for row in rows]
    return _widened(columns, body), [*rows, _texts(columns)]


def _is_in(column: Phrase, group: list[Phrase]) -> bool:
    return any(overlap(column, member) > 0 for member in group)


def _goes_on_in(upper: Phrase, lower: Phrase) -> bool:
    """Whether they are two lines of one name: they are aligned, with no room between them."""
    shifts = upper.left - lower.left, upper.right - lower.right, _middle(upper) - _middle(lower)
    return min(map(abs, shifts)) < _ALIGNED and lower.top - upper.bottom < 0.35 * upper.height


def _middle(first: Phrase, last: Phrase | None = None) -> float:
    return (first.left + (last or first).right) / 2


def _names_group(phrase: Phrase, columns: Sequence[Phrase], row: Line) -> bool:
    """Whether it stands between columns, and no cell of the row is nearer to it than to them."""
    if not columns or not columns[0].left < phrase.left < columns[-1].right:
        return False
    has_cell = any(overlap(cell, phrase) > max(overlap(cell, c) for c in columns) for cell in row)
    return len(columns) >= len(row) or not has_cell


def _groups(labels: list[Phrase], columns: list[Phrase]) -> Iterator[tuple[Phrase, list[Phrase]]]:
    """Each label with the columns below it. It starts over the first of them, or is centred."""
    if all(any(abs(label.left - c.left) < _ALIGNED for c in columns) for label in labels):
        edges = [*(label.left - _ALIGNED for label in labels), float("inf")]
        for label, (left, right) in zip(labels, pairwise(edges), strict=True):
            yield label, [column for column in columns if left < column.left < right]
        return
    for label in labels:
        own = [
            c for c in columns if min(labels, key=lambda p: abs(_middle(p) - _middle(c))) is label
        ]
        runs = [own[a:b] for a in range(len(own)) for b in range(len(own), a + 1, -1)]
        # The widest run of them whose middle it stands over.
        fitting = [
            run
            for run in runs
            if abs(_middle(run[0], run[-1]) - _middle(label)) * 2 * len(run)
            < run[-1].right - run[0].left
        ]
        yield label, max(fitting, key=len, default=[c for c in own if overlap(c, label) > 0])


def _widened(columns: list[Phrase], body: Sequence[Line]) -> list[Phrase]:
    """To the room that the full rows take, as a name may be on the left and its numbers right."""
    fitting = [
        line
        for line in body
        if len(line) == len(columns)
        and all(cell.right < column.left for cell, column in zip(line, columns[1:], strict=False))
        and all(cell.left > column.right for cell, column in zip(line[1:], columns, strict=False))
    ]
    return [
        cells[0]._replace(left=min(c.left for c in cells), right=max(c.right for c in cells))
        for cells in zip(columns, *fitting, strict=True)
    ]
