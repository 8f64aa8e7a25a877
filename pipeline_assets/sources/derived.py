"""Derived assets: comparisons and exports, which are made each day from the warehouse's tables."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol, TypeVar
from zoneinfo import ZoneInfo

from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.base_model import Model
from pipeline_assets.sources.loader import load_file, source_files, yaml_files

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# In the order in which they run.
FOLDERS = ("comparisons", "exports")
_Spec = TypeVar("_Spec", bound=Model)
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class RunOptions:
    say: Callable[[str], None]
    connect: Callable[[Path], AbstractContextManager["DuckDBPyConnection"]]
    # A person asked for this very asset, so it is made even if it was made today.
    is_named: bool = True
    # Reuse nothing from a cache.
    full: bool = False
    # Give past days the project's present files in place of their copies.
    reread_files: bool = False
    # Make again only the days that were made before, as they were.
    rebuild: bool = False


class CheckResult(NamedTuple):
    name: str
    passed: bool
    finding: str


@dataclass(frozen=True)
class Outcome:
    """What a run made of one day. A check that fails is a warning."""

    summary: str
    metadata: Mapping[str, str | int | float] = field(default_factory=dict)
    checks: Sequence[CheckResult] = ()


class Derived(Protocol):
    """All that Dagster and the commands need to know of a comparison or an export."""

    kind: ClassVar[str]
    # The last part of its asset's key.
    asset: ClassVar[str]

    @property
    def name(self) -> str: ...

    @property
    def project(self) -> Project: ...

    @property
    def description(self) -> str: ...

    @property
    def timezone(self) -> str: ...

    @property
    def enabled(self) -> bool: ...

    @property
    def reads(self) -> Sequence[str]:
        """The names of sources and comparisons. Others are ignored."""

    @property
    def alerts(self) -> Sequence[str]:
        """The channels that are told when it fails and when it recovers."""

    @property
    def checks(self) -> Mapping[str, str]:
        """Each check's description, by its name."""

    def first_day(self) -> date: ...

    def validate(self) -> str:
        """For `pipeline check`: raises SourceError, or returns what to print after "ok"."""

    def pending(self) -> Mapping[date, str]:
        """The days that the daemon should run, each with a version of what it would read."""

    def run(self, day: date, options: RunOptions, /) -> Outcome | None:
        """None if there is nothing to make of that day. The caller holds the name's lock."""


def today_in(timezone: str) -> date:
    return datetime.now(UTC).astimezone(ZoneInfo(timezone)).date()


def derived_files(project: Project) -> list[Path]:
    return [path for folder in FOLDERS for path in yaml_files(project.root / folder)]


def load_files(
    project: Project, folder: str, model: type[_Spec], build: Callable[[str, _Spec, Project], _Item]
) -> tuple[list[_Item], dict[str, SourceError]]:
    """The valid files of one folder, and what is wrong with the others."""
    items, broken = [], {}
    siblings = [*source_files(project), *derived_files(project)]
    for path in yaml_files(project.root / folder):
        try:
            items.append(load_file(project, path, siblings, model, build))
        except SourceError as error:
            broken[path.stem] = error
    return items, broken
