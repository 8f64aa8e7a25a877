"""The commands that keep a project going."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer()
SourceNames = Annotated[list[str] | None, Argument(metavar="[SOURCE]...", show_default=False)]


@app.command()
def report(
    sources: SourceNames = None,
    output: Annotated[
        Path, Option("--output", "-o", dir_okay=False, help="The file to write.")
    ] = Path("report.html"),
    days: Annotated[int, Option(min=1, max=3660, help="How many days to show.")] = 365,
) -> None:
    """Write one self-contained HTML page on how the sources are doing."""
    from pipeline_assets.cli.report import write_report

    write_report(sources or [], output, days)


@app.command()
def prune(
    keep_days: Annotated[
        int, Option(min=1, max=36600, help="Days of pages to keep, today included.")
    ],
    sources: SourceNames = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete the archived pages of old days. Their rows stay in the warehouse."""
    from pipeline_assets.cli.prune import prune_sources

    raise typer.Exit(prune_sources(sources or [], keep_days, dry_run))


@app.command()
def worker(
    warehouse: Annotated[
        bool, Option("--warehouse", help="Be the one that plans and loads, beside the UI.")
    ] = False,
    steps: Annotated[
        int | None, Option(min=1, max=256, help="How many to take at once; 4 if left out.")
    ] = None,
) -> None:
    """Take steps from the queue, in a project that spans several machines."""
    from pipeline_assets.cli.worker import run_worker

    run_worker(warehouse, steps)


@app.command("test-alerts")
def test_alerts(source: Annotated[str, Argument(metavar="SOURCE")]) -> None:
    """Send a test message to each of the source's alert channels."""
    from pipeline_assets.cli.test_alerts import send_test_alerts

    raise typer.Exit(send_test_alerts(source))
