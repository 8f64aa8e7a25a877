"""Ending runs whose process has died, which Dagster would leave STARTED in a queue slot."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import dagster as dg

from pipeline_assets.defs.compat import fail_run
from pipeline_assets.defs.scope import SOURCE_TAG
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.locks import locked, try_lock

_SECONDS_TO_TAKE_LOCK = 300


def run_lock_resource(project: Project) -> dg.ResourceDefinition:
    @dg.resource(description="A file lock that shows that the run's process is alive.")
    def run_lock(context: dg.InitResourceContext) -> Iterator[None]:
        with locked(path := _lock_of(project, str(context.run and context.run.run_id))):
            try:
                yield
            finally:
                path.unlink(missing_ok=True)

    return run_lock


def end_dead_runs(project: Project, instance: dg.DagsterInstance) -> None:
    for record in instance.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])):
        run = record.dagster_run
        if (path := _lock_of(project, run.run_id)).exists():
            is_dead = _is_left_behind(path)
        else:
            is_dead = SOURCE_TAG in run.tags and _is_silent(instance, run)
        if is_dead:
            fail_run(instance, run, "The run's process was killed, or its machine stopped.")
    pattern = _lock_of(project, "*")
    for path in pattern.parent.glob(pattern.name):
        run_id = path.stem.removeprefix("run-")
        if (ended := instance.get_run_by_id(run_id)) and ended.is_finished:
            path.unlink(missing_ok=True)


def _lock_of(project: Project, run_id: str) -> Path:
    return project.lock(f"run-{run_id}")


def _is_left_behind(path: Path) -> bool:
    if (descriptor := try_lock(path)) is None:
        return False
    # Its holder writes its process id. An empty file is about to be taken, or was just given up.
    status = os.fstat(descriptor)
    os.close(descriptor)
    return status.st_size > 0 and status.st_nlink > 0


def _is_silent(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """For a run that died just before it took its lock, or just after it gave it up."""
    events = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return all(time.time() - event.timestamp > _SECONDS_TO_TAKE_LOCK for event in events)
