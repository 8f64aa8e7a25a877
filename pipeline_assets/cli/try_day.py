"""`pipeline try --day`."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from textwrap import indent

from pipeline_assets.authoring.day_trial import DayTrial, try_day
from pipeline_assets.cli.arguments import choose_day, choose_source
from pipeline_assets.cli.diff import printer, summary
from pipeline_assets.cli.output import progress_bar, say, warn
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.formatting import counted

_REASONS_SHOWN = 5


def show_day_trial(
    name: str, written_day: str, as_json: bool, strict: bool, output: Path | None
) -> None:
    source, show = choose_source(name), printer(as_json, output)
    day = choose_day(source, written_day)
    with ExitStack() as stack:
        with progress_bar(source.name) as progress:
            trial = stack.enter_context(try_day(source, day, progress, warn))
        if trial.differences:
            show(trial.differences)
    (warn if as_json else say)(f"{source.name} {day}: " + "\n".join(_lines(source.name, trial)))
    if strict and (faults := "; ".join(_faults(trial))):
        raise PipelineError(f"--strict fails: {faults}.")


def _lines(name: str, trial: DayTrial) -> Iterator[str]:
    verdict, totals = trial.verdict, trial.verdict.summary
    yield (
        f"{'would pass' if verdict.passed else 'would be blocked'}, with "
        f"{counted(totals.rows, 'row')} from {counted(totals.pages, 'page')} "
        f"({totals.failed_pages:,} failed) and {totals.rejects:,} quarantined."
    )
    for result in verdict.blockers:
        yield indent(result.explanation(), "  ")
    for result in verdict.warnings:
        yield indent(f"warning: {result.explanation()}", "  ")
    for reason, count, url in trial.rejects[:_REASONS_SHOWN]:
        yield f"  quarantined: {reason} ({counted(count, 'row')}), as on {url}"
    if trial.differences:
        yield f"Against the loaded day: {summary(trial.differences)}."
    else:
        why = "Its key has changed" if trial.is_loaded else "The day is not loaded"
        yield f"{why}, so no rows were compared."
    if trial.layout_change:
        yield f"The {trial.layout_change}, which needs `pipeline rebuild {name}`."
    yield "Nothing was stored."


def _faults(trial: DayTrial) -> Iterator[str]:
    if not trial.verdict.passed:
        yield "the day would be blocked"
    if rejects := trial.verdict.summary.rejects:
        yield f"{counted(rejects, 'row')} would be quarantined"
    if trial.differences and trial.differences.changes:
        yield "rows differ"
    if trial.layout_change:
        yield f"the {trial.layout_change}"
