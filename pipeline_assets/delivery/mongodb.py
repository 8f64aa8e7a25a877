"""A collection in MongoDB, written with bulk upserts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal, Inexact
from typing import Any

import polars as pl
from bson import Decimal128
from pymongo import MongoClient, ReplaceOne
from pymongo.collection import Collection
from pymongo.errors import BulkWriteError, ConfigurationError, DocumentTooLarge

from pipeline_assets.delivery.diff import hash_batches
from pipeline_assets.delivery.results import RowsRefused, not_ours
from pipeline_assets.delivery.table_shape import HASHES, KEY_HASH, ROW_HASH, Shape
from pipeline_assets.delivery.targets import Target
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import cell_text

# An index whose name begins like this marks a collection as ours.
_INDEX = "_pipeline_key_"
_DELIVERED = {KEY_HASH: {"$exists": True}}


@dataclass(frozen=True)
class MongoCollection:
    collection: Collection[dict[str, Any]]

    def claim(self) -> date | None:
        name = self.collection.name
        if name in self.collection.database.list_collection_names() and not self._our_indexes():
            raise not_ours("collection", name)
        earliest = self.collection.find_one(_DELIVERED, sort=[("_first_seen", 1)])
        return earliest["_first_seen"].date() if earliest else None

    def migrate(self, shape: Shape) -> None:
        wanted = _INDEX + ",".join(shape.key)
        if outdated := self._our_indexes() - {wanted}:
            self.collection.delete_many(_DELIVERED)
        # The new one first, so that the collection is never without our mark.
        self.collection.create_index([(name, 1) for name in shape.key], name=wanted, unique=True)
        for name in outdated:
            self.collection.drop_index(name)

    def hashes(self) -> Iterator[pl.DataFrame]:
        found = self.collection.find(_DELIVERED, dict.fromkeys(HASHES, True) | {"_id": False})
        return hash_batches((row[KEY_HASH], row.get(ROW_HASH, 0)) for row in found)

    def write(self, rows: pl.DataFrame, shape: Shape, all_new: bool) -> None:
        try:
            upserts = [
                ReplaceOne({name: document[name] for name in shape.key}, document, upsert=True)
                for document in map(_document, rows.iter_rows(named=True))
            ]
            self.collection.bulk_write(upserts, ordered=False)
        except Inexact:
            raise RowsRefused("a decimal has over the 34 digits that MongoDB holds") from None
        except DocumentTooLarge as error:
            raise RowsRefused(error) from None
        except BulkWriteError as error:
            if not (faults := error.details["writeErrors"]):
                raise
            raise RowsRefused(faults[0]["errmsg"]) from None

    def delete(self, key_hashes: list[int]) -> None:
        self.collection.delete_many({KEY_HASH: {"$in": key_hashes}})

    def _our_indexes(self) -> set[str]:
        return {name for name in self.collection.index_information() if name.startswith(_INDEX)}


@contextmanager
def open_table(target: Target, url: str) -> Iterator[MongoCollection]:
    client: MongoClient[dict[str, Any]] = MongoClient(url, connect=False)
    with client:
        try:
            database = client.get_default_database()
        except ConfigurationError:
            raise UsageError("It names no database. Write mongodb://HOST/DATABASE.") from None
        yield MongoCollection(database[target.source.name])


def _document(row: dict[str, Any]) -> dict[str, Any]:
    return {name: _storable(value) for name, value in row.items()}


def _storable(value: object) -> object:
    if isinstance(value, list):
        return [*map(_storable, value)]
    if isinstance(value, Decimal):
        return Decimal128(cell_text(value))
    return datetime.combine(value, time.min) if type(value) is date else value
