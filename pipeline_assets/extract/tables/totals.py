"""Tells a total row from an item that is called Total: by its label, and then by its numbers."""

import re
from collections.abc import Iterable, Sequence
from math import isclose

from pipeline_assets.extract.tables.grid import GridRow
from pipeline_assets.extract.tables.notes import has_one_cell, is_code

_TOTAL = (
    r"(?:(?:grand|sub|sous|overall)[ -]?)?tota(?:ls?|le[s]?|al|ux|lt)|sum|summa|suma|soma|razem"
    r"|(?:gesamt|zwischen|end)?summe|(?:ins)?gesamt|celkem|spolu|összesen|toplam|yhteensä|i alt"
    r"|итого|всего|разом|σύνολο|合計|合计|総計|总计|小計|小计|합계"
)
# Words that say nothing of what is counted.
_FILLER = (
    r"all|amount|value|sum|price|cost|sales|count|items?|rows?|records?|products?|results?|of|for"
    r"|general|général|geral|generale|net|gross|incl|excl|vat|tax|ht|ttc|netto|brutto|eur|usd|gbp"
)
_HAS_TOTAL = re.compile(rf"\b(?:{_TOTAL})\b")
_ALL = re.compile(r"^(?:all|alle|tous|toutes|todos|todas) ")
_ONLY_FILLER = re.compile(rf"(?:\([^()]*\)|:.*|\d+ (?=[a-z]{{4}})|\b(?:{_FILLER})\b|\W)*+")
_NUMBER = re.compile(r"[^\d(-]{0,4}([(-]?)\D{0,4}(\d[\d.,'’\s]{0,30})\D{0,12}")
_STATISTIC = re.compile(
    r"(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|vat|tax|durchschnitt|mittelwert"
    r"|mwst|moyenne|tva|promedio|iva)[\W\d]*"
)
_CLOSING_ROWS = 5
_LONGEST_LABEL = 60
_BLANK = ("", "-", "–", "—")


def without_totals(rows: Sequence[GridRow]) -> list[GridRow]:
    """The rows below a header, which have its width, less totals and subtotals."""
    kept: list[GridRow] = []
    everything, part = _Sums(kept, 0), _Sums(kept, 0)
    last = max((at for at, row in enumerate(rows) if row.role != "banner"), default=0)
    previous: Sequence[str] = ()
    follows_total = False
    for at, row in enumerate(rows):
        is_closing = last - at < _CLOSING_ROWS
        if row.role == "banner":
            kept.append(row)
        elif (
            row.role == "foot"
            or (is_closing and follows_total and _is_postscript(row))
            or _is_total(
                row.cells, previous, (part, everything), is_closing and _ends(rows, at, last)
            )
            or (at == last and _is_bare_sum(row.cells, everything))
            or (at == last and _is_sum_of_all(row.cells, everything))
        ):
            follows_total = True
        else:
            kept.append(row)
            previous, follows_total = row.cells, False
            continue
        part = _Sums(kept, len(kept))
    # Statistical tables put the total first.
    first = next((at for at, row in enumerate(kept) if row.role != "banner"), len(kept))
    if len(kept) > first + 2:
        below = _Sums(kept, first + 1)
        if _is_total(kept[first].cells, kept[first + 1].cells, (below,), ends_table=False):
            del kept[first]
    return kept


def mentions_total(text: str) -> bool:
    return _HAS_TOTAL.search(text.lower()) is not None


def _ends(rows: Sequence[GridRow], at: int, last: int) -> bool:
    """Whether only totals and notes follow that row."""
    below = rows[at + 1 : last + 1]
    return all(mentions_total(" ".join(row.cells)) or _is_postscript(row) for row in below)


def _is_postscript(row: GridRow) -> bool:
    """Whether it is a note or another statistic, given that it stands below a total."""
    label = next(filter(None, row.cells), "")
    return bool(_STATISTIC.fullmatch(label.lower())) or (has_one_cell(row) and not is_code(label))


class _Sums:
    """Statistics of a growing list's rows from `start` on. Few tables ever need them."""

    def __init__(self, rows: Sequence[GridRow], start: int) -> None:
        self._rows, self._next = rows, start
        self.count = 0
        self.totals: dict[int, float] = {}
        self.highest: dict[int, float] = {}
        self.with_blanks: set[int] = set()

    def updated(self) -> "_Sums":
        for row in self._rows[self._next :]:
            if row.role == "banner":
                continue
            self.count += 1
            self.with_blanks.update(place for place, cell in enumerate(row.cells) if cell in _BLANK)
            for place, number in _numbers(enumerate(row.cells)).items():
                self.totals[place] = self.totals.get(place, 0) + number
                self.highest[place] = max(self.highest.get(place, number), number)
        self._next = len(self._rows)
        return self

    def add_up_to(self, place: int, number: float) -> bool:
        """Published figures are rounded one by one, so their sum may be a little off."""
        return isclose(self.totals.get(place, 0), number, rel_tol=5e-3, abs_tol=0.011)

    def are_far_below(self, place: int, number: float) -> bool:
        """Whether it is nearer to their sum than to any one of them, as on a table's last page."""
        total, highest = self.totals.get(place, 0), self.highest.get(place, 0)
        return 0 < highest < total and number > (total + highest) / 2


def _is_total(
    cells: Sequence[str], neighbour: Sequence[str], groups: Sequence[_Sums], ends_table: bool
) -> bool:
    # Before the label, a subtotal may repeat the name of its group.
    for at, label in enumerate(cells if neighbour else ()):
        if label != neighbour[at] and label not in _BLANK:
            break
    else:
        return False
    is_id = label[-1].isdigit() and " " not in label
    if (
        is_id
        or len(label) > _LONGEST_LABEL
        or not (word := _HAS_TOTAL.search(lower := label.lower()))
    ):
        return False
    rest = [(place, cell) for place, cell in enumerate(cells) if place > at and cell != label]
    if any(_is_wording(cell) and cell != neighbour[place] for place, cell in rest):
        return False
    qualifier = f"{lower[: word.start()]} {lower[word.end() :]}".strip()
    names_group = qualifier.strip(":-– ") in map(str.lower, filter(None, neighbour))
    is_bare = bool(_ONLY_FILLER.fullmatch(qualifier))
    blanks = {p for p, cell in enumerate(cells) if cell in _BLANK or (p > at and cell == label)}
    if not (is_bare or names_group or blanks):
        return False
    groups = [sums for sums in map(_Sums.updated, groups) if sums.count]
    has_gap = bool(blanks - groups[-1].with_blanks) if groups else False
    numbers = {place: number for place, number in _numbers(rest).items() if number}
    for sums in groups:
        summed = [sums.add_up_to(place, number) for place, number in numbers.items()]
        if any(summed) and (has_gap or (is_bare and ends_table)):
            return True
        is_group = sums.count > 1 or (is_bare and at > 0)
        # Beside the sums there may be a rate or an average.
        adds_up = any(summed) and (all(summed) or sum(summed) > 1 or (is_bare and at > 0))
        if adds_up and (is_bare or names_group) and is_group:
            return True
        is_large = any(sums.are_far_below(place, number) for place, number in numbers.items())
        if is_bare and ends_table and (has_gap or is_large or [*numbers.values()] == [sums.count]):
            return True
    return False


def _is_bare_sum(cells: Sequence[str], items: _Sums) -> bool:
    """A spreadsheet's sums often have no label."""
    filled = [(place, cell) for place, cell in enumerate(cells) if cell]
    numbers = _numbers((place, cell) for place, cell in filled if not cell[0].isalpha())
    if cells[0] or not 0 < len(numbers) == len(filled):
        return False
    sums = items.updated()
    has_gap = any(not cell and place not in sums.with_blanks for place, cell in enumerate(cells))
    return has_gap and sums.count > 1 and all(map(sums.add_up_to, numbers, numbers.values()))


def _is_sum_of_all(cells: Sequence[str], items: _Sums) -> bool:
    """As "All regions". An item's name may begin so too, so several columns must add up."""
    if not _ALL.match(next(filter(None, cells), "").lower()):
        return False
    sums, numbers = items.updated(), _numbers(enumerate(cells))
    summed = {
        number for place, number in numbers.items() if number and sums.add_up_to(place, number)
    }
    return sums.count > 2 and len(summed) > 1


def _is_wording(cell: str) -> bool:
    lower = cell.lower()
    return not (any(map(str.isdigit, cell)) or lower[:4] == "all " or _ONLY_FILLER.fullmatch(lower))


def _numbers(cells: Iterable[tuple[int, str]]) -> dict[int, float]:
    """Read with no locale, which is near enough for comparing a column with its sum."""
    numbers = {}
    for place, cell in cells:
        if match := _NUMBER.fullmatch(cell):
            *groups, last = re.split("[.,]", re.sub(r"['’\s]", "", match[2]).rstrip(".,"))
            is_fraction = groups and (len(last) != 3 or groups == ["0"])
            number = float(f"{''.join(groups)}{'.' if is_fraction else ''}{last}")
            numbers[place] = -number if match[1] else number
    return numbers
