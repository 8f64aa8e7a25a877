"""What a person at the terminal would do about a step: wait, try again, and tell the owner."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime

import dagster as dg

from pipeline_assets.alerts.run_alerts import RunAlerts
from pipeline_assets.defs.events import Events
from pipeline_assets.defs.resources import Observer
from pipeline_assets.defs.specs import RECORDS
from pipeline_assets.defs.ticks import has_crawled_since, splayed
from pipeline_assets.project.errors import Blocked, PipelineError, TransientError, UsageError
from pipeline_assets.sources.source import Source

Context = dg.AssetExecutionContext | dg.OpExecutionContext
# The scheduled time that a run answers for, whether the schedule or a sensor launched it.
TICK_TAG = "pipeline/tick"
NEEDS_OWNER_TAG = "pipeline/needs_owner"
_EXIT_CODE = "exit code"
_RETRIES = 3
# With the default `fetch.backoff`, a step waits 30 s, 60 s and 120 s.
_BACKOFFS_BEFORE_RETRY = 15


def wait_for_splay(source: Source, run: dg.DagsterRun, say: Callable[[str], None]) -> None:
    """Counted from the tick, so a run that stood in the queue does not wait twice."""
    if tick := _tick(run):
        start = splayed(source, tick)
        if (seconds := (start - datetime.now(UTC)).total_seconds()) > 0:
            say(f"Splay: starting in {seconds:.0f} s.")
            time.sleep(seconds)


def is_fetched_already(events: Events) -> bool:
    """By another run for the same tick, or by this run's earlier attempt."""
    context = events.context
    since = _tick(context.run)
    if since is None and context.retry_number:
        record = context.instance.get_run_record_by_id(context.run.run_id)
        since = (
            datetime.fromtimestamp(record.start_time, UTC) if record and record.start_time else None
        )
    return bool(
        since and events.days == [events.source.today()] and has_crawled_since(events.source, since)
    )


@contextmanager
def attended(events: Events, observer: Observer) -> Iterator[None]:
    context, source = events.context, events.source
    news = RunAlerts(
        source,
        context.run.run_id,
        events.days,
        source.today(),
        events.selects(RECORDS),
        observer.say,
    )
    try:
        if not context.retry_number:
            news.started()
        yield
    except Exception as error:
        if not observer.holds_lock:
            retry_if_it_may_pass(context, source, error)
        news.ended(observer.statuses, error)
        if not isinstance(error, PipelineError):
            raise
        observer.error = error
        raise as_failure(context, error) from None
    except BaseException:
        news.stopped()
        raise
    news.ended(observer.statuses, None)


def retry_if_it_may_pass(context: Context, source: Source, error: Exception) -> None:
    may_pass = isinstance(error, TransientError) or not isinstance(error, PipelineError)
    if may_pass and context.retry_number < _RETRIES:
        seconds = _BACKOFFS_BEFORE_RETRY * source.spec.fetch.backoff * 2**context.retry_number
        raise dg.RetryRequested(_RETRIES, seconds) from error


def as_failure(context: Context, error: PipelineError, where: str = "") -> dg.Failure:
    if not isinstance(error, TransientError | Blocked):
        context.instance.add_run_tags(context.run.run_id, {NEEDS_OWNER_TAG: "true"})
    return dg.Failure(f"{where}{error}", {_EXIT_CODE: error.exit_code}, allow_retries=False)


def error_in(failure: dg.DagsterEvent) -> PipelineError:
    """What `as_failure` was given in another process, or else what Dagster says."""
    if said := failure.step_failure_data.user_failure_data:
        code = said.metadata[_EXIT_CODE].value if _EXIT_CODE in said.metadata else None
        kind = next((own for own in (Blocked, UsageError) if own.exit_code == code), PipelineError)
        return kind(said.description)
    cause = failure.step_failure_data.error
    while cause and cause.cause:
        cause = cause.cause
    # Our own errors need no class name before them.
    words = re.sub(r"^pipeline_assets\S+ ", "", cause.message.strip()) if cause else ""
    return PipelineError(f"{failure.message} {words}")


def run_days_of(source: Source, run: dg.DagsterRun) -> list[date]:
    """The first and the last."""
    ends = ("partition", "asset_partition_range_start", "asset_partition_range_end")
    written = filter(None, (run.tags.get(f"dagster/{end}") for end in ends))
    return sorted(set(map(date.fromisoformat, written))) or [source.today()]


def _tick(run: dg.DagsterRun) -> datetime | None:
    # Re-executing in the UI copies the tags, but is a person's wish to fetch again.
    written = None if run.parent_run_id else run.tags.get(TICK_TAG)
    return datetime.fromisoformat(written) if written else None
