"""What surrounds every step: the source's lock, retries, alerts, and how the run ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

import dagster as dg
from dagster_duckdb import DuckDBResource

from pipeline_assets.alerts.run_alerts import RunAlerts
from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.defs import compat
from pipeline_assets.defs.events import Event, Events
from pipeline_assets.defs.failures import as_failure, broken_file, retry_if_transient
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import ASSETS, PARSED_RECORDS, RAW_PAGES, RECORDS, Scope
from pipeline_assets.defs.ticks import run_alerts
from pipeline_assets.project.errors import (
    NothingArchived,
    PipelineError,
    SourceError,
)
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source
from pipeline_assets.stages import no_archive_notice
from pipeline_assets.warehouse.load_gate import DayStatus, day_status, raise_if_blocked


@dataclass
class Step:
    context: dg.AssetExecutionContext
    scope: Scope
    source: Source
    events: Events
    asset: str
    say: Callable[[str], None]
    progress: Progress
    statuses: list[DayStatus] = field(default_factory=list)
    # Whether some day can go on to the next step.
    has_output: bool = False

    @cached_property
    def assets(self) -> list[str]:
        """Those of the source's assets that have a step in this run, in order."""
        steps = compat.steps_in_run(self.context)
        return [asset for asset in ASSETS if self.scope.step_name(self.source.name, asset) in steps]

    @cached_property
    def days(self) -> list[date]:
        if self.context.has_partition_key or self.context.has_partition_key_range:
            return [date.fromisoformat(key) for key in self.context.partition_keys]
        # The UI's "Execute all" button names no day for the checks.
        archived = [] if RAW_PAGES in self.assets else Ledger.of(self.source).archived_days()
        return archived[-1:] or [self.source.today()]

    @property
    def loads(self) -> bool:
        return RECORDS in self.assets

    @property
    def check_names(self) -> set[str]:
        return {check.name for check in self.context.selected_asset_check_keys}

    @property
    def duckdb(self) -> DuckDBResource:
        return self.scope.duckdb(self.context)

    def materialized(self, crawl: Crawl, verdict: Verdict | None = None) -> Event:
        self.has_output |= verdict is None or verdict.passed
        report = self.events.result if self.context.has_partition_key else self.events.materialized
        return report(self.asset, crawl, verdict)


def run_step(
    context: dg.AssetExecutionContext,
    scope: Scope,
    outline: Outline,
    source: Source | SourceError,
    asset: str,
    work: Callable[[Step], Iterator[Event]],
) -> Iterator[Event]:
    events = Events(context.instance, scope, outline)
    if isinstance(source, SourceError):
        has_days = context.has_partition_key or context.has_partition_key_range
        for key in context.partition_keys if has_days else ():
            yield from events.unchanged_checks(date.fromisoformat(key))
        raise broken_file(context, source)
    terminal = scope.terminal
    say, progress = scope.reporters(context)
    step = Step(context, scope, source, events, asset, say, progress)

    def alerts() -> RunAlerts:
        return run_alerts(step.source, context.instance, context.run, step.days, step.loads, say)

    try:
        if asset == step.assets[0] and not context.retry_number:
            alerts().started()
        step.source = replace(source, project=scope.project_in(context))
        with scope.working_on(source, say):
            yield from work(step)
            yield from _pruned_days(step)
            if is_last := _is_last(step):
                yield from _conclude(step)
    except Exception as error:
        if not terminal:
            retry_if_transient(context, source, error)
        failure = None if isinstance(error, NothingArchived) else error
        alerts().ended(step.statuses, failure, is_at_load=asset == RECORDS)
        if not isinstance(error, PipelineError):
            raise
        raise as_failure(context, scope, error) from None
    except BaseException:
        alerts().stopped()
        raise
    finally:
        if terminal and step.statuses:
            terminal.statuses = step.statuses
    if is_last:
        alerts().ended(step.statuses, None)
    if step.has_output and not context.has_partition_key:
        yield compat.silent_output(context.assets_def, scope.key(source.name, asset))


def _pruned_days(step: Step) -> Iterator[Event]:
    """Loaded days whose pages were pruned are reported as they are, so that they stay green."""
    ledger = Ledger.of(step.source)
    for day in step.days if step.context.selected_asset_keys else ():
        is_pruned = not ledger.crawls(day) and ledger.receipt(day)
        if is_pruned and (loaded := day_status(ledger, day, include_pruned=True).loadable):
            yield step.materialized(*loaded)


def _is_last(step: Step) -> bool:
    """Whether no step of the source will follow, also because this one leaves it nothing."""
    has_passed = any(not status.is_refused for status in step.statuses)
    return step.asset == step.assets[-1] or not (step.has_output or has_passed)


def _conclude(step: Step) -> Iterator[Event]:
    """Accounts for the days without an archive, and fails the run if a day was left out."""
    ledger = Ledger.of(step.source)
    empty = [day for day in step.days if not ledger.crawls(day)]
    for day in empty if PARSED_RECORDS in step.assets else ():
        yield from step.events.unchanged_checks(day)
    # The command line says so itself, and exits with 0.
    never_loaded = [] if step.scope.terminal else [day for day in empty if not ledger.receipt(day)]
    if notice := no_archive_notice(step.source, never_loaded):
        step.say(notice)
    raise_if_blocked(step.source, step.statuses)
    # Dagster fails a backfill that leaves a day out, and its run should say the same.
    if notice:
        raise NothingArchived(notice)
