"""The runs that a schedule still owes: a missed tick, an unfinished crawl, a day not loaded."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

import dagster as dg

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.defs.events import Events
from pipeline_assets.defs.failures import NEEDS_OWNER_TAG
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.schedules import tick_request
from pipeline_assets.defs.scope import RECORDS, SOURCE_TAG, Scope
from pipeline_assets.defs.ticks import day_tags, has_crawled_since, last_tick
from pipeline_assets.defs.user_checks import vetoed_days
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source, digest_of
from pipeline_assets.warehouse.load_gate import day_status

_CATCH_UP_TAG = "pipeline/catch_up"
# Before each of a day's catch-up runs, from the tick or the end of the last run.
_PAUSES = [timedelta(minutes=minutes) for minutes in (2, 15, 60)]


def catch_up_request(
    scope: Scope, source: Source, instance: dg.DagsterInstance, now: datetime
) -> dg.RunRequest | None:
    tick, today = last_tick(source, now), source.day_of(now)
    if not _owes_run(source, tick, today):
        return None
    runs = instance.get_run_records(dg.RunsFilter(tags=scope.run_tags(source.name)), limit=20)
    if any(not record.dagster_run.is_finished for record in runs):
        return None
    last = runs[0] if runs and runs[0].update_timestamp.replace(tzinfo=UTC) >= tick else None
    # A person stopped it, or it failed in a way that trying again cannot fix.
    if last and (
        last.dagster_run.status == dg.DagsterRunStatus.CANCELED
        or NEEDS_OWNER_TAG in last.dagster_run.tags
    ):
        return None
    mark = {_CATCH_UP_TAG: f"{scope.run_tags(source.name)[SOURCE_TAG]} {today}"}
    tried = instance.get_runs_count(dg.RunsFilter(tags=mark))
    since = last.update_timestamp.replace(tzinfo=UTC) if last else tick
    if tried >= len(_PAUSES) or now < since + _PAUSES[tried]:
        return None
    request = tick_request(scope, source, now)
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


def load_requests(
    scope: Scope, source: Source, instance: dg.DagsterInstance, first_day: date
) -> Iterator[dg.RunRequest]:
    """A run for each stretch of days that passed but are not loaded. It is tried once a day."""
    ledger = Ledger.of(source)
    days = [day for day in day_folders(ledger.folder) if day >= first_day]
    waiting = {day: rows for day in days if (rows := _unloaded_rows(ledger, day))}
    for status in vetoed_days(Events(instance, scope, Outline.of(source)), source, waiting):
        del waiting[status.day]
    stretches: list[list[date]] = []
    for day in waiting:
        if stretches and (day - stretches[-1][-1]).days == 1 and not scope.is_merged:
            stretches[-1].append(day)
        else:
            stretches.append([day])
    for stretch in stretches:
        yield dg.RunRequest(
            run_key=digest_of(source.name, source.today(), [(d, waiting[d]) for d in stretch]),
            job_name=scope.job_name(source.name),
            asset_selection=[scope.key(source.name, RECORDS)],
            asset_check_keys=[],
            tags=day_tags(stretch),
        )


def _unloaded_rows(ledger: Ledger, day: date) -> tuple[str, str] | None:
    path = ledger.receipt_path(day)
    # Verifying a verdict reads all its rows, which is too much for every day of every source.
    if path.exists():
        loaded_at = path.stat().st_mtime
        if all(file.stat().st_mtime <= loaded_at for file in path.parent.glob("*/verdict.json")):
            return None
    verdicts = [ledger.verdict(crawl) for crawl in ledger.crawls(day)]
    if not any(verdict and verdict.passed for verdict in verdicts):
        return None
    if not (loadable := day_status(ledger, day).loadable):
        return None
    rows, receipt = (loadable[0].id, loadable[1].summary.rows_digest), ledger.receipt(day)
    return None if receipt and (receipt.crawl, receipt.rows_digest) == rows else rows
