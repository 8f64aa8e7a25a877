"""Renders the report: one HTML page, with what needs attention at the top."""

import secrets
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from pipeline_assets.alerts.channels import Say
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.project.errors import PipelineError, SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality import problems
from pipeline_assets.quality.days import last_days
from pipeline_assets.quality.health import health_of
from pipeline_assets.quality.problems import Problem
from pipeline_assets.report import charts
from pipeline_assets.report.comparisons import MAX_INDEX_DAYS
from pipeline_assets.report.derived_health import derived_problems
from pipeline_assets.report.filters import templates
from pipeline_assets.report.listings import MAX_ROWS
from pipeline_assets.report.sections import ComparisonSection, SourceSection
from pipeline_assets.report.warehouse_reader import read_warehouse
from pipeline_assets.sources.derived import Derived
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.connection import read_only


def report_page(
    project: Project,
    sources: Sequence[Source],
    derived: Collection[Derived],
    broken: Mapping[str, SourceError],
    day_count: int,
    say: Say,
) -> str:
    now = datetime.now(UTC)
    troubled = {name: [problems.broken(name, error)] for name, error in broken.items()}
    made = {item.name: derived_problems(item) for item in derived}
    first_day, sections = now.date() - timedelta(days=day_count - 1), []
    for source in sources:
        try:
            health, days = health_of(source, 0), last_days(source, day_count)
            sections.append(SourceSection(source, health, days, list(health.problems)))
        except PipelineError as error:
            troubled[source.name] = [problems.broken(source.name, error)]
    compared = [
        ComparisonSection(item, made[item.name]) for item in derived if isinstance(item, Comparison)
    ]
    if project.warehouse.exists():
        try:
            with read_only(project, say) as connection:
                read_warehouse(connection, sections, compared, first_day)
        except PipelineError as error:
            say(str(error))
            title = "The warehouse could not be read, so this page has no products or prices"
            troubled["the warehouse"] = [Problem("unreadable", title, str(error))]
    troubled |= {each.name: each.problems for each in sections if each.problems}
    # After the sources, which have to be fixed first.
    troubled |= {name: found for name, found in made.items() if found}
    return (
        templates()
        .get_template("page.html")
        .render(
            project=project.root.name,
            now=now,
            troubled=dict(sorted(troubled.items(), key=lambda item: item[1][0].rank)),
            sections=sorted(sections, key=_by_interest),
            compared=compared,
            nonce=secrets.token_hex(16),
            charts=charts,
            run_command=problems.run_command,
            first_day=first_day,
            max_rows=MAX_ROWS,
            max_index_days=MAX_INDEX_DAYS,
        )
    )


def _by_interest(section: SourceSection) -> tuple[bool, bool]:
    return not section.problems, not (section.changes and section.changes.price_fields)
