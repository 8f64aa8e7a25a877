"""Crawling in a process of its own while this one spends a second starting Dagster."""

import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from multiprocessing.connection import Connection

from pipeline_assets.crawl.plan import can_fetch
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.parse_workers import exit_with_parent
from pipeline_assets.project.errors import PipelineError, TransientError, explained_os_errors
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.fetching import fetch_day
from pipeline_assets.sources.source import Source


def can_fork() -> bool:
    """It is safe on Linux, before Dagster has begun its threads."""
    return sys.platform == "linux" and "dagster" not in sys.modules


@contextmanager
def head_start(
    source: Source, days: list[date], full: bool
) -> Iterator[Callable[[Progress], None] | None]:
    """Yields a function that waits for the crawl, or None if the run has to fetch by itself."""
    if not (can_fork() and len(days) == 1 and can_fetch(source, days[0])):
        yield None
        return
    news, sender = multiprocessing.Pipe(duplex=False)
    crawler = multiprocessing.get_context("fork").Process(
        target=_crawl, args=(source, days[0], full, sender)
    )
    crawler.start()
    sender.close()
    try:
        yield lambda progress: _follow(news, progress)
    finally:
        crawler.terminate()
        crawler.join()


def _follow(news: Connection, progress: Progress) -> None:
    try:
        while isinstance(message := news.recv(), tuple):
            progress(*message)
    except EOFError:
        raise TransientError("The crawl's process was stopped. Run again to resume it.") from None
    if message:
        raise message


def _crawl(source: Source, day: date, full: bool, sender: Connection) -> None:
    def stop(*_: object) -> None:
        # Once only, so that a second signal cannot cut short the saving of the last pages.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sys.exit()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, stop)
    exit_with_parent()
    outcome: Exception | None = None
    try:
        with explained_os_errors(source.project.data), ParsePool(source) as parse_pool:
            fetch_day(source, day, parse_pool, full, lambda *position: sender.send(position))
            parse_pool.finish()
    except PipelineError as error:
        # As the plain kind, since a subclass with arguments of its own does not unpickle.
        kind = next(k for k in type(error).__mro__ if k.__module__ == PipelineError.__module__)
        outcome = kind(str(error))
    except Exception:
        outcome = RuntimeError(traceback.format_exc())
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sender.send(outcome)
