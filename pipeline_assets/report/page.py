"""Renders the report: one HTML page with every source's days, findings and charts."""

import secrets
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import dropwhile
from pathlib import Path

from babel.dates import format_timedelta
from babel.numbers import format_currency, format_decimal
from duckdb import DuckDBPyConnection
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pipeline_assets.alerts.channels import Say
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.project.folder import Project
from pipeline_assets.project.formatting import cell_text
from pipeline_assets.quality.health import Health, health_of
from pipeline_assets.report import charts
from pipeline_assets.report.days import Day, days_of
from pipeline_assets.report.recent_changes import Findings, findings_of
from pipeline_assets.sources.loader import Catalogue
from pipeline_assets.sources.source import Source
from pipeline_assets.warehouse.connection import read_only

_NEEDS_ATTENTION = ("blocked", "stale", "unchecked", "never loaded", "warned")


@dataclass(frozen=True)
class Section:
    source: Source
    health: Health
    days: list[Day]
    # The last day that was crawled.
    latest: Day | None
    findings: Findings

    @property
    def status(self) -> str:
        if not self.source.spec.enabled:
            return "paused"
        state = self.latest.state if self.latest else ""
        # Stale data matters more than a warning.
        is_outranked = state == "warned" and self.health.freshness in _NEEDS_ATTENTION
        return state if state in _NEEDS_ATTENTION and not is_outranked else self.health.freshness

    @property
    def needs_attention(self) -> bool:
        return self.status in _NEEDS_ATTENTION

    @property
    def charted_days(self) -> list[Day]:
        """From the first day that has a verdict."""
        return list(dropwhile(lambda day: not day.verdict, self.days))


def report_page(project: Project, catalogue: Catalogue, day_count: int, say: Say) -> str:
    sections = []
    broken = {name: str(error) for name, error in catalogue.broken.items()}
    with ExitStack() as stack:
        exists = project.warehouse.exists()
        connection = stack.enter_context(read_only(project, say)) if exists else None
        for source in catalogue.sources:
            try:
                sections.append(_section(source, day_count, connection))
            except PipelineError as error:
                broken[source.name] = str(error)
    sections.sort(key=lambda section: not section.needs_attention)
    template = _templates().get_template("page.html")
    return template.render(
        project=project.root.name,
        now=datetime.now(UTC),
        sections=sections,
        broken=broken,
        nonce=secrets.token_hex(16),
        charts=charts,
    )


def _section(source: Source, day_count: int, connection: DuckDBPyConnection | None) -> Section:
    days = days_of(source, day_count)
    latest = next((day for day in reversed(days) if day.state != "none"), None)
    findings = Findings()
    if connection and latest:
        findings = findings_of(connection, source.name, days[0].date, latest.date)
    return Section(source, health_of(source, 0), days, latest, findings)


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "text": cell_text,
        "number": lambda value: f"{value:,.0f}",
        "money": _money,
        "ago": lambda then: format_timedelta(
            then - datetime.now(UTC), add_direction=True, locale="en"
        ),
    }
    return templates


def _money(amount: float, currency: str | None) -> str:
    if currency:
        return format_currency(amount, currency, locale="en", decimal_quantization=False)
    return format_decimal(amount, "#,##0.00####", locale="en")
