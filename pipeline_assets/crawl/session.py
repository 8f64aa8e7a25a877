"""One run's crawl of one day, from its plan to its manifest."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from datetime import date

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.crawl.archive_writer import ArchiveWriter
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.crawler import Crawler, TooManyPages
from pipeline_assets.crawl.event_loop import run_interruptibly
from pipeline_assets.crawl.fetch_errors import CannotFetch, CapReached
from pipeline_assets.crawl.login import log_in
from pipeline_assets.crawl.plan import Plan, plan_crawl
from pipeline_assets.crawl.quota import Quota
from pipeline_assets.crawl.shards import Shard
from pipeline_assets.frontier.frontier import Frontier
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.progress import Progress, no_progress
from pipeline_assets.sources.source import Source


def crawl_day(
    source: Source,
    day: date,
    parse_pool: ParsePool,
    plan: Plan | None = None,
    *,
    sample: int | None = None,
    progress: Progress = no_progress,
) -> Crawl:
    plan = plan or plan_crawl(source, day, None, False)
    return Session(source, day, plan, parse_pool, sample).run(progress)[0]


class Session:
    def __init__(
        self,
        source: Source,
        day: date,
        plan: Plan,
        parse_pool: ParsePool,
        sample: int | None = None,
        shard: Shard | None = None,
    ) -> None:
        self._shard = shard
        self._manifest = plan.manifest
        self._source = source
        self._day = day
        self._plan = plan
        self._parse_pool = parse_pool
        is_delta = plan.manifest.kind == "delta"
        self._frontier = Frontier(source.spec, plan.seeds, parse_pool.masks, is_delta, sample)
        self._crawler: Crawler | None = None

    def run(self, progress: Progress) -> tuple[Crawl, Manifest]:
        def tick() -> None:
            done = self._crawler.counts["pages"] if self._crawler else 0
            progress("fetching", done, self._frontier.discovered)

        return run_interruptibly(self._crawl(), tick), self._manifest

    async def _crawl(self) -> Crawl:
        began = time.monotonic()
        source, plan, fetch = self._source, self._plan, self._source.spec.fetch
        starts = self._frontier.starts()
        quota = Quota(source.spec, plan.manifest.requests, plan.manifest.credits)
        requests = (visit.request for visit in starts)
        client = Client(source, self._parse_pool.masks, requests, quota=quota)
        if self._shard:
            starts = self._shard.assigned_starts(starts, self._parse_pool.masks)
        try:
            if source.spec.login:
                for combination in dict.fromkeys(visit.request.combination for visit in starts):
                    await log_in(client, source.spec.login, combination)
            archive = source.project.archive(source.name)
            crawl = plan.resumed or Crawl.create(archive, self._day, plan.manifest, plan.seeds)
            spool = source.project.cache(source.name) / "spool"
            archive_writer = ArchiveWriter(crawl, self._parse_pool, spool, self._shard)
            self._crawler = Crawler(
                source.spec, plan, archive_writer, self._frontier, self._parse_pool
            )
            # What was paid stays on record even if the process is killed.
            quota.on_charge = lambda: self._record(crawl, client, began, "it was stopped")
            stopped_because = None
            try:
                async with asyncio.timeout(fetch.deadline):
                    await self._crawler.run(client, starts)
            except TimeoutError:
                stopped_because = f"it reached `fetch.deadline` ({fetch.deadline:g} s)"
            except TooManyPages:
                stopped_because = f"it found over {fetch.max_pages:,} pages (`fetch.max_pages`)"
            except CapReached as cap:
                stopped_because = cap.problem
            except CannotFetch as error:
                self._record(crawl, client, began, error.problem)
                raise
            except asyncio.CancelledError:
                with suppress(OSError):
                    self._record(crawl, client, began, "it was stopped")
                raise
            self._record(crawl, client, began, stopped_because)
            return crawl
        finally:
            await client.close()

    def _record(self, crawl: Crawl, client: Client, began: float, stopped: str | None) -> None:
        assert self._crawler
        before, counts = self._plan.manifest, self._crawler.counts
        has_been_resumed = before.reached_its_end
        is_open = stopped or self._crawler.is_worth_resuming(has_been_resumed)
        update = {
            "state": "open" if is_open else "finished",
            "stopped_because": stopped,
            **{name: counts[name] for name in ("pages", "failed", "absent", "unchanged")},
            "requests": client.quota.requests,
            "credits": client.quota.credits,
            "retries": dict(Counter(before.retries) + client.retries),
            "seconds": round(before.seconds + time.monotonic() - began, 3),
        }
        self._manifest = before.model_copy(update=update)
        if not self._shard or self._shard.of == 1:
            crawl.write_manifest(self._manifest)
