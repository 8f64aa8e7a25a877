"""The things that can need an owner's attention, each with its cause and the next step."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal, get_args

from pipeline_assets.project.folder import Project
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.days import Day
from pipeline_assets.quality.failures import Failure
from pipeline_assets.sources.source import Source

# Gravest first.
Kind = Literal[
    "failed",
    "broken",
    "unreadable",
    "blocked",
    "no warehouse",
    "not loaded",
    "stale",
    "never loaded",
    "unchecked",
    "warned",
]


@dataclass(frozen=True)
class Problem:
    kind: Kind
    title: str
    # The cause, and what to do about it.
    detail: str

    @property
    def rank(self) -> int:
        return get_args(Kind).index(self.kind)


def broken(name: str, error: Exception) -> Problem:
    return Problem("broken", f"{name} cannot run until its file is fixed", str(error))


def failed(subject: str, failure: Failure) -> Problem:
    title = f"{subject} failed on {failure.at:%Y-%m-%d at %H:%M} UTC"
    return Problem("failed", title, failure.message)


def of_day(name: str, day: Day) -> Problem | None:
    """What is wrong with a crawl, apart from its not being loaded."""
    if (verdict := day.verdict) is None:
        detail = (
            f"Its run is under way or was stopped. To finish it: {run_command(name, [day.date])}"
        )
        return Problem("unchecked", f"{name}'s crawl of {day.date} has not been checked", detail)
    if not verdict.passed:
        return Problem("blocked", f"{name} is blocked on {day.date}", verdict.explanation())
    if verdict.warnings:
        findings = [warning.explanation() for warning in verdict.warnings]
        return warned(name, day.date, findings, verdict.next_step)
    return None


def warned(name: str, day: date, findings: Sequence[str], next_step: str = "") -> Problem:
    title = f"{name} has {counted(len(findings), 'warning')} on {day}"
    return Problem("warned", title, "\n".join([*findings, next_step]).rstrip())


def not_loaded(name: str, days: Sequence[date]) -> Problem:
    which = days[0] if len(days) == 1 else f"{len(days)} days from {days[0]} to {days[-1]}"
    detail = f"The table lacks those rows. To load them: {run_command(name, days)}"
    return Problem("not loaded", f"{name} passed its checks on {which}, but was not loaded", detail)


def no_warehouse(project: Project, name: str) -> Problem:
    return Problem(
        "no warehouse",
        f"{name} has lost its rows",
        f"They were loaded into {project.warehouse}, which was since deleted or replaced. "
        f"To restore them from the archive: pipeline rebuild {name}",
    )


def never_loaded(name: str) -> Problem:
    detail = f"To fetch today: pipeline run {name}"
    return Problem("never loaded", f"{name} has never been loaded", detail)


def stale(source: Source, day: date, fetched_at: datetime) -> Problem:
    spec = source.spec
    why = (
        f"By its schedule, `{spec.schedule}` in {spec.timezone}, a newer one should be there.\n"
        "Check that its schedule is on and that no run hangs."
        if spec.schedule
        else "It has no `schedule`."
    )
    return Problem(
        "stale",
        f"{source.name} is stale",
        f"The newest loaded day is {day}, fetched at {fetched_at:%Y-%m-%d %H:%M} UTC. {why} "
        f"To fetch today: pipeline run {source.name}",
    )


def run_command(name: str, days: Sequence[date]) -> str:
    first, last = days[0], days[-1]
    options = f"--day {first}" if first == last else f"--from {first} --to {last}"
    return f"pipeline run {name} {options}"
