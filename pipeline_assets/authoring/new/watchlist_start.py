"""Drafts a source from one of the user's own tables, whose `url` column lists product pages."""

from dataclasses import replace
from pathlib import Path

from pipeline_assets.authoring.new.column_names import column_name
from pipeline_assets.authoring.new.draft import Draft, DraftLevel
from pipeline_assets.authoring.new.page_fetcher import PageFetcher
from pipeline_assets.authoring.new.product_pages import product_level, subject_level
from pipeline_assets.authoring.new.record_fields import NamedColumn, add_named_fields
from pipeline_assets.authoring.repair.archived_pages import sample_evenly
from pipeline_assets.extract.tables.records import Record
from pipeline_assets.project.errors import PipelineError

_PAGES_READ = 4


def from_watchlist(path: Path, rows: list[tuple[str, Record]], fetcher: PageFetcher) -> Draft:
    """`path` is as the source will name it."""
    urls = list(dict.fromkeys(url for url, _ in rows))
    sample = sample_evenly(urls, _PAGES_READ)
    for url in sample:
        fetcher.allow(url)
    if not (pages := fetcher.pages_in_their_locale(sample)):
        raise PipelineError(f"The URLs in {path.name} are not web pages, so nothing was written.")
    level = subject_level(pages) or product_level(pages)
    draft = Draft("a watchlist of pages", {"file": path.as_posix()}, [level])
    if len(set(map(fetcher.masks.host, urls))) > 1:
        fetcher.locale = None
        draft.comments["price"] = "a shop's `locale` and `currency` go under `sites`"
    listed = DraftLevel([replace(pages[0], columns=record) for _, record in rows])
    names = (name for name in rows[0][1] if name and name != "url")
    columns = (NamedColumn(n, {"column": n}, [r[n] for _, r in rows if r.get(n)]) for n in names)
    add_named_fields(listed, (column for column in columns if column.values))
    own = {
        column_name(f"our_{name}" if name in level.fields else name, level.fields): written
        for name, written in listed.fields.items()
    }
    level.fields = own | level.fields
    if len(urls) < len(rows):
        draft.key = ["_url", *_telling_field(own, rows)]
    return draft


def _telling_field(fields: dict[str, dict[str, str]], rows: list[tuple[str, Record]]) -> list[str]:
    """The first that tells the rows of one URL apart."""
    for name, written in fields.items():
        keys = {(url, cell) for url, record in rows if (cell := record.get(written["column"]))}
        if len(keys) == len(rows):
            return [name]
    return []
