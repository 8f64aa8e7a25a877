"""The key and columns of a delivered table."""

from typing import Self

from pipeline_assets.delivery.snapshots import Snapshot
from pipeline_assets.extract.columns import Column
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.json_document import JsonDocument

KEY_HASH, ROW_HASH = HASHES = ("_key_hash", "_row_hash")
# Not `_day`, `_last_seen` and `_fetched_at`: with them, every row would change every day.
_METADATA_COLUMNS = {
    "_url": Column("text"),
    "_first_seen": Column("date"),
    "_removed": Column("bool"),
}
_METADATA_COLUMNS |= {"_status": Column("text"), "_final_url": Column("text")}


class Shape(JsonDocument):
    key: tuple[str, ...]
    values: dict[str, Column]

    @classmethod
    def of(cls, warehouse: Snapshot) -> Self:
        # A source that was last loaded in format 1 lacks some.
        present = warehouse.schema.connection.sql(f"FROM {warehouse.schema.name}.latest").columns
        metadata = {name: column for name, column in _METADATA_COLUMNS.items() if name in present}
        return cls(key=warehouse.layout.key_columns, values=warehouse.layout.columns | metadata)

    @property
    def columns(self) -> dict[str, Column]:
        return self.values | dict.fromkeys(HASHES, Column("int"))

    @property
    def key_digest(self) -> str:
        return digest_of([(name, self.values[name]) for name in self.key])

    @property
    def digest(self) -> str:
        return digest_of(self.values)
