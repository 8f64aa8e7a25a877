"""Four sensors for the whole project, however many sources it has."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime

import dagster as dg

from pipeline_assets.alerts.channels import never_failing, send_outbox
from pipeline_assets.alerts.incidents import alert_if_stale, note_broken
from pipeline_assets.defs import compat
from pipeline_assets.defs.catch_up import catch_up_request, load_requests
from pipeline_assets.defs.failed_runs import alert_if_silent, new_failures, sources_in
from pipeline_assets.defs.liveness import end_dead_runs
from pipeline_assets.defs.scope import Scope
from pipeline_assets.project.formatting import counted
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
        busy = {n for run in runs for n in sources_in(scope, first_days, context.instance, run)}

        def find(source: Source) -> Iterator[dg.RunRequest]:
            if source.spec.enabled and source.name not in busy:
                yield from load_requests(scope, source, context.instance, first_days[source.name])

        return requests(context, find, "No day that passed is waiting to be loaded.")

    # Not a run_failure_sensor, whose ticks cannot say why they were skipped.
    @dg.sensor(
        name=scope.name("alert_on_failure"),
        description="Alerts on a run that died, never began, or was stopped by a step of your own. "
        "Every other run sends its own alert.",
        default_status=_RUNNING,
    )
    def alert_on_failure(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        failures = new_failures(context)
        for failure in failures:
            with never_failing(failure.run_id, context.log.warning):
                alert_if_silent(scope, first_days, failure, context)
        runs = counted(len(failures), "newly failed run")
        return dg.SkipReason(f"Looked at {runs}. This sensor launches no runs.")

    @dg.sensor(
        name=scope.name("alert_on_health"),
        description="Alerts on stale data and broken source files, and sends waiting alerts.",
        minimum_interval_seconds=60,
        default_status=_RUNNING,
        required_resource_keys={scope.duckdb_key},
    )
    def alert_on_health(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        project = scope.project_in(context) if context.resource_defs else scope.project
        say = context.log.warning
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
