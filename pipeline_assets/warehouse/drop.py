"""Deletes the days that a wrong clock filed in the future."""

import shutil
from collections.abc import Callable
from datetime import date
from pathlib import Path

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.project.errors import UsageError
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import discard, file_sizes
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import plain_connect, transaction
from pipeline_assets.warehouse.source_schema import sql_date


def drop_future_days(source: Source, first: date, on_wait: Callable[[str], None]) -> list[date]:
    """All days from `first` on, since later ones refer to its pages. The caller holds the lock."""
    if first <= source.today():
        raise UsageError(
            f"{first} has begun in {source.spec.timezone}, and only future days can be dropped. "
            f"Give a day after {source.today()}."
        )
    folders = (source.project.parsed(source.name), source.project.archive(source.name))
    days = sorted({day for folder in folders for day in day_folders(folder) if day >= first})
    # The files go last, so that a drop that was interrupted can be repeated.
    if days and source.project.warehouse.exists():
        _drop_rows(source, days, on_wait)
    for folder in folders:
        for day in reversed(days):
            _delete(folder / str(day))
    return days


def _drop_rows(source: Source, days: list[date], on_wait: Callable[[str], None]) -> None:
    with transaction(source.project, plain_connect, on_wait) as connection:
        schema = tables.open_schema(connection, source.name)
        layout = tables.stored_layout(schema)
        names = (tables.FACT_TABLES if layout else ()) + tables.LOG_TABLES
        for day in days:
            schema.run("clear_day.sql", tables=names, day=sql_date(day))
        if layout:
            tables.derive(schema, layout, days[0])


def _delete(day_folder: Path) -> None:
    if day_folder.exists():
        # File by file, since a bucket may hold them too.
        for crawl in filter(Path.is_dir, day_folder.iterdir()):
            discard(*file_sizes(crawl))
        discard(*filter(Path.is_file, day_folder.iterdir()))
        shutil.rmtree(day_folder)
