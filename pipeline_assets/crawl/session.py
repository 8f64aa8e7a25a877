"""One run's crawl of one day, from its plan to its manifest."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from datetime import date

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.crawl.background import run_interruptibly
from pipeline_assets.crawl.client import Client
from pipeline_assets.crawl.crawler import Crawler, TooManyPages
from pipeline_assets.crawl.failures import CannotFetch, CapReached
from pipeline_assets.crawl.filing import Filing
from pipeline_assets.crawl.login import log_in
from pipeline_assets.crawl.meter import Meter
from pipeline_assets.crawl.parts import Part
from pipeline_assets.crawl.planning import Plan, plan_crawl
from pipeline_assets.project.progress import Progress, no_progress
from pipeline_assets.sources.source import Source
from pipeline_assets.walk.readings import Readings
from pipeline_assets.walk.route import Route


def crawl_day(
    source: Source,
    day: date,
    readings: Readings,
    plan: Plan | None = None,
    *,
    sample: int | None = None,
    progress: Progress = no_progress,
) -> Crawl:
    plan = plan or plan_crawl(source, day, None, False)
    return Session(source, day, plan, readings, sample).run(progress)[0]


class Session:
    def __init__(
        self,
        source: Source,
        day: date,
        plan: Plan,
        readings: Readings,
        sample: int | None = None,
        part: Part | None = None,
    ) -> None:
        self._part = part
        self._manifest = plan.manifest
        self._source = source
        self._day = day
        self._plan = plan
        self._readings = readings
        is_delta = plan.manifest.kind == "delta"
        self._route = Route(source.spec, plan.seeds, readings.masks, is_delta, sample)
        self._crawler: Crawler | None = None

    def run(self, progress: Progress) -> tuple[Crawl, Manifest]:
        def tick() -> None:
            done = self._crawler.counts["pages"] if self._crawler else 0
            progress("fetching", done, self._route.discovered)

        return run_interruptibly(self._crawl(), tick), self._manifest

    async def _crawl(self) -> Crawl:
        began = time.monotonic()
        source, plan, fetch = self._source, self._plan, self._source.spec.fetch
        starts = self._route.starts()
        meter = Meter(source.spec, plan.manifest.requests, plan.manifest.credits)
        requests = (visit.request for visit in starts)
        client = Client(source, self._readings.masks, requests, meter=meter)
        if self._part:
            starts = self._part.own_starts(starts, self._readings.masks)
        try:
            if source.spec.login:
                await log_in(client, source.spec.login)
            archive = source.project.archive(source.name)
            crawl = plan.resumed or Crawl.create(archive, self._day, plan.manifest, plan.seeds)
            spool = source.project.cache(source.name) / "spool"
            filing = Filing(crawl, self._readings, spool, self._part)
            self._crawler = Crawler(source.spec, plan, filing, self._route, self._readings)
            # What was paid stays on record even if the process is killed.
            meter.on_charge = lambda: self._record(crawl, client, began, "it was stopped")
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
        is_open = stopped or self._crawler.is_worth_resuming(
            has_been_resumed=before.reached_its_end
        )
        update = {
            "state": "open" if is_open else "finished",
            "stopped_because": stopped,
            **{name: counts[name] for name in ("pages", "failed", "absent", "unchanged")},
            "requests": client.meter.requests,
            "credits": client.meter.credits,
            "retries": dict(Counter(before.retries) + client.retries),
            "seconds": round(before.seconds + time.monotonic() - began, 3),
        }
        self._manifest = before.model_copy(update=update)
        if not self._part or self._part.of == 1:
            crawl.write_manifest(self._manifest)
