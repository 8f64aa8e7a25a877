"""The one error tree. Each message names the cause and the fix, so none needs a traceback."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# A write that failed has often been cleared away again.
_ALL_BUT_FULL_BYTES = 32 * 2**20


class PipelineError(Exception):
    exit_code = 1


class TransientError(PipelineError):
    """A failure that may pass by itself, so trying again is worthwhile."""


class Damaged(PipelineError):
    """A stored file that is missing or cannot be read. `role` says what it is needed for."""

    def __init__(self, path: Path, fix: str = "Restore it from a backup.", role: str = "") -> None:
        # All of them, so that it can be pickled on its way from a worker.
        super().__init__(path, fix, role)
        self.path, self.fix, self.role = path, fix, role

    @property
    def problem(self) -> str:
        return f"{self.path}{f', which {self.role},' if self.role else ''} is missing or damaged."

    def __str__(self) -> str:
        return f"{self.problem} {self.fix}"


class UsageError(PipelineError):
    exit_code = 2


class SourceError(UsageError):
    """A mistake in a source file, or in a file that it names."""


class Blocked(PipelineError):
    exit_code = 3


class NothingArchived(PipelineError):
    """A past day that was never fetched. No alert is sent, since nothing can be done."""


class AlreadyRunning(PipelineError):
    exit_code = 4


@contextmanager
def explained_os_errors(data: Path | None = None) -> Iterator[None]:
    """`data` is the folder that is being written to."""
    try:
        yield
    except PipelineError:
        raise
    except Exception as error:
        # SQLite and Polars each have words of their own for a full disk.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or _is_full(data):
            place = getattr(error, "filename", None) or data or "data/"
            raise PipelineError(
                f"The disk is full at {place}. Nothing stored was damaged. "
                "Free some space and run again: the run goes on where it stopped."
            ) from None
        if not isinstance(error, OSError):
            raise
        where = f" at {error.filename}" if error.filename else ""
        raise PipelineError(
            f"Cannot read or write{where}: {error.strerror or error}. "
            "Check the path and its permissions, then run again."
        ) from None


@contextmanager
def required_extra(extra: str, needed_by: str) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UsageError(
            f"{needed_by} needs {error.name}, which is not installed. "
            f'In a clone of Pipeline Assets, run: pip install ".[{extra}]"'
        ) from None


def _is_full(folder: Path | None) -> bool:
    if folder is None or not folder.exists():
        return False
    return shutil.disk_usage(folder).free < _ALL_BUT_FULL_BYTES
