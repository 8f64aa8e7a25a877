"""What has been done for an export's day: data/parsed/NAME/DAY/exported.json."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import ClassVar

from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.json_document import JsonDocument


class Exported(JsonDocument):
    FIX: ClassVar[str] = "It is written again by the next run, which may mail that day once more."

    # Digests of the recipients who have it.
    sent_to: tuple[str, ...] = ()
    # Of the last run that reached every target: the export's file, and what it read.
    spec_digest: str = ""
    inputs_digest: str = ""
    # All that it read was of the day, so a later crawl is no reason to make it again.
    is_final: bool = False


def read_receipt(project: Project, name: str, day: date) -> Exported:
    with tolerating_damage():
        return Exported.read(_path(project, name, day)) or Exported()
    return Exported()


def update_receipt(project: Project, name: str, day: date, changes: Mapping[str, object]) -> None:
    read_receipt(project, name, day).model_copy(update=changes).write(_path(project, name, day))


def _path(project: Project, name: str, day: date) -> Path:
    return project.parsed(name) / str(day) / "exported.json"
