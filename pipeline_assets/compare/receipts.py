"""What a day was compared from, and how its checks went: data/parsed/NAME/DAY/compared.json."""

from datetime import date
from pathlib import Path

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.derived import CheckResult
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.json_document import JsonDocument


class Compared(JsonDocument):
    FIX = "It is written again when that day is next run."
    version: str
    checks: list[CheckResult]


def receipt_path(project: Project, name: str, day: date) -> Path:
    return project.parsed(name) / str(day) / "compared.json"


def read_receipt(project: Project, name: str, day: date) -> Compared | None:
    with tolerating_damage():
        return Compared.read(receipt_path(project, name, day))
    return None


def days_compared(project: Project, name: str) -> list[date]:
    return sorted({*day_folders(project.parsed(name)), *day_folders(project.archive(name))})
