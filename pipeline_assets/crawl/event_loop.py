"""Runs a crawl's event loop in a background thread.

Ctrl-C and Dagster's Terminate raise in the main thread, at any line. Inside an event loop they
would hit one task and could be lost; here they cancel the whole crawl and are raised again.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

import uvloop

Result = TypeVar("Result")


def run_interruptibly(
    work: Coroutine[Any, Any, Result], tick: Callable[[], None] = lambda: None
) -> Result:
    loop = uvloop.new_event_loop()
    task = loop.create_task(work)

    def run() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    with ThreadPoolExecutor(1, "crawl") as thread:
        outcome = thread.submit(run)
        try:
            while not wait([outcome], timeout=0.2).done:
                tick()
        except BaseException:
            with suppress(RuntimeError):  # the loop has just closed by itself
                loop.call_soon_threadsafe(task.cancel)
            raise
    return outcome.result()
