"""Running several sources at once, since a polite crawl mostly waits."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from pipeline_assets.frontier.parse_workers import exit_with_parent
from pipeline_assets.sources.source import Source


def can_fork() -> bool:
    """It is safe on Linux, before Dagster has begun its threads."""
    return sys.platform == "linux" and "dagster" not in sys.modules


def run_in_parallel(
    sources: Sequence[Source], run: Callable[[Source], int], at_once: int
) -> list[int]:
    """Each source's exit code. A process takes one source after another, to start Dagster once."""
    context = multiprocessing.get_context("fork")
    taken = context.Value("i", 0)
    # The code of a source whose process dies.
    codes = context.Array("i", [1] * len(sources))

    def take() -> int:
        with taken.get_lock():
            taken.value += 1
            return int(taken.value) - 1

    def work() -> None:
        # Out of the terminal's reach, so that Ctrl-C arrives once, from the parent.
        os.setpgid(0, 0)
        exit_with_parent()
        with suppress(KeyboardInterrupt):
            while (position := take()) < len(sources):
                codes[position] = run(sources[position])

    processes = [context.Process(target=work) for _ in sources[:at_once]]
    try:
        for process in processes:
            process.start()
        for process in processes:
            process.join()
    finally:
        running = [process for process in processes if process.is_alive()]
        for process in running:
            process.terminate()
        for process in running:
            process.join()
    return codes[:]
