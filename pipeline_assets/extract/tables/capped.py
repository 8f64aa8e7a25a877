"""Runs a file's decoder in a process of its own, with limits on its memory and CPU time.

A small spreadsheet or PDF can ask its library for any amount of either, and a native library
that runs out of memory ends the process.
"""

import pickle
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pipeline_assets.extract.tables.grid import BadTable
from pipeline_assets.project.errors import TransientError

Result = TypeVar("Result")
MAX_MEMORY_BYTES = 2**30
MAX_CPU_SECONDS = 600
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_TOO_LARGE = f"needs over {MAX_MEMORY_BYTES >> 30} GB of memory to unpack"


def run_capped(decoder: Callable[..., Iterable[Result]], *arguments: Any) -> list[Result]:
    """What it yields, or BadTable. The decoder's module should be quick to import."""
    child = subprocess.run(
        [sys.executable, "-c", _START, *sys.path],
        input=pickle.dumps((decoder, arguments)),
        capture_output=True,
        check=False,
    )
    if child.returncode == -signal.SIGXCPU:
        raise BadTable(f"takes over {MAX_CPU_SECONDS // 60} minutes to read")
    if child.returncode in (-signal.SIGINT, -signal.SIGTERM, -signal.SIGKILL):
        # No fault of the file, so it must not be cached as one.
        raise TransientError("The process that read a file was ended. Nothing was lost: run again.")
    if child.returncode:
        said = child.stderr.decode(errors="replace").strip()
        if "MemoryError" in said or "memory allocation" in said:
            raise BadTable(_TOO_LARGE)
        # PDFium stops without a word.
        last_line = said.rpartition("\n")[2][:200]
        raise BadTable(f"is damaged: {last_line}" if said else f"is damaged, or {_TOO_LARGE}")
    result: list[bytes] | BadTable = pickle.loads(child.stdout)
    if isinstance(result, BadTable):
        raise result
    return [*map(pickle.loads, result)]


def serve() -> None:
    decoder, arguments = pickle.load(sys.stdin.buffer)
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: MAX_CPU_SECONDS}
    if sys.platform == "linux":
        limits[resource.RLIMIT_AS] = MAX_MEMORY_BYTES
    for kind, limit in limits.items():
        soft, hard = resource.getrlimit(kind)
        resource.setrlimit(kind, (limit if soft < 0 else min(soft, limit), hard))
    try:
        # Pickled, a PDF's page takes far less memory.
        pickle.dump([*map(pickle.dumps, decoder(*arguments))], sys.stdout.buffer)
    except BadTable as error:
        pickle.dump(error, sys.stdout.buffer)
