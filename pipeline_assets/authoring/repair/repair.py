"""`pipeline repair`: picks the two crawls to compare, searches for fixes and verifies them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice

from pipeline_assets.archive.crawls import Crawl, crawls_backwards
from pipeline_assets.authoring.repair.archived_pages import ArchivedCrawl, sample_evenly
from pipeline_assets.authoring.repair.findings import Finding
from pipeline_assets.authoring.repair.level_repair import RepairSearch, SearchLimits
from pipeline_assets.authoring.repair.verification import verified
from pipeline_assets.crawl.page_client import Fetch
from pipeline_assets.frontier.seeds import masks_of
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.quality.ledger import Ledger

_DAYS_SEARCHED = 30
_OTHER_DAYS = 4
_PAGES_OF_OTHER_DAYS = 5
_ENTRIES_OF_OTHER_DAYS = 5000


@dataclass(frozen=True)
class Repair:
    day: date
    good_day: date
    findings: list[Finding]
    fetched: int
    gaps: list[str]

    @property
    def fixed(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.outcome == "fixed"]


def repair_latest(ledger: Ledger, fetch: Fetch | None) -> Repair:
    """The latest day or, if nothing is broken there, the latest day that is still blocked."""
    name = ledger.source.name
    days = [day for day in ledger.archived_days()[-_DAYS_SEARCHED:] if ledger.crawls(day)]
    if not days:
        raise PipelineError(f"{name} has no archived pages. Run it first: pipeline run {name}")
    blocked = [day for day in days[:-1] if _is_blocked(ledger, day) and _good_crawl(ledger, day)]
    repair = repair_day(ledger, days[-1], fetch)
    is_unbroken = all(finding.outcome == "changed" for finding in repair.findings)
    if blocked and is_unbroken and not _is_blocked(ledger, days[-1]):
        earlier = repair_day(ledger, blocked[-1], None)
        return earlier if earlier.findings else repair
    return repair


def repair_day(ledger: Ledger, day: date, fetch: Fetch | None) -> Repair:
    search = search_day(ledger, day, fetch, SearchLimits())
    source, good = ledger.source, search.good.crawl
    findings = search.findings
    if any(finding.outcome == "fixed" for finding in findings):
        passed = _passed(ledger, crawls_backwards(good.archive, date.max))
        others = {c.day: c for c in passed if c not in (good, search.broken.crawl)}
        earlier = [
            page
            for crawl in sample_evenly(list(others.values()), _OTHER_DAYS)
            for pages in ArchivedCrawl(crawl, search.masks, _ENTRIES_OF_OTHER_DAYS)
            .walk(source.spec, _PAGES_OF_OTHER_DAYS)
            .values()
            for page in pages
        ]
        findings = verified(search, source.spec, earlier)
    return Repair(day, good.day, findings, search.fetched, search.gaps)


def search_day(
    ledger: Ledger, day: date, fetch: Fetch | None, limits: SearchLimits
) -> RepairSearch:
    source = ledger.source
    if not (crawls := ledger.crawls(day)):
        raise PipelineError(
            f"{source.name} has no pages from {day}. `pipeline status` lists the archived days."
        )
    if not (good := _good_crawl(ledger, day)):
        raise PipelineError(
            f"No crawl of {source.name} passed its checks before the last one on {day}, so there "
            f"are no values to look for. Edit the selectors and see: pipeline try {source.name}"
        )
    masks = masks_of(source)
    old, new = (ArchivedCrawl(crawl, masks, limits.index_entries) for crawl in (good, crawls[-1]))
    # Only the latest day can be compared with the live site.
    is_latest = day == ledger.archived_days()[-1]
    search = RepairSearch(source.spec, masks, old, new, limits, fetch if is_latest else None)
    search.run()
    return search


def _good_crawl(ledger: Ledger, day: date) -> Crawl | None:
    archive = ledger.source.project.archive(ledger.source.name)
    return next(_passed(ledger, islice(crawls_backwards(archive, day), 1, None)), None)


def _passed(ledger: Ledger, crawls: Iterator[Crawl]) -> Iterator[Crawl]:
    return (crawl for crawl in crawls if (verdict := ledger.verdict(crawl)) and verdict.passed)


def _is_blocked(ledger: Ledger, day: date) -> bool:
    verdict = ledger.verdict(ledger.crawls(day)[-1])
    return verdict is not None and not verdict.passed
