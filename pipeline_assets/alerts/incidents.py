"""One alert when an incident begins or gains a cause, and one when it is over."""

from collections.abc import Iterable
from datetime import UTC, date, datetime

from pipeline_assets.alerts.channels import Say, never_failing, raising, send_outbox
from pipeline_assets.alerts.state import Alert, Cause, State, editing_state, state_path
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.health import health_of
from pipeline_assets.sources.source import Source


def begin(state: State, cause: Cause, day: date, title: str, body: str) -> None:
    if cause not in state.incident:
        state.outbox.append(Alert(kind="failure", title=title, body=body))
    state.incident[cause] = max(day, state.incident.get(cause, day))


def end(state: State, source: str, causes: Iterable[Cause], body: str) -> None:
    ended = [cause for cause in causes if state.incident.pop(cause, None)]
    if ended and not state.incident:
        state.outbox.append(Alert(kind="success", title=f"{source} has recovered", body=body))


def has_channels(source: Source) -> bool:
    """Whether the source has `alerts`, or had until lately."""
    return bool(source.spec.alerts) or state_path(source.project, source.name).exists()


def alert_if_stale(source: Source) -> None:
    if not has_channels(source):
        return
    with raising(source) as state:
        health = health_of(source, 0)
        stale = next((problem for problem in health.problems if problem.kind == "stale"), None)
        if not (stale and source.spec.schedule):
            if health.freshness == "paused":
                state.incident.pop("stale", None)
            end(state, source.name, ["stale"], "Its data is as fresh as its schedule asks.")
            end(state, source.name, ["broken"], "Its source file is valid again.")
        # Data that has aged during an incident is part of that incident.
        elif not state.incident:
            begin(state, "stale", source.today(), stale.title, stale.detail)


def note_broken(project: Project, source: str, error: SourceError) -> None:
    """For the channels that the file named when it could last be read."""
    if state_path(project, source).exists():
        with editing_state(project, source) as state:
            body = f"{error}\nIt cannot run until the file is fixed. To test it: pipeline check"
            today = datetime.now(UTC).date()
            begin(state, "broken", today, f"{source} has a broken source file", body)


def alert_broken(project: Project, errors: dict[str, SourceError], say: Say) -> None:
    for source, error in errors.items():
        with never_failing(source, say):
            note_broken(project, source, error)
            send_outbox(project, source, say)


def alert_delivery(source: Source, target: str, error: Exception | None, say: Say) -> None:
    """After a delivery's last attempt, with its error if it failed."""
    if not has_channels(source):
        return
    subject = f"{source.name}'s delivery to {target}"
    with never_failing(source.name, say):
        with raising(source) as state:
            if error and target not in state.failed_targets:
                state.failed_targets.append(target)
                body = f"{error}\nThe rows are safe in the warehouse."
                state.outbox.append(Alert(kind="failure", title=f"{subject} has failed", body=body))
            elif not error and target in state.failed_targets:
                state.failed_targets.remove(target)
                title = f"{subject} has recovered"
                state.outbox.append(Alert(kind="success", title=title, body="It has every row."))
        send_outbox(source.project, source.name, say)
