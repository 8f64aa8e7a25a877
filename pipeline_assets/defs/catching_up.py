"""The runs that a schedule still owes: a missed tick, an unfinished crawl, a day not loaded."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import groupby

import dagster as dg

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.defs.assets import job_name
from pipeline_assets.defs.attending import NEEDS_OWNER_TAG
from pipeline_assets.defs.liveness import SOURCE_TAG
from pipeline_assets.defs.schedules import tick_request
from pipeline_assets.defs.specs import RECORDS, asset_key
from pipeline_assets.defs.ticks import has_crawled_since, last_tick
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source, digest_of
from pipeline_assets.warehouse.load_gate import day_status

_CATCH_UP_TAG = "pipeline/catch_up"
# Before each of a day's catch-up runs, from the tick or the end of the last run.
_PAUSES = [timedelta(minutes=minutes) for minutes in (2, 15, 60)]


def catch_up_request(
    source: Source, instance: dg.DagsterInstance, now: datetime
) -> dg.RunRequest | None:
    tick, today = last_tick(source, now), source.day_of(now)
    if not _owes_run(source, tick, today):
        return None
    runs = instance.get_run_records(dg.RunsFilter(tags={SOURCE_TAG: source.name}), limit=20)
    if any(not record.dagster_run.is_finished for record in runs):
        return None
    last = runs[0] if runs and runs[0].update_timestamp.replace(tzinfo=UTC) >= tick else None
    # A person stopped it, or it failed in a way that trying again cannot mend.
    if last and (
        last.dagster_run.status == dg.DagsterRunStatus.CANCELED
        or NEEDS_OWNER_TAG in last.dagster_run.tags
    ):
        return None
    mark = {_CATCH_UP_TAG: f"{source.name} {today}"}
    tried = instance.get_runs_count(dg.RunsFilter(tags=mark))
    since = last.update_timestamp.replace(tzinfo=UTC) if last else tick
    if tried >= len(_PAUSES) or now < since + _PAUSES[tried]:
        return None
    request = tick_request(source, job_name(source), now)
    return request.with_replaced_attrs(
        run_key=f"{source.name} {today} {tried + 1}", tags={**request.tags, **mark}
    )


def _owes_run(source: Source, tick: datetime, today: date) -> bool:
    ledger = Ledger.of(source)
    if crawls := ledger.crawls(today):
        verdict = ledger.verdict(crawls[-1])
        if verdict and verdict.label == "accepted":
            return crawls[-1].manifest().started_at < tick
        return verdict is None or not has_crawled_since(source, tick)
    if source.day_of(tick) == today:
        return True
    # An earlier day's tick is owed only by a source that was running before it, and not since.
    days = ledger.archived_days()
    earlier = ledger.crawls(days[-1]) if days else []
    return bool(earlier) and earlier[-1].manifest().started_at < tick


def load_requests(source: Source, first_day: date) -> Iterator[dg.RunRequest]:
    """A run for each stretch of days that passed but are not loaded. It is tried once a day."""
    ledger = Ledger.of(source)
    days = [day for day in day_folders(ledger.folder) if day >= first_day]
    waiting = {day: rows for day in days if (rows := _unloaded_rows(ledger, day))}
    for _, numbered in groupby(enumerate(waiting), lambda pair: pair[1].toordinal() - pair[0]):
        stretch = [day for _, day in numbered]
        yield dg.RunRequest(
            run_key=digest_of(source.name, source.today(), [(d, waiting[d]) for d in stretch]),
            job_name=job_name(source),
            asset_selection=[asset_key(source, RECORDS)],
            asset_check_keys=[],
            tags={
                "dagster/asset_partition_range_start": str(stretch[0]),
                "dagster/asset_partition_range_end": str(stretch[-1]),
            },
        )


def _unloaded_rows(ledger: Ledger, day: date) -> tuple[str, str] | None:
    path = ledger.receipt_path(day)
    # Verifying a verdict reads all its rows, which is too much for every day of every source.
    if path.exists():
        loaded_at = path.stat().st_mtime
        if all(own.stat().st_mtime <= loaded_at for own in path.parent.glob("*/verdict.json")):
            return None
    verdicts = [ledger.verdict(crawl) for crawl in ledger.crawls(day)]
    if not any(verdict and verdict.passed for verdict in verdicts):
        return None
    if not (loadable := day_status(ledger, day).loadable):
        return None
    rows, receipt = (loadable[0].id, loadable[1].summary.rows_digest), ledger.receipt(day)
    return None if receipt and (receipt.crawl, receipt.rows_digest) == rows else rows
