"""`pipeline run` and `pipeline accept`."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from textwrap import indent
from typing import TYPE_CHECKING

from pipeline_assets.cli.arguments import (
    choose_day,
    choose_days,
    choose_source,
    choose_sources,
    current_project,
)
from pipeline_assets.cli.head_start import can_fork, head_start
from pipeline_assets.cli.output import progress_bar, say, warn
from pipeline_assets.cli.parallel import side_by_side
from pipeline_assets.project.errors import (
    AlreadyRunning,
    PipelineError,
    UsageError,
    explained_os_errors,
)
from pipeline_assets.project.formatting import counted
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.load_gate import DayStatus

if TYPE_CHECKING:
    from pipeline_assets.defs.resources import Observer


def run_sources(
    names: list[str], day: str | None, first: str | None, last: str | None, full: bool, at_once: int
) -> int:
    """One source's trouble does not stop the others. Returns the gravest exit code."""
    catalogue = choose_sources(names)
    for error in catalogue.broken.values():
        warn(str(error))
    if catalogue.broken:
        from pipeline_assets.alerts.incidents import alert_broken

        alert_broken(current_project(), catalogue.broken, warn)
    sources = []
    for source in catalogue.sources:
        if names or source.spec.enabled:
            sources.append(source)
        else:
            say(f"{source.name} is paused. To run it all the same: pipeline run {source.name}")

    def run(source: Source) -> int:
        try:
            days = choose_days(source, day, first, last)
            with (
                _alerting_without_a_step(source, days),
                explained_os_errors(source.project.data),
                open_source(source.project, source.name),
            ):
                observer = _materialize(source, days, fetch=True, full=full)
            _report(source, observer)
        except PipelineError as error:
            warn(str(error))
            return error.exit_code
        return 0

    if min(len(sources), at_once) > 1 and can_fork():
        codes = side_by_side(sources, run, at_once)
    else:
        codes = [*map(run, sources)]
    codes += [error.exit_code for error in catalogue.broken.values()]
    return min(filter(None, codes), default=0)


def accept_day(
    name: str, written_day: str, reason: str, new_baseline: bool, groups: list[str]
) -> None:
    from pipeline_assets.quality.acceptance import accept

    source = choose_source(name)
    day = choose_day(source, written_day)
    if not reason.strip(" ."):
        raise UsageError("--reason must say why the rows are right.")
    with open_source(source.project, source.name):
        accept(source, day, reason, new_baseline, groups)
        run_source(source, [day], fetch=False)


def run_source(source: Source, days: list[date], *, fetch: bool = True) -> None:
    """The caller holds the source's lock."""
    _report(source, _materialize(source, days, fetch=fetch, full=False))


@contextmanager
def _alerting_without_a_step(source: Source, days: list[date]) -> Iterator[None]:
    """A step sends its own alert, but a server that is down can keep it from running at all."""
    try:
        yield
    except AlreadyRunning:
        raise
    except PipelineError as error:
        from pipeline_assets.alerts.run_alerts import RunAlerts

        RunAlerts(source, "", days, source.today(), True, warn).ended([], error)
        raise


def _materialize(source: Source, days: list[date], *, fetch: bool, full: bool) -> "Observer":
    is_fetched_here = fetch and not source.project.servers.redis
    with (
        head_start(source, days if is_fetched_here else [], full) as early,
        progress_bar(source.name) as progress,
    ):
        from pipeline_assets.defs.launching import materialize
        from pipeline_assets.defs.resources import Observer

        observer = Observer(warn, progress, holds_lock=True, head_start=early)
        materialize(source, days, observer, fetch=fetch, full=full)
    return observer


def _report(source: Source, observer: "Observer") -> None:
    for status in observer.statuses:
        report_day(source, status)
    if observer.error:
        raise observer.error


def report_day(source: Source, status: DayStatus) -> None:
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
