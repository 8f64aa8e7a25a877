"""A source's assets and checks, and the job that materializes them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import date

import dagster as dg
from dagster_duckdb import DuckDBResource

from pipeline_assets.defs.attending import attended, is_fetched_already, wait_for_splay
from pipeline_assets.defs.events import Events
from pipeline_assets.defs.flow import run_days
from pipeline_assets.defs.resources import Observer, connector, log_observer
from pipeline_assets.defs.schedules import freshness_policy
from pipeline_assets.defs.specs import RECORDS, asset_key, asset_specs, check_specs, partitions
from pipeline_assets.project.errors import explained_os_errors
from pipeline_assets.sources.loader import identifier
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.sync import open_source


class CrawlConfig(dg.Config):
    full: bool = False
    """Fetch every page anew, trusting nothing from earlier crawls."""
    fetch: bool = True
    """False adopts what the archive has for today too, and sends no request."""


def _own_turn(events: Events, observer: Observer) -> AbstractContextManager[None]:
    source = events.source
    if observer.holds_lock:
        return nullcontext()
    return open_source(source.project, source.name, observer.say)


def source_assets(
    source: Source,
    days: Iterable[date] = (),
    observer: Observer | None = None,
    turn: Callable[[Events, Observer], AbstractContextManager[None]] = _own_turn,
) -> dg.AssetsDefinition:
    """One step for all three, so that one lock covers a run and one run covers a backfill."""
    day_partitions = partitions(source, days)
    specs = [
        spec.replace_attributes(freshness_policy=freshness_policy(source))
        if spec.key == asset_key(source, RECORDS)
        else spec
        for spec in asset_specs(source, day_partitions)
    ]

    @dg.multi_asset(
        name=step_name(source),
        specs=specs,
        check_specs=check_specs(source, day_partitions),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def pipeline(
        context: dg.AssetExecutionContext,
        config: CrawlConfig,
        duckdb: DuckDBResource,
        run_lock: dg.ResourceParam[object],
    ) -> Iterator[object]:
        heard = observer or log_observer(context.log)
        events = Events(context, source)
        wait_for_splay(source, context.run, context.log.info)
        with attended(events, heard), explained_os_errors(source.project.data), turn(events, heard):
            fetch = config.fetch and not is_fetched_already(events)
            yield from run_days(events, heard, connector(duckdb), fetch=fetch, full=config.full)

    return pipeline


def step_name(source: Source) -> str:
    return f"{identifier(source.name)}_pipeline"


def job_name(source: Source) -> str:
    return f"{identifier(source.name)}_job"
