"""`pipeline export`."""

from pathlib import Path

from pipeline_assets.archive.export import export_crawl
from pipeline_assets.cli.arguments import choose_day, choose_source
from pipeline_assets.cli.output import say, warn
from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.storage.sync import open_source


def export_day(name: str, written_day: str, output: Path) -> None:
    source = choose_source(name)
    day, ledger = choose_day(source, written_day), Ledger.of(source)
    if not output.name.lower().endswith(".warc.gz"):
        raise UsageError(
            f"An export is a gzipped WARC. Name it {output.name.split('.')[0]}.warc.gz."
        )
    if output.resolve().is_relative_to(source.project.data.resolve() / "archive"):
        raise UsageError(f"{output} is inside the archive. Choose another folder.")
    with open_source(source.project, source.name, warn):
        crawls, receipt = ledger.needed_crawls(day), ledger.receipt(day)
        crawl = next((c for c in crawls if receipt and c.id == receipt.crawl), crawls[-1])
        pages = export_crawl(crawl, output)
    say(f"Wrote {counted(pages, 'page')} of the crawl {crawl.name} to {output}.")
