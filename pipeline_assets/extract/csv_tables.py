"""CSV and spreadsheet rows, tolerating any separator, a title above the header and empty rows."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from pipeline_assets.extract.html.text import fold

Record = dict[str, str]
_SEPARATORS = ",;\t|"
_SPREADSHEET_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_HEADER_WITHIN_ROWS = 50
csv.field_size_limit(2**26)


class BadTable(ValueError):
    pass


class NoHeader(BadTable):
    pass


def column_id(name: str) -> str:
    """`Product URL`, `product_url` and ` product-url ` are one column."""
    return fold(name.replace("_", " ").replace("-", " ")).casefold()


def csv_records(text: str, wanted: Collection[str]) -> Iterator[tuple[int, Record]]:
    """Each row below the header that names the `wanted` columns, with its row number."""

    def rows(separator: str, strict: bool) -> Iterator[list[str]]:
        lines = io.StringIO(text, newline=None)
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def header_fit(separator: str) -> tuple[int, int]:
        top = islice(rows(separator, strict=False), _HEADER_WITHIN_ROWS)
        return max(((_count_named(row, wanted), len(row)) for row in top), default=(0, 0))

    try:
        separator = max(_SEPARATORS, key=header_fit)
        yield from records(rows(separator, strict=False), wanted)
        _refuse_open_quote(rows(separator, strict=True))
    except csv.Error as error:
        raise BadTable(f"is not CSV: {error}") from None


def _refuse_open_quote(strict_rows: Iterator[list[str]]) -> None:
    """A quote that never closes would swallow every later row."""
    count = 0
    try:
        for _ in strict_rows:
            count += 1
    except csv.Error as error:
        if "unexpected end" in str(error):
            raise BadTable(f"has a quote in row {count + 1} that is never closed") from None


def records(rows: Iterable[Sequence[str]], wanted: Collection[str]) -> Iterator[tuple[int, Record]]:
    numbered = enumerate(rows, start=1)
    top = list(islice(numbered, _HEADER_WITHIN_ROWS))
    header_number, titles = max(top, key=lambda row: _count_named(row[1], wanted), default=(0, []))
    header = [column_id(cell) for cell in titles]
    for name in wanted:
        if column_id(name) not in header:
            fullest = max((row for _, row in top), key=lambda r: sum(map(bool, r)), default=[])
            seen = ", ".join(filter(None, titles if _count_named(titles, wanted) else fullest))
            raise NoHeader(f"has no `{name}` column; it has: {fold(seen)[:200] or 'nothing'}")
        if header.count(column_id(name)) > 1:
            raise BadTable(f"has two `{name}` columns")
    for part in (top[header_number:], numbered):
        for number, row in part:
            cells = ["" if cell in _SPREADSHEET_ERRORS else cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise BadTable(
                    f"has more cells in row {number} than in its header; "
                    "put quotes round a value that holds the separator"
                )
            if any(cells) and list(row) != list(titles):
                yield number, dict(zip(header, cells, strict=False))


def _count_named(row: Sequence[str], wanted: Collection[str]) -> int:
    return len({column_id(cell) for cell in row} & {column_id(name) for name in wanted})
