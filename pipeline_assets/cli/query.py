"""`pipeline query`."""

from pathlib import Path

import duckdb

from pipeline_assets.cli.arguments import current_project
from pipeline_assets.cli.output import print_table, say, warn
from pipeline_assets.project.errors import UsageError
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.exports import exporter

_ROWS_SHOWN = 1000


def run_query(sql: str, output: Path | None) -> None:
    export = exporter(output) if output else None
    with read_only(current_project(), warn) as connection:
        try:
            result = connection.sql(sql)
            if result is None:
                raise UsageError("That statement gives no rows. Write a SELECT.")
            if export:
                export(result)
                say(f"Wrote {output}.")
            else:
                print_result(result)
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def print_result(result: duckdb.DuckDBPyRelation) -> None:
    rows = result.limit(_ROWS_SHOWN + 1).fetchall()
    print_table(result.columns, rows[:_ROWS_SHOWN])
    if len(rows) > _ROWS_SHOWN:
        warn(f"These are the first {_ROWS_SHOWN:,} rows. For all of them, use --output FILE.")
