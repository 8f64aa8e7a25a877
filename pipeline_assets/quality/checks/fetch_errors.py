"""The `fetch_errors` check: did the crawl finish, and did few of its pages fail?"""

from collections.abc import Iterator

import polars as pl

from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.checks.stuck import stuck
from pipeline_assets.quality.measures import GROUP, OFFENDS, Measure, Rate, commonest_reasons, event

_FIX = "Look at those pages. Only today's can be fetched again."


def fetch_errors(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    configured = context.spec.checks.fetch_errors.max
    pages = context.pages.select(GROUP, "_url", "is_needed", pl.col("failure").alias(REASON))
    has_failed = pl.col(REASON).is_not_null()
    is_old = _failed_before(context) if configured is None else pl.lit(False)
    frame = pages.with_columns((has_failed & ~pl.col("is_needed") & ~is_old).alias(OFFENDS))
    gaps = pages.filter("is_needed", has_failed)
    for group, reasons in commonest_reasons(gaps).items() if context.summary.failed_pages else ():
        finding = _why_unfinished(context) + reasons
        yield event("unfinished", finding, _FIX, gaps, group, blocks=True)
    yield from Rate.of(configured, 0.02).measures("pages", frame, "pages failed", _FIX)

    def failed(parsed: ParsedFiles) -> pl.LazyFrame | None:
        if not (context.summary.failed_pages and parsed.pages.exists()):
            return None
        all_pages = context.pages if parsed == context.parsed else scan(parsed.pages)
        return all_pages.drop_nulls("failure")

    fix = "Correct their URLs, or take them out of the source."
    yield from stuck(context, absences, "failed", failed, ["_url"], fix)


def _failed_before(context: CheckContext) -> pl.Expr:
    """Pages that also failed on the last good day. They block only if their group was held."""
    last = context.baseline.last
    if not (context.summary.failed_pages and last and last.parsed.pages.exists()):
        return pl.lit(False)
    urls = scan(last.parsed.pages).drop_nulls("failure").select("_url").collect()["_url"]
    return pl.col("_url").is_in(urls.implode()) & ~pl.col(GROUP).is_in(list(last.verdict.held))


def _why_unfinished(context: CheckContext) -> str:
    summary, manifest = context.summary, context.manifest
    if not summary.never_archived:
        return "The crawl is unfinished: a page that gives links failed."
    if manifest.state == "open":
        return f"The crawl is unfinished: {manifest.stopped_because or 'it was stopped'}."
    return (
        f"The source needs {summary.never_archived:,} pages that were never archived, "
        "so this crawl cannot be replayed."
    )
