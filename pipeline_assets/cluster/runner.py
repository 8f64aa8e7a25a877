"""The home machine's side of fetching and parsing on workers: it plans the tasks and joins them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.cluster.shared_cache import collect_parsed, publish_cache
from pipeline_assets.crawl.shards import merge_manifests, shards_for
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.page_parser import ParseJob
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.frontier.seeds import masks_of
from pipeline_assets.parse.replay import Replay
from pipeline_assets.project.errors import UsageError, required_extra
from pipeline_assets.project.progress import Progress, no_progress
from pipeline_assets.sources.source import Source
from pipeline_assets.stages import plan_day
from pipeline_assets.storage.sync import pull

with required_extra("cluster", "PIPELINE_REDIS"):
    from pipeline_assets.cluster.dispatcher import Dispatcher
    from pipeline_assets.cluster.tasks import FETCH, PARSE, FetchTask, ParseTask

_SIZE_VARIABLE = "PIPELINE_PAGES_PER_STEP"
# Starting a task costs as much as parsing some thousands of small pages.
_USUAL_SIZE = "5000"


@dataclass(frozen=True)
class WorkerRunner:
    source: Source
    progress: Progress

    def fetch(self, days: Sequence[date], full: bool) -> None:
        with closing(Dispatcher(self.source, FETCH, self.progress)) as dispatcher:
            publish_cache(self.source)
            workers = dispatcher.worker_count()
            tasks = [t for day in days for t in fetch_tasks(self.source, day, full, workers)]
            results = dispatcher.run(tasks)
        for name, shards in groupby(zip(tasks, results, strict=True), lambda pair: pair[0].crawl):
            pull(folder := self.source.project.archive(self.source.name) / name)
            crawl, manifests = Crawl(folder), [Manifest.model_validate_json(m) for _, m in shards]
            # A crawl in one shard has written its own.
            if len(manifests) > 1 and crawl.manifest().state == "open":
                crawl.write_manifest(merge_manifests(crawl.manifest(), manifests))
        collect_parsed(self.source)

    def parse(self, crawls: Sequence[Crawl]) -> None:
        """The pages that no machine has parsed yet. If one task would do, `check` does it here."""
        collect_parsed(self.source)
        with ParsePool(self.source) as parse_pool:
            tasks = list(_batches(self._unparsed(crawls, parse_pool), self._pages_per_task()))
            parse_pool.finish()
        if len(tasks) > 1:
            with closing(Dispatcher(self.source, PARSE, self.progress)) as dispatcher:
                dispatcher.run(tasks)
            collect_parsed(self.source)

    def _unparsed(self, crawls: Sequence[Crawl], parse_pool: ParsePool) -> Iterator[ParseJob]:
        seen: set[bytes] = set()
        for crawl in crawls:
            jobs = Replay(self.source.spec, crawl, parse_pool, no_progress).last_pages()
            fresh = {key: job for key, job in parse_pool.uncached(jobs) if key not in seen}
            seen.update(fresh)
            yield from sorted(fresh.values(), key=lambda job: job.entry.segment)

    def _pages_per_task(self) -> int:
        written = self.source.project.environment().get(_SIZE_VARIABLE, _USUAL_SIZE)
        if not written.isdecimal():
            raise UsageError(f"{_SIZE_VARIABLE} is `{written}`. Set it to a number, such as 5000.")
        return int(written)


def fetch_tasks(source: Source, day: date, full: bool, workers: int) -> Iterator[FetchTask]:
    """Begins or resumes the day's crawl."""
    archive, masks = source.project.archive(source.name), masks_of(source)
    plan = plan_day(source, day, full)
    starts = Frontier(source.spec, plan.seeds, masks, source.spec.is_delta).starts()
    crawl = plan.resumed or Crawl.create(archive, day, plan.manifest, plan.seeds)
    for shard in shards_for(source.spec, starts, masks, workers):
        yield FetchTask(
            crawl_digest=source.crawl_digest,
            day=day,
            crawl=crawl.name,
            earlier=plan.earlier.name if plan.earlier else None,
            soft_error_urls=plan.soft_error_urls,
            shard=shard,
        )


def _batches(jobs: Iterable[ParseJob], size: int) -> Iterator[ParseTask]:
    batch: list[ParseJob] = []
    for _, of_one_segment in groupby(jobs, lambda job: job.entry.segment):
        batch += of_one_segment
        if len(batch) >= size:
            yield ParseTask(jobs=batch)
            batch = []
    if batch:
        yield ParseTask(jobs=batch)
