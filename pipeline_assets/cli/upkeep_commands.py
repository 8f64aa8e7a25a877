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
    include_blocked: Annotated[
        bool, Option("--include-blocked", help="Also delete blocked days that never loaded.")
    ] = False,
) -> None:
    """Delete the archived pages of old days. Their rows stay in the warehouse."""
    from pipeline_assets.cli.prune import prune_sources

    raise typer.Exit(prune_sources(sources or [], keep_days, dry_run, include_blocked))


@app.command()
def drop(
    source: Annotated[str, Argument(metavar="SOURCE")],
    first: Annotated[str, Option("--from", help="The first day to delete, as YYYY-MM-DD.")],
) -> None:
    """Delete the pages and rows of days that a wrong clock filed in the future."""
    from pipeline_assets.cli.drop import drop_days

    drop_days(source, first)


@app.command()
def verify(sources: SourceNames = None) -> None:
    """Read everything stored, name what is damaged, and make again what can be derived."""
    from pipeline_assets.cli.verify import verify_sources

    raise typer.Exit(verify_sources(sources or []))


@app.command()
def worker(
    warehouse: Annotated[
        bool, Option("--warehouse", help="Only parse, and fetch nothing: for the home machine.")
    ] = False,
    steps: Annotated[
        int | None, Option(min=1, max=256, help="Tasks at once: 4, or 1 with --warehouse.")
    ] = None,
) -> None:
    """Fetch and parse for runs, in a project that spans several machines."""
    from pipeline_assets.cli.worker import run_worker

    run_worker(warehouse, steps)


@app.command("exec", context_settings={"allow_interspersed_args": False})
def exec_(command: Annotated[list[str], Argument(metavar="COMMAND...")]) -> None:
    """Run a Dagster program, such as dagster-daemon, on the project's history and settings."""
    from pipeline_assets.cli.ui import exec_in_project

    exec_in_project(command)


@app.command("test-alerts")
def test_alerts(source: Annotated[str, Argument(metavar="SOURCE")]) -> None:
    """Send a test message to each of the source's alert channels."""
    from pipeline_assets.cli.test_alerts import send_test_alerts

    raise typer.Exit(send_test_alerts(source))
