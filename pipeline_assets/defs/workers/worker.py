"""A Celery worker that shows that it is alive, and that each of its steps is."""

import multiprocessing.process
import os
import signal
import socket
import threading
import time
from contextlib import closing, suppress
from importlib import import_module
from typing import Any

import celery
import dagster as dg
from celery import bootsteps
from dagster._grpc.types import ExecuteStepArgs
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task
from dagster_shared.serdes import unpack_value

from pipeline_assets.cluster.postgres_locks import ServerLocks
from pipeline_assets.cluster.presence import queue_lock, task_lock
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.defs.liveness import is_running_here
from pipeline_assets.defs.resources import WAREHOUSE_QUEUE
from pipeline_assets.defs.workers.celery_app import celery_executor
from pipeline_assets.defs.workers.sent_steps import require_redis
from pipeline_assets.project.errors import TransientError
from pipeline_assets.project.folder import Project


def serve_queue(project: Project, queue: str, steps_at_once: int) -> None:
    os.environ.update(dagster_environment(project))
    url, main_process = project.servers.postgres, multiprocessing.current_process()
    ServerLocks(url).close()
    require_redis(project.servers.redis)

    class WatchedTask(celery.Task):  # type: ignore[misc]
        def before_start(self, task_id: str, *_: Any) -> None:
            # Celery's process would be a daemon, which may not start the parser's workers.
            multiprocessing.process._current_process = main_process  # type: ignore[attr-defined]
            # Held until the process ends, which is after the step's result is stored.
            self.locks = ServerLocks(url)
            self.locks.take(task_lock(task_id))
            self.update_state(task_id, celery.states.STARTED)

        def __call__(self, **arguments: Any) -> list[str] | str:
            """The step's events, or why there are none. Celery can hang on what Dagster raises."""
            run_id = unpack_value(arguments["execute_step_args_packed"], ExecuteStepArgs).run_id
            if queue == WAREHOUSE_QUEUE and not is_running_here(project, run_id):
                return (
                    f"The warehouse's worker runs in {project.root} on {socket.gethostname()}. "
                    "Start it in the folder where `pipeline ui` and `pipeline run` are."
                )
            on_terminate = signal.getsignal(signal.SIGTERM)
            try:
                return list(self.run(**arguments))
            except Exception as error:
                return f"The worker on {socket.gethostname()} could not take the step: {error}"
            except dg.DagsterExecutionInterruptedError:
                return "The step's worker was stopped. Run again to resume."
            finally:
                # Dagster leaves it ignored, so this process would keep its place for a second.
                signal.signal(signal.SIGTERM, on_terminate)

    # Once here, and not in each step's process.
    for module in ("boto3", "dagster_postgres", "pipeline_assets.defs.workers.launching"):
        import_module(module)
    app = make_app(celery_executor(project).app_args())
    # A step that ends while Redis restarts keeps its result.
    app.conf.update(result_backend_always_retry=True, result_backend_max_retries=20)
    create_task(app, base=WatchedTask)
    app.steps["worker"].add(_PromptReplacement)
    threading.Thread(target=_show_presence, args=(url, queue), daemon=True).start()
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue],
        concurrency=steps_at_once,
        loglevel="WARNING",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
    ).start()


class _PromptReplacement(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery can look for a step's ended process too early, and then not again for 5 s."""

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
