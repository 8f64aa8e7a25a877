"""Where things are in a project folder."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.files import write_atomically
from pipeline_assets.project.servers import Servers

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Project:
    root: Path
    # Takes the place of data/, for work that must store nothing.
    scratch: Path | None = None

    @classmethod
    def current(cls) -> Self:
        return cls(Path(os.environ.get("PIPELINE_HOME") or ".").expanduser().resolve())

    @property
    def sources(self) -> Path:
        return self.root / "sources"

    @property
    def data(self) -> Path:
        return self.scratch or self.root / "data"

    @property
    def warehouse(self) -> Path:
        return self.data / "warehouse.duckdb"

    @property
    def dagster_home(self) -> Path:
        chosen = self.environment().get("DAGSTER_HOME")
        return Path(chosen).expanduser().resolve() if chosen else self.data / "dagster"

    @cached_property
    def servers(self) -> Servers:
        return Servers.named_in(self.environment())

    def archive(self, source: str) -> Path:
        return self.data / "archive" / source

    def parsed(self, source: str) -> Path:
        return self.data / "parsed" / source

    def cache(self, source: str) -> Path:
        return self.data / "cache" / source

    def lock(self, name: str) -> Path:
        return self.data / "locks" / f"{name}.lock"

    def environment(self) -> dict[str, str]:
        """The process's variables over those in `.env`."""
        from_file = dotenv_values(self.root / ".env", encoding="utf-8-sig")
        return {name: value for name, value in from_file.items() if value} | dict(os.environ)

    def check_format(self) -> None:
        if (stamp := self.data / "FORMAT").exists():
            check_stamp(stamp.read_text(), self.data)

    def prepare_data(self) -> None:
        """Before anything is written, so that an earlier release no longer takes it for its own."""
        stamp = self.data / "FORMAT"
        if not stamp.exists() or check_stamp(stamp.read_text(), self.data) < FORMAT_VERSION:
            write_atomically(stamp, b"%d\n" % FORMAT_VERSION)


def check_stamp(stamp: str, place: Path | str) -> int:
    if stamp.strip() not in map(str, range(1, FORMAT_VERSION + 1)):
        raise PipelineError(
            f"{place} is in format {stamp.strip()}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade pipeline-assets; nothing was changed."
        )
    return int(stamp)
