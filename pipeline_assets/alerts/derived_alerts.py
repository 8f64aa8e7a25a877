"""Telling the owner that a comparison or an export has failed, or has recovered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from pipeline_assets.alerts import incidents
from pipeline_assets.alerts.channels import Say, never_failing, send_outbox
from pipeline_assets.alerts.state import State, editing_state, state_path
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.quality.failures import Failure, clear_failure, last_failure, record_failure
from pipeline_assets.sources.derived import Derived


@contextmanager
def alerting(item: Derived, say: Say) -> Iterator[State]:
    """Its alert state. What the block adds to the outbox is sent afterwards."""
    with editing_state(item.project, item.name) as state:
        state.channels = list(item.alerts)
        yield state
    send_outbox(item.project, item.name, say)


def note_failure(item: Derived, days: Sequence[date], error: Exception, say: Say) -> None:
    # The text of an error that is not ours may quote a secret.
    cause = (
        str(error) if isinstance(error, PipelineError) else f"Unexpected {type(error).__name__}."
    )
    which = f"--day {days[0]}" if days[0] == days[-1] else f"--from {days[0]} --to {days[-1]}"
    message = f"{cause}\nTo try again: pipeline run {item.name} {which}"
    with never_failing(item.name, say):
        record_failure(item.project, item.name, Failure(message=message, days=tuple(days)))
        if item.alerts:
            with alerting(item, say) as state:
                incidents.begin(state, "failed", days[-1], f"{item.name} has failed", message)


def note_success(item: Derived, day: date, say: Say) -> None:
    """A backfill of earlier days does not end a later day's failure."""
    with never_failing(item.name, say):
        failure = last_failure(item.project, item.name)
        if failure and any(failed > day for failed in failure.days):
            return
        clear_failure(item.project, item.name)
        if item.alerts or state_path(item.project, item.name).exists():
            with alerting(item, say) as state:
                incidents.end(state, item.name, ["failed", "broken"], f"It has run for {day}.")
