"""An export's files for one day, and the message that goes with its workbook."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from pipeline_assets.exports.export import Export
from pipeline_assets.exports.inputs import Input
from pipeline_assets.exports.queries import for_day
from pipeline_assets.exports.spec import WARNINGS_SHEET
from pipeline_assets.exports.targets import WORKBOOK, Message
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import counted, harmless
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.exports import exporter
from pipeline_assets.warehouse.workbooks import MAX_CHARACTERS, Written, write_workbook


@dataclass(frozen=True)
class Documents:
    # By suffix.
    files: dict[str, Path]
    # By sheet, if there is a workbook.
    rows: dict[str, int]
    cuts: list[str]
    message: Message


def write_documents(
    export: Export,
    day: date,
    inputs: Sequence[Input],
    suffixes: Collection[str],
    folder: Path,
    on_wait: Callable[[str], None],
) -> Documents:
    """Into `folder`, so that the warehouse is closed again before anything is sent."""
    files = {suffix: folder / f"{export.name}-{day}{suffix}" for suffix in {*suffixes, WORKBOOK}}
    behind = [each for each in inputs if each.is_behind]
    written: dict[str, Written] = {}
    with read_only(export.project, on_wait) as connection:
        # The daemon has another working folder than the user.
        connection.execute("SET file_search_path = ?", [str(export.project.root)])
        sheets = {name: _result(connection, export, name, day) for name in export.spec.sheets}
        try:
            for suffix in suffixes:
                if suffix == WORKBOOK:
                    first = {WARNINGS_SHEET: _warnings(connection, day, behind)} if behind else {}
                    written = write_workbook(first | sheets, files[suffix], may_cut=True)
                else:
                    exporter(files[suffix])(*sheets.values())
        except (duckdb.Error, UsageError) as error:
            raise UsageError(f"exports/{export.name}.yaml: {error}") from None
    rows = {name: written[name].rows for name in sheets if name in written}
    cuts = [
        f"In {sheet}, texts of `{column}` are cut at {MAX_CHARACTERS:,} characters, Excel's limit."
        for sheet, result in written.items()
        for column in result.cut
    ]
    title = f"{export.name} {day}" + " (some figures are old)" * bool(behind)
    body = _body(export, day, inputs, rows, cuts)
    return Documents(files, rows, cuts, Message(title, body, files[WORKBOOK]))


def _result(
    connection: DuckDBPyConnection, export: Export, sheet: str, day: date
) -> DuckDBPyRelation:
    try:
        return connection.sql(for_day(export.spec.sheets[sheet], day))
    except duckdb.Error as error:
        raise UsageError(f"exports/{export.name}.yaml: sheets.{sheet}: {error}") from None


def _warnings(
    connection: DuckDBPyConnection, day: date, behind: Sequence[Input]
) -> DuckDBPyRelation:
    names, states = [each.name for each in behind], [each.state for each in behind]
    sql = f'SELECT unnest($1) AS "Not up to date on {day}", unnest($2) AS "What you see"'
    return connection.sql(sql, params=[names, states])


def _body(
    export: Export, day: date, inputs: Sequence[Input], rows: Mapping[str, int], cuts: list[str]
) -> str:
    behind = [str(each) for each in inputs if each.is_behind]
    paragraphs = [
        [f"Not all of this is up to date on {day}.", *behind] if behind else [],
        [export.spec.description] if export.spec.description else [],
        [*(f"{sheet}: {counted(count, 'row')}" for sheet, count in rows.items()), *cuts],
        [str(each) for each in inputs if not each.is_behind],
    ]
    return harmless("\n\n".join("\n".join(lines) for lines in paragraphs if lines))
