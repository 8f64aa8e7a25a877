"""A schedule for each source."""

from datetime import UTC, datetime

import dagster as dg

from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import Scope
from pipeline_assets.defs.ticks import TICK_TAG, day_tags, last_tick
from pipeline_assets.project.errors import UsageError
from pipeline_assets.sources.loader import load_source
from pipeline_assets.sources.source import Source


def source_schedule(scope: Scope, outline: Outline) -> dg.ScheduleDefinition:
    name, status = outline.name, dg.DefaultScheduleStatus

    def request_today(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        # Dagster keeps its definitions until they are reloaded, and the file may have changed.
        try:
            source = load_source(scope.project, name)
        except UsageError as error:
            return dg.SkipReason(str(error))
        if not source.spec.enabled:
            return dg.SkipReason(f"{name} is paused: its source file says `enabled: false`.")
        if outline.is_scheduled and not source.is_scheduled:
            return dg.SkipReason(f"{name} is paused: its source file no longer has a `schedule`.")
        return tick_request(scope, source, datetime.now(UTC))

    return dg.ScheduleDefinition(
        name=scope.name(name, "schedule"),
        description=f"Fetches, checks and loads today's {name}. Set by `schedule` and `timezone` "
        "in its source file, where `enabled: false` pauses it whatever this switch says.",
        job_name=scope.job_name(name),
        cron_schedule=outline.cron,
        execution_timezone=outline.timezone,
        execution_fn=request_today,
        default_status=status.RUNNING if outline.is_scheduled else status.STOPPED,
    )


def tick_request(scope: Scope, source: Source, now: datetime) -> dg.RunRequest:
    # A tick that was missed fires late, under its old date, and only today can be fetched.
    today = source.day_of(now)
    # Without the partition's tag, Dagster would look for today among the days of that old date.
    tags = {TICK_TAG: last_tick(source, now).isoformat()} | day_tags([today])
    return dg.RunRequest(job_name=scope.job_name(source.name), partition_key=str(today), tags=tags)
