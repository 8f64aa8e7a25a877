"""A step's own data folder, so that a worker keeps nothing and shares nothing but the store."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pipeline_assets.project.errors import explained_os_errors
from pipeline_assets.project.pulling import attach
from pipeline_assets.sources.source import Source


@contextmanager
def on_scratch(source: Source) -> Iterator[Source]:
    with tempfile.TemporaryDirectory(prefix="pipeline-step-") as folder:
        project = replace(source.project, scratch=Path(folder))
        with explained_os_errors(project.data):
            project.prepare_data()
            attach(project)
            yield replace(source, project=project)
