"""A step on its way through Celery, which by itself would wait for ever on one that is lost."""

import time
import warnings
from typing import Any

import dagster as dg
import redis
from celery import states
from celery.exceptions import DuplicateTaskNameWarning, TaskRevokedError
from dagster._core.execution.plan.objects import StepFailureData, UserFailureData
from dagster_celery.executor import _submit_task
from dagster_shared.error import SerializableErrorInfo
from kombu.exceptions import OperationalError

from pipeline_assets.cluster.postgres_locks import ServerLocks
from pipeline_assets.cluster.presence import queue_lock, task_lock
from pipeline_assets.defs.resources import WAREHOUSE_QUEUE
from pipeline_assets.project.errors import TransientError
from pipeline_assets.project.settings import REDIS_UNUSABLE

LOST = "lost"
# In seconds: for a step to pass from one state to the next, and for a server to come back.
_A_MOMENT, _A_RESTART = 3, 60
_WEEK = 7 * 86400


def require_redis(url: str, patience: float = 0) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            with redis.Redis.from_url(url, socket_timeout=10) as client:
                client.ping()
            return
        except (redis.RedisError, ValueError):
            if time.monotonic() >= deadline:
                raise TransientError(REDIS_UNUSABLE) from None
        time.sleep(1)


class SentStep:
    """Has what dagster-celery's loop asks of a result."""

    def __init__(
        self,
        locks: ServerLocks,
        url: str,
        app: Any,
        context: Any,
        step: Any,
        queue: str,
        *rest: Any,
    ) -> None:
        self._locks = locks
        self._redis = app.backend.client
        self._context = context.for_step(step)
        self._queue = queue
        self._is_stopped = False
        self._trouble, self._troubled_since = "", 0.0
        self._sent_at = self._looked_at = time.monotonic()
        # The step's events, or the reason that there are none.
        self._outcome: list[str] | str | None = None
        require_redis(url, _A_RESTART)
        try:
            # dagster-celery defines its one task anew for each step.
            with warnings.catch_warnings(action="ignore", category=DuplicateTaskNameWarning):
                self._result = _submit_task(app, context, step, queue, *rest)
            # Written after the step, so a server that still has this has not lost the step.
            self._redis.set(self._receipt, "", ex=_WEEK)
        except (redis.RedisError, OperationalError):
            raise TransientError(REDIS_UNUSABLE) from None

    def ready(self) -> bool:
        now = time.monotonic()
        # A short step's end is seen at once, and a long one costs the servers one look a second.
        if now - self._looked_at >= min((now - self._sent_at) / 20, 1):
            self._looked_at = now
            self._follow()
        return self._is_stopped or self._outcome is not None

    def revoke(self) -> None:
        """A step that has begun stops when the run lets go of its lock."""
        self._is_stopped = True

    def get(self) -> list[str]:
        if self._outcome is None:
            raise TaskRevokedError
        if isinstance(reason := self._outcome, list):
            return reason
        error = SerializableErrorInfo(reason, [], None)
        failure = StepFailureData(error, UserFailureData(LOST, reason))
        return [dg.serialize_value(dg.DagsterEvent.step_failure_event(self._context, failure))]

    @property
    def _receipt(self) -> str:
        return f"pipeline:sent:{self._result.id}"

    def _follow(self) -> None:
        try:
            trouble, patience = self._look()
        except redis.RedisError:
            trouble, patience = REDIS_UNUSABLE, _A_RESTART
        if trouble != self._trouble:
            self._trouble, self._troubled_since = trouble, time.monotonic()
        elif trouble and time.monotonic() - self._troubled_since >= patience:
            self._outcome = trouble

    def _look(self) -> tuple[str, float]:
        """What seems to be wrong, and for how long it must seem so."""
        if (state := self._result.state) == states.SUCCESS:
            self._outcome = self._result.result
            self._redis.delete(self._receipt)
        elif self._locks.holders(task_lock(self._result.id)):
            pass
        elif state != states.PENDING:
            return "The step's worker died. Run again to resume.", _A_MOMENT
        elif not self._redis.exists(self._receipt):
            return "Redis was restarted, and lost the step. Run again to resume.", _A_MOMENT
        elif not self._locks.holders(queue_lock(self._queue)):
            command = "pipeline worker" + " --warehouse" * (self._queue == WAREHOUSE_QUEUE)
            return f"No worker took the step. Start `{command}`, and run again.", _A_RESTART
        return "", 0
