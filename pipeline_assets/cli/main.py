"""The commands and their options. Each imports its work when called, so that --help is quick."""

import atexit
import gc
import io
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pipeline_assets.cli import authoring_commands, upkeep_commands
from pipeline_assets.project.errors import PipelineError, UsageError, explained_os_errors
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import reporting_to

app = typer.Typer(
    help="Turn websites into dated, checked DuckDB tables. "
    "Works in the current folder, or in $PIPELINE_HOME.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(authoring_commands.app)
app.add_typer(upkeep_commands.app)
SourceName = Annotated[str, Argument(metavar="SOURCE", help="A file in sources/, less .yaml.")]
SourceNames = Annotated[list[str] | None, Argument(metavar="[SOURCE]...", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="A .csv, .jsonl, .parquet or .xlsx file.")
]
_DAY = "YYYY-MM-DD, today or yesterday."


@app.command()
def run(
    sources: SourceNames = None,
    day: Annotated[str | None, Option(help=f"One day: {_DAY}")] = None,
    first: Annotated[str | None, Option("--from", help="The first day of a backfill.")] = None,
    last: Annotated[str | None, Option("--to", help="Its last day; today if left out.")] = None,
    full: Annotated[bool, Option("--full", help="Fetch every page anew.")] = False,
    at_once: Annotated[int, Option(min=1, max=64, help="How many sources to run at a time.")] = 6,
    reread_files: Annotated[
        bool, Option("--reread-files", help="Give past days the transform's present files.")
    ] = False,
) -> None:
    """Fetch, parse, check and load. Without names, every enabled source."""
    from pipeline_assets.cli.run import run_sources

    raise typer.Exit(run_sources(sources or [], day, first, last, full, at_once, reread_files))


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535, help="On 127.0.0.1.")] = 3000) -> None:
    """Open Dagster's UI, with its schedules running and its history kept."""
    from pipeline_assets.cli.ui import open_ui

    open_ui(port)


@app.command()
def check(sources: SourceNames = None) -> None:
    """Validate the source files."""
    from pipeline_assets.cli.check import check_sources

    raise typer.Exit(check_sources(sources or []))


@app.command("try")
def try_(
    source: SourceName,
    page: Annotated[str | None, Argument(metavar="[URL|FILE]", help="A deepest page.")] = None,
    as_json: AsJson = False,
    day: Annotated[
        str | None, Option(help=f"Show what the source would change in that archived day: {_DAY}")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Fail if any row is rejected or differs.")
    ] = False,
    output: Output = None,
) -> None:
    """Show the rows from a few pages, the given one or an archived day. Stores nothing."""
    if day and page:
        raise UsageError("Give either a page or --day.")
    if output and not day:
        raise UsageError("--output needs --day. For the rows of a few pages, use --json.")
    if day:
        from pipeline_assets.cli.try_day import show_day_trial

        show_day_trial(source, day, as_json, strict, output)
    else:
        from pipeline_assets.cli.try_source import show_trial

        show_trial(source, page, as_json, strict)


@app.command()
def diff(
    source: SourceName,
    first: Annotated[str, Option("--from", help=f"The earlier day: {_DAY}")],
    last: Annotated[str, Option("--to", help="The later day.")] = "today",
    as_json: AsJson = False,
    output: Output = None,
) -> None:
    """Show the rows that were added, changed or lost between two loaded days."""
    from pipeline_assets.cli.diff import show_diff

    show_diff(source, first, last, as_json, output)


@app.command()
def page(
    source: SourceName,
    wanted: Annotated[
        str, Argument(metavar="KEY_OR_URL", help="Or the digest of a page or an attachment.")
    ],
    day: Annotated[str | None, Option(help=f"{_DAY} Left out, the last day that has it.")] = None,
    crawl: Annotated[
        str | None, Option(help="One of the day's crawls, by its number from 1 or its id.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", dir_okay=False, help="A file. A .txt has the bytes as fetched."),
    ] = None,
) -> None:
    """Show a page or an attachment as it was, with its fetch time and digest."""
    from pipeline_assets.cli.page import show_page

    show_page(source, wanted, day, crawl, output)


@app.command("import")
def import_(
    source: SourceName,
    files: Annotated[list[Path], Argument(metavar="FILE...", exists=True, dir_okay=False)],
) -> None:
    """File each WARC from another tool as one crawl, under the day when it was fetched."""
    from pipeline_assets.cli.import_files import import_files

    raise typer.Exit(import_files(source, files))


@app.command()
def export(
    source: SourceName,
    day: Annotated[str, Option(help=_DAY)],
    output: Annotated[Path, Option("--output", "-o", dir_okay=False, help="A .warc.gz file.")],
) -> None:
    """Write a day's pages as one self-contained WARC, for other tools."""
    from pipeline_assets.cli.export import export_day

    export_day(source, day, output)


@app.command()
def status(
    sources: SourceNames = None,
    as_json: AsJson = False,
    days: Annotated[int, Option(min=1, help="How many archived days to show.")] = 7,
) -> None:
    """Show what needs attention, and each source's last days."""
    from pipeline_assets.cli.status import show_status

    show_status(sources or [], days, as_json)


@app.command()
def accept(
    source: SourceName,
    day: Annotated[str, Option(help=_DAY)],
    reason: Annotated[str, Option(help="Why the rows are right. Kept beside the archive.")],
    new_baseline: Annotated[
        bool, Option("--new-baseline", help="Compare later days with this one, not earlier ones.")
    ] = False,
    group: Annotated[
        list[str] | None, Option(help="Accept this held group only. May be repeated.")
    ] = None,
) -> None:
    """Waive the failed checks for exactly that day's rows, and load them."""
    from pipeline_assets.cli.run import accept_day

    accept_day(source, day, reason, new_baseline, group or [])


@app.command()
def rebuild(
    source: SourceName,
    drop_blocked: Annotated[
        bool, Option("--drop-blocked", help="Let loaded days that no longer pass leave the table.")
    ] = False,
) -> None:
    """Parse, check and load every archived day aside, then swap in one transaction."""
    from pipeline_assets.cli.run import rebuild_source

    rebuild_source(source, drop_blocked)


@app.command()
def query(
    sql: Annotated[str, Argument(metavar="SQL")],
    output: Output = None,
) -> None:
    """Run SQL on the warehouse, read-only."""
    from pipeline_assets.cli.query import run_query

    run_query(sql, output)


@app.command()
def demo(
    folder: Annotated[Path, Option(help="Where the demo's project goes.")] = Path("demo"),
    ui_port: Annotated[
        int | None, Option(help="Then keep the shops open, and serve the UI on this port.")
    ] = None,
) -> None:
    """Load and compare a week of three bundled shops, with no network."""
    from pipeline_assets.cli.demo import run_demo

    run_demo(folder, ui_port)


def _warn_of(error: PipelineError) -> None:
    from pipeline_assets.cli.output import warn

    warn(str(error))


def main() -> None:
    # A service manager's stop is handled like Ctrl-C, so that a crawl saves what it has.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports and parsing make many objects and few cycles.
    gc.set_threshold(100_000, 50, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with explained_os_errors(Project.current().data), reporting_to(_warn_of):
            app()
    except PipelineError as error:
        _warn_of(error)
        sys.exit(error.exit_code)
    finally:
        # Spares the interpreter a walk over all of Dagster's objects on its way out.
        atexit.register(gc.freeze)
