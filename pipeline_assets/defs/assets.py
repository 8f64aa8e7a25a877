"""A source's three assets, each a step over `stages.py`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import dagster as dg

from pipeline_assets import stages
from pipeline_assets.defs import compat
from pipeline_assets.defs.config import FetchConfig, ParseConfig
from pipeline_assets.defs.events import Event
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import PARSED_RECORDS, RAW_PAGES, RECORDS, Scope
from pipeline_assets.defs.specs import asset_specs, check_specs, partitions
from pipeline_assets.defs.step import Step, run_step
from pipeline_assets.defs.ticks import is_fetched_already, wait_for_splay
from pipeline_assets.defs.user_checks import vetoed_days
from pipeline_assets.defs.warehouse import claim_schema, connector
from pipeline_assets.project.errors import SourceError, TransientError, UsageError
from pipeline_assets.sources.source import Source


def source_assets(
    scope: Scope, outline: Outline, source: Source | SourceError, also: Iterable[date] = ()
) -> list[dg.AssetsDefinition]:
    """`source` is the file's mistake, if it has one. `also` are days to make partitions for."""
    days = partitions(scope, outline, also)
    specs = {spec.key.path[-1]: spec for spec in asset_specs(scope, outline, days)}

    def asset(name: str, **more: Any) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
        return dg.multi_asset(
            name=scope.step_name(outline.name, name),
            specs=[specs[name]],
            required_resource_keys=scope.resource_keys,
            # A user's own assets and checks mostly expect one day a run.
            backfill_policy=None if scope.is_merged else dg.BackfillPolicy.single_run(),
            **more,
        )

    @asset(RAW_PAGES)
    def raw_pages(context: dg.AssetExecutionContext, config: FetchConfig) -> Iterator[Event]:
        if isinstance(source, Source):
            wait_for_splay(source, context)
        yield from run_step(context, scope, outline, source, RAW_PAGES, partial(_fetch, config))

    @asset(PARSED_RECORDS, check_specs=check_specs(scope, outline, days), can_subset=True)
    def parsed_records(context: dg.AssetExecutionContext, config: ParseConfig) -> Iterator[Event]:
        yield from run_step(
            context, scope, outline, source, PARSED_RECORDS, partial(_parse, config)
        )

    @asset(RECORDS)
    def records(context: dg.AssetExecutionContext) -> Iterator[Event]:
        yield from run_step(context, scope, outline, source, RECORDS, _load)

    return [raw_pages, parsed_records, records]


def _fetch(config: FetchConfig, step: Step) -> Iterator[Event]:
    if config.fetch and not is_fetched_already(step.source, step.days, step.context):
        stages.fetch(step.source, step.days, config.full, step.progress)
    for crawl in stages.archived(step.source, step.days):
        yield step.materialized(crawl)


def _parse(config: ParseConfig, step: Step) -> Iterator[Event]:
    if not config.accept:
        stages.parse(step.source, step.days, step.progress)
    elif len(step.days) > 1:
        raise UsageError("A run can accept one day. Choose a single partition.")
    elif not step.context.retry_number:
        # Imported late: the UI's code server needs no Polars.
        from pipeline_assets.quality.acceptance import accept

        accept(step.source, step.days[0], **config.accept.model_dump())
    # Only today's files are known to be the present ones.
    reread = [day for day in step.days if config.reread_files or day == step.source.today()]
    source = replace(step.source, reread_days=frozenset(() if config.accept else reread))
    for status in stages.check(source, step.days, step.progress):
        assert status.latest
        step.statuses.append(status)
        # A blocked day was parsed too, and only a materialization gets a point in the plots.
        if step.context.selected_asset_keys:
            yield step.materialized(*status.latest)
        yield from step.events.checks(
            status.day, status.latest[1], step.check_names, len(step.days) == 1
        )
    yield from compat.check_outputs(step.context)
    if step.statuses and all(status.is_refused for status in step.statuses) and step.loads:
        # The load step will not run, and these days belong in `crawls` and `quarantine`.
        yield from _load(step)


def _load(step: Step) -> Iterator[Event]:
    claim_schema(step.source)
    this_run, has_waited = step.context.run.run_id, step.asset == RECORDS
    vetoed = vetoed_days(step.events, step.source, step.days, this_run, has_waited)
    allowed = [day for day in step.days if all(day != status.day for status in vetoed)]
    statuses = stages.load(step.source, allowed, connector(step.duckdb), step.say)
    if PARSED_RECORDS in step.assets and (stale := [s for s in statuses if s.is_stale]):
        raise TransientError(
            f"Another run has changed {stale[0].day}: {stale[0].stale_reason}. Run it again."
        )
    step.statuses[:] = sorted(statuses + vetoed, key=lambda status: status.day)
    for status in step.statuses:
        if status.loadable and not status.is_refused:
            yield step.materialized(*status.loadable)
        elif status.latest and not status.latest[1].passed:
            yield step.events.blocked(status.day, status.latest[1])
