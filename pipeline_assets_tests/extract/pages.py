"""Reads pages by a source's rules, with no crawl."""

from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.urls import Masks
from pipeline_assets.sources.spec import Spec
from pipeline_assets.walk.reading import Job, PageReader, Reading

URL = "http://shop.test/list/"


def readings(rules: dict, pages: list[str]) -> dict[str, Reading]:
    reader = PageReader(Spec.model_validate({"start": URL, **rules}), Masks())
    job = Job(Entry(URL, "ok", "2026-01-02T03:04:05+00:00", URL), 0)
    return {page: reader.read(job, page.encode()) for page in pages}
