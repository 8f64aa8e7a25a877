"""A crawl that the home machine plans, workers make in parts, and the home machine closes."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.cluster.memos import sharing_readings
from pipeline_assets.cluster.scratch import on_scratch
from pipeline_assets.crawl.plan import Plan, can_fetch
from pipeline_assets.crawl.shards import Shard, blank, joined, shards_for
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.seeds import masks_of
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.fetching import plan_day
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.sync import pull


class FetchTask(JsonDocument):
    rules: str
    day: date
    # Folders in the source's archive.
    crawl: str
    earlier: str | None
    distrusted: frozenset[str]
    part: Shard


class FetchedPart(JsonDocument):
    task: FetchTask
    manifest: Manifest


def plan_parts(source: Source, day: date, full: bool, workers: int) -> Iterator[FetchTask]:
    archive, masks = source.project.archive(source.name), masks_of(source)
    plan = plan_day(source, day, full)
    starts = Frontier(source.spec, plan.seeds, masks, source.spec.is_delta).starts()
    crawl = plan.resumed or Crawl.create(archive, day, plan.manifest, plan.seeds)
    for part in shards_for(source.spec, starts, masks, workers):
        yield FetchTask(
            rules=source.crawl_digest,
            day=day,
            crawl=crawl.name,
            earlier=plan.earlier.name if plan.earlier else None,
            distrusted=plan.distrusted,
            part=part,
        )


def fetch_part(source: Source, task: FetchTask, progress: Progress) -> FetchedPart:
    # Imported late: the UI's code server needs no network library.
    from pipeline_assets.crawl.session import Session

    # The step may have stood in a queue, or be tried again, past midnight.
    if not can_fetch(source, task.day):
        raise UsageError(f"{task.day} is over, so its crawl cannot go on. Run today's.")
    if task.rules != source.crawl_digest:
        raise UsageError(
            f"A worker's sources/{source.name}.yaml is not the one that the run began with. "
            "Give every machine the same files, and run again."
        )
    with on_scratch(source) as here, sharing_readings(here, known_too=True) as parse_pool:
        crawl = _pulled(here, task.crawl)
        earlier = _pulled(here, task.earlier) if task.earlier else None
        if (manifest := crawl.manifest()).state == "open":
            begin = manifest if task.part.of == 1 else blank(manifest)
            plan = Plan(begin, crawl.seeds(), crawl, earlier, task.distrusted)
            manifest = Session(here, task.day, plan, parse_pool, part=task.part).run(progress)[1]
    return FetchedPart(task=task, manifest=manifest)


def close_crawls(source: Source, fetched: Sequence[FetchedPart]) -> None:
    by_crawl = sorted(fetched, key=lambda own: own.task.crawl)
    for name, parts in groupby(by_crawl, lambda own: own.task.crawl):
        crawl, manifests = _pulled(source, name), [own.manifest for own in parts]
        # A crawl in one part has written its own.
        if len(manifests) > 1 and crawl.manifest().state == "open":
            crawl.write_manifest(joined(crawl.manifest(), manifests))


def _pulled(source: Source, name: str) -> Crawl:
    pull(folder := source.project.archive(source.name) / name)
    return Crawl(folder)
