"""Dagster's SQLite storage, in the same files, without the set-up that it repeats.

For each event it would make an engine, compile the SQL, and checkpoint the file.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import dagster as dg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from dagster._core.storage import sql
from dagster._core.storage.event_log.sqlite.sqlite_event_log import (
    INDEX_SHARD_NAME,
    SqliteEventLogStorage,
)
from dagster._core.storage.runs.sqlite import sqlite_run_storage
from dagster._core.storage.schedules.sqlite import sqlite_schedule_storage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from sqlalchemy import Connection, Engine, StaticPool, create_engine
from sqlalchemy.event import listen

_MAX_OPEN_FILES = 4


@cache
def reuse_set_up() -> None:
    """One engine for each of the other files, and one reading of Dagster's migrations."""
    for module in (sqlite_run_storage, sqlite_schedule_storage):
        vars(module)["create_engine"] = _shared_engine
    for module in (sql, command):
        vars(module)["ScriptDirectory"] = SimpleNamespace(from_config=_scripts_of)


@lru_cache(_MAX_OPEN_FILES)
def _shared_engine(url: str, **options: Any) -> Engine:
    """Dagster's engines pool nothing, so all that this keeps is compiled SQL."""
    engine = create_engine(url, **options)
    listen(engine, "connect", _create_without_syncs)
    return engine


def _create_without_syncs(database: sqlite3.Connection, _: object) -> None:
    """A new file has nothing to lose, and each of its tables would wait for the disk."""
    if database.execute("PRAGMA page_count").fetchone() == (0,):
        database.execute("PRAGMA synchronous = OFF")


def _scripts_of(config: Config) -> ScriptDirectory:
    is_dagsters = config.get_main_option("script_location") == sql.ALEMBIC_SCRIPTS_LOCATION
    return migrations() if is_dagsters else ScriptDirectory.from_config(config)


@cache
def migrations() -> ScriptDirectory:
    (config := Config()).set_main_option("script_location", sql.ALEMBIC_SCRIPTS_LOCATION)
    (scripts := ScriptDirectory.from_config(config)).get_heads()
    return scripts


class EventLog(SqliteEventLogStorage):
    """Keeps its connections open. The `dagster.yaml` of a home inside `data/` names it."""

    def __init__(self, inst_data: Any = None) -> None:
        reuse_set_up()
        self._inst_data = inst_data
        # By shard, the least recently used first, each with its file's inode.
        self._engines: dict[str, tuple[Engine, int]] = {}
        self._tables: set[str] = set()

    @classmethod
    def config_type(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(inst_data)

    def register_instance(self, instance: dg.DagsterInstance) -> None:
        # A path in the settings would be wrong once the folder moves.
        super().__init__(str(Path(instance.root_directory, "history", "runs")), self._inst_data)
        super().register_instance(instance)

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # The UI's live log watches this file, and the event is still in the write-ahead log.
        os.utime(self.path_for_shard(event.run_id))

    def has_table(self, table_name: str) -> bool:
        # Asked several times for each check's result, and tables are only ever added.
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def dispose(self) -> None:
        super().dispose()
        with self._db_lock:
            while self._engines:
                self._engines.popitem()[1][0].dispose()

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock, self._engine(shard).begin() as connection:
            yield connection

    def _engine(self, shard: str) -> Engine:
        path = Path(self.path_for_shard(shard))
        engine, inode = self._engines.pop(shard, (None, 0))
        # `prune` and `verify` take files away while the UI runs.
        if engine and not (path.exists() and path.stat().st_ino == inode):
            engine.dispose()
            engine = None
        if engine is None:
            engine = create_engine("sqlite://", creator=lambda: _open(path), poolclass=StaticPool)
            if shard == INDEX_SHARD_NAME:
                self._initdb(engine)
            else:
                with self._engine(INDEX_SHARD_NAME).connect() as index, engine.begin() as log:
                    _copy_schema(index, log)
            inode = path.stat().st_ino
        if len(self._engines) == _MAX_OPEN_FILES:
            self._engines.pop(next(iter(self._engines)))[0].dispose()
        self._engines[shard] = engine, inode
        return engine


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, SQLITE_BUSY_TIMEOUT_SECONDS, check_same_thread=False)
    # Most tables of a run's file stay empty, and each takes a page.
    database.execute("PRAGMA page_size = 1024")
    # With a write-ahead log, a power cut then loses the last events and damages nothing.
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA journal_mode = WAL")
    return database


def _copy_schema(index: Connection, log: Connection) -> None:
    """Gives a new run's file the index's tables and revision, which Alembic takes long to do."""
    schema = "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"
    if log.exec_driver_sql(schema).first():
        return
    log.exec_driver_sql("BEGIN IMMEDIATE")
    if not log.exec_driver_sql(schema).first():
        for statement in index.exec_driver_sql(schema).scalars():
            log.exec_driver_sql(statement)
        for revision in index.exec_driver_sql("SELECT * FROM alembic_version"):
            log.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", tuple(revision))
