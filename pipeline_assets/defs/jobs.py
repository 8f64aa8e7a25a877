"""A source's jobs: its daily run, accepting a blocked day, and rebuilding its tables."""

from collections.abc import Iterator
from dataclasses import replace

import dagster as dg

from pipeline_assets.defs import compat
from pipeline_assets.defs.config import RebuildConfig
from pipeline_assets.defs.events import Event, Events
from pipeline_assets.defs.failures import as_failure, broken_file
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import ASSETS, PARSED_RECORDS, RECORDS, Scope
from pipeline_assets.defs.warehouse import claim_schema, connector
from pipeline_assets.project.errors import PipelineError, SourceError
from pipeline_assets.sources.source import Source


def daily_job(scope: Scope, name: str) -> compat.AssetJob:
    return compat.RunPerDayJob(
        scope.job_name(name),
        dg.AssetSelection.assets(*(scope.key(name, asset) for asset in ASSETS)),
        description=f"Fetches, parses, checks and loads a day of {name}. To fetch every page anew, "
        "open the launchpad and set `full: true`.",
        run_tags=scope.run_tags(name),
    )


def accept_job(scope: Scope, name: str) -> compat.AssetJob:
    acceptance = {"reason": "", "new_baseline": False, "groups": []}
    return compat.RunPerDayJob(
        scope.name(name, "accept"),
        dg.AssetSelection.assets(scope.key(name, PARSED_RECORDS), scope.key(name, RECORDS)),
        config={"ops": {scope.step_name(name, PARSED_RECORDS): {"config": {"accept": acceptance}}}},
        description=f"Loads a blocked day of {name} as it is. Open the launchpad, choose the day "
        "as the partition, and give a `reason`.",
        run_tags=scope.run_tags(name),
    )


def rebuild_job(scope: Scope, outline: Outline, source: Source | SourceError) -> dg.JobDefinition:
    name = outline.name
    description = (
        f"Parses, checks and loads every archived day of {name} again, and swaps the tables in "
        "at once. It sends no request."
    )

    @dg.op(
        name=scope.step_name(name, "rebuild"),
        description=description,
        out={},
        required_resource_keys=scope.resource_keys,
    )
    def rebuild(context: dg.OpExecutionContext, config: RebuildConfig) -> Iterator[Event]:
        if isinstance(source, SourceError):
            raise broken_file(context, source)
        try:
            located = replace(source, project=scope.project_in(context))
            yield from _rebuild(context, scope, outline, located, config.drop_blocked)
        except PipelineError as error:
            raise as_failure(context, scope, error) from None

    @dg.job(
        name=scope.name(name, "rebuild"), description=description, run_tags=scope.run_tags(name)
    )
    def job() -> None:
        rebuild()

    return job


def _rebuild(
    context: dg.OpExecutionContext,
    scope: Scope,
    outline: Outline,
    source: Source,
    drop_blocked: bool,
) -> Iterator[Event]:
    # Imported late: the UI's code server needs neither Polars nor Pandera.
    from pipeline_assets.warehouse.rebuild import rebuild

    say, progress = scope.reporters(context)
    with scope.working_on(source, say):
        claim_schema(source)
        rebuilt = rebuild(source, connector(scope.duckdb(context)), say, progress, drop_blocked)
        events = Events(context.instance, scope, outline)
        for status in rebuilt.statuses:
            assert status.latest
            yield events.materialized(PARSED_RECORDS, *status.latest)
            yield from events.checks(status.day, status.latest[1], outline.checks, False)
            if status.loadable:
                yield events.materialized(RECORDS, *status.loadable)
    context.log.info(summary := rebuilt.summary(source.name))
    if terminal := scope.terminal:
        terminal.statuses, terminal.summary = rebuilt.statuses, summary
