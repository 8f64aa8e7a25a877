"""A task's own data folder, so that a worker keeps nothing and shares nothing but the store."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline_assets.sources.source import Source
from pipeline_assets.storage.format import prepare_data
from pipeline_assets.storage.locks import locked, try_lock
from pipeline_assets.storage.sync import attach


@contextmanager
def on_scratch(source: Source) -> Iterator[Source]:
    folder = source.project.data / "scratch" / uuid.uuid4().hex
    for other in folder.parent.glob("*/"):
        # A lock that is free was a killed task's.
        if (descriptor := try_lock(other.with_suffix(".lock"))) is not None:
            _remove(other)
            os.close(descriptor)
    with locked(folder.with_suffix(".lock")):
        try:
            project = replace(source.project, scratch=folder)
            prepare_data(project)
            attach(project)
            yield replace(source, project=project)
        finally:
            _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)
