"""The commands that write source files."""

from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer()


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="Of the source, and of its table.")],
    url: Annotated[
        str,
        Argument(metavar="URL", help="A page, a shop, a feed or a file of rows, or a watchlist."),
    ],
    example: Annotated[
        list[str] | None,
        Option(metavar="FIELD=VALUE", help="A value that the page shows. May be repeated."),
    ] = None,
) -> None:
    """Draft sources/NAME.yaml from a few pages, and show its first rows."""
    from pipeline_assets.cli.new import draft_new_source

    draft_new_source(name, url, example or [])


@app.command()
def repair(
    source: Annotated[str, Argument(metavar="SOURCE", help="A file in sources/, less .yaml.")],
    write: Annotated[bool, Option("--write", help="Apply the verified selectors.")] = False,
    day: Annotated[
        str | None, Option(help="The broken day. Left out, the latest with a broken selector.")
    ] = None,
) -> None:
    """Find selectors that give the last good day's values on redesigned pages."""
    from pipeline_assets.cli.repair import repair_source

    raise typer.Exit(repair_source(source, day, write))
