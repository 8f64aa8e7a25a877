"""What takes the place of a single machine's assets, executor and resources."""

from collections.abc import Sequence

import dagster as dg

from pipeline_assets.defs.workers.executor import workers_executor
from pipeline_assets.defs.workers.steps import HANDOVER
from pipeline_assets.project.errors import explained_os_errors
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import bucket_at


def on_workers(project: Project, sources: Sequence[Source], holds_lock: bool) -> dg.Definitions:
    return dg.Definitions(
        resources={
            "io_manager": _Handover(project.servers.store),
            # The executor holds it, in the run's own process.
            "run_lock": dg.ResourceDefinition.none_resource(),
        },
        executor=workers_executor(project, sources, holds_lock),
    )


class _Handover(dg.IOManager):
    """The text that one step hands to the next goes through the store."""

    def __init__(self, store: str) -> None:
        self._store = store

    def handle_output(self, context: dg.OutputContext, obj: str | None) -> None:
        if obj is not None:
            bucket_at(self._store, Project.current().root).write(_name(context), obj.encode())

    def load_input(self, context: dg.InputContext) -> str:
        assert context.upstream_output
        with explained_os_errors():
            return (
                bucket_at(self._store, Project.current().root)
                .read(_name(context.upstream_output))
                .decode()
            )


def _name(output: dg.OutputContext) -> str:
    return "/".join([HANDOVER, output.step_key.partition(".")[0], *output.get_identifier()])
