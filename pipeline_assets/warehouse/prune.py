"""Deletes the archived pages of old days that the warehouse has loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from pipeline_assets.archive.crawls import crawls_backwards
from pipeline_assets.archive.pruned_crawls import mark_pruned, unneeded_files
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import discard
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.source_schema import Schema


@dataclass(frozen=True)
class PruneResult:
    days: list[date]
    freed_bytes: int
    # Old enough to go, but their rows have not reached the warehouse.
    never_loaded: list[date]
    # Old enough to go, but blocked: their pages are all that there is of them.
    blocked: list[date]


def prune(
    source: Source,
    keep_days: int,
    on_wait: Callable[[str], None],
    dry_run: bool,
    include_blocked: bool = False,
) -> PruneResult:
    """The caller holds the source's lock."""
    ledger, archive = Ledger.of(source), source.project.archive(source.name)
    loaded, key_choices = _in_warehouse(source, on_wait)
    first_kept = source.today() - timedelta(days=keep_days - 1)
    # The next crawl refers to the last finished one, and a repair learns from the last good day.
    earlier = crawls_backwards(archive, source.today())
    finished = next((crawl.day for crawl in earlier if crawl.manifest().state == "finished"), None)
    needed = {finished, max(loaded, default=None)}
    expired = (day for day in ledger.archived_days() if day < first_kept)
    old = [day for day in expired if day not in needed and ledger.crawls(day)]
    days = [day for day in old if loaded and _has_nothing_to_load(ledger, day, loaded.get(day))]
    never_loaded = sorted(set(old).difference(days))
    blocked = [] if include_blocked else [day for day in days if day not in loaded]
    days = sorted(set(days).difference(blocked))
    files = unneeded_files(archive, set(days))
    if not dry_run:
        for crawl in (crawl for day in days for crawl in ledger.crawls(day)):
            mark_pruned(crawl, key_choices)
        discard(*files)
    return PruneResult(days, sum(files.values()), never_loaded, blocked)


def _in_warehouse(
    source: Source, on_wait: Callable[[str], None]
) -> tuple[dict[date, str], tuple[tuple[str, ...], ...]]:
    """The crawl that each loaded day shows, and the table's key."""
    if source.project.warehouse.exists():
        with read_only(source.project, on_wait) as connection:
            schema = Schema(connection, source.name)
            if layout := tables.find_layout(schema):
                days = tables.loaded_days(schema).items()
                return {day: crawl for day, (crawl, _) in days}, layout.key_choices
    return {}, ()


def _has_nothing_to_load(ledger: Ledger, day: date, shown_crawl: str | None) -> bool:
    """Whether each crawl after the one that the table shows was checked and blocked."""
    for crawl in reversed(ledger.crawls(day)):
        if crawl.id == shown_crawl:
            break
        if (verdict := ledger.verdict(crawl)) is None or verdict.passed:
            return False
    return True
