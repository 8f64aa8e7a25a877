"""A crawl and what the archive then holds, without Dagster or the warehouse."""

from pipeline_assets.archive.segments import read_body
from pipeline_assets.crawl.session import crawl_day
from pipeline_assets.frontier.parse_pool import ParsePool


def crawl(folder):
    source = folder.source()
    with ParsePool(source) as parse_pool:
        return crawl_day(source, source.today(), parse_pool)


def by_path(crawled):
    """Each page's text, or why it has none."""
    return {
        "/" + key.split("/", 3)[3]: entry.reason
        or read_body(crawled.archive, entry).decode(errors="replace")
        for key, entry in crawled.entries().items()
    }
