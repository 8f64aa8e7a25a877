"""CSV text as a grid, whatever its separator."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from unicodedata import normalize

from pipeline_assets.extract.tables.grid import MAX_ROWS, BadTable, Grid, GridRow
from pipeline_assets.extract.tables.headers import HEADER_WITHIN_ROWS
from pipeline_assets.extract.tables.names import Wanted

_SEPARATORS = ",;\t|"
_SPREADSHEET_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
# The separator is chosen on this many characters.
_SAMPLE = 2**20
csv.field_size_limit(2**26)


def csv_grid(text: str, wanted: Wanted) -> Grid:
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise BadTable(f"has over {MAX_ROWS:,} lines")
    return Grid(_rows(normalize("NFC", text), wanted), is_delimited=True, hides_merges=True)


def _rows(text: str, wanted: Wanted) -> Iterator[GridRow]:
    try:
        separator = max(_SEPARATORS, key=lambda choice: _fit(text[:_SAMPLE], choice, wanted))
        if '"' in text:
            _refuse_open_quote(_reader(text, separator, strict=True))
        has_errors = "#" in text
        for number, written in enumerate(_reader(text, separator), start=1):
            cells = [*map(str.strip, written)]
            if has_errors:
                cells = ["" if cell in _SPREADSHEET_ERRORS else cell for cell in cells]
            if any(cells):
                yield GridRow(number, cells)
    except csv.Error as error:
        raise BadTable(f"is not CSV: {error}") from None


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline=None)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fit(text: str, separator: str, wanted: Wanted) -> tuple[int, int]:
    """The wanted names in one row and its width; with none, how regular the rows are."""
    top = list(islice(filter(any, _reader(text, separator)), HEADER_WITHIN_ROWS))
    named, width = max(((wanted.count_in(row), len(row)) for row in top), default=(0, 0))
    widths = Counter(len(row) for row in top if len(row) > 1)
    return named, width if named else max(widths.values(), default=0)


def _refuse_open_quote(strict_rows: Iterator[list[str]]) -> None:
    """A quote that never closes would swallow every later row."""
    count = 0
    try:
        for _ in strict_rows:
            count += 1
    except csv.Error as error:
        if "unexpected end" in str(error):
            raise BadTable(f"has a quote in row {count + 1} that is never closed") from None
