"""Reads pages by a source's rules, with no crawl."""

from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.page_parser import PageParser, ParsedPage, ParseJob
from pipeline_assets.sources.spec import Spec

URL = "http://shop.test/list/"


def parse_pages(rules: dict, pages: list[str | bytes]) -> dict[str | bytes, ParsedPage]:
    reader = PageParser(Spec.model_validate({"start": URL, **rules}), Masks())
    job = ParseJob(Entry(URL, "ok", "2026-01-02T03:04:05+00:00", URL), 0)
    return {
        page: reader.read(job, page.encode() if isinstance(page, str) else page) for page in pages
    }


def parse_page(page: str | bytes, fields: dict, **rules) -> ParsedPage:
    return parse_pages({"fields": fields, "key": next(iter(fields)), **rules}, [page])[page]


def values_in(page: str | bytes, fields: dict, **rules) -> list[tuple]:
    """Each row's values, of a page that has no fault."""
    parsed = parse_page(page, fields, **rules)
    assert (parsed.failure, [row["_faults"] for row in parsed.rows if "_faults" in row]) == ("", [])
    return [tuple(row[name] for name in fields) for row in parsed.rows]
