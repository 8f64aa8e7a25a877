"""Which days may lose their pages."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

from pipeline_assets.archive.crawls import crawls_backwards
from pipeline_assets.archive.pruned_crawls import retire, spare_files
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.store import discard
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.connection import read_only
from pipeline_assets.warehouse.source_schema import Schema


@dataclass(frozen=True)
class Pruning:
    days: list[date]
    freed_bytes: int
    # Old enough to go, but their rows have not reached the warehouse.
    never_loaded: list[date]


def prune(source: Source, keep_days: int, on_wait: Callable[[str], None], dry_run: bool) -> Pruning:
    """The caller holds the source's lock."""
    ledger, archive = Ledger.of(source), source.project.archive(source.name)
    loaded, key_choices = _in_warehouse(source, on_wait)
    first_kept = source.today() - timedelta(days=keep_days - 1)
    # The next crawl refers to the last finished one, and a repair learns from the last good day.
    earlier = crawls_backwards(archive, source.today())
    finished = next((own.day for own in earlier if own.manifest().state == "finished"), None)
    needed = {finished, max(loaded, default=None)}
    old = [
        d for d in ledger.archived_days() if d < first_kept and d not in needed and ledger.crawls(d)
    ]
    days = [day for day in old if loaded and _is_settled(ledger, day, loaded.get(day))]
    files = spare_files(archive, set(days))
    if not dry_run:
        for crawl in (crawl for day in days for crawl in ledger.crawls(day)):
            retire(crawl, key_choices)
        discard(*files)
    return Pruning(days, sum(files.values()), sorted(set(old).difference(days)))


def _in_warehouse(
    source: Source, on_wait: Callable[[str], None]
) -> tuple[dict[date, str], tuple[tuple[str, ...], ...]]:
    """The crawl that each loaded day shows, and the table's key."""
    if source.project.warehouse.exists():
        with read_only(source.project, on_wait) as connection:
            schema = Schema(connection, source.name)
            if schema_exists(schema) and (layout := tables.stored_layout(schema)):
                days = tables.loaded_days(schema).items()
                return {day: crawl for day, (crawl, _) in days}, layout.key_choices
    return {}, ()


def schema_exists(schema: Schema) -> bool:
    query = "SELECT 1 FROM duckdb_tables() WHERE lower(schema_name) = lower(?)"
    return schema.connection.execute(query, [schema.source]).fetchone() is not None


def _is_settled(ledger: Ledger, day: date, shown_crawl: str | None) -> bool:
    """Whether each crawl after the one that the table shows was checked and blocked."""
    for crawl in reversed(ledger.crawls(day)):
        if crawl.id == shown_crawl:
            break
        if (verdict := ledger.verdict(crawl)) is None or verdict.passed:
            return False
    return True
