"""The three assets of a source, and their checks, as Dagster shows them."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import dagster as dg

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.defs.outline import Outline
from pipeline_assets.defs.scope import PARSED_RECORDS, RAW_PAGES, RECORDS, Scope
from pipeline_assets.quality.health import GRACE
from pipeline_assets.sources.cron import longest_gap

_CLOCK_CHANGE = timedelta(hours=1)


def partitions(
    scope: Scope, outline: Outline, also: Iterable[date] = ()
) -> dg.DailyPartitionsDefinition:
    stored = day_folders(scope.project.archive(outline.name))[:1]
    today = datetime.now(ZoneInfo(outline.timezone)).date()
    first = min(today, outline.since or date.max, *stored, *also)
    # Without the offset, a day would appear only once it is over.
    return dg.DailyPartitionsDefinition(
        start_date=first.isoformat(), timezone=outline.timezone, end_offset=1
    )


def asset_specs(
    scope: Scope, outline: Outline, days: dg.DailyPartitionsDefinition
) -> list[dg.AssetSpec]:
    name, key = outline.name, ", ".join(outline.key_columns)
    table = {"dagster/column_schema": table_schema(outline.column_types)}
    specs = [
        dg.AssetSpec(
            scope.key(name, RAW_PAGES),
            description="The site's pages as WARC. Only today is fetched.",
            kinds={"httpx", "warc"},
        ),
        dg.AssetSpec(
            scope.key(name, PARSED_RECORDS),
            description="Typed rows and quarantine, from the archive. Its checks gate the load.",
            deps=[scope.key(name, RAW_PAGES)],
            kinds={"parquet", "pandera"},
            metadata=table,
        ),
        dg.AssetSpec(
            scope.key(name, RECORDS),
            description=f"One row per {key} per day, from days that passed.",
            deps=[scope.key(name, PARSED_RECORDS)],
            kinds={"duckdb"},
            metadata=table | {"dagster/table_name": f"{name}.records"},
            freshness_policy=_freshness_policy(outline),
        ),
    ]
    return [
        spec.replace_attributes(
            group_name=scope.name(name), partitions_def=days, skippable=True, code_version=version
        )
        for spec, version in zip(specs, outline.code_versions, strict=True)
    ]


def check_specs(
    scope: Scope, outline: Outline, days: dg.DailyPartitionsDefinition
) -> list[dg.AssetCheckSpec]:
    asset = scope.key(outline.name, PARSED_RECORDS)
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name, asset=asset, description=description, blocking=blocks, partitions_def=days
            )
            for name, (description, blocks) in outline.checks.items()
        ]


def table_schema(columns: Mapping[str, object]) -> dg.TableSchema:
    stamps = {"_day": "date", "_url": "text", "_fetched_at": "datetime", "_final_url": "text"}
    return dg.TableSchema([dg.TableColumn(n, str(t)) for n, t in {**columns, **stamps}.items()])


def _freshness_policy(outline: Outline) -> dg.FreshnessPolicy | None:
    if not outline.is_scheduled:
        return None
    return dg.FreshnessPolicy.time_window(longest_gap(outline.cron) + GRACE + _CLOCK_CHANGE)
