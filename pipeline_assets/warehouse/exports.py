"""Exports a query's result to a file, with protection against formula injection."""

import re
from collections.abc import Callable
from pathlib import Path

from duckdb import DuckDBPyRelation

from pipeline_assets.project.errors import UsageError
from pipeline_assets.storage.files import replacing
from pipeline_assets.warehouse.sql_templates import quoted
from pipeline_assets.warehouse.workbooks import write_workbook

# A spreadsheet runs a cell that begins like this, unless all of it is a number.
_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_NUMBER = r"[+-]?\d+(\.\d+)?"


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


def _workbook(result: DuckDBPyRelation, path: Path) -> None:
    write_workbook({"Sheet1": result}, path)


_WRITERS = {
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
SUFFIXES = tuple(_WRITERS)
