"""PostgreSQL's advisory locks, which hold across machines and die with their connection."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from pipeline_assets.project.errors import TransientError, required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.locks import local_source_lock

with required_extra("cluster", "PIPELINE_POSTGRES"):
    import psycopg

# So that a machine that vanishes loses its locks within a minute, and notices as soon.
_KEEPALIVES = {"keepalives_idle": 20, "keepalives_interval": 10, "keepalives_count": 3}
_HOLDERS = """
SELECT count(*) FROM pg_locks
WHERE locktype = 'advisory' AND granted AND objsubid = 1
AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
AND (classid::bigint << 32 | objid::bigint) = %s
"""


class ServerLocks:
    """Holds what it takes until it is closed."""

    def __init__(self, url: str) -> None:
        with _explained():
            self._connection = psycopg.connect(
                psycopg.conninfo.make_conninfo(url, connect_timeout=10, **_KEEPALIVES),
                autocommit=True,
            )
            for name, value in _KEEPALIVES.items():
                self._connection.execute(f"SET tcp_{name} = {value}")

    def take(
        self, name: str, on_busy: Callable[[], None] = lambda: None, *, shared: bool = False
    ) -> None:
        polls = 0
        while not self._ask(f"SELECT pg_try_advisory_lock{'_shared' * shared}(%s)", name):
            # The server takes a moment to notice that a holder was killed.
            if (polls := polls + 1) == 5:
                on_busy()
            time.sleep(0.2)

    def release(self, name: str) -> None:
        self._ask("SELECT pg_advisory_unlock(%s)", name)

    def holders(self, name: str) -> int:
        return self._ask(_HOLDERS, name)

    def close(self) -> None:
        self._connection.close()

    def _ask(self, query: str, name: str) -> int:
        number = int.from_bytes(hashlib.sha256(f"pipeline {name}".encode()).digest()[:7])
        with _explained():
            return int(self._connection.execute(query, [number]).fetchall()[0][0])


def tasks_lock(source: str) -> str:
    """Shared by the source's tasks while they are at work."""
    return f"tasks of {source}"


def queue_lock(queue: str) -> str:
    """Shared by the queue's workers."""
    return f"queue {queue}"


def sender_lock(sender: str) -> str:
    return f"sender {sender}"


def task_lock(task: str) -> str:
    return f"task {task}"


@contextmanager
def shared_source_lock(
    project: Project, source: str, on_busy: Callable[[str], None]
) -> Iterator[None]:
    with (
        local_source_lock(project, source, on_busy),
        closing(ServerLocks(project.servers.postgres)) as locks,
    ):
        locks.take(f"source {source}", lambda: on_busy("on another machine"))
        # The tasks of a run that was killed stop by themselves, but not at once.
        locks.take(tasks_lock(source))
        locks.release(tasks_lock(source))
        yield


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        # A complaint about the URL itself would quote it, password and all.
        is_safe = isinstance(error, psycopg.OperationalError) and "resolve" not in str(error)
        reason = str(error).splitlines()[0] if is_safe else "its URL or its host is wrong"
        raise TransientError(
            f"The server that PIPELINE_POSTGRES names cannot be used: {reason}. "
            "Check the server and the URL, and run again."
        ) from None
