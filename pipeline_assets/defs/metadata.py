"""What each materialization and check shows in the UI. Numbers plot over time."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pruned_crawls import PrunedCrawl
from pipeline_assets.defs.scope import PARSED_RECORDS, Scope
from pipeline_assets.defs.specs import table_schema
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.quality.verdicts import CheckResult, Verdict

Metadata = dict[str, Any]
_SAMPLE_ROWS = 5
_SAMPLE_CHARACTERS = 200


def crawl(crawl: Crawl) -> Metadata:
    manifest = crawl.manifest()
    counts = {"pages", "failed", "absent", "unchanged", "requests", "credits"}
    origin = f"imported from {manifest.imported_from}" if manifest.imported_from else "fetched"
    return manifest.model_dump(include=counts) | {
        "retries": sum(manifest.retries.values()),
        "retries by reason": dg.MetadataValue.json(manifest.retries),
        "seconds": float(manifest.seconds),
        "archive bytes": crawl.stored_bytes(),
        "crawl": f"{manifest.state} {manifest.kind}, {origin}"
        + ", pruned" * isinstance(crawl, PrunedCrawl),
        "folder": dg.MetadataValue.path(crawl.folder),
    }


def rows(parsed: ParsedFiles, verdict: Verdict) -> Metadata:
    summary = verdict.summary
    metadata: Metadata = {
        "dagster/row_count": summary.rows,
        "dagster/column_schema": table_schema(summary.columns),
        "extracted": summary.extracted,
        "duplicates": summary.duplicates,
        "quarantined": summary.rejects,
        "links to other hosts": summary.links_off_site,
        **{f"null rate: {name}": float(rate) for name, rate in verdict.null_rates.items()},
        "verdict": verdict.label,
        "sample": _sample(parsed.rows),
    }
    metadata |= {"held": ", ".join(verdict.held)} if verdict.held else {}
    metadata |= {"notes": " ".join(verdict.notes)} if verdict.notes else {}
    return metadata | ({"quarantine sample": _sample(parsed.quarantine)} if summary.rejects else {})


def check(result: CheckResult, verdict: Verdict) -> Metadata:
    numbers = {"measured": result.measured, "lowest": result.lowest, "highest": result.highest}
    metadata: Metadata = {name: float(n) for name, n in numbers.items() if n is not None}
    if not result.passed:
        metadata |= _sample_pages(result)
        metadata["fix"] = result.fix
    if result in verdict.blockers or any(result.name in failed for failed in verdict.held.values()):
        metadata |= _next_steps(verdict)
    elif result.blocks and verdict.waiver:
        metadata["accepted"] = verdict.waiver.reason
    return metadata


def findings(scope: Scope, source: str, day: date, verdict: Verdict) -> Metadata:
    """Why a day is blocked, with links to its checks and to sample pages."""
    ui = scope.project.ui_url
    asset = "/".join(scope.key(source, PARSED_RECORDS).path)
    metadata: Metadata = {}
    for result in verdict.blockers:
        metadata[result.name] = f"{result.finding} {result.fix}".strip()
        check_page = f"{ui}/assets/{asset}?view=checks&checkDetail={result.name}"
        metadata[f"{result.name}: check"] = dg.MetadataValue.url(check_page)
        metadata |= {f"{result.name}: {n}": url for n, url in _sample_pages(result).items()}
    accept = f"Open the launchpad of the job {scope.name(source, 'accept')}, and choose {day}."
    return metadata | _next_steps(verdict) | {"to accept it here": accept}


def _sample_pages(result: CheckResult) -> Metadata:
    # Scraped text becomes a link only if it is a web address.
    return {
        f"sample {number}": dg.MetadataValue.url(url) if re.match("https?://", url) else url
        for number, url in enumerate(result.sample_urls, start=1)
    }


def _next_steps(verdict: Verdict) -> Metadata:
    """An entry a line, since the UI runs the lines of one entry together."""
    lines = enumerate(verdict.next_step.splitlines(), start=1)
    return {f"next step {number:2}": line for number, line in lines}


def _sample(path: Path) -> dg.TableMetadataValue:
    import polars as pl

    # A table, not Markdown, so that scraped text cannot become markup.
    frame = pl.read_parquet(path, n_rows=_SAMPLE_ROWS, glob=False)
    records = [
        dg.TableRecord({name: cell_text(cell)[:_SAMPLE_CHARACTERS] for name, cell in row.items()})
        for row in frame.iter_rows(named=True)
    ]
    return dg.MetadataValue.table(records, dg.TableSchema([*map(dg.TableColumn, frame.columns)]))
