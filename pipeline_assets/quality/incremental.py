"""Results for incremental crawls: the next watermark, and the changes that `lastmod` hid."""

from datetime import UTC

import polars as pl

from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.check_context import CheckContext


def highest_values(context: CheckContext) -> dict[str, str]:
    """The `incremental` field's maximum, ignoring future dates, which would hide records."""
    if not context.spec.incremental:
        return {}
    name, now = context.spec.incremental.field, context.manifest.started_at.astimezone(UTC)
    values = pl.col(name)
    match context.summary.columns[name].storage:
        case "datetime":
            values = values.filter(values <= now.replace(tzinfo=None))
        case "date":
            values = values.filter(values <= now.date())
        case "text":
            is_date = values.str.contains(r"^\d{4}-\d\d-\d\d")
            is_past = values.str.slice(0, 19).str.replace(" ", "T") <= f"{now:%Y-%m-%dT%H:%M:%S}"
            values = values.filter(~is_date | is_past)
    highest = scan(context.parsed.rows).select(values.max()).collect().item()
    return {} if highest is None else {name: str(highest)}


def hidden_by_lastmod(context: CheckContext) -> tuple[int, str] | None:
    """On a full refresh: how many rows changed though their `lastmod` did not; also in words."""
    last = context.last_parsed
    is_refresh = context.spec.fetch.trust_lastmod and context.manifest.full
    if not (is_refresh and last and last.lists.exists()):
        return None
    dates = context.all_pages.lazy().select("_url", "lastmod").drop_nulls()
    same = dates.join(scan(last.pages), on=["_url", "lastmod"], how="semi").collect()
    count = len(context.comparison.changed.join(same, on="_url", how="semi"))
    return count, f"The full refresh found {counted(count, 'changed row')} that `lastmod` hid."
