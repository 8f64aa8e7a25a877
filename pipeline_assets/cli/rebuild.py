"""`pipeline rebuild`."""

from pipeline_assets.cli.arguments import choose_source
from pipeline_assets.cli.output import progress_bar, say, warn
from pipeline_assets.cli.run import report_day
from pipeline_assets.project.formatting import counted
from pipeline_assets.project.progress import no_progress
from pipeline_assets.storage.sync import open_source
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets.warehouse.rebuild import rebuild


def rebuild_source(name: str, drop_blocked: bool) -> None:
    source = choose_source(name)
    with open_source(source.project, source.name), progress_bar(source.name) as progress:
        rebuilt = rebuild(source, plain_connect, warn, progress, drop_blocked)
    for status in rebuilt.statuses:
        report_day(source, status)
    if kept := rebuilt.kept:
        say(
            f"Kept as they were, since they need pages that the archive lacks: "
            f"{counted(len(kept), 'day')}, "
            f"from {kept[0]} to {kept[-1]}."
        )
    if rebuilt.dropped:
        say(f"Dropped from the table: {', '.join(map(str, rebuilt.dropped))}")
    loaded = sum(status.loadable is not None for status in rebuilt.statuses) + len(kept)
    say(f"Rebuilt {source.name}: the table has {counted(loaded, 'day')}.")
    if source.spec.deliver:
        from pipeline_assets.defs.launching import deliver
        from pipeline_assets.defs.resources import Observer

        observer = Observer(warn, no_progress, holds_lock=True)
        with open_source(source.project, source.name):
            deliver(source, observer)
        if observer.error:
            raise observer.error
