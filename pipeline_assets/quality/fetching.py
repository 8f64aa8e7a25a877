"""Crawling a day, with what the days that were judged and loaded say about it."""

from dataclasses import replace
from datetime import date

from pipeline_assets.crawl.plan import Plan, plan_crawl
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source


def plan_day(source: Source, day: date, full: bool) -> Plan:
    ledger = Ledger.of(source)
    plan = plan_crawl(source, day, ledger.highest_loaded(before=day), full)
    reused = filter(None, (plan.resumed, plan.earlier))
    return replace(
        plan, distrusted=frozenset(url for own in reused for url in ledger.stand_ins(own))
    )


def fetch_day(
    source: Source, day: date, parse_pool: ParsePool, full: bool, progress: Progress
) -> None:
    # Imported late: a backfill needs no network library.
    from pipeline_assets.crawl.session import crawl_day

    crawl_day(source, day, parse_pool, plan_day(source, day, full), progress=progress)
