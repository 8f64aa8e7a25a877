"""A schedule for each source, and the freshness that Dagster expects of it."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from pipeline_assets.defs.attending import TICK_TAG
from pipeline_assets.defs.ticks import last_tick
from pipeline_assets.project.errors import UsageError
from pipeline_assets.quality.health import GRACE
from pipeline_assets.sources.cron import cron_line, longest_gap
from pipeline_assets.sources.loader import identifier, load_source
from pipeline_assets.sources.source import Source

_CLOCK_CHANGE = timedelta(hours=1)


def source_schedule(source: Source, job_name: str) -> dg.ScheduleDefinition:
    def request_today(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        # Dagster keeps its definitions until they are reloaded, and the file may have changed.
        try:
            current = load_source(source.project, source.name)
        except UsageError as error:
            return dg.SkipReason(str(error))
        if is_scheduled(source) and not is_scheduled(current):
            return dg.SkipReason(f"{source.name} is paused in its source file.")
        return tick_request(source, job_name, datetime.now(UTC))

    return dg.ScheduleDefinition(
        name=schedule_name(source),
        job_name=job_name,
        cron_schedule=cron_line(source.spec.schedule, source.name),
        execution_timezone=source.spec.timezone,
        execution_fn=request_today,
        default_status=dg.DefaultScheduleStatus.RUNNING
        if is_scheduled(source)
        else dg.DefaultScheduleStatus.STOPPED,
    )


def tick_request(source: Source, job_name: str, now: datetime) -> dg.RunRequest:
    # A tick that was missed fires late, under its old date, and only today can be fetched.
    today = source.day_of(now).isoformat()
    # Without the partition's tag, Dagster would look for today among the days of that old date.
    tags = {TICK_TAG: last_tick(source, now).isoformat(), "dagster/partition": today}
    return dg.RunRequest(job_name=job_name, partition_key=today, tags=tags)


def schedule_name(source: Source) -> str:
    return f"{identifier(source.name)}_schedule"


def is_scheduled(source: Source) -> bool:
    return source.spec.enabled and source.spec.schedule is not None


def freshness_policy(source: Source) -> dg.FreshnessPolicy | None:
    if not is_scheduled(source):
        return None
    gap = longest_gap(cron_line(source.spec.schedule, source.name))
    return dg.FreshnessPolicy.time_window(gap + GRACE + _CLOCK_CHANGE)
