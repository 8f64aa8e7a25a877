"""Who is alive: runs, their steps and the workers each hold a lock on the PostgreSQL server."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pipeline_assets.cluster.postgres_locks import ServerLocks, steps_of
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source


def run_lock(run_id: str) -> str:
    return f"run {run_id}"


def task_lock(task_id: str) -> str:
    return f"task {task_id}"


def queue_lock(queue: str) -> str:
    """Shared by the queue's workers."""
    return f"queue {queue}"


@contextmanager
def as_step(source: Source, run_id: str) -> Iterator[ServerLocks]:
    """The run holds the source's lock. A step that outlives it is interrupted, and waited for."""
    with closing(ServerLocks(source.project.servers.postgres)) as locks:
        locks.take(steps_of(source.name), shared=True)
        if not locks.holders(run_lock(run_id)):
            raise PipelineError("The run had ended before this step began. Run again.")
        is_over = threading.Event()

        def watch() -> None:
            with suppress(PipelineError):
                while not is_over.wait(1) and locks.holders(run_lock(run_id)):
                    pass
            if not is_over.is_set():
                os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield locks
        finally:
            is_over.set()
