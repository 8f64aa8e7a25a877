"""Reads the warehouse back and compares it with the receipts."""

from collections.abc import Callable, Iterator
from datetime import date

import duckdb

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.project.errors import Damaged, PipelineError, TransientError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.damage import Finding, set_aside
from pipeline_assets.storage.locks import locked
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.load import restore_receipts
from pipeline_assets.warehouse.source_schema import Schema
from pipeline_assets.warehouse.sql_templates import quoted

_TABLES = """
    SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = current_database()
"""
# By crawl and digest.
LoadedDays = dict[date, tuple[str, str]]


def is_readable(project: Project, on_wait: Callable[[str], None]) -> bool:
    """Reads every value, and DuckDB compares each block with its checksum."""
    try:
        with read_only(project, on_wait) as connection:
            for schema, table in connection.execute(_TABLES).fetchall():
                name = f"{quoted(schema)}.{quoted(table)}"
                connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM {name}").fetchall()
    except (TransientError, UsageError, duckdb.OutOfMemoryException):
        raise
    except (PipelineError, duckdb.Error):
        # A file that may not be opened is not damaged.
        project.warehouse.open("rb").close()
        return False
    return True


def set_aside_if_damaged(project: Project, on_wait: Callable[[str], None]) -> bool:
    """Leaves a file that is kept elsewhere, since other projects may have tables in it."""
    if not (project.warehouse.exists() and project.warehouse.is_relative_to(project.data)):
        return False
    with locked(project.lock("warehouse")):
        if is_readable(project, on_wait):
            return False
        log = project.warehouse.with_name(f"{project.warehouse.name}.wal")
        set_aside(project, project.warehouse, log)
    return True


def loaded_days(ledger: Ledger, on_wait: Callable[[str], None]) -> LoadedDays:
    if not ledger.source.project.warehouse.exists():
        return {}
    with read_only(ledger.source.project, on_wait) as connection:
        return days_in(connection, ledger.source.name)


def days_in(connection: duckdb.DuckDBPyConnection, source: str) -> LoadedDays:
    schema = Schema(connection, source)
    return tables.loaded_days(schema) if tables.find_layout(schema) else {}


def days_with_receipts(ledger: Ledger) -> set[date]:
    return {day for day in day_folders(ledger.folder) if ledger.receipt_path(day).exists()}


def verify_receipts(ledger: Ledger, loaded: LoadedDays) -> Iterator[Finding]:
    lost = [day for day in loaded if not ledger.receipt(day)]
    restore_receipts(ledger, loaded)
    for day in lost:
        fix = f"Restore it from a backup, or run `pipeline run {ledger.source.name} --day {day}`."
        remedy = "It was written again." if ledger.receipt(day) else ""
        yield Finding(Damaged(ledger.receipt_path(day), fix), remedy)
