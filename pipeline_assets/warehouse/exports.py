"""A query's result as a file in which scraped text stays text."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from itertools import chain
from pathlib import Path

from duckdb import DuckDBPyRelation

from pipeline_assets.project.display import cell_text
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.files import replacing
from pipeline_assets.warehouse.statements import quoted

# A spreadsheet runs a cell that begins like this, unless all of it is a number.
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NUMBER = r"[+-]?\d+(\.\d+)?"
_XLSX_ROWS, _XLSX_CELL_CHARACTERS = 1_048_575, 32_767


def exporter(path: Path) -> Callable[[DuckDBPyRelation], None]:
    if not (write := _WRITERS.get(path.suffix.lower())):
        raise UsageError(
            f"Cannot tell a format from `{path.name}`. End it with {', '.join(_WRITERS)}."
        )

    def export(result: DuckDBPyRelation) -> None:
        with replacing(path) as scratch:
            # A join can give two columns one name; a subquery numbers them.
            write(result.project("*"), scratch)

    return export


def _csv(result: DuckDBPyRelation, path: Path) -> None:
    cells = []
    for name, kind in zip(result.columns, result.types, strict=True):
        cell = quoted(name)
        if kind.id in ("varchar", "enum"):
            text = f"CAST({cell} AS VARCHAR)"
            is_number = f"regexp_full_match({text}, '{_NUMBER}')"
            runs = f"regexp_matches({text}, '{_FORMULA}') AND NOT {is_number}"
            cell = f"CASE WHEN {runs} THEN '''' || {text} ELSE {text} END"
        elif kind.id == "decimal":
            cell = rf"regexp_replace(CAST({cell} AS VARCHAR), '(\.\d\d\d*?)0+$', '\1')"
        cells.append(f"{cell} AS {quoted(chr(39) + name if re.match(_FORMULA, name) else name)}")
    # Quoted, so that a spreadsheet which splits at `;` cannot begin a cell inside a value.
    result.project(", ".join(cells)).write_csv(str(path), quoting="all", use_tmp_file=False)


def _json_lines(result: DuckDBPyRelation, path: Path) -> None:
    lines = result.project("to_json(struct_pack(*COLUMNS(*)))")
    lines.write_csv(str(path), header=False, quotechar="", use_tmp_file=False)


def _parquet(result: DuckDBPyRelation, path: Path) -> None:
    result.write_parquet(str(path), use_tmp_file=False)


def _xlsx(result: DuckDBPyRelation, path: Path) -> None:
    from xlsxwriter import Workbook

    # Asked first, since writing that many rows takes a minute.
    if result.limit(1, offset=_XLSX_ROWS).fetchall():
        raise UsageError(f"A sheet holds {_XLSX_ROWS:,} rows. Use .csv or .parquet.")
    options = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    with Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        formats = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
        styles = {kind: workbook.add_format({"num_format": f}) for kind, f in formats.items()}
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(result.columns) - 1, 20)
        for number, row in enumerate(chain([tuple(result.columns)], result.iter_rows())):
            for column, value in enumerate(row):
                if isinstance(value, date):
                    sheet.write_datetime(number, column, value, styles[type(value)])
                # Excel would round a number of more digits.
                elif isinstance(value, int | float | Decimal) and -(10**15) < value < 10**15:
                    sheet.write(number, column, value)
                elif value is not None:
                    sheet.write_string(number, column, _fitting(cell_text(value)))


def _fitting(text: str) -> str:
    if len(text) > _XLSX_CELL_CHARACTERS:
        raise UsageError(
            f"A cell holds {_XLSX_CELL_CHARACTERS:,} characters, and a value has {len(text):,}. "
            "Shorten it with left(...), or use .csv or .parquet."
        )
    return text


_WRITERS = {
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _xlsx,
}
