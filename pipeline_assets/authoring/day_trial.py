"""`pipeline try --day`: parses and checks an archived day aside, and stores nothing."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl

from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.project.progress import Progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.validation import DayValidator
from pipeline_assets.quality.verdicts import Verdict
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.locks import source_lock
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.differences import Differences, against_files
from pipeline_assets.warehouse.layout import Layout, LayoutChanged
from pipeline_assets.warehouse.load_gate import day_status


@dataclass(frozen=True)
class DayTrial:
    verdict: Verdict
    # Why rows would be quarantined, commonest first: the reason, its count and a URL.
    rejects: list[tuple[str, int, str]]
    is_loaded: bool = False
    # None if the day is not loaded, or has another key.
    differences: Differences | None = None
    # The change of key or type that only a rebuild can make.
    layout_change: str = ""


@contextmanager
def try_day(
    source: Source, day: date, progress: Progress, on_wait: Callable[[str], None]
) -> Iterator[DayTrial]:
    stored, project = Ledger.of(source), source.project
    stored.needed_crawls(day)
    with tempfile.TemporaryDirectory() as scratch:
        aside = Ledger.of(replace(source, project=project.aside(Path(scratch))))
        with source_lock(project, source.name, on_wait), ParsePool(aside.source) as parse_pool:
            baseline = DayValidator(stored, parse_pool).stored_baseline(day)
            checked = DayValidator(aside, parse_pool, progress).validate_day(day, baseline)
        assert checked, "the day has a crawl"
        crawl, verdict = day_status(aside, day).loadable or checked
        trial = DayTrial(checked[1], _rejects(aside.parsed(checked[0]).quarantine))
        if not stored.receipt(day):
            yield trial
            return
        with tables.current_tables(source, on_wait) as (schema, layout):
            wanted = Layout.wanted(source, [verdict.summary.columns])
            trial = replace(trial, is_loaded=True, layout_change=_change(layout, wanted, source))
            if _has_same_key(layout, wanted):
                differences = against_files(schema, layout, day, wanted, aside.parsed(crawl))
                trial = replace(trial, differences=differences)
            yield trial


def _rejects(quarantine: Path) -> list[tuple[str, int, str]]:
    counts = scan(quarantine).group_by(REASON).agg(pl.len(), pl.col("_url").first())
    return counts.sort("len", REASON, descending=[True, False]).collect().rows()


def _change(stored: Layout, wanted: Layout, source: Source) -> str:
    try:
        stored.grown_to(wanted, source)
    except LayoutChanged as error:
        return error.change
    return ""


def _has_same_key(stored: Layout, wanted: Layout) -> bool:
    return stored.key_choices == wanted.key_choices and all(
        stored.columns.get(name) == wanted.columns.get(name) for name in wanted.key_columns
    )
