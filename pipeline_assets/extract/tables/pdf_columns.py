"""A PDF table that has no rules: its columns are where its header's names stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from pipeline_assets.extract.tables.grid import BadTable, Grid, GridRow
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.pdf_pages import Line, PdfPage, Phrase
from pipeline_assets.extract.tables.totals import mentions_total

_NUMERIC = re.compile(r"[^\w]{0,3}(?:[A-Z]{3} )?\d[\d.,'’\s]*(?:\D{0,4})")
# In points.
_ALIGNED = 2
# A gap of this many rows sets a page's header or footer apart from the table.
_APART = 1.7


def is_numeric(text: str) -> bool:
    return len(text) < 40 and _NUMERIC.fullmatch(text) is not None


def aligned_grids(pages: Sequence[PdfPage], wanted: Wanted) -> list[Grid]:
    """One grid from each header on, through the pages that follow without one."""
    scored = [[_header_score(line, wanted) for line in page.lines] for page in pages]
    best = max((score for scores in scored for score in scores), default=(0, 0))
    grids: list[list[GridRow]] = []
    columns: list[Phrase] = []
    for number, (page, scores) in enumerate(zip(pages, scored, strict=True), start=1):
        starts = [at for at, score in enumerate(scores) if score[0] == best[0] and score[1]]
        if not best[0]:
            starts = [] if grids else [at for at, score in enumerate(scores) if score == best][:1]
        bounds = [_header_bounds(page.lines, at) for at in starts]
        ends = [*(start for start, _ in bounds), len(page.lines)]
        if grids:
            grids[-1] += _body(page.lines[: ends[0]], columns, number)
        for (start, end), body_end in zip(bounds, ends[1:], strict=True):
            columns, header = _header(page.lines[start:end], page.lines[end:body_end])
            if not grids or [row.cells for row in grids[-1][: len(header)]] != header:
                grids.append([GridRow(0, cells, "head") for cells in header])
            grids[-1] += _body(page.lines[end:body_end], columns, number)
    return [Grid([row._replace(number=at) for at, row in enumerate(rows, 1)]) for rows in grids]


def _header_score(line: Line, wanted: Wanted) -> tuple[int, int]:
    texts = [phrase.text for phrase in line.phrases]
    names = sum(not is_numeric(text) for text in texts)
    return (wanted.count_in(texts), names) if len(texts) > 1 else (0, 0)


def _header_bounds(lines: Sequence[Line], at: int) -> tuple[int, int]:
    """The header's lines: that one, and those close to it that name groups or their parts."""
    start, end = at, at + 1
    while 0 < start > at - 2 and _is_level(lines[start - 1], lines[start], lines[at]):
        start -= 1
    while end < min(len(lines), at + 3) and _is_level(lines[end], lines[end - 1], lines[at]):
        end += 1
    return start, end


def _is_level(line: Line, neighbour: Line, anchor: Line) -> bool:
    if abs(line.top - neighbour.top) > 2.5 * line.height or line.height > anchor.height + 1:
        return False
    if any(is_numeric(phrase.text) for phrase in line.phrases):
        return False
    upper, lower = (line, anchor) if line.top < anchor.top else (anchor, line)
    begins_later = abs(upper.phrases[0].left - lower.phrases[0].left) > 3 * line.height
    has_groups = line is upper and 1 < len(upper.phrases) < len(lower.phrases)
    # Below, a line that begins in the first column is an item. Above, it is a title.
    return (begins_later and (line is upper or len(line.phrases) > 1)) or has_groups


def _header(lines: Sequence[Line], body: Sequence[Line]) -> tuple[list[Phrase], list[list[str]]]:
    """The columns, and the header's rows of cells."""
    columns = list(lines[-1].phrases)
    fullest = max((len(line.phrases) for line in body), default=0)
    for line in reversed(lines[:-1]):
        free = [
            phrase for phrase in line.phrases if not any(_overlap(phrase, c) > 0 for c in columns)
        ]
        # One that stands between two columns of the level below names their group.
        outer = [p for p in free if not _is_centred(p, columns)]
        columns = sorted(columns + outer[: max(fullest - len(columns), 0) or None], key=_left)
    rows = []
    for line in lines:
        groups = [phrase for phrase in line.phrases if phrase not in columns]
        cells = [column.text if column in line.phrases else "" for column in columns]
        lower = [column for below in lines if below.top > line.top for column in below.phrases]
        for group, members in _groups(groups, [c for c in columns if c in lower]):
            for member in members:
                cells[columns.index(member)] = group.text
        rows.append(cells)
    return _widened(columns, body), rows


def _left(phrase: Phrase) -> float:
    return phrase.left


def _middle(first: Phrase, last: Phrase) -> float:
    return (first.left + last.right) / 2


def _is_centred(phrase: Phrase, columns: Sequence[Phrase]) -> bool:
    return any(
        a.right <= phrase.left
        and phrase.right <= b.left
        and b.left - a.right < 12 * (phrase.right - phrase.left)
        for a, b in pairwise(columns)
    )


def _groups(labels: list[Phrase], columns: list[Phrase]) -> Iterator[tuple[Phrase, list[Phrase]]]:
    """Each label with the columns below it. It starts over the first of them, or is centred."""
    if all(any(abs(label.left - c.left) < _ALIGNED for c in columns) for label in labels):
        edges = [*(label.left - _ALIGNED for label in labels), float("inf")]
        for label, (left, right) in zip(labels, pairwise(edges), strict=True):
            yield label, [column for column in columns if left < column.left < right]
        return
    for label in labels:
        nearest = [
            c
            for c in columns
            if min(labels, key=lambda p: abs(_middle(p, p) - _middle(c, c))) is label
        ]
        runs = [nearest[a:b] for a in range(len(nearest)) for b in range(len(nearest), a + 1, -1)]
        # The widest run of them whose middle it stands over.
        fitting = [
            r
            for r in runs
            if abs(_middle(r[0], r[-1]) - _middle(label, label))
            < (r[-1].right - r[0].left) / (2 * len(r))
        ]
        yield label, max(fitting, key=len, default=[c for c in nearest if _overlap(c, label) > 0])


def _widened(columns: list[Phrase], body: Sequence[Line]) -> list[Phrase]:
    """To the room that the full rows take, as a name may be on the left and its numbers right."""
    full = [line.phrases for line in body if len(line.phrases) == len(columns)]
    fitting = [
        row
        for row in full
        if all(
            a.right < c.left and b.left > d.right
            for (a, b), (d, c) in zip(pairwise(row), pairwise(columns), strict=True)
        )
    ]
    return [
        Phrase(cells[0].text, min(cell.left for cell in cells), max(cell.right for cell in cells))
        for cells in zip(columns, *fitting, strict=True)
    ]


def _overlap(a: Phrase, b: Phrase) -> float:
    """Negative for a gap."""
    return min(a.right, b.right) - max(a.left, b.left)


def _body(lines: Sequence[Line], columns: list[Phrase], page: int) -> list[GridRow]:
    placed = [(line, _cells(line, columns)) for line in lines]
    is_full = [len(cells) - cells.count("") > max(1, len(cells) / 2) for _, cells in placed]
    full = [row for row, flag in zip(placed, is_full, strict=True) if flag]
    if not full:
        return []
    numeric = [
        at for at in range(len(columns)) if 2 * sum(is_numeric(c[at]) for _, c in full) > len(full)
    ]
    steps = [b.top - a.top for (a, _), (b, _) in pairwise(full)]
    pitch = min(median(steps), 3 * full[0][0].height) if steps else 2 * full[0][0].height
    rows: list[GridRow] = []
    for block in _blocks(placed, pitch):
        if any(
            row in full and (not numeric or any(is_numeric(row[1][at]) for at in numeric))
            for row in block
        ):
            rows += _rows(block, columns, numeric, page)
    return rows


def _blocks(
    placed: list[tuple[Line, list[str]]], pitch: float
) -> Iterator[list[tuple[Line, list[str]]]]:
    start = 0
    for at, ((above, _), (below, _)) in enumerate(pairwise(placed), start=1):
        if below.top - above.top > _APART * pitch:
            yield placed[start:at]
            start = at
    yield placed[start:]


def _rows(
    block: list[tuple[Line, list[str]]], columns: list[Phrase], numeric: list[int], page: int
) -> list[GridRow]:
    rows: list[GridRow] = []
    gaps = [b.top - a.top for (a, _), (b, _) in pairwise(block)]
    for at, (line, cells) in enumerate(block):
        spans = [sum(_overlap(phrase, column) > 0 for column in columns) for phrase in line.phrases]
        has_no_numbers = numeric and not any(cells[place] for place in numeric)
        is_close = (
            at
            and gaps[at - 1] < 1.35 * line.height
            and (not cells[0] or gaps[at - 1] < 0.9 * max(gaps))
        )
        if (
            spans[0] > 1
            and len(spans) == 1
            and not any(map(is_numeric, line.phrases[0].text.split()[-1:]))
        ):
            rows.append(GridRow(0, [line.phrases[0].text], "banner"))
        elif has_no_numbers and is_close and not rows[-1].role:
            # The second line of a cell whose text was wrapped.
            rows[-1].cells[:] = (
                f"{a} {b}".strip() for a, b in zip(rows[-1].cells, cells, strict=True)
            )
        elif (
            max(spans) > 1
            and len(spans) < len(columns)
            and any(map(is_numeric, cells))
            and not _is_label(line, spans)
        ):
            text = " ".join(phrase.text for phrase in line.phrases)
            raise BadTable(f"has a row on page {page} whose columns run together: {text[:80]}")
        else:
            rows.append(GridRow(0, cells))
    return rows


def _is_label(line: Line, spans: list[int]) -> bool:
    """Whether only its first cell is wide, and is a total's label."""
    return max(spans[1:], default=0) <= 1 and mentions_total(line.phrases[0].text)


def _cells(line: Line, columns: list[Phrase]) -> list[str]:
    cells = [""] * len(columns)
    for phrase in line.phrases:
        overlaps = [_overlap(phrase, column) for column in columns]
        place = next(
            (at for at, size in enumerate(overlaps) if size > 0), overlaps.index(max(overlaps))
        )
        cells[place] = f"{cells[place]} {phrase.text}".strip()
    return cells
