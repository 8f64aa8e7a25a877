"""Going on past a damaged file: warning of it once, and setting it aside."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.folder import Project

Listener = Callable[[Damaged], object]
# The last one is told, and has the paths that it knows of beside it.
_listeners: list[tuple[Listener, set[Path]]] = [(logging.getLogger(__name__).warning, set())]


class Finding(NamedTuple):
    """What `pipeline verify` found, and what it did about it, if it could do anything."""

    damage: Damaged
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.damage.problem} {self.remedy or self.damage.fix}"


def report(damage: Damaged) -> None:
    listener, known = _listeners[-1]
    if damage.path not in known:
        known.add(damage.path)
        listener(damage)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    _listeners.append((listener, set()))
    try:
        yield
    finally:
        _listeners.pop()


@contextmanager
def tolerating_damage() -> Iterator[None]:
    """Like `suppress(Damaged)`, with a warning."""
    try:
        yield
    except Damaged as damage:
        report(damage)


def set_aside(project: Project, *paths: Path) -> None:
    """Moves those that exist from `data/` to `data/damaged/TIME/`, where nothing reads them."""
    folder = project.data / "damaged" / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z"
    for path in filter(Path.exists, paths):
        target = folder / path.relative_to(project.data)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)
