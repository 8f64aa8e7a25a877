"""Executing a Dagster job in the command's own process, with its history kept."""

import os
from collections.abc import Mapping

import dagster as dg
from dagster._core.instance.ref import InstanceRef

from pipeline_assets.defs.home import NO_COMPUTE_LOGS, dagster_environment
from pipeline_assets.defs.resources import Observer
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.locks import locked

# Capturing a step's output takes four helper processes, which a kill can leave behind.
_NO_CAPTURE = {"compute_logs": NO_COMPUTE_LOGS}


def open_instance(project: Project) -> dg.DagsterInstance:
    os.environ.update(dagster_environment(project))
    home = str(project.dagster_home)
    # Two first runs at once would both try to create Dagster's tables.
    with locked(project.lock("dagster")):
        return dg.DagsterInstance.from_ref(InstanceRef.from_dir(home, overrides=_NO_CAPTURE))


def run_config(step_config: Mapping[str, object]) -> dict[str, object]:
    return {"ops": step_config, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute(
    job: dg.JobDefinition,
    instance: dg.DagsterInstance,
    observer: Observer,
    step_config: Mapping[str, object] | None = None,
    tags: Mapping[str, str] | None = None,
) -> None:
    """An error that the step has explained is left in `observer`."""
    try:
        job.execute_in_process(run_config(step_config or {}), instance=instance, tags=tags)
    except dg.Failure:
        if observer.error is None:
            raise
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
