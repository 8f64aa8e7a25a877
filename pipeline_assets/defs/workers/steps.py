"""A source's assets as five steps: plan, fetch by host, gather, read by segment, and load.

The last is the one step of a single machine. It finds the pages archived and read, and makes the
assets as it always does.
"""

import socket
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg

from pipeline_assets.cluster import fetching, reading
from pipeline_assets.cluster.memos import collect_readings, offer_readings
from pipeline_assets.cluster.postgres_locks import ServerLocks
from pipeline_assets.cluster.presence import as_step, queue_lock
from pipeline_assets.crawl.plan import can_fetch
from pipeline_assets.defs.assets import CrawlConfig, source_assets, step_name
from pipeline_assets.defs.attending import as_failure, is_fetched_already, retry_if_it_may_pass
from pipeline_assets.defs.events import Events
from pipeline_assets.defs.resources import BESIDE_WAREHOUSE, WORK_QUEUE, Observer
from pipeline_assets.defs.specs import RAW_PAGES
from pipeline_assets.project.errors import PipelineError, explained_os_errors
from pipeline_assets.project.progress import logged_progress
from pipeline_assets.sources.source import Source

LAST_STEP = "load"
# The folder in the store for the steps' outputs.
HANDOVER = "work/handover"
Tasks = Iterator[dg.DynamicOutput[str]]


def spread_assets(source: Source, days: Iterable[date] = ()) -> dg.AssetsDefinition:
    assets = source_assets(source, days, turn=_after_workers)
    last = assets.op.with_replaced_properties(
        name=f"{step_name(source)}_{LAST_STEP}",
        ins={**assets.op.ins, "readings": dg.In(dg.Nothing)},
    )

    @dg.graph(
        name=step_name(source),
        ins={name: dg.GraphIn() for name in assets.op.ins},
        out={name: dg.GraphOut() for name in assets.op.outs},
        config=dg.ConfigMapping(_step_configs, CrawlConfig.to_config_schema().as_field()),
    )
    def steps(**upstream: Any) -> dict[str, Any]:
        plan, fetch, gather, read = _steps_before_load(source)
        parse_pool = gather(plan().map(fetch).collect()).map(read).collect()
        outputs = last.alias(LAST_STEP).tag(BESIDE_WAREHOUSE)(parse_pool=parse_pool, **upstream)
        return dict(zip(assets.op.outs, outputs, strict=True))

    attributes: dict[str, Any] = assets.get_attributes_dict() | {"node_def": steps}
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
        return _WithLooseChecks(**attributes)


class _WithLooseChecks(dg.AssetsDefinition):
    """Dagster ties a graph's checks together by this id, and its UI then will not execute them."""

    @property
    def unique_id(self) -> None:  # type: ignore[override]
        return None


def _step_configs(config: dict[str, object]) -> dict[str, object]:
    return {"plan": {"config": config}, LAST_STEP: {"config": {"fetch": False}}}


def _steps_before_load(source: Source) -> list[Any]:
    name = step_name(source)

    @dg.op(name=f"{name}_plan", out=dg.DynamicOut(str), tags=BESIDE_WAREHOUSE)
    def plan(context: dg.AssetExecutionContext, config: CrawlConfig) -> Tasks:
        events = Events(context, source)
        with _attended(context, source) as locks:
            if not (config.fetch and events.selects(RAW_PAGES)) or is_fetched_already(events):
                return
            workers = locks.holders(queue_lock(WORK_QUEUE))
            if days := [day for day in events.days if can_fetch(source, day)]:
                offer_readings(source)
            for day in days:
                for task in fetching.plan_parts(source, day, config.full, workers):
                    label = f"{day:%Y_%m_%d}_part_{task.part.number}_of_{task.part.of}"
                    yield dg.DynamicOutput(task.model_dump_json(), label)

    @dg.op(name=f"{name}_fetch")
    def fetch(context: dg.OpExecutionContext, written: str) -> str:
        task = fetching.FetchTask.model_validate_json(written)
        with _attended(context, source):
            progress = logged_progress(context.log.info)
            return fetching.fetch_part(source, task, progress).model_dump_json()

    @dg.op(name=f"{name}_gather", out=dg.DynamicOut(str), tags=BESIDE_WAREHOUSE)
    def gather(context: dg.AssetExecutionContext, parts: list[str]) -> Tasks:
        events = Events(context, source)
        with _attended(context, source):
            fetching.close_crawls(source, [*map(fetching.FetchedPart.model_validate_json, parts)])
            collect_readings(source)
            days = events.days if events.needs_verdicts else []
            for number, task in enumerate(reading.plan_readings(source, days), start=1):
                yield dg.DynamicOutput(task.model_dump_json(), str(number))

    @dg.op(name=f"{name}_read", out=dg.Out(dg.Nothing))
    def read(context: dg.OpExecutionContext, written: str) -> None:
        with _attended(context, source):
            reading.read_pages(source, reading.ReadTask.model_validate_json(written))

    return [op.alias(op.name.removeprefix(f"{name}_")) for op in (plan, fetch, gather, read)]


@contextmanager
def _attended(
    context: dg.AssetExecutionContext | dg.OpExecutionContext, source: Source
) -> Iterator[ServerLocks]:
    try:
        with explained_os_errors(source.project.data), as_step(source, context.run.run_id) as locks:
            yield locks
    except Exception as error:
        retry_if_it_may_pass(context, source, error)
        if isinstance(error, PipelineError):
            raise as_failure(context, error, f"On {socket.gethostname()}: ") from None
        raise


@contextmanager
def _after_workers(events: Events, observer: Observer) -> Iterator[None]:
    with as_step(events.source, events.context.run.run_id):
        collect_readings(events.source)
        yield
