"""Whether a run resumes a crawl or begins one, and what it may take from earlier crawls."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pipeline_assets.archive.crawls import Crawl, Manifest, Seed, crawls_backwards, crawls_on
from pipeline_assets.archive.records import check_sizes
from pipeline_assets.crawl.clock import future_days_notice, start_time
from pipeline_assets.frontier.seeds import resolve_seeds
from pipeline_assets.frontier.watermarks import watermark_for
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source, digest_of
from pipeline_assets.storage.damage import tolerating_damage


@dataclass(frozen=True)
class Plan:
    manifest: Manifest
    seeds: list[Seed]
    resumed: Crawl | None
    # The last complete crawl, whose pages this one may refer to.
    earlier: Crawl | None
    # URLs whose copies in that crawl were soft errors.
    soft_error_urls: frozenset[str] = frozenset()


def can_fetch(source: Source, day: date) -> bool:
    """A past day is fetched only where every start names the day."""
    dated = all("date" in start.placeholders for start in source.spec.start)
    return day == source.today() or (dated and day < source.today())


def plan_crawl(source: Source, day: date, highest_loaded: Any, full: bool) -> Plan:
    if day == source.today() and (notice := future_days_notice(source)):
        raise PipelineError(notice)
    archive = source.project.archive(source.name)
    last = next(reversed(crawls_on(archive, day)), None)
    if last and (manifest := last.manifest()).state == "open" and manifest.full >= full:
        fresh = _new_crawl(source, day, highest_loaded, manifest.full)
        if fresh[0].starts == manifest.starts and _can_be_resumed(last):
            return Plan(manifest, fresh[1], last, _last_complete(source, day, last))
    manifest, seeds = _new_crawl(source, day, highest_loaded, full or _refresh_is_due(source, day))
    # `--full` stores every page anew, which also repairs a damaged archive.
    return Plan(manifest, seeds, None, None if full else _last_complete(source, day))


def new_manifest(source: Source, started_at: datetime, seeds: list[Seed]) -> Manifest:
    kind = "delta" if source.spec.is_delta else "snapshot"
    return Manifest(started_at=started_at, kind=kind, starts=digest_of(repr(seeds)))


def _new_crawl(source: Source, day: date, highest: Any, full: bool) -> tuple[Manifest, list[Seed]]:
    watermark = watermark_for(source.spec, None if full else highest)
    seeds = resolve_seeds(source, day, watermark)
    details = {"full": full, "watermark": None if watermark is None else str(watermark)}
    return new_manifest(source, start_time(source, day), seeds).model_copy(update=details), seeds


def _refresh_is_due(source: Source, day: date) -> bool:
    for crawl in crawls_backwards(source.project.archive(source.name), day):
        if (day - crawl.day).days >= source.spec.fetch.full_refresh_days:
            break
        if (manifest := crawl.manifest()).full and _is_complete(manifest):
            return False
    return True


def _last_complete(source: Source, day: date, excluded: Crawl | None = None) -> Crawl | None:
    crawls = crawls_backwards(source.project.archive(source.name), day)
    for crawl in (c for c in crawls if c != excluded and _is_complete(c.manifest())):
        with tolerating_damage():
            crawl.check()
            return crawl
    return None


def _can_be_resumed(crawl: Crawl) -> bool:
    with tolerating_damage():
        # The pages of an index that is missing are simply fetched again.
        crawl.check_starts()
        check_sizes(crawl.archive, crawl.entries())
        return True
    return False


def _is_complete(manifest: Manifest) -> bool:
    is_nearly = manifest.reached_its_end and manifest.failed < manifest.pages / 2
    return manifest.state == "finished" or is_nearly
