"""An asset, a job and a sensor for each comparison and export."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import dagster as dg
from pydantic import Field

from pipeline_assets.alerts.channels import never_failing, send_outbox
from pipeline_assets.alerts.derived_alerts import note_failure, note_success
from pipeline_assets.alerts.incidents import alert_broken
from pipeline_assets.defs import compat
from pipeline_assets.defs.events import Event
from pipeline_assets.defs.failed_runs import sources_in
from pipeline_assets.defs.failures import as_failure
from pipeline_assets.defs.scope import Scope
from pipeline_assets.defs.ticks import day_tags
from pipeline_assets.defs.warehouse import claim_schema, connector
from pipeline_assets.derived import awaited, load_derived
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets.sources.derived import CheckResult, Derived, Outcome, RunOptions, today_in
from pipeline_assets.sources.loader import load_catalogue
from pipeline_assets.sources.source import digest_of

_STATUS = dg.DagsterRunStatus
_UNFINISHED = [*set(_STATUS) - {_STATUS.SUCCESS, _STATUS.FAILURE, _STATUS.CANCELED}]
_BACKFILL_TAG = "dagster/backfill"
_UNCHECKED = "there is nothing to check."
# How long a run of something that it reads is waited for.
_LONGEST_WAIT = timedelta(hours=6)
# After so long without a tick, the daemon has just come back.
_OUTAGE = timedelta(minutes=10)


class Upstream(NamedTuple):
    key: dg.AssetKey
    timezone: str


class DerivedConfig(dg.Config):
    is_named: bool = Field(True, description="Make it even if it was made today.")
    full: bool = Field(False, description="Reuse nothing from a cache.")
    reread_files: bool = Field(
        False, description="Give past days the project's present files, not their copies."
    )
    rebuild: bool = Field(False, description="Make again only the days that were made before.")


def derived_definitions(
    scope: Scope, item: Derived, upstream: Mapping[str, Upstream], also: Iterable[date] = ()
) -> dg.Definitions:
    """`also` are days to make partitions for."""
    key, first = (
        scope.key(item.name, item.asset),
        min(item.first_day(), today_in(item.timezone), *also),
    )
    days = dg.DailyPartitionsDefinition(
        start_date=first.isoformat(), timezone=item.timezone, end_offset=1
    )
    read = [upstream[name] for name in item.reads if name in upstream and name != item.name]
    spec = dg.AssetSpec(
        key,
        description=item.description,
        deps=[_dependency(each, item.timezone) for each in read],
        group_name=scope.name(item.name),
        kinds={"duckdb"},
        partitions_def=days,
        skippable=True,
    )
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        checks = [
            dg.AssetCheckSpec(name, asset=key, description=description, partitions_def=days)
            for name, description in item.checks.items()
        ]

    @dg.multi_asset(
        name=scope.step_name(item.name, item.asset),
        specs=[spec],
        check_specs=checks,
        required_resource_keys=scope.resource_keys,
        backfill_policy=None if scope.is_merged else dg.BackfillPolicy.single_run(),
    )
    def asset(context: dg.AssetExecutionContext, config: DerivedConfig) -> Iterator[Event]:
        yield from _run(context, scope, item, config)

    job = compat.RunPerDayJob(
        scope.job_name(item.name),
        dg.AssetSelection.assets(key),
        description=f"Makes a day of the {item.kind} {item.name}. It fetches nothing.",
        run_tags=scope.run_tags(item.name),
    )

    # It watches the receipts, since a source whose day is blocked materializes nothing.
    @dg.sensor(
        name=scope.name(item.name, "sensor"),
        description=f"Runs {item.name} once all that it reads is loaded, blocked or overdue.",
        job=job,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        return _requests(context, scope, item.name, first)

    return dg.Definitions(assets=[asset], jobs=[job], sensors=[sensor])


def _dependency(upstream: Upstream, timezone: str) -> dg.AssetDep:
    # Dagster maps days to days only within one time zone.
    if upstream.timezone != timezone:
        return dg.AssetDep(upstream.key, partition_mapping=dg.LastPartitionMapping())
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        mapping = dg.TimeWindowPartitionMapping(allow_nonexistent_upstream_partitions=True)
    return dg.AssetDep(upstream.key, partition_mapping=mapping)


def _run(
    context: dg.AssetExecutionContext, scope: Scope, item: Derived, config: DerivedConfig
) -> Iterator[Event]:
    has_days = context.has_partition_key or context.has_partition_key_range
    days = [*map(date.fromisoformat, context.partition_keys)] if has_days else []
    days = days or [today_in(item.timezone)]
    say, key = scope.reporters(context)[0], scope.key(item.name, item.asset)
    options = RunOptions(say, connector(scope.duckdb(context)), **config.model_dump())
    made: list[date] = []
    is_backfill = _BACKFILL_TAG in context.run.tags
    day = days[0]
    try:
        with scope.working_on(item, say):
            item = _located(item, scope, context)
            claim_schema(item)
            for day in days:
                if outcome := item.run(day, options):
                    made.append(day)
                    _tell(context, scope, outcome)
                    yield from _events(context, key, day, outcome)
                elif is_backfill:
                    # Dagster fails a backfill that leaves a day without a materialization.
                    yield from _events(context, key, day, _left_out(item))
                else:
                    yield from _unchecked(item, key, day)
    except Exception as error:
        note_failure(item, days[days.index(day) :], error, say)
        if not isinstance(error, PipelineError):
            raise
        raise as_failure(context, scope, error) from None
    yield from compat.check_outputs(context)
    if made:
        note_success(item, made[-1], say)
    if (made or is_backfill) and not context.has_partition_key:
        yield compat.silent_output(context.assets_def, key)


def _located(item: Derived, scope: Scope, context: dg.AssetExecutionContext) -> Derived:
    """As its file is now, in the project whose warehouse the resource names."""
    derived = load_derived(scope.project_in(context))
    if item.name not in derived.items:
        gone = UsageError(f"The file of {item.name} is gone. Reload the definitions.")
        raise derived.broken.get(item.name, gone)
    return derived.items[item.name]


def _tell(context: dg.AssetExecutionContext, scope: Scope, outcome: Outcome) -> None:
    failed = (f"  warning: {c.name}: {c.finding}" for c in outcome.checks if not c.passed)
    context.log.info(text := "\n".join([outcome.summary, *failed]))
    if scope.terminal:
        scope.terminal.summary += f"{text}\n"


def _events(
    context: dg.AssetExecutionContext, key: dg.AssetKey, day: date, outcome: Outcome
) -> Iterator[Event]:
    # In a run of several days, a result would count for those that were left out too.
    if context.has_partition_key:
        yield dg.MaterializeResult(asset_key=key, metadata=outcome.metadata)
    else:
        yield dg.AssetMaterialization(key, partition=str(day), metadata=outcome.metadata)
    wanted = dg.AssetRecordsFilter(key, asset_partitions=[str(day)])
    latest = next(iter(context.instance.fetch_materializations(wanted, 1).records), None)
    for check in outcome.checks:
        yield dg.AssetCheckEvaluation(
            key,
            check.name,
            check.passed,
            target_materialization_data=latest and compat.check_target(latest),
            severity=dg.AssetCheckSeverity.WARN,
            description=f"{day}: {check.finding}",
            partition=str(day),
        )


def _left_out(item: Derived) -> Outcome:
    checks = [CheckResult(name, True, _UNCHECKED) for name in item.checks]
    return Outcome("", {"left out": "There was nothing to make. The run's log says why."}, checks)


def _unchecked(item: Derived, key: dg.AssetKey, day: date) -> Iterator[Event]:
    """One day without a result would make the UI show every check as failed, for good."""
    for name in item.checks:
        description = f"{day}: {_UNCHECKED}"
        yield dg.AssetCheckEvaluation(key, name, True, description=description, partition=str(day))


def _requests(
    context: dg.SensorEvaluationContext, scope: Scope, name: str, first: date
) -> list[dg.RunRequest] | dg.SkipReason:
    project, instance, now = scope.project, context.instance, datetime.now(UTC)
    derived = load_derived(project)
    if error := derived.broken.get(name):
        alert_broken(project, {name: error}, context.log.warning)
        return dg.SkipReason(str(error))
    with never_failing(name, context.log.warning):
        send_outbox(project, name, context.log.warning)
    if (item := derived.items.get(name)) is None or not item.enabled:
        return dg.SkipReason(f"{name} is paused, or its file is gone.")
    if not (pending := {day: v for day, v in sorted(item.pending().items()) if day >= first}):
        return dg.SkipReason(f"{name} is up to date.")
    sources = load_catalogue(project).sources
    names = [*(source.name for source in sources), *derived.items]
    running: set[str] = set()
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        found = sources_in(scope, names, instance, record.dagster_run)
        if name in found:
            return dg.SkipReason(f"{name} is running.")
        if now < record.create_timestamp.replace(tzinfo=UTC) + _LONGEST_WAIT:
            running.update(found)
    # By the next tick, `catch_up` has launched the crawls that were missed.
    if now.timestamp() - (context.last_tick_completion_time or 0) > _OUTAGE.total_seconds():
        running.update(source.name for source in sources if source.is_scheduled)
    waits = {
        day: awaited(item, day, sources, derived.items.values(), running, now) for day in pending
    }
    config = {"ops": {scope.step_name(name, item.asset): {"config": {"is_named": False}}}}
    return [
        dg.RunRequest(
            # With the hour in it, a run that failed is tried again.
            run_key=digest_of(name, day, version, f"{now:%F %H}"),
            run_config=config,
            partition_key=str(day),
            tags=day_tags([day]),
        )
        for day, version in pending.items()
        if not waits[day]
    ] or dg.SkipReason(f"Waiting for {', '.join(sorted(set().union(*waits.values())))}.")
