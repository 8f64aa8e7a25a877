"""Frees the space of old runs' logs. It needs no Dagster, whose import takes a second."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from pipeline_assets.project.folder import Project


def prune_run_logs(project: Project, keep_days: int, dry_run: bool) -> tuple[int, int]:
    """The number of runs and of bytes. A home that the user chose is left alone.

    Dagster keeps each run's log in a file of its own, and every day's status and check results in
    an index that stays. Deleting a run through its API would take those too.
    """
    home, runs, freed = project.dagster_home, 0, 0
    if not home.is_relative_to(project.data):
        return 0, 0
    for log in home.glob("history/runs/*-*.db"):
        files = list(_files_of(home, log))
        if max(file.stat().st_mtime for file in files) < time.time() - keep_days * 86400:
            runs, freed = runs + 1, freed + sum(file.stat().st_size for file in files)
            if not dry_run:
                for file in files:
                    file.unlink()
                shutil.rmtree(home / "storage" / log.stem, ignore_errors=True)
    return runs, freed


def _files_of(home: Path, log: Path) -> Iterator[Path]:
    yield from log.parent.glob(f"{log.name}*")
    yield from home.glob(f"storage/{log.stem}/compute_logs/*")
