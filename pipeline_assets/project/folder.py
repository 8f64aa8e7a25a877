"""Where things are in a project folder."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from pipeline_assets.project.backends import Backends
from pipeline_assets.project.settings import Servers


@dataclass(frozen=True)
class Project:
    root: Path
    # Takes the place of data/, for work that must store nothing.
    scratch: Path | None = None
    # The data/ whose archive that work reads, and must leave as it is.
    archives: Path | None = None
    # Takes the place of the usual warehouse file.
    database: Path | None = None

    @classmethod
    def current(cls) -> Self:
        return cls.at(None)

    @classmethod
    def at(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Without a folder: $PIPELINE_HOME, or else the current one."""
        return cls(Path(folder or os.environ.get("PIPELINE_HOME") or ".").expanduser().resolve())

    def aside(self, scratch: Path) -> Self:
        """For work that reads the archive, and writes only into `scratch`."""
        return replace(self, scratch=scratch, archives=self.data)

    @property
    def sources(self) -> Path:
        return self.root / "sources"

    @property
    def comparisons(self) -> Path:
        return self.root / "comparisons"

    @property
    def exports(self) -> Path:
        return self.root / "exports"

    @property
    def data(self) -> Path:
        return self.scratch or self.root / "data"

    @cached_property
    def warehouse(self) -> Path:
        if chosen := self.database or self.environment().get("PIPELINE_WAREHOUSE"):
            return self.root / Path(chosen).expanduser()
        return self.data / "warehouse.duckdb"

    @property
    def dagster_home(self) -> Path:
        chosen = self.environment().get("DAGSTER_HOME")
        return Path(chosen).expanduser().resolve() if chosen else self.data / "dagster"

    @cached_property
    def servers(self) -> Servers:
        return Servers.named_in(self.environment())

    @cached_property
    def backends(self) -> Backends:
        return Backends(self.servers)

    @property
    def ui_url(self) -> str:
        return self.environment().get("PIPELINE_UI_URL", "http://127.0.0.1:3000").rstrip("/")

    def archive(self, source: str) -> Path:
        return (self.archives or self.data) / "archive" / source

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
