"""`pipeline worker`."""

from pipeline_assets.cli.arguments import current_project
from pipeline_assets.cli.output import say
from pipeline_assets.project.errors import UsageError, required_extra


def run_worker(warehouse: bool, steps: int | None) -> None:
    project = current_project()
    if not project.servers.redis:
        raise UsageError(
            "A worker needs PIPELINE_REDIS, PIPELINE_POSTGRES and PIPELINE_STORE. "
            "Set them in .env or the environment."
        )
    if warehouse and steps:
        raise UsageError("The warehouse has one writer, so --warehouse takes no --steps.")
    with required_extra("cluster", "PIPELINE_REDIS"):
        from pipeline_assets.defs.resources import WAREHOUSE_QUEUE, WORK_QUEUE
        from pipeline_assets.defs.workers.worker import serve_queue

    work = "planning and loading" if warehouse else "fetching and reading"
    say(f"Taking {work} steps. Ctrl-C stops it.")
    serve_queue(project, *((WAREHOUSE_QUEUE, 1) if warehouse else (WORK_QUEUE, steps or 4)))
