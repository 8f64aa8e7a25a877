"""Loading into a warehouse that is damaged or has lost days: they are put back first.

Otherwise a damaged file would stop every later day, and in a new one every key would be `added`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline_assets.project.errors import Damaged, PipelineError, TransientError
from pipeline_assets.project.formatting import counted
from pipeline_assets.project.progress import no_progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.damage import report
from pipeline_assets.warehouse import verification
from pipeline_assets.warehouse.connection import Connect, UnusableWarehouse
from pipeline_assets.warehouse.load import load_days
from pipeline_assets.warehouse.load_gate import DayStatus
from pipeline_assets.warehouse.rebuild import rebuild

_OTHERS = "`pipeline verify` restores the other sources and the comparisons."


class _DaysLost(Exception):
    pass


def load_with_recovery(
    ledger: Ledger, days: Sequence[date], connect: Connect, on_wait: Callable[[str], None]
) -> list[DayStatus]:
    project, name = ledger.source.project, ledger.source.name
    loaded = verification.days_with_receipts(ledger)
    expected = loaded.difference(days)

    @contextmanager
    def connect_if_whole(path: Path) -> Iterator[DuckDBPyConnection]:
        with connect(path) as connection:
            if lost := expected.difference(verification.days_in(connection, name)):
                raise _DaysLost(f"It lacked {counted(len(lost), 'day')} of {name}")
            yield connection

    try:
        return load_days(ledger, days, connect_if_whole, on_wait)
    except _DaysLost as lost:
        cause = str(lost)
    except UnusableWarehouse:
        if not verification.set_aside_if_damaged(project, on_wait):
            raise
        cause = "It was moved to data/damaged/"
    # A check of the user's own may have kept a day out.
    never_loaded = set(ledger.archived_days()) - loaded
    try:
        rebuild(ledger.source, connect, on_wait, no_progress, left_alone=never_loaded)
        report(Damaged(project.warehouse, f"{cause}, and {name} was rebuilt. {_OTHERS}"))
    except (TransientError, UnusableWarehouse):
        raise
    except PipelineError as error:
        report(Damaged(project.warehouse, f"{cause}, and {name} could not be rebuilt. {error}"))
    return load_days(ledger, days, connect, on_wait)
