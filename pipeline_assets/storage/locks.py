"""OS file locks, which die with their process."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from pipeline_assets.project.errors import AlreadyRunning
from pipeline_assets.project.folder import Project


def try_lock(path: Path) -> int | None:
    """Lock `path` and return the descriptor that holds it, or None if it is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


@contextmanager
def locked(path: Path, on_busy: Callable[[str], None] = lambda holder: None) -> Iterator[None]:
    """Wait for the lock, after telling `on_busy` once which process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    polls = 0
    while (descriptor := try_lock(path)) is None:
        # The children of a process that was just killed hold its lock for a moment more.
        if (polls := polls + 1) == 10:
            on_busy(path.read_text() or "unknown")
        # Polled, because a blocking flock would not notice Terminate in every thread.
        time.sleep(0.05)
    try:
        os.ftruncate(descriptor, 0)
        os.write(descriptor, b"%d" % os.getpid())
        yield
    finally:
        os.close(descriptor)


@contextmanager
def source_lock(
    project: Project, source: str, on_wait: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Keep every other run of `source` out. Without `on_wait`, a held lock is an error."""

    def on_busy(where: str) -> None:
        message = f"{source} is already running {where}."
        if on_wait is None:
            raise AlreadyRunning(f"{message} Wait for it to end, or stop it.")
        on_wait(f"{message} Waiting for it.")

    with project.backends.source_lock(project, source, on_busy):
        yield


def local_source_lock(
    project: Project, source: str, on_busy: Callable[[str], None]
) -> AbstractContextManager[None]:
    return locked(project.lock(f"source-{source}"), lambda pid: on_busy(f"in process {pid}"))
