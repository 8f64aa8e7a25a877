"""Sending tasks and waiting for them. By itself, Celery would wait for ever on one that is lost."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import redis
from celery import states
from kombu.exceptions import OperationalError

from pipeline_assets.cluster.postgres_locks import ServerLocks, queue_lock, sender_lock, task_lock
from pipeline_assets.cluster.tasks import FETCH, celery_app
from pipeline_assets.project import errors
from pipeline_assets.project.errors import PipelineError, TransientError
from pipeline_assets.project.progress import Progress
from pipeline_assets.project.settings import REDIS_UNUSABLE
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.json_document import JsonDocument

# In seconds: for a task to pass from one state to the next, and for a server to come back.
_A_MOMENT, _A_RESTART = 3, 60
_WEEK = 7 * 86400


def require_redis(url: str) -> None:
    try:
        with redis.Redis.from_url(url, socket_timeout=10) as client:
            client.ping()
    except (redis.RedisError, ValueError):
        raise TransientError(REDIS_UNUSABLE) from None


@dataclass
class _Sent:
    id: str
    # Pages done, and pages known.
    position: tuple[int, int] = (0, 0)
    # What seems to be wrong, and since when.
    trouble: tuple[str, float] = ("", 0)
    outcome: str | PipelineError | None = None


class Dispatcher:
    """Holds a lock while it is open. Its tasks stop by themselves when that lock goes."""

    def __init__(self, source: Source, queue: str, progress: Progress) -> None:
        require_redis(source.project.servers.redis)
        self._source, self._queue, self._progress = source, queue, progress
        self._id = str(uuid.uuid4())
        self._app = celery_app(source.project)
        self._redis = self._app.backend.client
        self._locks = ServerLocks(source.project.servers.postgres)
        self._locks.take(sender_lock(self._id))

    def close(self) -> None:
        self._locks.close()
        self._app.close()

    def worker_count(self) -> int:
        return self._locks.holders(queue_lock(self._queue))

    def run(self, tasks: Sequence[JsonDocument]) -> list[str]:
        """Each task's result. If one fails, the others still finish."""
        sent, began = [*map(self._send, tasks)], time.monotonic()
        while waiting := [task for task in sent if task.outcome is None]:
            # A short task's end is seen at once, and a long one costs the servers a look a second.
            time.sleep(min(0.02 + (time.monotonic() - began) / 20, 1))
            for task in waiting:
                self._follow(task)
            done, known = map(sum, zip(*(task.position for task in sent), strict=True))
            self._progress("fetching" if self._queue == FETCH else "parsing", done, known)
        for task in sent:
            if isinstance(task.outcome, PipelineError):
                raise task.outcome
        return [str(task.outcome) for task in sent]

    def _send(self, task: JsonDocument) -> _Sent:
        arguments, sent = (
            (self._id, self._source.name, task.model_dump_json()),
            _Sent(str(uuid.uuid4())),
        )
        try:
            self._app.send_task(self._queue, arguments, task_id=sent.id, queue=self._queue)
            # Written after the task, so a server that still has this has not lost the task.
            self._redis.set(_receipt(sent), "", ex=_WEEK)
        except (redis.RedisError, OperationalError):
            raise TransientError(REDIS_UNUSABLE) from None
        return sent

    def _follow(self, task: _Sent) -> None:
        try:
            trouble, patience = self._look(task)
        except redis.RedisError:
            trouble, patience = REDIS_UNUSABLE, _A_RESTART
        if trouble != task.trouble[0]:
            task.trouble = trouble, time.monotonic()
        elif trouble and time.monotonic() - task.trouble[1] >= patience:
            task.outcome = TransientError(trouble)

    def _look(self, task: _Sent) -> tuple[str, float]:
        """What seems to be wrong, and for how long it must seem so."""
        stored = self._app.backend.get_task_meta(task.id)
        state, result = stored["status"], stored["result"]
        if state == states.SUCCESS:
            task.outcome = _outcome(result)
            self._redis.delete(_receipt(task))
        elif self._locks.holders(task_lock(task.id)):
            task.position = tuple(result) if isinstance(result, list) else task.position
        elif state != states.PENDING:
            return "The task's worker died. Run again to resume.", _A_MOMENT
        elif not self._redis.exists(_receipt(task)):
            return "Redis was restarted, and lost the task. Run again to resume.", _A_MOMENT
        elif not self.worker_count():
            return "No worker took the task. Start `pipeline worker`, and run again.", _A_RESTART
        return "", 0


def _receipt(task: _Sent) -> str:
    return f"pipeline:sent:{task.id}"


def _outcome(result: Any) -> str | PipelineError:
    """A worker gives the name of its error's class, or "", and then a text."""
    kind, text = result
    return getattr(errors, kind, PipelineError)(text) if kind else str(text)
