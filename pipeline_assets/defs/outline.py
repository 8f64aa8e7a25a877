"""What Dagster's definitions need to know of a source, kept for when its file has a mistake.

With it, a typo leaves the source's assets and history in place. It holds no secret.
"""

from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from pipeline_assets.delivery.targets import targets_of
from pipeline_assets.extract.columns import field_columns
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.cron import cron_line
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically


class Outline(BaseModel, frozen=True):
    name: str
    timezone: str
    since: date | None
    cron: str
    is_scheduled: bool
    key_columns: tuple[str, ...]
    column_types: dict[str, str]
    # Of `raw_pages`, `parsed_records` and `records`.
    code_versions: tuple[str, str, str]
    # By name: the description, and whether it blocks.
    checks: dict[str, tuple[str, bool]]
    # By name: the address, without credentials.
    targets: dict[str, str]

    @classmethod
    def of(cls, source: Source) -> Self:
        spec = source.spec
        return cls(
            name=source.name,
            timezone=spec.timezone,
            since=spec.since,
            cron=cron_line(spec.schedule, source.name),
            is_scheduled=source.is_scheduled,
            key_columns=spec.key_columns,
            column_types={name: str(column) for name, column in field_columns(spec).items()},
            code_versions=(source.crawl_digest, source.config_digest, source.parse_digest),
            checks={
                name: (description, spec.checks.named(name).action == "block")
                for name, description in spec.check_descriptions.items()
            },
            targets={target.name: target.shown for target in targets_of(source)},
        )

    @classmethod
    def last_valid(cls, project: Project, name: str) -> Self | None:
        with suppress(OSError, ValidationError):
            return cls.model_validate_json(_path(project, name).read_bytes())
        return None

    def save(self, project: Project) -> None:
        # Definitions must load from a folder that is read-only or full.
        with suppress(OSError):
            if self != self.last_valid(project, self.name):
                write_atomically(_path(project, self.name), self.model_dump_json().encode())


def _path(project: Project, name: str) -> Path:
    return project.cache(name) / "outline.json"
