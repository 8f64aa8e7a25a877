"""Crawling a day, from the watermark that the loaded days give."""

from datetime import date

from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.walk.readings import Readings


def fetch_day(
    source: Source, day: date, readings: Readings, full: bool, progress: Progress
) -> None:
    # Imported late: a backfill needs no network library.
    from pipeline_assets.crawl.session import crawl_day

    highest = Ledger.of(source).highest_loaded(before=day)
    crawl_day(source, day, readings, highest_loaded=highest, full=full, progress=progress)
