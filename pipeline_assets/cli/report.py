"""`pipeline report`."""

from pathlib import Path

from pipeline_assets.cli.arguments import choose_assets, current_project
from pipeline_assets.cli.output import say, warn
from pipeline_assets.project.errors import UsageError
from pipeline_assets.report.page import report_page
from pipeline_assets.storage.files import write_atomically


def write_report(names: list[str], output: Path, days: int) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"The report is a web page, so end {output} in .html.")
    catalogue, derived = choose_assets(names)
    broken = catalogue.broken | derived.broken
    page = report_page(
        current_project(), catalogue.sources, derived.items.values(), broken, days, warn
    )
    write_atomically(output, page.encode())
    say(f"Wrote {output.resolve()}")
