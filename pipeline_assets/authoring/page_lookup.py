"""`pipeline page`: finds the archived page behind a key, a URL or a digest."""

import re
import tempfile
from bisect import bisect_right
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry, Request
from pipeline_assets.extract.urls import is_web
from pipeline_assets.frontier.seeds import masks_of
from pipeline_assets.parse.item_pipeline import REASON, ItemPipeline
from pipeline_assets.parse.row_writer import POSITION, stage
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.project.progress import no_progress
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.source import Source

_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{64})")
_CHOICES_SHOWN = 10


@dataclass(frozen=True)
class Sighting:
    """What one crawl has of the wanted thing: a key's row, or else a page."""

    crawl: Crawl
    row: dict[str, Any] | None = None
    entry: Entry | None = None


def sighting_in(source: Source, crawl: Crawl, wanted: str) -> Sighting | None:
    if row := _row_with_key(source, crawl, wanted):
        return Sighting(crawl, row=row)
    if digest := _DIGEST.fullmatch(wanted.lower()):
        entries = [e for e in crawl.entries_with(digest[1]) if e.digest == f"sha256:{digest[1]}"]
    elif is_web(wanted.lower()) or wanted.startswith("${"):
        url = masks_of(source).link(wanted, wanted) or wanted
        entries = _entries_at(crawl, url) or _entries_at(crawl, url.partition("#")[0])
    else:
        return None
    if len({entry.digest for entry in entries}) > 1:
        choices = [f"{entry.digest}  {entry.key[:200]}" for entry in entries]
        raise _several(f"{wanted} gave several pages. Name one by its digest, or by a key", choices)
    return Sighting(crawl, entry=entries[0]) if entries else None


def entry_of(source: Source, sighting: Sighting) -> Entry:
    if sighting.entry:
        return sighting.entry
    assert sighting.row
    entries = _entries_at(sighting.crawl, sighting.row["_url"])
    return (
        entries[0] if len(entries) == 1 else _replayed_entry(source, sighting.crawl, sighting.row)
    )


def _entries_at(crawl: Crawl, url: str) -> list[Entry]:
    """The requests for that URL, with any fragment if it has none; or else one that led to it."""
    entries = crawl.entries_with(url)
    requests = ((Request.from_key(entry.key), entry) for entry in entries if url in entry.key)
    asked = [entry for request, entry in requests if url in (request.address, request.url)]
    return asked or [entry for entry in entries if entry.url == url][:1]


def _row_with_key(source: Source, crawl: Crawl, wanted: str) -> dict[str, Any] | None:
    """A key of several fields is their values with commas between, or one value that is enough."""
    ledger, spec = Ledger.of(source), source.spec
    if not ((verdict := ledger.verdict(crawl)) and ledger.has_whole_files(crawl, verdict)):
        return None
    parsed = ledger.parsed(crawl)
    keys = list(dict.fromkeys([spec.key_columns, *spec.key_choices]))
    parts = [(name,) for key in keys if len(key) > 1 for name in key]
    for names in (*keys, *parts):
        is_gtin = [n for n in names if n in spec.all_fields and spec.all_fields[n].type == "gtin"]
        spellings = [wanted, *[wanted.zfill(14)] * len(is_gtin)]
        for path in (parsed.rows, parsed.quarantine):
            rows = pl.scan_parquet(path, glob=False)
            if not {*names, *spec.key_columns} <= set(rows.collect_schema()):
                continue
            found = rows.filter(_joined(names).is_in(spellings)).collect()
            whole = found.select(_joined(spec.key_columns).unique(maintain_order=True)).to_series()
            if len(whole) > 1:
                raise _several(f"Several keys have `{wanted}`. Give a whole one", whole.to_list())
            if len(found):
                return found.row(0, named=True)
    return None


def _joined(names: tuple[str, ...]) -> pl.Expr:
    return pl.concat_str((pl.col(name).cast(pl.String) for name in names), separator=",")


def _replayed_entry(source: Source, crawl: Crawl, row: dict[str, Any]) -> Entry:
    """A row keeps only its URL, which the pages of a form or of several stores share."""
    from pipeline_assets.frontier.parse_pool import ParsePool
    from pipeline_assets.parse.replay import Replay
    from pipeline_assets.parse.transform_files import transform_files

    with tempfile.TemporaryDirectory() as scratch:
        source = replace(source, project=source.project.aside(Path(scratch)))
        with ParsePool(source) as parse_pool, transform_files(source, crawl) as files:
            replay = Replay(source.spec, crawl, parse_pool, no_progress)
            rows, _ = stage(replay.rows(), ItemPipeline(source, files=files), Path(scratch))
        same = (pl.col(name) == row[name] for name in (*source.spec.key_columns, "_url"))
        found = rows.filter(*same).sort(pl.col(REASON).is_not_null(), POSITION).head(1).collect()
    if found.is_empty():
        raise UsageError(
            f"The source file no longer finds that key in {crawl.name}. "
            f"Give its URL, {row['_url']}, instead."
        )
    pages = [page for page in replay.log.pages if page.rows]
    entry = pages[
        bisect_right(pages, found[POSITION][0], key=lambda page: page.first_row) - 1
    ].entry
    assert entry, "it gave rows"
    return entry


def _several(problem: str, choices: list[str]) -> UsageError:
    listed = [*map(cell_text, choices[:_CHOICES_SHOWN]), *["..."] * (len(choices) > _CHOICES_SHOWN)]
    return UsageError("\n  ".join([f"{problem}:", *listed]))
