"""A query's result as an xlsx file, in which each cell has its value's type."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import cell_text

_MAX_ROWS, _MAX_CHARACTERS = 1_048_575, 32_767
# Excel counts days from here. It has no earlier year than 1900, and takes that for a leap year.
_DAY_ZERO, _FIRST_VALID_DAY = datetime(1899, 12, 30), date(1900, 3, 1)
_DAY = timedelta(days=1)


def write_workbook(result: DuckDBPyRelation, path: Path) -> None:
    from rustpy_xlsxwriter import Format, write_worksheet

    # Asked first, since writing that many rows takes a while.
    if result.limit(1, offset=_MAX_ROWS).fetchall():
        raise UsageError(f"A sheet holds {_MAX_ROWS:,} rows. Use .csv or .parquet.")
    names = [_text(name) for name in result.columns]
    formats = {
        name: Format().set_num_format("yyyy-mm-dd" if kind.id == "date" else "yyyy-mm-dd hh:mm:ss")
        for name, kind in zip(names, result.types, strict=True)
        if kind.id.startswith(("date", "timestamp"))
    }
    rows = result.iter_rows()
    # The header comes from the first record, so an empty result gets a blank one.
    first = next(rows, (None,) * len(names))
    records = (
        {
            name: _CELLS.get(type(value), _text)(value)
            for name, value in zip(names, row, strict=True)
        }
        for row in chain([first], rows)
    )
    write_worksheet(records, path, freeze_row=1, column_width=20, column_formats=formats)


def _text(value: object) -> str:
    text = value if type(value) is str and value.isprintable() else cell_text(value)
    if len(text) > _MAX_CHARACTERS:
        raise UsageError(
            f"A cell holds {_MAX_CHARACTERS:,} characters, and a value has {len(text):,}. "
            "Shorten it with left(...), or use .csv or .parquet."
        )
    return text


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
