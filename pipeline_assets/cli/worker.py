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
    with required_extra("cluster", "PIPELINE_REDIS"):
        from pipeline_assets.cluster.tasks import FETCH, PARSE
        from pipeline_assets.cluster.worker import serve

    queues = [PARSE] if warehouse else [FETCH, PARSE]
    say(f"Taking {' and '.join(queues)} tasks. Ctrl-C stops it.")
    serve(project, queues, steps or (1 if warehouse else 4))
