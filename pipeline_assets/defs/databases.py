"""Dagster's SQLite files. They hold only the UI's past, so a damaged one is begun anew."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import report, set_aside
from pipeline_assets.storage.locks import locked

_SHARED = ("history/runs.db", "history/runs/index.db", "schedules/schedules.db")
_FIX = "Dagster begins a new one, and any old one is in data/damaged/. Only the UI's past is lost."


def check_databases(project: Project, thorough: bool = False) -> None:
    """`thorough` reads every page, and each run's log. A home that the user chose is left alone."""
    home = project.dagster_home
    if not home.is_relative_to(project.data) or project.servers.postgres:
        return
    with locked(project.lock("dagster")):
        logs = home.glob("history/runs/*-*.db")
        if not (first_log := next(logs, None)):
            paths = [home / name for name in _SHARED if _size(home / name)]
        else:
            # Once there has been a run, all of them should be there.
            paths = [home / name for name in _SHARED if (home / name).parent.exists()]
            paths += [first_log, *logs] if thorough else []
        for path in paths:
            if not _is_sound(path, thorough):
                set_aside(project, path, Path(f"{path}-wal"), Path(f"{path}-shm"))
                report(Damaged(path, _FIX))
                if path.relative_to(home).as_posix() in _SHARED:
                    _begin_anew(path)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_sound(path: Path, thorough: bool) -> bool:
    # A run that is starting has an empty log for a moment.
    if not _size(path):
        return "-" in path.name and path.exists()
    # SQLite compares the file's size with its header on the first read.
    query = "PRAGMA quick_check(1)" if thorough else "SELECT 'ok', count(*) FROM sqlite_master"
    try:
        with closing(sqlite3.connect(path)) as connection:
            return bool(connection.execute(query).fetchone()[0] == "ok")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _begin_anew(path: Path) -> None:
    """A database without tables, which Dagster fills, and which is not reported as lost again."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("VACUUM")
