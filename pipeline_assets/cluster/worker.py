"""A Celery worker that shows, by locks in PostgreSQL, that it and each of its tasks are alive."""

import multiprocessing.process
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

import redis
from celery import bootsteps, states

from pipeline_assets.cluster.dispatcher import require_redis
from pipeline_assets.cluster.postgres_locks import (
    ServerLocks,
    queue_lock,
    sender_lock,
    task_lock,
    tasks_lock,
)
from pipeline_assets.cluster.tasks import FETCH, PARSE, celery_app
from pipeline_assets.cluster.work import fetch_shard, parse_pages
from pipeline_assets.project import errors
from pipeline_assets.project.errors import PipelineError, TransientError, explained_os_errors
from pipeline_assets.project.folder import Project
from pipeline_assets.project.progress import Progress, throttled
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.source import Source

Work = Callable[[Source, str, Progress], str]
_WORK: dict[str, Work] = {FETCH: fetch_shard, PARSE: parse_pages}
_MAIN_PROCESS = multiprocessing.current_process()


def serve(project: Project, queues: Sequence[str], tasks_at_once: int) -> None:
    url = project.servers.postgres
    ServerLocks(url).close()
    require_redis(project.servers.redis)
    app = celery_app(project)

    def run(task: Any, sender: str, source: str, written: str) -> tuple[str, str]:
        return _run_task(project, task, sender, source, written)

    for queue in queues:
        app.task(name=queue, bind=True)(run)
        threading.Thread(target=_show_presence, args=(url, queue), daemon=True).start()
    app.steps["worker"].add(_PromptReplacement)
    app.Worker(
        hostname=f"{os.getpid()}@{socket.gethostname()}",
        queues=queues,
        concurrency=tasks_at_once,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    ).start()


def _run_task(project: Project, task: Any, sender: str, name: str, written: str) -> tuple[str, str]:
    """The name of the error's class, or "", and the message or the result."""

    def report(label: str, done: int, total: int) -> None:
        with suppress(redis.RedisError):
            task.update_state(task_id, states.STARTED, [done, total])

    task_id, where = task.request.id, f"On {socket.gethostname()}"
    # Celery's process would be a daemon, which may not start the parser's workers.
    multiprocessing.process._current_process = _MAIN_PROCESS  # type: ignore[attr-defined]
    try:
        # Held until the process ends, which is after the result is stored.
        task.locks = ServerLocks(project.servers.postgres)
        task.locks.take(task_lock(task_id))
        report("", 0, 0)
        with _while_sender_lives(project, sender, name), explained_os_errors(project.data):
            return "", _WORK[task.name](load_source(project, name), written, throttled(report, 1))
    except PipelineError as error:
        kind = next(k for k in type(error).__mro__ if k.__module__ == errors.__name__)
        return kind.__name__, f"{where}: {error}"
    except Exception as error:
        return TransientError.__name__, f"{where}: {error!r}"
    except KeyboardInterrupt:
        return TransientError.__name__, "The task's worker was stopped. Run again to resume."


@contextmanager
def _while_sender_lives(project: Project, sender: str, source: str) -> Iterator[None]:
    """The step holds the source's lock. A task that outlives it is interrupted, and waited for."""
    with closing(ServerLocks(project.servers.postgres)) as locks:
        locks.take(tasks_lock(source), shared=True)
        if not locks.holders(sender_lock(sender)):
            raise PipelineError("The run had ended before this task began. Run again.")
        is_over = threading.Event()

        def watch() -> None:
            with suppress(PipelineError):
                while not is_over.wait(1) and locks.holders(sender_lock(sender)):
                    pass
            if not is_over.is_set():
                os.kill(os.getpid(), signal.SIGINT)

        # Celery's processes ignore Ctrl-C, and a crawl should save what it has.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()
            signal.signal(signal.SIGINT, signal.SIG_IGN)


class _PromptReplacement(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery can look for a task's ended process too early, and then not again for 5 s."""

    def register_with_event_loop(self, worker: Any, hub: Any) -> None:
        hub.call_repeatedly(0.1, worker.pool.maintain_pool)


def _show_presence(url: str, queue: str) -> None:
    """Also after the server has restarted."""
    while True:
        with suppress(TransientError), closing(ServerLocks(url)) as locks:
            locks.take(queue_lock(queue), shared=True)
            while locks.holders(queue_lock(queue)):
                time.sleep(5)
        time.sleep(5)
