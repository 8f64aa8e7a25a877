"""Four sensors for the whole project, however many sources it has."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import dagster as dg
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.scheduler.instigation import InstigatorStatus
from dagster._core.storage.dagster_run import NOT_FINISHED_STATUSES

from pipeline_assets.alerts.channels import never_failing, send_outbox
from pipeline_assets.alerts.incidents import look_at_health, note_broken
from pipeline_assets.alerts.run_alerts import RunAlerts
from pipeline_assets.defs.assets import step_name
from pipeline_assets.defs.attending import run_days_of
from pipeline_assets.defs.catching_up import catch_up_request, load_requests
from pipeline_assets.defs.liveness import SOURCE_TAG, end_dead_runs
from pipeline_assets.defs.schedules import is_scheduled, schedule_name
from pipeline_assets.defs.specs import PARSED_RECORDS, RAW_PAGES, RECORDS, asset_key, partitions
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.loader import load_catalogue
from pipeline_assets.sources.source import Source

_RUNNING = dg.DefaultSensorStatus.RUNNING
_SECONDS = 60
# Dagster gives a sensor 60 s.
_SECONDS_FOR_SENDING = 20


def project_sensors(
    project: Project, sources: Sequence[Source], jobs: Sequence[Any]
) -> list[dg.SensorDefinition]:
    first_days = {source.name: partitions(source).start.date() for source in sources}

    def current() -> list[Source]:
        """The sources that have jobs here, as their files are now."""
        return [own for own in load_catalogue(project).sources if own.name in first_days]

    @dg.sensor(jobs=jobs, minimum_interval_seconds=_SECONDS, default_status=_RUNNING)
    def catch_up(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Launches today's run if its tick was missed or its crawl is unfinished."""
        end_dead_runs(project, context.instance)
        states = context.instance.all_instigator_state(instigator_type=InstigatorType.SCHEDULE)
        off = {own.instigator_name for own in states if own.status == InstigatorStatus.STOPPED}
        for source in filter(is_scheduled, current()):
            with never_failing(source.name, context.log.warning):
                if schedule_name(source) not in off and (
                    request := catch_up_request(source, context.instance, datetime.now(UTC))
                ):
                    yield request

    @dg.sensor(jobs=jobs, minimum_interval_seconds=5 * _SECONDS, default_status=_RUNNING)
    def load_passed_days(context: dg.SensorEvaluationContext) -> Iterator[dg.RunRequest]:
        """Loads the days that passed their checks but are not in the warehouse."""
        runs = context.instance.get_runs(dg.RunsFilter(statuses=NOT_FINISHED_STATUSES))
        for source in current():
            with never_failing(source.name, context.log.warning):
                if source.spec.enabled and not any(_is_of(source, run) for run in runs):
                    yield from load_requests(source, first_days[source.name])

    @dg.run_failure_sensor(monitor_all_code_locations=True, default_status=_RUNNING)
    def alert_on_failure(context: dg.RunFailureSensorContext) -> None:
        """Alerts on a run that died or never began. Every other run sends its own alert."""
        run, failures = context.dagster_run, context.get_step_failure_events()
        told = {str(failure.step_key).partition(".")[0] for failure in failures}
        if not any(_is_of(own, run) and step_name(own) not in told for own in sources):
            return
        for source in current():
            if _is_of(source, run) and step_name(source) not in told:
                _tell_of_death(source, context)

    @dg.sensor(minimum_interval_seconds=_SECONDS, default_status=_RUNNING)
    def alert_on_health(context: dg.SensorEvaluationContext) -> None:
        """Alerts on stale data and broken source files, and sends the alerts that are waiting."""
        catalogue, say = load_catalogue(project), context.log.warning
        for source in catalogue.sources:
            with never_failing(source.name, say):
                look_at_health(source)
        for name, error in catalogue.broken.items():
            with never_failing(name, say):
                note_broken(project, name, error)
        down: set[str] = set()
        deadline = time.monotonic() + _SECONDS_FOR_SENDING
        for name in (*catalogue.broken, *(source.name for source in catalogue.sources)):
            if time.monotonic() < deadline:
                with never_failing(name, say):
                    send_outbox(project, name, say, down)

    return [*([catch_up, load_passed_days] if jobs else []), alert_on_failure, alert_on_health]


def _is_of(source: Source, run: dg.DagsterRun) -> bool:
    """A run from the asset graph has no tag of ours, but names its assets."""
    keys = {asset_key(source, own) for own in (RAW_PAGES, PARSED_RECORDS, RECORDS)}
    return run.tags.get(SOURCE_TAG) == source.name or not keys.isdisjoint(run.asset_selection or ())


def _tell_of_death(source: Source, context: dg.RunFailureSensorContext) -> None:
    run = context.dagster_run
    mine = dg.RunsFilter(tags={SOURCE_TAG: source.name}, statuses=[dg.DagsterRunStatus.SUCCESS])
    record = context.instance.get_run_record_by_id(run.run_id)
    good = context.instance.get_run_records(mine, limit=1)
    # A later run may have finished its work before anyone noticed.
    if record and good and good[0].storage_id > record.storage_id:
        return
    days = run_days_of(source, run)
    # A run that was today's when it began is no backfill, however late its death is seen.
    began = source.day_of(record.create_timestamp.replace(tzinfo=UTC)) if record else source.today()
    error = PipelineError(f"The run died or never began. {context.failure_event.message}")
    RunAlerts(source, run.run_id, days, began, True, context.log.warning).ended([], error)
