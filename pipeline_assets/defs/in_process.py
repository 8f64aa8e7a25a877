"""Executing a job in the command's own process, with its events kept in Dagster's history."""

import os
from collections.abc import Mapping, Sequence
from datetime import date

import dagster as dg

from pipeline_assets.defs import compat
from pipeline_assets.defs.build import runtime
from pipeline_assets.defs.derived_assets import derived_definitions
from pipeline_assets.defs.home import dagster_environment
from pipeline_assets.defs.scope import Scope, Terminal
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.derived import Derived
from pipeline_assets.storage.locks import locked


def open_instance(project: Project) -> dg.DagsterInstance:
    os.environ.update(dagster_environment(project))
    # Two first runs at once would both try to create Dagster's tables.
    with locked(project.lock("dagster")):
        return compat.instance_without_capture(str(project.dagster_home))


def execute(
    scope: Scope,
    definitions: dg.Definitions,
    job_name: str,
    instance: dg.DagsterInstance,
    ops: Mapping[str, object],
    tags: Mapping[str, str],
) -> None:
    """How the run went is left in the scope's `Terminal`."""
    job = dg.Definitions.merge(definitions, runtime(scope)).resolve_job_def(job_name)
    config = {"ops": ops, "loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    try:
        job.execute_in_process(config, instance=instance, tags=tags)
    except dg.Failure:
        if not (scope.terminal and scope.terminal.error):
            raise
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None


def launch_derived(
    item: Derived, days: Sequence[date], config: Mapping[str, bool], terminal: Terminal
) -> None:
    """One run of a comparison or an export, from the first of these days to the last."""
    scope = Scope(item.project, terminal=terminal)
    definitions = derived_definitions(scope, item, {}, days)
    ops = {scope.step_name(item.name, item.asset): {"config": config}}
    with open_instance(item.project) as instance:
        execute(scope, definitions, scope.job_name(item.name), instance, ops, day_tags(days))
