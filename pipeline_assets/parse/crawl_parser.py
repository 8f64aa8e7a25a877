"""Parses an archived crawl into its rows, quarantine and audit files."""

import shutil
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.extract.columns import Column
from pipeline_assets.extract.rows import EMPTY, OUTLIERS, RAW, UNPRICED
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.duplicates import deduplicate
from pipeline_assets.parse.item_pipeline import REASON, ItemPipeline
from pipeline_assets.parse.page_log import NEVER_ARCHIVED
from pipeline_assets.parse.page_tables import lists_table, pages_table
from pipeline_assets.parse.parsed_files import ParsedFiles, Summary
from pipeline_assets.parse.replay import Replay
from pipeline_assets.parse.row_writer import POSITION, stage
from pipeline_assets.parse.soft_errors import mark_soft_errors
from pipeline_assets.parse.transform_files import transform_files
from pipeline_assets.parse.url_history import LastGood, UrlHistory
from pipeline_assets.project.progress import Progress
from pipeline_assets.sources.source import Source, digest_of
from pipeline_assets.storage.files import replacing

CONFLICT = "_conflict"


def parse_crawl(
    source: Source,
    crawl: Crawl,
    parsed: ParsedFiles,
    parse_pool: ParsePool,
    progress: Progress,
    last_good: LastGood | None = None,
) -> Summary:
    spec = source.spec
    scratch = source.project.cache(source.name) / "staging"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    parsed.folder.mkdir(parents=True, exist_ok=True)
    try:
        replay = Replay(spec, crawl, parse_pool, progress)
        with transform_files(source, crawl) as files:
            item_pipeline = ItemPipeline(source, files=files)
            staged, staged_digest = stage(replay.rows(), item_pipeline, scratch)
        log = replay.log
        history = UrlHistory(spec, last_good, staged) if last_good else None
        soft_errors = mark_soft_errors(spec, crawl, parse_pool.masks, log, history)
        dropped = [page.first_row + n for page in soft_errors for n in range(page.rows)]
        if dropped:
            staged = staged.filter(~pl.col(POSITION).is_in(dropped))
        finals = log.final_urls()
        final_url = pl.col("_url").replace(finals) if finals else pl.col("_url")
        staged = staged.with_columns(_final_url=final_url)
        columns = item_pipeline.declared | item_pipeline.added
        unique = deduplicate(staged.filter(pl.col(REASON).is_null()), spec, columns)
        write_rows(unique.rows, parsed.rows)
        reason = pl.format("conflict: rows with this key disagree on {}", "_differs").alias(REASON)
        conflicts = _as_quarantined(unique.conflicts.lazy().with_columns(reason), source, columns)
        _write_rejects(staged, conflicts, source, parsed)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)

    pages_table(log).write_parquet(parsed.pages)
    lists_table(log).write_parquet(parsed.lists)
    extracted, rows, rejects = map(row_count, (parsed.audit, parsed.rows, parsed.quarantine))
    failed = log.failures()
    return Summary(
        rows_digest=digest_of(staged_digest, failed, spec.key_choices, spec.duplicates),
        columns=columns,
        start_url=log.pages[0].url,
        pages=len(log.pages),
        failed_pages=len(failed),
        never_archived=sum(reason == NEVER_ARCHIVED for _, reason in failed),
        links_off_site=log.links_off_site,
        unfinished=any(page.failure and page.is_needed for page in log.pages),
        extracted=extracted,
        rows=rows,
        duplicates=extracted - rows - rejects,
        rejects=rejects,
        stand_ins=tuple(dict.fromkeys(page.url for page in soft_errors)),
    )


def quarantine_rows(
    source: Source, parsed: ParsedFiles, summary: Summary, reasons: pl.DataFrame
) -> Summary:
    """Moves rows to the quarantine. `reasons` has their positions among the rows, and why."""
    if reasons.is_empty():
        return summary
    rows = scan(parsed.rows).with_row_index(POSITION)
    rejects = rows.join(reasons.lazy(), on=POSITION).sort(POSITION)
    rejects = _as_quarantined(rejects, source, summary.columns).drop(POSITION)
    with replacing(parsed.quarantine) as scratch:
        pl.concat([scan(parsed.quarantine), rejects]).sink_parquet(scratch)
    with replacing(parsed.rows) as scratch:
        kept = rows.filter(~pl.col(POSITION).is_in(reasons[POSITION].implode()))
        write_rows(kept.drop(POSITION), scratch)
    return summary.model_copy(
        update={
            "rows": summary.rows - len(reasons),
            "rejects": summary.rejects + len(reasons),
            "rows_digest": digest_of(summary.rows_digest, reasons.rows()),
        }
    )


def write_rows(rows: pl.LazyFrame, path: Path) -> None:
    rows.sink_parquet(path, compression_level=1, row_group_size=32_768)


def scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False)


def row_count(path: Path) -> int:
    return int(scan(path).select(pl.len()).collect().item())


def _as_quarantined(
    rows: pl.LazyFrame, source: Source, columns: Mapping[str, Column]
) -> pl.LazyFrame:
    return rows.select(
        POSITION,
        *dict.fromkeys(("_url", "_fetched_at", *source.spec.key_columns)),
        REASON,
        pl.struct(list(columns)).struct.json_encode().alias(RAW),
    )


def _write_rejects(
    staged: pl.LazyFrame, conflicts: pl.LazyFrame, source: Source, parsed: ParsedFiles
) -> None:
    names = conflicts.collect_schema().names()
    faulty = staged.filter(pl.col(REASON).is_not_null()).select(names)
    pl.concat([faulty, conflicts]).drop(POSITION).sink_parquet(parsed.quarantine)

    key = pl.struct(source.spec.key_columns)
    marks = conflicts.select(
        POSITION, pl.col(REASON).alias("_conflict_reason"), key.is_first_distinct().alias(CONFLICT)
    )
    by = [source.spec.checks.by] if source.spec.checks.by else []
    staged.select(POSITION, "_url", *by, EMPTY, OUTLIERS, UNPRICED, REASON).join(
        marks, on=POSITION, how="left", maintain_order="left"
    ).select(
        "_url",
        *by,
        pl.col(EMPTY, OUTLIERS).fill_null([]),
        pl.col(UNPRICED).fill_null(False),
        pl.coalesce(REASON, "_conflict_reason"),
        # True once for each key whose rows disagree.
        pl.col(CONFLICT).fill_null(False),
    ).sink_parquet(parsed.audit, compression="lz4")
