"""Fills the report's sections from the warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

import duckdb

from pipeline_assets.quality import problems
from pipeline_assets.quality.problems import Problem
from pipeline_assets.report import comparisons, search_index
from pipeline_assets.report.products import Products
from pipeline_assets.report.recent_changes import quarantine_reasons, recent_changes
from pipeline_assets.report.sections import ComparisonSection, SourceSection
from pipeline_assets.warehouse.source_schema import Schema


def read_warehouse(
    connection: duckdb.DuckDBPyConnection,
    sources: Sequence[SourceSection],
    compared: Sequence[ComparisonSection],
    first_day: date,
) -> None:
    loaded: dict[str, Products] = {}
    days: dict[str, list[date]] = {}
    wanted_products, wanted_changes = {}, {}
    for source in sources:
        with _noting_errors(name := source.name, source.problems):
            schema = Schema(connection, name)
            if crawled := source.last_crawled:
                source.quarantine = quarantine_reasons(schema, crawled.date)
            if products := Products.of(source.source, schema):
                wanted_products[name], wanted_changes[name] = search_index.index_size(products)
                loaded[name] = products
            # The file may be a new one, or a backup.
            if (source.health.last_loaded_day or date.min) > (
                products.last_day if products else date.min
            ):
                source.problems.insert(0, problems.no_warehouse(source.source.project, name))
    for section in compared:
        # It imports Polars, which a report on sources alone can do without.
        from pipeline_assets.compare.tables import compared_days

        with _noting_errors(name := section.name, section.problems):
            if found := compared_days(schema := Schema(connection, name)):
                wanted_products[name] = comparisons.product_count(schema, found[-1])
                days[name] = found
            elif section.comparison.days():
                section.problems.insert(0, problems.no_warehouse(section.comparison.project, name))
    max_products = search_index.fair_shares(wanted_products, search_index.MAX_PRODUCTS)
    max_changes = search_index.fair_shares(wanted_changes, search_index.MAX_CHANGES)
    for source in (source for source in sources if source.name in loaded):
        with _noting_errors(name := source.name, source.problems):
            loaded[name].prepare()
            source.changes = recent_changes(loaded[name])
            source.index = search_index.source_index(
                loaded[name], first_day, max_products[name], max_changes[name]
            )
    for section in (section for section in compared if section.name in days):
        with _noting_errors(name := section.name, section.problems):
            schema = Schema(connection, name)
            section.standing = comparisons.standing_of(schema, days[name], first_day)
            section.index = comparisons.comparison_index(schema, days[name][-1], max_products[name])


@contextmanager
def _noting_errors(name: str, found: list[Problem]) -> Iterator[None]:
    """One schema that was altered or damaged does not cost the owner the whole report."""
    try:
        yield
    except duckdb.Error as error:
        detail = f"{str(error).splitlines()[0]}\nTo check what is stored: pipeline verify"
        found.insert(0, Problem("unreadable", f"{name}'s tables could not be read", detail))
