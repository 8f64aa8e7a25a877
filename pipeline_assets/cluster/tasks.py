"""The Celery app, and the two kinds of task that a step sends to workers."""

from datetime import date

from celery import Celery

from pipeline_assets.crawl.shards import Shard
from pipeline_assets.frontier.page_parser import ParseJob
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.json_document import JsonDocument

# Each names a task and its queue.
FETCH, PARSE = "fetch", "parse"


class FetchTask(JsonDocument):
    """One shard of a crawl. Its result is the shard's manifest."""

    crawl_digest: str
    day: date
    # Folders in the source's archive.
    crawl: str
    earlier: str | None
    soft_error_urls: frozenset[str]
    shard: Shard


class ParseTask(JsonDocument):
    """Some segments' pages. Their results are left in the store."""

    jobs: list[ParseJob]


def celery_app(project: Project) -> Celery:
    app = Celery(broker=project.servers.redis, backend=project.servers.redis, set_as_current=False)
    app.conf.update(
        # A busy worker would otherwise hold on to a task that an idle one could take.
        worker_disable_prefetch=True,
        # A process per task gives its locks and memory back.
        worker_max_tasks_per_child=1,
        # A task is acknowledged as it starts, so this only concerns a worker that dies just before.
        broker_transport_options={"visibility_timeout": 300, "max_retries": 3},
        broker_connection_max_retries=None,
        worker_redirect_stdouts=False,
        # A task that ends while Redis restarts keeps its result.
        result_backend_always_retry=True,
        result_backend_max_retries=20,
    )
    return app
