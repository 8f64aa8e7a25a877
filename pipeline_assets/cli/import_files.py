"""`pipeline import`."""

from pathlib import Path

from pipeline_assets.cli.arguments import choose_source
from pipeline_assets.cli.output import say, warn
from pipeline_assets.crawl.warc_import import import_warc
from pipeline_assets.project.errors import UsageError
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.sync import open_source


def import_files(name: str, files: list[Path]) -> int:
    source = choose_source(name)
    days, exit_code = [], 0
    with open_source(source.project, source.name):
        for path in files:
            try:
                crawl, is_new = import_warc(source, path)
            except UsageError as error:
                warn(str(error))
                exit_code = error.exit_code
                continue
            days.append(crawl.day)
            filed = "filed" if is_new else "were already filed"
            say(f"{path}: {crawl.manifest().pages:,} pages {filed} under {crawl.day}.")
    if not days:
        return exit_code
    say(f"To load them: pipeline run {source.name} --from {min(days)} --to {max(days)}")
    ledger = Ledger.of(source)
    if any(day > min(days) and ledger.receipt(day) for day in ledger.archived_days()):
        say(f"To also judge the later days against them: pipeline rebuild {source.name}")
    return exit_code
