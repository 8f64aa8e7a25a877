"""The last failure of each run, delivery, comparison or export, until it next succeeds."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import ClassVar

from pydantic import Field

from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.storage.json_document import JsonDocument

# The PART under which the failure of a run of earlier days is kept.
BACKFILL = "backfill"


class Failure(JsonDocument):
    FIX: ClassVar[str] = "It only says why a run failed, so it can be deleted."

    # The cause and the fix, without secrets.
    message: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    # The days that a run was to load.
    days: tuple[date, ...] = ()
    # They were fetched and checked, so a rebuild does what the run could not.
    is_at_load: bool = False
    # A digest of the `deliver` entry, by which one that was since removed is known.
    target: str = ""


def record_failure(project: Project, subject: str, failure: Failure) -> None:
    """`subject` is NAME for a source or a comparison, NAME.PART, or exports/NAME."""
    prepare_data(project)
    failure.write(_path(project, subject))


def clear_failure(project: Project, subject: str) -> None:
    _path(project, subject).unlink(missing_ok=True)


def clear_load_failures(project: Project, source: str) -> None:
    """After a rebuild, which loads every day that passes."""
    for subject in (source, f"{source}.{BACKFILL}"):
        if (failure := last_failure(project, subject)) and failure.is_at_load:
            clear_failure(project, subject)


def last_failure(project: Project, subject: str) -> Failure | None:
    with tolerating_damage():
        return Failure.read(_path(project, subject))
    return None


def failures_of_parts(project: Project, name: str) -> dict[str, Failure]:
    """By PART, those of the subjects NAME.PART."""
    parts = (path.stem.partition(".")[2] for path in _folder(project).glob(f"{name}.*.json"))
    found = ((part, last_failure(project, f"{name}.{part}")) for part in sorted(parts))
    return {part: failure for part, failure in found if failure}


def _folder(project: Project) -> Path:
    return project.data / "failures"


def _path(project: Project, subject: str) -> Path:
    return _folder(project) / f"{subject}.json"
