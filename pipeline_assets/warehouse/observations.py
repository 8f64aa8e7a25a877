"""Stores what a day's other passed crawls saw. `observations` is a view of that and `records`."""

from collections.abc import Iterable
from datetime import date

from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import digest_of
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.load_gate import CheckedCrawl, passed_crawls
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_parquet


def store_observations(
    schema: Schema, layout: Layout, ledger: Ledger, days: Iterable[date], since: date | None
) -> None:
    """For those days, and any that an earlier format loaded. `records` changed from `since` on."""
    shown = tables.loaded_days(schema)
    query = (
        f"SELECT _day, map(list(crawl), list(digest)) FROM {schema.name}._passed_crawls GROUP BY 1"
    )
    stored: dict[date, dict[str, str]] = dict(schema.connection.execute(query).fetchall())
    for day in sorted({*days, *(shown.keys() - stored)}):
        if not (crawls := passed_crawls(ledger, day, *shown[day])):
            continue
        had, wanted = stored.get(day, {}), _digests(crawls, shown[day][0])
        for crawl_id, _ in had.items() - wanted.items():
            schema.run("clear_crawl.sql", day=sql_date(day), crawl=crawl_id)
        # A crawl's rows are stored once, however many crawls follow it that day.
        for position, (crawl, _) in enumerate(crawls):
            if had.get(crawl.id) != (digest := wanted[crawl.id]):
                schema.insert("_passed_crawls", day, crawl.id, digest)
                if digest:
                    _insert_last(schema, layout, ledger, crawls[: position + 1])
        if had != wanted and any([*had.values(), *wanted.values()]):
            since = min(since or date.max, day)
    if since:
        schema.run("unsteady_keys.sql", layout, day=sql_date(since))


def _digests(crawls: list[CheckedCrawl], shown: str) -> dict[str, str]:
    """By crawl, a digest of its rows and those before them; none for the crawl in `records`."""
    digests, before = {}, ""
    for crawl, verdict in crawls:
        rows = verdict.summary.rows_digest
        digests[crawl.id], before = "" if crawl.id == shown else digest_of(before, rows), rows
    return digests


def _insert_last(
    schema: Schema, layout: Layout, ledger: Ledger, crawls: list[CheckedCrawl]
) -> None:
    *earlier, (crawl, verdict) = crawls
    columns = verdict.summary.columns
    # A transform's columns can differ from crawl to crawl.
    fitting = [
        name
        for name, stored in layout.columns.items()
        if name in columns and columns[name].widened(stored) == stored
    ]
    before = [ledger.parsed(c).rows for c, v in earlier[-1:] if v.summary.columns == columns]
    schema.run(
        "insert_crawl.sql",
        layout,
        day=sql_date(crawl.day),
        crawl=crawl.id,
        names=fitting,
        rows=sql_parquet(ledger.parsed(crawl).rows),
        before=before and sql_parquet(before[0]),
    )
