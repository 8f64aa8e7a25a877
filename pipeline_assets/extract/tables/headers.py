"""Finds a table's header by the names of the wanted columns, and joins its stacked rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.tables.grid import BadTable, GridRow
from pipeline_assets.extract.tables.names import LEVEL_SEPARATOR, Wanted, name_parts

HEADER_WITHIN_ROWS = 50
MAX_LEVELS = 4


class NoHeader(BadTable):
    """A table lacks a required column. `found` of them are there."""

    def __init__(self, message: str, found: int = 0) -> None:
        super().__init__(message)
        self.found = found


@dataclass(frozen=True)
class Header:
    rows: Sequence[GridRow]
    names: list[str]
    # The index of each wanted column.
    places: dict[str, int]


def find_header(top: Sequence[GridRow], wanted: Wanted) -> Header:
    """`top` is the table's first rows."""
    start, end = _best_match(top, wanted) or _likely_header(top)
    while start < end < len(top) and end - start < MAX_LEVELS and _continues(top, end):
        end += 1
    first = start
    while 0 < first < end and end - first < MAX_LEVELS and _continues(top, first):
        first -= 1
    names = _stacked_names(top[first:end])
    shown = fold(", ".join(filter(None, names)))[:300] or "nothing"
    own_levels, all_levels = _Columns(_stacked_names(top[start:end])), _Columns(names)
    matches = {
        name: all_levels.named(name) or all_levels.under(name, own_levels) for name in wanted.names
    }
    if missing := [name for name in wanted.required if not matches[name]]:
        found = len(wanted.required) - len(missing)
        raise NoHeader(f"has no `{missing[0]}` column; it has: {shown}", found)
    for name, places in matches.items():
        if len(places) > 1 and not _is_one_merged_column(top[end - 1 :], names, places):
            spellings = list(dict.fromkeys(names[place] for place in places))
            choice = f" ({', '.join(spellings)[:200]})" * (len(spellings) > 1)
            raise BadTable(f"has two `{name}` columns{choice}")
    return Header(top[first:end], names, {n: places[0] for n, places in matches.items() if places})


class _Columns:
    """A header's names, to look a column up in."""

    def __init__(self, names: Sequence[str]) -> None:
        self._parts = [name_parts(name) for name in names]
        self._levels = [
            [name_parts(level) for level in name.split(LEVEL_SEPARATOR)] for name in names
        ]

    def exactly(self, name: str) -> list[int]:
        parts = name_parts(name)
        return [place for place, full in enumerate(self._parts) if full == parts]

    def named(self, name: str) -> list[int]:
        """The columns of that name, or else those whose lower levels are that name."""
        parts = name_parts(name)
        return self.exactly(name) or [
            place
            for place, levels in enumerate(self._levels)
            if any(sum(levels[skipped:], ()) == parts for skipped in range(1, len(levels)))
        ]

    def under(self, name: str, header: "_Columns") -> list[int]:
        """The columns of `header` whose top level is that name."""
        parts = name_parts(name)
        return [place for place, levels in enumerate(header._levels) if levels[0] == parts]


def _best_match(top: Sequence[GridRow], wanted: Wanted) -> tuple[int, int] | None:
    """The rows that name most of the wanted columns; of those, the first and fewest."""
    best, best_score = None, (0, 0, False)
    for end, row in enumerate(top, start=1):
        if row.role == "banner" or not wanted.count_in(row.cells):
            continue
        for start in reversed(range(max(end - MAX_LEVELS, 0), end)):
            columns = _Columns(names := _stacked_names(top[start:end]))
            score = (
                sum(bool(columns.named(name)) for name in wanted.required),
                sum(bool(columns.named(name)) for name in wanted.names),
                # A title may be the name of a column.
                len(set(filter(None, names))) > 1,
            )
            if score[1] and score > best_score:
                best, best_score = (start, end), score
            if best_score == (len(wanted.required), len(wanted.names), True):
                return best
    return best


def _likely_header(top: Sequence[GridRow]) -> tuple[int, int]:
    """The first row that fills over half of the table's width."""
    filled = [0 if row.role == "banner" else sum(map(bool, row.cells)) for row in top]
    index = next((at for at, count in enumerate(filled) if count > max(filled) / 2), None)
    return (0, 0) if index is None else (index, index + 1)


def _continues(top: Sequence[GridRow], index: int) -> bool:
    """Whether that row and the one above it are two levels of one header."""
    upper, lower = top[index - 1], top[index]
    if "banner" in (upper.role, lower.role) or lower.number > upper.number + 1:
        return False
    if upper.role == lower.role == "head":
        return True
    # A title.
    if not any(upper.cells[1:]):
        return False
    pairs = list(zip_longest(upper.cells, lower.cells, fillvalue=""))
    grouped: set[int] = set()
    for place in range(1, len(pairs)):
        (left_label, left), (label, cell) = pairs[place - 1 : place + 1]
        is_in_group = (left_label or place - 1 in grouped) and label in ("", left_label)
        if is_in_group and left and cell and cell != left and left != left_label:
            grouped |= {place - 1, place}
    others = [pair for place, pair in enumerate(pairs) if place not in grouped and any(pair)]
    if not grouped or any(label and cell and label != cell for label, cell in others):
        return False
    # With no column that spans both rows, these may be a title, or a header and its first row.
    labels = {label for label, _ in pairs if label}
    has_numbers = any(any(map(str.isdigit, pairs[place][1])) for place in grouped)
    return bool(others) or (len(labels) > 1 and not has_numbers)


def _stacked_names(rows: Sequence[GridRow]) -> list[str]:
    """An empty cell beside a group's name is taken as part of it: CSV saves a merged cell so."""
    columns = [list(levels) for levels in zip_longest(*(row.cells for row in rows), fillvalue="")]
    for level in range(len(rows) - 1):
        for left, column in pairwise(columns):
            has_levels_below = any(left[level + 1 :]) and any(column[level + 1 :])
            is_group = set(left[level + 1 :]) != {left[level]} and left[:level] == column[:level]
            if not column[level] and has_levels_below and is_group:
                column[level] = left[level]
    return [LEVEL_SEPARATOR.join(dict.fromkeys(filter(None, map(fold, c)))) for c in columns]


def _is_one_merged_column(body: Sequence[GridRow], names: list[str], places: list[int]) -> bool:
    """Whether the header and each cell below it span these columns, as in a printed form."""
    cells = (row.cells[places[0] : places[-1] + 1] for row in body if row.role != "banner")
    spanned = names[places[0] : places[-1] + 1]
    # A merged cell is one object in each of its places.
    return len(set(spanned)) == 1 and all(
        len(row) == len(spanned) and all(cell is row[0] for cell in row) for row in cells
    )
