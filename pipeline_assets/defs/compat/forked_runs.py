"""Has Dagster's code server fork each run from a process that has imported the libraries.

It would start a new interpreter for each, and for a small source the imports are most of the run.
"""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from multiprocessing.context import ForkServerContext
from multiprocessing.process import BaseProcess
from typing import Any

# In a run's own process, the name of its job.
launched_job: str | None = None


def fork_runs() -> None:
    """Does nothing outside a code server, or where forking is unsafe."""
    if sys.platform == "linux" and (server := sys.modules.get("dagster._grpc.server")):
        multiprocessing.set_forkserver_preload([f"{__package__}.preload"])
        context = _RunContext()
        # A property outranks the attribute that the server, which is loading us, has already set.
        server.DagsterApiServer._mp_ctx = property(lambda _: context, lambda _, value: None)


class _RunContext(ForkServerContext):
    def Process(self, target: Callable[..., None], args: Sequence[Any]) -> BaseProcess:  # type: ignore[override]
        return super().Process(target=_run, args=(target, *args))


def _run(target: Callable[..., None], request: str, job: Any, *channels: Any) -> None:
    global launched_job
    launched_job = job.job_name
    target(request, job, *channels)
