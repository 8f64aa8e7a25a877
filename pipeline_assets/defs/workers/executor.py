"""dagster-celery's executor, holding the sources' locks for as long as the run lasts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from datetime import date
from functools import partial
from typing import Any

import dagster as dg
from dagster._core.execution.retries import RetryMode
from dagster_celery import core_execution_loop as celery_loop

from pipeline_assets.alerts.run_alerts import RunAlerts
from pipeline_assets.cluster.postgres_locks import ServerLocks
from pipeline_assets.cluster.presence import run_lock
from pipeline_assets.defs.assets import step_name
from pipeline_assets.defs.attending import error_in, run_days_of, wait_for_splay
from pipeline_assets.defs.liveness import showing_life
from pipeline_assets.defs.workers.celery_app import celery_executor
from pipeline_assets.defs.workers.sent_steps import LOST, SentStep, require_redis
from pipeline_assets.defs.workers.steps import HANDOVER, LAST_STEP
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import bucket_at
from pipeline_assets.storage.sync import open_source

# The loop has no setting for its pause, and its own second would be added to every step.
celery_loop.TICK_SECONDS = 0.05  # type: ignore[assignment]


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
        require_redis(self._project.servers.redis)
        names = sorted({key.partition(".")[0] for key in execution_plan.step_keys_to_execute})
        sources = [self._sources[name] for name in names if name in self._sources]
        with ExitStack() as held:
            held.enter_context(showing_life(self._project, run.run_id))
            for source in () if self._holds_lock else sources:
                wait_for_splay(source, run, log.info)
                held.enter_context(open_source(self._project, source.name, log.warning))
            began = {source.name: source.today() for source in sources}
            locks = held.enter_context(closing(ServerLocks(self._project.servers.postgres)))
            locks.take(run_lock(run.run_id))

            send = partial(SentStep, locks, self._project.servers.redis)
            failures = []
            for event in celery_loop.core_celery_execution_loop(plan_context, execution_plan, send):
                failures += [event] * event.is_step_failure
                yield event
            for source in sources:
                own = [e for e in failures if e.step_key.partition(".")[0] == step_name(source)]
                self._wind_up(source, plan_context, began[source.name], own)

    def _wind_up(
        self, source: Source, context: Any, began: date, failures: list[dg.DagsterEvent]
    ) -> None:
        run = context.dagster_run
        if failures and not _has_told(failures[0]):
            news = RunAlerts(
                source, run.run_id, run_days_of(source, run), began, True, context.log.warning
            )
            news.ended([], error_in(failures[0]))
        else:
            # After other failures, the UI can go on from the failed step with these.
            bucket = bucket_at(self._project.servers.store, self._project.root)
            bucket.delete(bucket.files(f"{HANDOVER}/{step_name(source)}"))


def _has_told(failure: dg.DagsterEvent) -> bool:
    """The last step sends its own alert, if it lives to."""
    said = failure.step_failure_data.user_failure_data
    return str(failure.step_key).endswith(f".{LAST_STEP}") and not (said and said.label == LOST)
