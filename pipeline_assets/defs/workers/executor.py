"""dagster-celery's executor, holding the sources' locks and noticing workers that have died."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import date
from typing import Any

import dagster as dg
from celery import states
from celery.exceptions import TaskRevokedError
from dagster._core.execution.plan.objects import StepFailureData, UserFailureData
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import _submit_task
from dagster_shared.error import SerializableErrorInfo

from pipeline_assets.cluster.presence import queue_lock, run_lock, task_lock
from pipeline_assets.defs.assets import step_name
from pipeline_assets.defs.attending import error_in, run_days_of, wait_for_splay
from pipeline_assets.defs.liveness import showing_life
from pipeline_assets.defs.resources import WAREHOUSE_QUEUE
from pipeline_assets.defs.workers.celery_app import celery_executor
from pipeline_assets.defs.workers.steps import HANDOVER, LAST_STEP
from pipeline_assets.notify.runs import RunNews
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.locks import source_lock
from pipeline_assets.project.server_locks import ServerLocks
from pipeline_assets.project.store import bucket_at
from pipeline_assets.sources.source import Source

_SECONDS_WITHOUT_WORKER = 60
_LOST = "lost"


def workers_executor(
    project: Project, sources: Sequence[Source], holds_lock: bool
) -> dg.ExecutorDefinition:
    return dg.ExecutorDefinition(
        "celery",
        requirements=dg.multiple_process_executor_requirements(),
        executor_creation_fn=lambda _: _OnWorkers(project, sources, holds_lock),
    )


class _OnWorkers(dg.Executor):
    def __init__(self, project: Project, sources: Sequence[Source], holds_lock: bool) -> None:
        self._project = project
        self._sources = {step_name(source): source for source in sources}
        self._holds_lock = holds_lock
        self.app_args = celery_executor(project).app_args

    @property
    def retries(self) -> RetryMode:
        return RetryMode.ENABLED

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        run, log = plan_context.dagster_run, plan_context.log
        if "Postgres" not in type(plan_context.instance.run_storage).__name__:
            raise UsageError(
                "Workers need Dagster's storage on PostgreSQL. Start it with `pipeline ui`, and "
                "with no DAGSTER_HOME or `storage` setting of your own."
            )
        names = sorted({key.partition(".")[0] for key in execution_plan.step_keys_to_execute})
        sources = [self._sources[name] for name in names if name in self._sources]
        with ExitStack() as held:
            held.enter_context(showing_life(self._project, run.run_id))
            for source in () if self._holds_lock else sources:
                wait_for_splay(source, run, log.info)
                held.enter_context(source_lock(self._project, source.name, log.warning))
            began = {source.name: source.today() for source in sources}
            locks = held.enter_context(closing(ServerLocks(self._project.servers.postgres)))
            locks.take(run_lock(run.run_id))

            def submit(app: Any, context: Any, step: Any, queue: str, *rest: Any) -> _SentStep:
                result = _submit_task(app, context, step, queue, *rest)
                return _SentStep(result, context.for_step(step), queue, locks)

            failures = []
            for event in core_celery_execution_loop(plan_context, execution_plan, submit):
                failures += [event] * event.is_step_failure
                yield event
            for name, source in ((step_name(own), own) for own in sources):
                own = [e for e in failures if e.step_key.partition(".")[0] == name]
                self._wind_up(source, plan_context, began[source.name], own)

    def _wind_up(
        self, source: Source, context: Any, began: date, failures: list[dg.DagsterEvent]
    ) -> None:
        run = context.dagster_run
        if failures and not _has_told(failures[0]):
            news = RunNews(
                source, run.run_id, run_days_of(source, run), began, True, context.log.warning
            )
            news.ended([], error_in(failures[0]))
        else:
            # After other failures, the UI can go on from the failed step with these.
            bucket = bucket_at(self._project.servers.store)
            bucket.delete(bucket.files(f"{HANDOVER}/{step_name(source)}"))


def _has_told(failure: dg.DagsterEvent) -> bool:
    """The last step sends its own alert, if it lives to."""
    said = failure.step_failure_data.user_failure_data
    return str(failure.step_key).endswith(f".{LAST_STEP}") and not (said and said.label == _LOST)


class _SentStep:
    """Celery's result, which would wait for ever on a machine that has gone."""

    def __init__(self, result: Any, context: Any, queue: str, locks: ServerLocks) -> None:
        self._result = result
        self._context = context
        self._queue = queue
        self._locks = locks
        self._worker_seen_at = time.monotonic()
        self._is_stopped = False
        self._loss = ""

    def ready(self) -> bool:
        if self._result.state == states.PENDING:
            if self._locks.holders(queue_lock(self._queue)):
                self._worker_seen_at = time.monotonic()
            elif time.monotonic() - self._worker_seen_at > _SECONDS_WITHOUT_WORKER:
                command = "pipeline worker" + " --warehouse" * (self._queue == WAREHOUSE_QUEUE)
                self._loss = f"No worker took the step. Start one with `{command}`, and run again."
        elif not self._locks.holders(task_lock(self._result.id)) and not self._result.successful():
            self._loss = "The step's worker died, or could not begin it. Run again to resume."
        return bool(self._is_stopped or self._loss or self._result.successful())

    def revoke(self) -> None:
        """A step that has begun stops when the run lets go of its lock."""
        self._is_stopped = True

    def get(self) -> list[str]:
        if self._result.successful():
            return list(self._result.get())
        if not (reason := self._loss):
            raise TaskRevokedError
        if isinstance(cause := self._result.result, Exception):
            reason += f" It said: {cause}"
        failure = StepFailureData(
            SerializableErrorInfo(reason, [], None), UserFailureData(_LOST, reason)
        )
        return [dg.serialize_value(dg.DagsterEvent.step_failure_event(self._context, failure))]
