"""What `pipeline verify` asks of a comparison."""

from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from pipeline_assets.compare.catalogue_copies import CatalogueCopies
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.compare.receipts import read_receipt, receipt_path
from pipeline_assets.compare.tables import compared_days
from pipeline_assets.storage.damage import Finding
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.source_schema import Schema


def damaged_copies(comparison: Comparison) -> Iterator[Finding]:
    return CatalogueCopies(comparison.project.archive(comparison.name)).verify()


def lost_days(comparison: Comparison, on_wait: Callable[[str], None]) -> dict[date, Path]:
    """The days that have to be compared again, each with the file that has lost it."""
    project, name = comparison.project, comparison.name
    days = comparison.days()
    lost = {d: receipt_path(project, name, d) for d in days if not read_receipt(project, name, d)}
    if project.warehouse.exists():
        with read_only(project, on_wait) as connection:
            days = sorted(set(days).difference(compared_days(Schema(connection, name))))
    return lost | dict.fromkeys(days, project.warehouse)
