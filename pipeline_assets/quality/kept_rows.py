"""The rows that a day's earlier crawl loaded, and that its later crawl could not see."""

from dataclasses import replace

import polars as pl

from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.quality.absences import MISSING, SUDDEN, Absences
from pipeline_assets.quality.baselines import PastCrawl
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import DOUBT, LISTS, STATUS


def kept_rows(context: CheckContext, earlier: PastCrawl) -> pl.DataFrame:
    key = context.spec.key_columns
    absent = Absences(replace(context, last=earlier)).to_store(every_key=True)
    is_in_doubt = pl.col(DOUBT).is_not_null() & (pl.col(DOUBT) != SUDDEN)
    stays = (pl.col(STATUS) != MISSING) | is_in_doubt | (context.spec.mode == "append")
    files = (path for path in (earlier.parsed.rows, earlier.parsed.kept) if path.exists())
    frames = (scan(path).drop(LISTS, strict=False) for path in files)
    rows = pl.concat(frames, how="diagonal_relaxed")
    # A transform may have given the earlier crawl a column that this one lacks.
    names = (n for n in rows.collect_schema() if n in context.summary.columns or n[0] == "_")
    staying = absent.filter(stays).select(*key, LISTS).lazy()
    return rows.select(names).join(staying, on=key).sort(key).collect()
