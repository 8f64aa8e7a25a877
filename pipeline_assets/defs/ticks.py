"""A run's times: its days, its start, and the schedule's tick that it answers."""

import time
import zlib
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from pipeline_assets.alerts.run_alerts import RunAlerts
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.cron import cron_line, next_tick, previous_tick
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import tolerating_damage

# The scheduled time that a run answers for, whether the schedule or a sensor launched it.
TICK_TAG = "pipeline/tick"
_RANGE_TAGS = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"


def last_tick(source: Source, now: datetime) -> datetime:
    return previous_tick(cron_line(source.spec.schedule, source.name), source.spec.timezone, now)


def splayed(source: Source, tick: datetime) -> datetime:
    """A moment soon after the tick, well before both midnight and the next tick."""
    spec = source.spec
    tomorrow = source.day_of(tick) + timedelta(days=1)
    midnight = datetime.combine(tomorrow, datetime.min.time(), ZoneInfo(spec.timezone))
    following = next_tick(cron_line(spec.schedule, source.name), spec.timezone, tick)
    limit = min(midnight.astimezone(UTC), following)
    window = min(timedelta(seconds=spec.splay), (limit - tick) / 2)
    return tick + window * (zlib.crc32(f"{source.name} {tick.timestamp()}".encode()) / 2**32)


def wait_for_splay(source: Source, context: dg.AssetExecutionContext) -> None:
    """Counted from the tick, so a run that stood in the queue does not wait twice."""
    tick = _tick_of(context.run)
    if tick and (seconds := (splayed(source, tick) - datetime.now(UTC)).total_seconds()) > 0:
        context.log.info(f"Splay: starting in {seconds:.0f} s.")
        time.sleep(seconds)


def is_fetched_already(
    source: Source, days: Sequence[date], context: dg.AssetExecutionContext
) -> bool:
    """By another run for the same tick, or by this step's earlier attempt."""
    since = _tick_of(context.run)
    if since is None and context.retry_number:
        since = _start_of(context.instance, context.run)
    return bool(since and days == [source.today()] and has_crawled_since(source, since))


def has_crawled_since(source: Source, moment: datetime) -> bool:
    """Whether today's latest crawl got its pages, and was at work at that moment or later."""
    ledger = Ledger.of(source)
    if not (crawls := ledger.crawls(source.today())):
        return False
    manifest, verdict = crawls[-1].manifest(), ledger.verdict(crawls[-1])
    blockers = [result.name for result in verdict.blockers] if verdict else []
    if manifest.state != "finished" or "fetch_errors" in blockers:
        return False
    if manifest.started_at >= moment:
        return True
    # A resumed crawl keeps the time when it began, so its pages tell when it ended.
    with tolerating_damage():
        pages = crawls[-1].entries().values()
        return any(datetime.fromisoformat(page.fetched_at) >= moment for page in pages)
    return False


def run_alerts(
    source: Source,
    instance: dg.DagsterInstance,
    run: dg.DagsterRun,
    days: Sequence[date],
    loads: bool,
    say: Callable[[str], None],
) -> RunAlerts:
    """A run that was today's when it began is no backfill, however late it ends."""
    today = source.day_of(_start_of(instance, run))
    return RunAlerts(
        source, run.run_id, days, today, loads, say, run.tags.get("dagster/backfill", "")
    )


def day_tags(days: Sequence[date]) -> dict[str, str]:
    """The tags of a run from the first of these days to the last."""
    if days[0] == days[-1]:
        return {"dagster/partition": str(days[0])}
    return dict(zip(_RANGE_TAGS, (str(days[0]), str(days[-1])), strict=True))


def days_of(source: Source, run: dg.DagsterRun) -> list[date]:
    """The first and the last."""
    written = filter(None, map(run.tags.get, ("dagster/partition", *_RANGE_TAGS)))
    return sorted(set(map(date.fromisoformat, written))) or [source.today()]


def _start_of(instance: dg.DagsterInstance, run: dg.DagsterRun) -> datetime:
    if not (record := instance.get_run_record_by_id(run.run_id)):
        return datetime.now(UTC)
    if record.start_time:
        return datetime.fromtimestamp(record.start_time, UTC)
    return record.create_timestamp.replace(tzinfo=UTC)


def _tick_of(run: dg.DagsterRun) -> datetime | None:
    # Re-executing in the UI copies the tags, but is a person's wish to fetch again.
    written = None if run.parent_run_id else run.tags.get(TICK_TAG)
    return datetime.fromisoformat(written) if written else None
