"""Celery's settings, the same for whoever sends a step and whoever takes it."""

from typing import Any

from dagster._core.execution.retries import RetryMode
from dagster_celery.executor import CeleryExecutor

from pipeline_assets.project.folder import Project

_SETTINGS = {
    # A busy worker would otherwise hold on to a step that an idle one could take.
    "worker_disable_prefetch": True,
    # A process per step reads the source files anew, and gives its locks and memory back.
    "worker_max_tasks_per_child": 1,
    # A step is acknowledged as it starts, so this only concerns a worker that dies just before.
    "broker_transport_options": {"visibility_timeout": 300, "max_retries": 3},
    "broker_connection_max_retries": None,
    "worker_redirect_stdouts": False,
}


def celery_executor(project: Project) -> Any:
    url = project.servers.redis
    return CeleryExecutor(RetryMode.ENABLED, broker=url, backend=url, config_source=_SETTINGS)
