"""Opening the warehouse although DuckDB lets any other process that has it open block a writer."""

import errno
import fcntl
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import duckdb
from duckdb import DuckDBPyConnection

from pipeline_assets.project.errors import PipelineError, TransientError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.files import replacing
from pipeline_assets.storage.locks import locked

Connect = Callable[[Path], AbstractContextManager[DuckDBPyConnection]]
WAIT_VARIABLE = "PIPELINE_WAREHOUSE_WAIT"
_DEFAULT_WAIT_SECONDS = "60"
SETTINGS = {
    # Without this, DuckDB 1.x cannot open the file.
    "storage_compatibility_version": "v1.0.0",
    "autoinstall_known_extensions": "false",
    # Connections share an open file only if all their settings agree, and Dagster sets this one.
    "custom_user_agent": "pipeline-assets",
}


class UnusableWarehouse(PipelineError):
    """DuckDB failed on the file, which may be damaged."""


def plain_connect(path: Path) -> AbstractContextManager[DuckDBPyConnection]:
    return closing(duckdb.connect(path, config=dict(SETTINGS)))


@contextmanager
def transaction(
    project: Project, connect: Connect, on_wait: Callable[[str], None]
) -> Iterator[DuckDBPyConnection]:
    with (
        _explained(project),
        locked(_lock_of(project)),
        _writable_file(project, on_wait) as path,
        connect(path) as connection,
    ):
        connection.begin()
        yield connection
        connection.commit()
        # Closing would checkpoint too, but say nothing if it failed.
        connection.execute("CHECKPOINT")


@contextmanager
def read_only(project: Project, on_wait: Callable[[str], None]) -> Iterator[DuckDBPyConnection]:
    if not project.warehouse.exists():
        raise PipelineError(
            f"There is no warehouse at {project.warehouse} yet. Load one with `pipeline run`, "
            "or restore it from the archive with `pipeline rebuild SOURCE`."
        )
    with _explained(project):
        connection = _open_for_reading(project, on_wait)
    with connection:
        yield connection


@contextmanager
def _writable_file(project: Project, on_wait: Callable[[str], None]) -> Iterator[Path]:
    warehouse = project.warehouse
    for leftover in warehouse.parent.glob(f".{warehouse.name}.*.tmp*"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    if not warehouse.exists():
        # A log without its database would be replayed into the new one.
        _log_of(warehouse).unlink(missing_ok=True)
        with replacing(warehouse) as new:
            yield new
        return
    wait = _Wait(project, on_wait)
    with warehouse.open("rb+") as original:
        while not _can_lock(original, fcntl.LOCK_EX):
            # While we hold this lock, no writer can come in. Readers keep the old file.
            if _can_lock(original, fcntl.LOCK_SH):
                with _replaced_by_copy(warehouse, original) as copy:
                    yield copy
                return
            wait.pause()
    yield warehouse


@contextmanager
def _replaced_by_copy(warehouse: Path, original: BinaryIO) -> Iterator[Path]:
    log = _log_of(warehouse)
    with replacing(warehouse) as copy:
        # From the open file: closing any other handle on it would drop our lock.
        with copy.open("wb") as target:
            shutil.copyfileobj(original, target, 2**20)
        shutil.copymode(warehouse, copy)
        if log.exists():
            shutil.copyfile(log, _log_of(copy))
        yield copy
        log.unlink(missing_ok=True)


def _can_lock(file: BinaryIO, mode: int) -> bool:
    """DuckDB takes POSIX locks: shared ones to read, and an exclusive one to write."""
    try:
        fcntl.lockf(file, mode | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _lock_of(project: Project) -> Path:
    """Beside a file that is kept elsewhere, since two projects may load into it."""
    if project.warehouse.is_relative_to(project.data):
        return project.lock("warehouse")
    return project.warehouse.with_name(f".{project.warehouse.name}.lock")


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")


def _open_for_reading(project: Project, on_wait: Callable[[str], None]) -> DuckDBPyConnection:
    wait = _Wait(project, on_wait)
    while True:
        try:
            return duckdb.connect(project.warehouse, read_only=True, config=dict(SETTINGS))
        except duckdb.IOException as error:
            if "lock" not in str(error).partition('"')[0]:
                raise
        wait.pause()


class _Wait:
    """For a program that has the warehouse open read-write."""

    def __init__(self, project: Project, on_wait: Callable[[str], None]) -> None:
        written = project.environment().get(WAIT_VARIABLE, _DEFAULT_WAIT_SECONDS)
        if not written.isdecimal():
            raise UsageError(
                f"{WAIT_VARIABLE} is `{written}`. Set it to whole seconds, such as 60."
            )
        self._seconds = int(written)
        self._warehouse = project.warehouse
        self._on_wait = on_wait
        self._began: float | None = None

    def pause(self) -> None:
        if self._began is None:
            self._began = time.monotonic()
            self._on_wait(f"{self._holder()} Waiting up to {self._seconds} s.")
        elif time.monotonic() - self._began > self._seconds:
            raise TransientError(
                f"{self._holder()} Close it, or open the file read-only (duckdb -readonly), "
                "and run again. Nothing was lost."
            )
        time.sleep(0.2)

    def _holder(self) -> str:
        holder = "another program"
        try:
            duckdb.connect(self._warehouse, read_only=True).close()
        except duckdb.IOException as error:
            if named := re.search(r"held in (.*?\(PID \d+\))", str(error)):
                holder = named[1]
        return f"{self._warehouse.name} is open for writing in {holder}."


@contextmanager
def _explained(project: Project) -> Iterator[None]:
    try:
        yield
    except (duckdb.OperationalError, duckdb.FatalException, duckdb.ProgrammingError) as error:
        if "No space left" in str(error):
            raise OSError(errno.ENOSPC, "", str(project.warehouse)) from None
        raise UnusableWarehouse(
            f"DuckDB could not use {project.warehouse}: {str(error).splitlines()[0]} If the file "
            "is damaged, move it away and run `pipeline rebuild` for each source."
        ) from None
