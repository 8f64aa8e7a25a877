"""What a source's owner has been told, and what is still to be sent: data/notify/NAME.json."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import report, set_aside
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.storage.locks import locked

Cause = Literal["blocked", "failed", "stale", "broken"]


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Alert(_Part):
    kind: Literal["failure", "success", "warning", "info"]
    title: str
    body: str
    raised_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # Digests of the channels that have it.
    sent_to: list[str] = []
    # By a channel's digest, the tries that it did not take.
    failures: dict[str, int] = {}


class Watched(_Part):
    """The last crawl that `watch` looked at, and digests of the conditions that it tried."""

    day: date
    crawl: str
    conditions: list[str]
    faulty: list[str]


class State(_Part):
    # As written in the source file, for when that file can no longer be read.
    channels: list[str] = []
    # The open incident: each cause, with the day whose load, or a later one's, ends it.
    incident: dict[Cause, date] = {}
    # Earlier days that a backfill could not load. They are an incident of their own.
    unloaded_days: list[date] = []
    failed_backfill: str = ""
    # The `deliver` targets whose last delivery failed. Each is an incident of its own too.
    failed_targets: list[str] = []
    # What the checks have warned of, each with the last day on which they did.
    warned: dict[str, date] = {}
    warned_on: date | None = None
    watched: Watched | None = None
    outbox: list[Alert] = []


def state_path(project: Project, source: str) -> Path:
    return project.data / "notify" / f"{source}.json"


@contextmanager
def editing_state(project: Project, source: str) -> Iterator[State]:
    """Under a lock, so that a run and a sensor never both send the same news."""
    path = state_path(project, source)
    prepare_data(project)
    with locked(project.lock(f"notify-{source}")):
        try:
            state = State.model_validate_json(path.read_bytes()) if path.exists() else State()
        except ValidationError:
            set_aside(project, path)
            fix = "It was moved to data/damaged/. An open incident is reported again."
            report(Damaged(path, fix))
            state = State()
        before = state.model_dump_json(indent=2)
        try:
            yield state
        finally:
            if (after := state.model_dump_json(indent=2)) != before:
                write_atomically(path, after.encode())
