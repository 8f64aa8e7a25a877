"""`pipeline run`, `pipeline accept` and `pipeline rebuild`: the commands that are Dagster runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import date
from textwrap import indent
from typing import TYPE_CHECKING

from pipeline_assets.cli.arguments import (
    choose_assets,
    choose_day,
    choose_days,
    choose_source,
    choose_stored,
    current_project,
)
from pipeline_assets.cli.output import progress_bar, say, warn
from pipeline_assets.cli.parallel import can_fork, run_in_parallel
from pipeline_assets.compare.comparison import Comparison, load_comparisons
from pipeline_assets.project.errors import (
    AlreadyRunning,
    PipelineError,
    explained_os_errors,
)
from pipeline_assets.project.formatting import counted
from pipeline_assets.project.progress import no_progress
from pipeline_assets.quality.missing_days import lost_days_notice, orphan_notices
from pipeline_assets.sources.derived import Derived
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.load_gate import DayStatus

if TYPE_CHECKING:
    from pipeline_assets.defs.launch import Launcher


def run_sources(
    names: list[str],
    day: str | None,
    first: str | None,
    last: str | None,
    full: bool,
    at_once: int,
    reread_files: bool = False,
) -> int:
    """One source's trouble does not stop the others. Returns the gravest exit code."""
    catalogue, derived = choose_assets(names)
    broken = catalogue.broken | derived.broken
    for error in broken.values():
        warn(str(error))
    if broken:
        from pipeline_assets.alerts.incidents import alert_broken

        alert_broken(current_project(), broken, warn)
    sources = []
    for source in catalogue.sources:
        if names or source.spec.enabled:
            sources.append(source)
        else:
            say(f"{source.name} is paused. To run it all the same: pipeline run {source.name}")
    if not all(source.project.archive(source.name).exists() for source in sources):
        for notice in orphan_notices(current_project()):
            warn(notice)

    def run(source: Source) -> int:
        try:
            days = choose_days(source, day, first, last)
            with (
                _open_or_alert(source, days),
                explained_os_errors(source.project.data),
                launching(source) as launcher,
            ):
                launcher.run(days, full, reread_files)
        except PipelineError as error:
            warn(str(error))
            return error.exit_code
        return 0

    if min(len(sources), at_once) > 1 and can_fork():
        codes = run_in_parallel(sources, run, at_once)
    else:
        codes = [*map(run, sources)]
    for item in derived.items.values():
        if not (names or item.enabled):
            say(f"{item.name} is paused. To run it all the same: pipeline run {item.name}")
            continue
        try:
            days = choose_days(item, day, first, last)
            run_derived(item, days, is_named=bool(names), full=full, reread_files=reread_files)
        except PipelineError as error:
            warn(str(error))
            codes.append(error.exit_code)
    codes += [error.exit_code for error in broken.values()]
    return min(filter(None, codes), default=0)


def run_derived(item: Derived, days: list[date], **config: bool) -> None:
    from pipeline_assets.defs.in_process import launch_derived
    from pipeline_assets.defs.scope import Terminal

    with explained_os_errors(item.project.data), open_source(item.project, item.name):
        launch_derived(item, days, config, terminal := Terminal(warn, no_progress))
    if terminal.summary:
        say(terminal.summary.rstrip())
    if terminal.error:
        raise terminal.error


def accept_day(
    name: str, written_day: str, reason: str, new_baseline: bool, groups: list[str]
) -> None:
    source = choose_source(name)
    day = choose_day(source, written_day)
    with open_source(source.project, source.name), launching(source) as launcher:
        launcher.accept(day, reason=reason, new_baseline=new_baseline, groups=groups)


def rebuild_source(name: str, drop_blocked: bool) -> None:
    catalogue, comparisons = choose_stored([name])
    for error in catalogue.broken.values():
        raise error
    if comparisons:
        rebuild_comparison(comparisons[0])
        return
    source = catalogue.sources[0]
    with open_source(source.project, source.name), launching(source) as launcher:
        launcher.rebuild(drop_blocked)
    if notice := lost_days_notice(source):
        warn(notice)
    for reader in load_comparisons(source.project)[0]:
        if source.name in reader.reads and reader.days():
            say(
                f"{reader.name} reads it. To compare its days again: pipeline rebuild {reader.name}"
            )


def rebuild_comparison(comparison: Comparison) -> None:
    if not (days := comparison.days()):
        raise PipelineError(f"{comparison.name} has no days yet: pipeline run {comparison.name}")
    run_derived(comparison, days, rebuild=True)


@contextmanager
def launching(source: Source) -> Iterator["Launcher"]:
    """Shows a run's progress, and then its outcome. The caller holds the source's lock."""
    from pipeline_assets.defs.launch import Launcher
    from pipeline_assets.defs.scope import Terminal

    with progress_bar(source.name) as progress:
        yield Launcher(source, terminal := Terminal(warn, progress))
    for status in terminal.statuses:
        _print_day(source, status)
    if terminal.summary:
        say(terminal.summary)
    if terminal.error:
        raise terminal.error


@contextmanager
def _open_or_alert(source: Source, days: list[date]) -> Iterator[None]:
    """A step sends its own alert, but a server that is down keeps it from running at all."""
    with ExitStack() as stack:
        try:
            with explained_os_errors(source.project.data):
                stack.enter_context(open_source(source.project, source.name))
        except AlreadyRunning:
            raise
        except PipelineError as error:
            from pipeline_assets.alerts.run_alerts import RunAlerts

            RunAlerts(source, "", days, source.today(), True, warn).ended([], error)
            raise
        yield


def _print_day(source: Source, status: DayStatus) -> None:
    if status.latest is None:
        return
    verdict = status.latest[1]
    summary = verdict.summary
    outcome = verdict.label + (" and loaded" if status.loadable == status.latest else "")
    say(
        f"{source.name} {status.day}: {outcome}. {counted(summary.rows, 'row')} from "
        f"{counted(summary.pages, 'page')} ({summary.failed_pages:,} failed), "
        f"{counted(summary.duplicates, 'duplicate')}, {summary.rejects:,} quarantined."
    )
    for result in verdict.results:
        if result in verdict.warnings:
            say(indent(f"warning: {result.explanation()}", "  "))
        elif not result.passed and result not in verdict.blockers:
            say(f"  accepted: {result.name}: {result.finding}")
    kept = f"{counted(summary.kept, 'row')} of the day's earlier crawl stay." * bool(summary.kept)
    for note in filter(None, (*verdict.notes, kept, verdict.next_step * verdict.passed)):
        say(f"  {note}")
