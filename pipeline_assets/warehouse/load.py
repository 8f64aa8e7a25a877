"""The gate: loading days, each only from a crawl whose verdict is verified here."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from datetime import date

from pipeline_assets.archive.crawls import Crawl, day_folders
from pipeline_assets.project.errors import Damaged
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.verdicts import Receipt, Verdict
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.damage import report
from pipeline_assets.storage.store import discard
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.compression import high_cardinality_columns
from pipeline_assets.warehouse.connection import Connect, transaction
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.load_gate import CheckedCrawl, DayStatus, day_status, passed_crawls
from pipeline_assets.warehouse.observations import store_observations
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_parquet


def load_days(
    ledger: Ledger, days: Iterable[date], connect: Connect, on_wait: Callable[[str], None]
) -> list[DayStatus]:
    """In one transaction. A blocked day adds only to `crawls` and `quarantine`."""
    source = ledger.source
    statuses = [day_status(ledger, day) for day in days]
    if not any(status.latest for status in statuses):
        return statuses
    with transaction(source.project, connect, on_wait) as connection:
        schema = tables.open_schema(connection, source.name)
        wanted, stored = wanted_layout(ledger, statuses), tables.stored_layout(schema)
        since = None
        if stored is None or not tables.loaded_days(schema):
            layout = tables.create_tables(
                schema, wanted, high_cardinality_columns(ledger, statuses)
            )
            since = date.min
        elif any(status.loadable for status in statuses):
            layout = tables.grow_tables(schema, stored, wanted, source)
            if layout.untracked & stored.columns.keys() != stored.untracked:
                since = date.min
        else:
            layout = stored
        write_days(schema, layout, ledger, statuses, since)
        if layout != stored:
            tables.define_views(schema, layout)
        loaded = tables.loaded_days(schema)
    write_receipts(ledger, statuses, loaded)
    return statuses


def wanted_layout(ledger: Ledger, statuses: list[DayStatus]) -> Layout:
    crawls = [status.loadable for status in statuses if status.loadable]
    # A transform may have given a day's other crawls more columns.
    for crawl, verdict in list(crawls) if ledger.source.spec.transform else ():
        crawls += passed_crawls(ledger, crawl.day, crawl.id, verdict.summary.rows_digest)
    return Layout.wanted(ledger.source, (verdict.summary.columns for _, verdict in crawls))


def write_days(
    schema: Schema, layout: Layout, ledger: Ledger, statuses: list[DayStatus], since: date | None
) -> None:
    """`since` asks for changes to be derived again from that day, whatever is written."""
    shown = tables.loaded_days(schema)
    for status in statuses:
        if status.loadable and not _is_shown(schema, ledger, status.loadable, shown):
            _replace_day(schema, layout, ledger, *status.loadable)
            since = min(since or date.max, status.day)
    shown = tables.loaded_days(schema)
    for status in statuses:
        if status.latest:
            _log_day(schema, ledger, status, shown.get(status.day, ("", ""))[0])
    days = (status.day for status in statuses if status.loadable)
    store_observations(schema, layout, ledger, days, since)
    if since:
        tables.derive(schema, layout, since)


def write_receipts(
    ledger: Ledger, statuses: list[DayStatus], loaded: Mapping[date, tuple[str, str]]
) -> None:
    discard(*map(ledger.receipt_path, set(day_folders(ledger.folder)).difference(loaded)))
    for crawl, verdict in (status.loadable for status in statuses if status.loadable):
        _write_receipt(ledger, crawl, verdict)
    restore_receipts(ledger, loaded)


def restore_receipts(ledger: Ledger, loaded: Mapping[date, tuple[str, str]]) -> None:
    """Writes the lost ones again, given the crawl and the digest of each loaded day."""
    for day in (day for day in loaded if not ledger.receipt(day)):
        for crawl in ledger.remembered_crawls(day):
            verdict = ledger.verdict(crawl)
            if verdict and loaded[day] == (crawl.id, verdict.summary.rows_digest):
                report(Damaged(ledger.receipt_path(day), "It was written again."))
                _write_receipt(ledger, crawl, verdict)


def _write_receipt(ledger: Ledger, crawl: Crawl, verdict: Verdict) -> None:
    Receipt(
        crawl=crawl.id,
        rows=verdict.summary.rows + verdict.summary.kept,
        rows_digest=verdict.summary.rows_digest,
        fetched_at=crawl.manifest().started_at,
        highest=verdict.summary.highest,
    ).write(ledger.receipt_path(crawl.day))


def _is_shown(
    schema: Schema, ledger: Ledger, judged: CheckedCrawl, shown: dict[date, tuple[str, str]]
) -> bool:
    crawl, verdict = judged
    if shown.get(crawl.day) != (crawl.id, verdict.summary.rows_digest):
        return False
    day = f"WHERE _day = {sql_date(crawl.day)}"
    count = f"SELECT count(*) FROM {schema.name}.records {day}"
    query = f"SELECT ({count}), absences FROM {schema.name}._days {day}"
    ((rows, absences),) = schema.connection.execute(query).fetchall()
    # A day that was loaded in format 1 keeps its removals until it is rebuilt.
    is_current = absences in (None, _absences_digest(ledger, crawl))
    return is_current and rows == verdict.summary.rows + verdict.summary.kept


def _absences_digest(ledger: Ledger, crawl: Crawl) -> str | None:
    """Changes with whatever decides which keys the day misses, besides its rows."""
    if not (path := ledger.parsed(crawl).unseen).exists():
        return None
    spec = ledger.source.spec
    return digest_of(spec.remove_after, spec.mode, hashlib.sha256(path.read_bytes()).hexdigest())


def _replace_day(
    schema: Schema, layout: Layout, ledger: Ledger, crawl: Crawl, verdict: Verdict
) -> None:
    parsed, manifest, day = ledger.parsed(crawl), crawl.manifest(), sql_date(crawl.day)
    schema.run("clear_day.sql", tables=tables.CRAWL_TABLES, day=day)
    paths = {n: getattr(parsed, n) for n in ("rows", "kept", "spared", "unseen", "quarantine")}
    files = {name: path.exists() and sql_parquet(path) for name, path in paths.items()}
    schema.run("insert_day.sql", layout, day=day, **files)
    spec, summary = ledger.source.spec, verdict.summary
    can_remove = manifest.kind == "snapshot" and spec.mode != "append" and not summary.unfinished
    # A transform's column is left out of a day on which it is always empty.
    fields = list(layout.columns if spec.transform else summary.columns)
    row = (crawl.day, crawl.id, summary.rows_digest, can_remove, manifest.started_at)
    schema.insert("_days", *row, spec.remove_after, fields, _absences_digest(ledger, crawl))


def _log_day(schema: Schema, ledger: Ledger, status: DayStatus, shown_crawl: str) -> None:
    schema.run("clear_day.sql", tables=tables.LOG_TABLES, day=sql_date(status.day))
    for crawl in ledger.remembered_crawls(status.day):
        if not (verdict := ledger.verdict(crawl)):
            continue
        manifest, summary = crawl.manifest(), verdict.summary
        row = (
            *(crawl.day, crawl.id, manifest.kind, verdict.label, crawl.id == shown_crawl),
            [result.name for result in verdict.results if not result.passed],
            *(
                summary.pages,
                summary.failed_pages,
                sum(manifest.retries.values()),
                manifest.credits,
            ),
            *(summary.extracted, summary.rows, summary.rejects, summary.duplicates),
            *(manifest.seconds, summary.start_url, manifest.started_at),
        )
        schema.insert("crawls", *row)
        if summary.rejects and (crawl, verdict) in (status.latest, status.loadable):
            rejects = sql_parquet(ledger.parsed(crawl).quarantine)
            schema.run("log_rejects.sql", day=sql_date(crawl.day), crawl=crawl.id, rejects=rejects)
