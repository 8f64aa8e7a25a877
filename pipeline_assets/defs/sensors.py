"""Four sensors for the whole project, however many sources it has."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime

import dagster as dg

from pipeline_assets.alerts.channels import never_failing, send_outbox
from pipeline_assets.alerts.incidents import alert_if_stale, note_broken
from pipeline_assets.defs import compat
from pipeline_assets.defs.catch_up import catch_up_request, load_requests
from pipeline_assets.defs.liveness import end_dead_runs
from pipeline_assets.defs.scope import ASSETS, Scope
from pipeline_assets.defs.ticks import days_of, run_alerts
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.loader import load_catalogue
from pipeline_assets.sources.source import Source

_RUNNING = dg.DefaultSensorStatus.RUNNING
_STATUS = dg.DagsterRunStatus
_UNFINISHED = [*set(_STATUS) - {_STATUS.SUCCESS, _STATUS.FAILURE, _STATUS.CANCELED}]
# Dagster gives a sensor 60 s.
_SECONDS_FOR_SENDING = 20


def project_sensors(
    scope: Scope, first_days: Mapping[str, date], jobs: Sequence[compat.AssetJob]
) -> list[dg.SensorDefinition]:
    """`first_days` has each source that has a job, with its first partition."""

    def current() -> list[Source]:
        """Those sources as their files are now."""
        return [s for s in load_catalogue(scope.project).sources if s.name in first_days]

    def requests(
        context: dg.SensorEvaluationContext,
        find: Callable[[Source], Iterable[dg.RunRequest | None]],
        otherwise: str,
    ) -> list[dg.RunRequest] | dg.SkipReason:
        found: list[dg.RunRequest] = []
        for source in current():
            with never_failing(source.name, context.log.warning):
                found += filter(None, find(source))
        return found or dg.SkipReason(otherwise)

    @dg.sensor(
        name=scope.name("catch_up"),
        description="Launches today's run if its tick was missed or its crawl is unfinished.",
        jobs=jobs,
        minimum_interval_seconds=60,
        default_status=_RUNNING,
    )
    def catch_up(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        if not scope.is_merged:
            end_dead_runs(scope.project, context.instance)
        stopped = compat.stopped_schedules(context.instance)

        def find(source: Source) -> Iterator[dg.RunRequest | None]:
            if source.is_scheduled and scope.name(source.name, "schedule") not in stopped:
                yield catch_up_request(scope, source, context.instance, datetime.now(UTC))

        return requests(context, find, "No scheduled source is due for a catch-up run.")

    @dg.sensor(
        name=scope.name("load_passed_days"),
        description="Loads the days that passed their checks but are not in the warehouse.",
        jobs=jobs,
        minimum_interval_seconds=300,
        default_status=_RUNNING,
    )
    def load_passed(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        runs = context.instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))

        def find(source: Source) -> Iterator[dg.RunRequest]:
            if source.spec.enabled and not any(_is_of(scope, source.name, run) for run in runs):
                yield from load_requests(scope, source, first_days[source.name])

        return requests(context, find, "No day that passed is waiting to be loaded.")

    @dg.run_failure_sensor(
        name=scope.name("alert_on_failure"),
        description="Alerts on a run that died, never began, or was stopped by a step of your own. "
        "Every other run sends its own alert.",
        monitor_all_code_locations=True,
        default_status=_RUNNING,
    )
    def alert_on_failure(context: dg.RunFailureSensorContext) -> None:
        if silent := [name for name in first_days if _ended_silently(scope, name, context)]:
            for source in (source for source in current() if source.name in silent):
                _alert_on_death(scope, source, context)

    @dg.sensor(
        name=scope.name("alert_on_health"),
        description="Alerts on stale data and broken source files, and sends waiting alerts.",
        minimum_interval_seconds=60,
        default_status=_RUNNING,
        required_resource_keys={scope.duckdb_key},
    )
    def alert_on_health(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        project, say = scope.project_in(context), context.log.warning
        catalogue = load_catalogue(project)
        for source in catalogue.sources:
            with never_failing(source.name, say):
                alert_if_stale(source)
        for name, error in catalogue.broken.items():
            with never_failing(name, say):
                note_broken(project, name, error)
        down: set[str] = set()
        deadline = time.monotonic() + _SECONDS_FOR_SENDING
        for name in (*catalogue.broken, *(source.name for source in catalogue.sources)):
            if time.monotonic() < deadline:
                with never_failing(name, say):
                    send_outbox(project, name, say, down)
        broken = f" Broken: {', '.join(catalogue.broken)}." * bool(catalogue.broken)
        return dg.SkipReason(f"Looked at every source. This sensor launches no runs.{broken}")

    return [*([catch_up, load_passed] if jobs else []), alert_on_failure, alert_on_health]


def _is_of(scope: Scope, name: str, run: dg.DagsterRun) -> bool:
    """A run from the asset graph has no tag of ours, but names its assets."""
    keys = {scope.key(name, asset) for asset in ASSETS}
    is_tagged = scope.run_tags(name).items() <= run.tags.items()
    return is_tagged or not keys.isdisjoint(run.asset_selection or ())


def _ended_silently(scope: Scope, name: str, context: dg.RunFailureSensorContext) -> bool:
    """Whether the source's steps had no chance to alert: none failed, and the last did not end."""
    run = context.dagster_run
    if not _is_of(scope, name, run) or run.job_name == scope.name(name, "rebuild"):
        return False
    steps = [scope.step_name(name, asset) for asset in ASSETS]
    for failure in context.get_step_failure_events():
        error = failure.step_failure_data.error
        if failure.step_key in steps and not (error and "Crash" in str(error.cls_name)):
            return False
    planned = compat.planned_steps(context.instance, run)
    last = [step for step in steps if step in planned][-1:]
    ended = context.instance.all_logs(run.run_id, dg.DagsterEventType.STEP_SUCCESS)
    return not any(entry.step_key in last for entry in ended)


def _alert_on_death(scope: Scope, source: Source, context: dg.RunFailureSensorContext) -> None:
    instance, run = context.instance, context.dagster_run
    succeeded = dg.RunsFilter(tags=scope.run_tags(source.name), statuses=[_STATUS.SUCCESS])
    record, good = instance.get_run_record_by_id(run.run_id), instance.get_run_records(succeeded, 1)
    # A later run may have finished its work before anyone noticed.
    if record and good and good[0].storage_id > record.storage_id:
        return
    what = "stopped before its load" if context.get_step_failure_events() else "died or never began"
    error = PipelineError(f"The run {what}. {context.failure_event.message}")
    alerts = run_alerts(source, instance, run, days_of(source, run), True, context.log.warning)
    alerts.ended([], error)
