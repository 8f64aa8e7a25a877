"""Reads pages by a source's rules, with no crawl."""

from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.page_parser import PageParser, ParsedPage, ParseJob
from pipeline_assets.sources.spec import Spec

URL = "http://shop.test/list/"


def parse_pages(rules: dict, pages: list[str]) -> dict[str, ParsedPage]:
    reader = PageParser(Spec.model_validate({"start": URL, **rules}), Masks())
    job = ParseJob(Entry(URL, "ok", "2026-01-02T03:04:05+00:00", URL), 0)
    return {page: reader.read(job, page.encode()) for page in pages}
