"""Syncs a table or collection with `latest`.

Each row carries a hash of its key and one of its values, and what to send is worked out from those
that the target holds. So nothing is remembered here that an outage or a restore could make wrong.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from datetime import date
from functools import partial
from typing import Protocol

import polars as pl

from pipeline_assets.delivery.diff import Differences, TargetHashes
from pipeline_assets.delivery.results import Delivered, Refusal, RowsRefused, refuse_older_history
from pipeline_assets.delivery.snapshots import open_snapshot
from pipeline_assets.delivery.table_shape import KEY_HASH, Shape
from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import TransientError
from pipeline_assets.project.formatting import cell_text

_BATCH_ROWS = 50_000
_KEY_CHARACTERS_SHOWN = 100


class Table(Protocol):
    def claim(self) -> date | None:
        """Refuse a table that is not ours. Return its earliest `_first_seen`."""

    def migrate(self, shape: Shape) -> None: ...

    def hashes(self) -> Iterator[pl.DataFrame]:
        """The stored key and row hashes, in batches."""

    def write(self, rows: pl.DataFrame, shape: Shape, all_new: bool) -> None:
        """Upsert, or raise RowsRefused."""

    def delete(self, key_hashes: list[int]) -> None:
        """Delete, or raise RowsRefused."""


def sync_table(
    target: Target, open_table: AbstractContextManager[Table], on_wait: Callable[[str], None]
) -> Delivered:
    with open_snapshot(target, on_wait) as warehouse:
        shape, first_day = Shape.of(warehouse), min(warehouse.days)

    with open_table as table:
        refuse_older_history(target, table.claim(), first_day)
        table.migrate(shape)
        theirs = TargetHashes.spooled(table.hashes(), target)
        # Opened anew, so that a slow target never holds up a load.
        with open_snapshot(target, on_wait) as warehouse:
            if Shape.of(warehouse) != shape:
                raise TransientError("Its columns changed meanwhile. The next delivery has them.")
            differences = Differences.between(warehouse, theirs, target)

        write = partial(table.write, shape=shape, all_new=not theirs.count)
        unsent = [
            refusal
            for rows in differences.changed_rows(_BATCH_ROWS)
            for refusal in _send(write, rows, partial(_describe_key, shape))
        ]
        # After the writes: a row that is only hashed differently has its new hash by now.
        undeleted = [
            refusal
            for rows in differences.stray_hashes(_BATCH_ROWS)
            for refusal in _send(
                lambda batch: table.delete([*batch[KEY_HASH]]), rows, _describe_deletion
            )
        ]
    return Delivered(
        rows=differences.rows_in_latest,
        sent=differences.changed - len(unsent),
        deleted=differences.strays - len(undeleted),
        refusals=(*unsent, *undeleted),
    )


def _send(
    action: Callable[[pl.DataFrame], None], rows: pl.DataFrame, name: Callable[[pl.DataFrame], str]
) -> Iterator[Refusal]:
    """Halves a refused batch until the rows at fault are isolated."""
    try:
        action(rows)
        return
    except RowsRefused as refused:
        reason = str(refused)
    if rows.height == 1:
        yield Refusal(name(rows), reason)
        return
    for half in rows.iter_slices((rows.height + 1) // 2):
        yield from _send(action, half, name)


def _describe_key(shape: Shape, row: pl.DataFrame) -> str:
    return cell_text([row[name].item() for name in shape.key])[:_KEY_CHARACTERS_SHOWN]


def _describe_deletion(row: pl.DataFrame) -> str:
    return f"deleting the row with {KEY_HASH} = {row.item()}"
