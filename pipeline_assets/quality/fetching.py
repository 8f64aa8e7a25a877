"""Crawling a day, with what the days that were judged and loaded say about it."""

from dataclasses import replace
from datetime import date

from pipeline_assets.crawl.planning import Plan, plan_crawl
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.walk.readings import Readings


def plan_day(source: Source, day: date, full: bool) -> Plan:
    ledger = Ledger.of(source)
    plan = plan_crawl(source, day, ledger.highest_loaded(before=day), full)
    reused = filter(None, (plan.resumed, plan.earlier))
    return replace(plan, distrusted=frozenset(url for own in reused for url in ledger.walls(own)))


def fetch_day(
    source: Source, day: date, readings: Readings, full: bool, progress: Progress
) -> None:
    # Imported late: a backfill needs no network library.
    from pipeline_assets.crawl.session import crawl_day

    crawl_day(source, day, readings, plan_day(source, day, full), progress=progress)
