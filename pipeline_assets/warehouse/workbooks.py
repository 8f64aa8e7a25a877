"""Query results as an xlsx file that is ready to read, in which each cell has its value's type."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from duckdb import DuckDBPyRelation, Error
from duckdb.sqltypes import DuckDBPyType

from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.warehouse.sql_templates import quoted

# Excel's limits. It calls a file that exceeds one damaged.
MAX_CHARACTERS = 32_767
_MAX_ROWS, _MAX_COLUMNS, _MAX_LINKS = 1_048_575, 16_384, 65_530
# Excel counts days from here. It has no earlier year than 1900, and takes that for a leap year.
_DAY_ZERO, _FIRST_VALID_DAY = datetime(1899, 12, 30), date(1900, 3, 1)
_DAY = timedelta(days=1)
_HOST_LABEL = r"[\w\x{a1}-\x{10ffff}-]+"
_WEB_URL = rf"(?i:https?)://{_HOST_LABEL}(\.{_HOST_LABEL})*(:\d+)?([/?#][^\x00-\x1f\x7f-\x9f]*)?"
_SCHEME = r"(?i)^([a-z][a-z0-9+.-]*://|(mailto|internal|external):)"
_MAX_WIDTH, _MAX_LINK_WIDTH = 60, 40
_PAGE = {"landscape": True, "fit_to_pages": (1, 0), "repeat_rows": 0}


class Written(NamedTuple):
    rows: int
    # The columns in which a text was too long for a cell.
    cut: list[str]


class _Column(NamedTuple):
    name: str
    width: int
    number_format: str = ""
    links: int = 0


def sheet_name_fault(name: str) -> str:
    if name.lower() == "history":
        return "is a name that Excel keeps for itself. Use another, such as `Price history`."
    if re.search(r"[\[\]:*?/\\]|^'|'$", name) or not name.isprintable() or not name.strip():
        return "cannot name a sheet. Leave out [ ] : * ? / \\ and any ' at either end."
    return "is over 31 characters, Excel's limit. Shorten it." if _length(name) > 31 else ""


def write_workbook(
    sheets: Mapping[str, DuckDBPyRelation], path: Path, may_cut: bool = False
) -> dict[str, Written]:
    """A text that is too long for a cell is an error, unless `may_cut`."""
    from rustpy_xlsxwriter import Format, write_worksheets

    # A join can give two columns one name; a subquery numbers them.
    sheets = {name: result.project("*") for name, result in sheets.items()}
    measured = {name: _measure(name, result) for name, result in sheets.items()}
    written = {name: Written(rows, []) for name, (rows, _) in measured.items()}

    def by_sheet(option: Callable[[list[_Column]], Any]) -> dict[str, Any]:
        return {name: option(columns) for name, (_, columns) in measured.items()}

    def formats(columns: list[_Column]) -> dict[str, Format]:
        return {
            c.name: Format().set_num_format(c.number_format) for c in columns if c.number_format
        }

    header = Format().set_bold().set_background_color("#DDE5F0").set_border_bottom("thin")
    write_worksheets(
        [
            (name, _records(result, written[name].cut if may_cut else None))
            for name, result in sheets.items()
        ],
        path,
        freeze_panes=by_sheet(lambda _: {"row": 1}),
        autofilter=by_sheet(lambda _: True),
        header_format=by_sheet(lambda _: header),
        page_setup=by_sheet(lambda _: _PAGE),
        column_widths=by_sheet(lambda columns: [column.width for column in columns]),
        column_formats=by_sheet(formats),
        url_columns=by_sheet(_linked),
        # Excel offers to turn such text into numbers, which would ruin SKUs and GTINs.
        ignore_errors=by_sheet(lambda columns: [c.name for c in columns if not c.number_format]),
    )
    return written


def _measure(sheet: str, result: DuckDBPyRelation) -> tuple[int, list[_Column]]:
    """The number of rows, and how to lay out each column, from one pass over the result."""
    named = [*zip(result.columns, result.types, strict=True)]
    if len(named) > _MAX_COLUMNS:
        raise UsageError(f"A sheet holds {_MAX_COLUMNS:,} columns, and {sheet} has more.")
    measures = ", ".join(_measures(quoted(name), kind) for name, kind in named)
    try:
        [(rows, *found)] = result.limit(_MAX_ROWS + 1).aggregate(f"count(*), {measures}").fetchall()
    except Error as error:
        raise UsageError(f"The query of {sheet} failed. {error}") from None
    if rows > _MAX_ROWS:
        raise UsageError(
            f"A sheet holds {_MAX_ROWS:,} rows, and {sheet} has more. "
            "Select fewer, or use .csv or .parquet."
        )
    return rows, [_column(name, kind, of) for (name, kind), of in zip(named, found, strict=True)]


def _measures(cell: str, kind: DuckDBPyType) -> str:
    if _is_number(kind):
        size = f"CASE WHEN isfinite({cell}::DOUBLE) THEN abs({cell}::DOUBLE) END"
        exact = (f"WHEN abs(round({size}, {n}) - {size}) < 1e-9 THEN {n}" for n in (2, 3, 4))
        places = f"max(CASE {' '.join(exact)} WHEN {size} > 0 THEN 5 END)"
        return f"[max({size}), min(nullif({size}, 0)), {places}]"
    text = f"CAST({cell} AS VARCHAR)"
    if kind.id != "varchar":
        return f"[max(length({text})), 0, 0]"
    is_link = f"regexp_full_match({text}, '{_WEB_URL}')"
    # The library would link these too, even to a file on the reader's disk.
    is_unsafe = f"regexp_matches({text}, '{_SCHEME}') AND NOT {is_link}"
    links = f"CASE WHEN bool_or({is_unsafe}) THEN 0 ELSE count_if({is_link}) END"
    return f"[max(length({text})), {links}, count({text})]"


def _column(name: str, kind: DuckDBPyType, measures: list[Any]) -> _Column:
    first, second, third = (measure or 0 for measure in measures)
    links, shape = 0, ""
    if kind.id == "date" or kind.id.startswith("timestamp"):
        shape = "yyyy-mm-dd" if kind.id == "date" else "yyyy-mm-dd hh:mm:ss"
        width = len(shape)
    elif _is_number(kind):
        shape = "0" if kind.id.endswith(("int", "integer")) else _decimals(second, int(third))
        # With a sign. In a column that is too narrow, a number shows as ####.
        width = 1 + (len(f"{first:,.0f}") + len(shape.partition(".")[2]) + 1 if shape else 11)
    else:
        links = second if second >= third / 2 else 0
        width = min(first, _MAX_LINK_WIDTH) if links else first
    # The header is bold, and has the filter's button.
    return _Column(_text(name), min(max(width + 2, len(name) + 4), _MAX_WIDTH), shape, links)


def _decimals(smallest: float, places: int) -> str:
    """As many as the values have. Those of a ratio or a converted price are shown rounded."""
    if places > 4:
        if smallest < 0.001:
            return ""
        places = 2 if smallest >= 1 else 4
    return "#,##0." + "0" * max(places, 2)


def _is_number(kind: DuckDBPyType) -> bool:
    return kind.id.endswith(("int", "integer", "decimal", "float", "double"))


def _linked(columns: list[_Column]) -> list[str]:
    names, spare = [], _MAX_LINKS
    for column in columns:
        if 0 < column.links <= spare:
            names.append(column.name)
            spare -= column.links
    return names


def _records(result: DuckDBPyRelation, cut: list[str] | None) -> Iterator[dict[str, object]]:
    names = [*map(_text, result.columns)]
    rows = result.iter_rows()
    # The header comes from the first record, so an empty result gets a blank one.
    for row in chain([next(rows, (None,) * len(names))], rows):
        record = {}
        for name, value in zip(names, row, strict=True):
            record[name] = cell = _CELLS.get(type(value), _text)(value)
            if type(cell) is str and len(cell) > MAX_CHARACTERS // 2:
                record[name] = _fitted(cell, name, cut)
        yield record


def _fitted(text: str, column: str, cut: list[str] | None) -> str:
    if _length(text) <= MAX_CHARACTERS:
        return text
    if cut is None:
        raise UsageError(
            f"A cell holds {MAX_CHARACTERS:,} characters, and a value of `{column}` has "
            f"{_length(text):,}. Shorten it with left(...), or use .csv or .parquet."
        )
    cut += [column] * (column not in cut)
    return text.encode("utf-16-le")[: 2 * MAX_CHARACTERS - 2].decode("utf-16-le", "ignore") + "…"


def _length(text: str) -> int:
    """As Excel counts, for which an emoji is two characters."""
    return len(text.encode("utf-16-le")) // 2


def _text(value: object) -> str:
    return value if type(value) is str and value.isprintable() else cell_text(value)


def _number(value: int | float | Decimal) -> float | str:
    # Excel would round a number of more digits.
    return float(value) if -(10**15) < value < 10**15 else _text(value)


def _day(value: date) -> date | str:
    return value if value >= _FIRST_VALID_DAY else _text(value)


def _datetime(value: datetime) -> float | str:
    # As a count of days, since the library would drop the fraction of a second.
    is_valid = value.date() >= _FIRST_VALID_DAY
    return (value.replace(tzinfo=None) - _DAY_ZERO) / _DAY if is_valid else _text(value)


_CELLS: dict[type, Callable[[Any], object]] = {
    type(None): lambda _: None,
    bool: bool,
    int: _number,
    float: _number,
    Decimal: _number,
    date: _day,
    datetime: _datetime,
}
