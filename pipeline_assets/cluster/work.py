"""What a worker does for each kind of task, in a scratch folder."""

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.cluster.scratch import on_scratch
from pipeline_assets.cluster.shared_cache import shared_parse_pool
from pipeline_assets.cluster.tasks import FetchTask, ParseTask
from pipeline_assets.crawl.plan import Plan, can_fetch
from pipeline_assets.crawl.session import Session
from pipeline_assets.crawl.shards import zeroed_manifest
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import Progress
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.sync import pull


def fetch_shard(source: Source, written: str, progress: Progress) -> str:
    task = FetchTask.model_validate_json(written)
    # The task may have stood in the queue past midnight.
    if not can_fetch(source, task.day):
        raise UsageError(f"{task.day} is over, so its crawl cannot go on. Run today's.")
    if task.crawl_digest != source.crawl_digest:
        raise UsageError(
            f"A worker's sources/{source.name}.yaml is not the one that the run began with. "
            "Give every machine the same files, and run again."
        )
    with on_scratch(source) as here, shared_parse_pool(here, with_published=True) as parse_pool:
        crawl = _pulled(here, task.crawl)
        earlier = _pulled(here, task.earlier) if task.earlier else None
        if (manifest := crawl.manifest()).state == "open":
            begin = manifest if task.shard.of == 1 else zeroed_manifest(manifest)
            plan = Plan(begin, crawl.seeds(), crawl, earlier, task.soft_error_urls)
            manifest = Session(here, task.day, plan, parse_pool, None, task.shard).run(progress)[1]
    return manifest.model_dump_json()


def parse_pages(source: Source, written: str, progress: Progress) -> str:
    jobs = ParseTask.model_validate_json(written).jobs
    progress("parsing", 0, len(jobs))
    with on_scratch(source) as here, shared_parse_pool(here) as parse_pool:
        parse_pool.prepare(jobs)
    return ""


def _pulled(source: Source, name: str) -> Crawl:
    pull(folder := source.project.archive(source.name) / name)
    return Crawl(folder)
