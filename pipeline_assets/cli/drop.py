"""`pipeline drop`."""

from datetime import date

from pipeline_assets.cli.arguments import choose_source
from pipeline_assets.cli.output import say, warn
from pipeline_assets.project.errors import UsageError
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.drop import drop_future_days


def drop_days(name: str, written_day: str) -> None:
    source = choose_source(name)
    try:
        first = date.fromisoformat(written_day)
    except ValueError:
        raise UsageError(f"`{written_day}` is not a day. Write it as YYYY-MM-DD.") from None
    with open_source(source.project, source.name):
        days = drop_future_days(source, first, warn)
    dropped = f"dropped {', '.join(map(str, days))}" if days else f"no day from {first} on"
    say(f"{source.name}: {dropped}.")
