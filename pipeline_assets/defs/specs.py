"""The three assets of a source, and their checks, as Dagster shows them."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date

import dagster as dg

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.extract.columns import Column, field_columns
from pipeline_assets.sources.loader import identifier
from pipeline_assets.sources.source import Source

RAW_PAGES, PARSED_RECORDS, RECORDS = "raw_pages", "parsed_records", "records"


def asset_key(source: Source, asset: str) -> dg.AssetKey:
    return dg.AssetKey([source.name, asset])


def partitions(source: Source, also: Iterable[date] = ()) -> dg.DailyPartitionsDefinition:
    stored = day_folders(source.project.archive(source.name))[:1]
    first = min(source.today(), source.spec.since or date.max, *stored, *also)
    # Without the offset, a day would appear only once it is over.
    return dg.DailyPartitionsDefinition(
        start_date=first.isoformat(), timezone=source.spec.timezone, end_offset=1
    )


def asset_specs(source: Source, days: dg.DailyPartitionsDefinition) -> list[dg.AssetSpec]:
    key = ", ".join(source.spec.key_columns)
    table = {"dagster/column_schema": table_schema(field_columns(source.spec))}
    specs = [
        dg.AssetSpec(
            asset_key(source, RAW_PAGES),
            description="The site's pages as WARC. Only today is fetched.",
            kinds={"httpx", "warc"},
            code_version=source.crawl_digest,
        ),
        dg.AssetSpec(
            asset_key(source, PARSED_RECORDS),
            description="Typed rows and quarantine, parsed from the archive and checked.",
            deps=[asset_key(source, RAW_PAGES)],
            kinds={"parquet", "pandera"},
            code_version=source.config_digest,
            metadata=table,
        ),
        dg.AssetSpec(
            asset_key(source, RECORDS),
            description=f"One row per {key} per day, from days that passed.",
            deps=[asset_key(source, PARSED_RECORDS)],
            kinds={"duckdb"},
            code_version=source.parse_digest,
            metadata=table | {"dagster/table_name": f"{source.name}.records"},
        ),
    ]
    group = identifier(source.name)
    return [
        spec.replace_attributes(group_name=group, partitions_def=days, skippable=True)
        for spec in specs
    ]


def check_specs(source: Source, days: dg.DailyPartitionsDefinition) -> list[dg.AssetCheckSpec]:
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(
                name,
                asset=asset_key(source, PARSED_RECORDS),
                description=description,
                blocking=source.spec.checks.named(name).action == "block",
                partitions_def=days,
            )
            for name, description in source.spec.check_descriptions.items()
        ]


def table_schema(columns: Mapping[str, Column]) -> dg.TableSchema:
    stamps = {"_day": "date", "_url": "text", "_fetched_at": "datetime", "_final_url": "text"}
    return dg.TableSchema([dg.TableColumn(n, str(own)) for n, own in {**columns, **stamps}.items()])
