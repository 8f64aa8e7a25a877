"""Alerts for runs that failed before a source's own steps could send one."""

from collections.abc import Iterable

import dagster as dg

from pipeline_assets.defs import compat
from pipeline_assets.defs.scope import ASSETS, Scope
from pipeline_assets.defs.ticks import days_of, run_alerts
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.loader import load_source

_EVENT = dg.DagsterEventType
_FAILURES_A_TICK = 20


def new_failures(context: dg.SensorEvaluationContext) -> list[dg.EventLogRecord]:
    """Those since the sensor's last tick. Its first tick only notes where the history ends."""
    fetch, cursor = context.instance.fetch_run_status_changes, context.cursor or ""
    if not cursor.isdecimal():
        newest = fetch(_EVENT.RUN_FAILURE, 1).records
        context.update_cursor(str(newest[0].storage_id if newest else 0))
        return []
    later = dg.RunStatusChangeRecordsFilter(_EVENT.RUN_FAILURE, after_storage_id=int(cursor))
    if failures := list(fetch(later, _FAILURES_A_TICK, ascending=True).records):
        context.update_cursor(str(failures[-1].storage_id))
    return failures


def sources_in(
    scope: Scope, names: Iterable[str], instance: dg.DagsterInstance, run: dg.DagsterRun
) -> dict[str, list[str]]:
    """The sources that a run works on, with their steps. Only our own jobs tag their runs."""
    planned, found = compat.planned_steps(instance, run), {}
    for name in names:
        steps = [step for asset in ASSETS if (step := scope.step_name(name, asset)) in planned]
        if steps or scope.run_tags(name).items() <= run.tags.items():
            found[name] = steps
    return found


def alert_if_silent(
    scope: Scope,
    names: Iterable[str],
    failure: dg.EventLogRecord,
    context: dg.SensorEvaluationContext,
) -> None:
    instance = context.instance
    if not (record := instance.get_run_record_by_id(failure.run_id)):
        return
    run = record.dagster_run
    ends = instance.all_logs(run.run_id, {_EVENT.STEP_SUCCESS, _EVENT.STEP_FAILURE})
    events = [entry.get_dagster_event() for entry in ends]
    has_failed_step = any(event.is_step_failure for event in events)
    what = "stopped before its load" if has_failed_step else "died or never began"
    error = PipelineError(f"The run {what}. {failure.event_log_entry.message}")
    for name, steps in sources_in(scope, names, instance, run).items():
        succeeded = dg.RunsFilter(tags=scope.run_tags(name), statuses=[dg.DagsterRunStatus.SUCCESS])
        # A later run may have finished its work before anyone noticed.
        is_redone = any(
            r.storage_id > record.storage_id for r in instance.get_run_records(succeeded, 1)
        )
        if not is_redone and not any(_has_alerted(event, steps) for event in events):
            source = load_source(scope.project, name)
            alerts = run_alerts(
                source, instance, run, days_of(source, run), True, context.log.warning
            )
            alerts.ended([], error)


def _has_alerted(event: dg.DagsterEvent, steps: list[str]) -> bool:
    """A step does so if it fails or is the last, unless its process crashes."""
    if not event.is_step_failure:
        return event.step_key in steps[-1:]
    error = event.step_failure_data.error
    is_crash = error is not None and error.cls_name == "ChildProcessCrashException"
    # Without steps it is a rebuild, which someone is watching.
    return not steps or (event.step_key in steps and not is_crash)
