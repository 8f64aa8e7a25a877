"""Syncs a folder of Parquet: one file a day from `records`, and one of `latest`."""

from collections.abc import Callable
from datetime import date
from hashlib import file_digest
from pathlib import Path
from typing import Protocol

from pipeline_assets.delivery.diff import row_count
from pipeline_assets.delivery.results import Delivered, not_ours, refuse_older_history
from pipeline_assets.delivery.snapshots import open_snapshot
from pipeline_assets.delivery.targets import Target
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.warehouse.source_schema import sql_date

_MANIFEST = "_pipeline.json"
_LATEST = "latest/data.parquet"


class Store(Protocol):
    """A source's folder in a target. Names are relative to it, and a file appears whole or not."""

    def names(self) -> set[str]: ...

    def read(self, name: str) -> bytes: ...

    def put(self, name: str, path: Path) -> None: ...

    def delete(self, name: str) -> None: ...


class Manifest(JsonDocument):
    """Marks the folder as ours."""

    first_day: date | None
    # Each file that we wrote and its version, which is empty while the file is being replaced.
    files: dict[str, str]


_NO_FILES = Manifest(first_day=None, files={})


def sync_files(target: Target, store: Store, on_wait: Callable[[str], None]) -> Delivered:
    present = store.names()
    if present and _MANIFEST not in present:
        raise not_ours("folder", target.source.name)
    theirs = Manifest.model_validate_json(store.read(_MANIFEST)) if present else _NO_FILES
    existing = {name: version for name, version in theirs.files.items() if name in present}
    ours = _copy_changed(target, existing, on_wait)
    assert ours.first_day, "a day is loaded"
    refuse_older_history(target, theirs.first_day, ours.first_day)

    changed = [name for name, version in ours.files.items() if existing.get(name) != version]
    strays = existing.keys() - ours.files.keys()
    if changed or strays:
        pending = existing | dict.fromkeys(changed, "")
        _put_manifest(target, store, Manifest(first_day=ours.first_day, files=pending))
        for name in changed:
            store.put(name, target.scratch / name)
        for name in strays:
            store.delete(name)
        _put_manifest(target, store, ours)
    sent = sum(row_count(target.scratch / name) for name in changed)
    return Delivered(row_count(target.scratch / _LATEST), sent, deleted=0)


def _copy_changed(
    target: Target, existing: dict[str, str], on_wait: Callable[[str], None]
) -> Manifest:
    files = {}
    with open_snapshot(target, on_wait) as warehouse:
        for day, shown in warehouse.days.items():
            # Not `_day=`: pyarrow and Athena skip folders that begin with an underscore.
            name = f"records/crawl_day={day}/data.parquet"
            files[name] = digest_of(shown, list(warehouse.layout.columns.items()))
            if existing.get(name) != files[name]:
                warehouse.copy("warehouse/day.sql", target.scratch / name, day=sql_date(day))
        key = warehouse.layout.key_columns
        warehouse.copy("warehouse/latest.sql", target.scratch / _LATEST, key=key)
    with (target.scratch / _LATEST).open("rb") as latest:
        files[_LATEST] = file_digest(latest, "sha256").hexdigest()
    return Manifest(first_day=min(warehouse.days), files=files)


def _put_manifest(target: Target, store: Store, manifest: Manifest) -> None:
    manifest.write(target.scratch / _MANIFEST)
    store.put(_MANIFEST, target.scratch / _MANIFEST)
