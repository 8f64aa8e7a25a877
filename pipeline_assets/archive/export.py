"""Writes a crawl as a self-contained `.warc.gz`, which other tools and `pipeline import` read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

from isal import igzip

from pipeline_assets.archive import warc
from pipeline_assets.archive.crawls import Crawl, Manifest, Seed
from pipeline_assets.archive.pages import TOTAL_HEADERS, Entry, Request, Response, body_digest
from pipeline_assets.archive.records import read_record
from pipeline_assets.archive.segments import timestamp
from pipeline_assets.storage.files import replacing
from pipeline_assets.storage.json_document import JsonDocument

CRAWL_URI = "metadata://pipeline-assets/crawl"


class ExportedCrawl(JsonDocument):
    """What responses cannot say. It is the file's first record."""

    day: date
    manifest: Manifest
    seeds: list[Seed]
    # The requests that got no response.
    failures: list[Entry]
    # By request, the cookie jars of the pages behind it.
    jars: dict[str, str] = {}  # noqa: RUF012 - Pydantic copies defaults


def export_crawl(crawl: Crawl, path: Path) -> int:
    """Returns the number of pages."""
    entries, manifest = crawl.entries().values(), crawl.manifest()
    failures = [entry for entry in entries if not entry.segment]
    about = ExportedCrawl(day=crawl.day, manifest=manifest, seeds=crawl.seeds(), failures=failures)
    about.jars.update({entry.key: entry.jar for entry in entries if entry.jar})
    first = warc.metadata_record(
        CRAWL_URI, timestamp(manifest.started_at), about.model_dump_json().encode()
    )
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(igzip.compress(first, 1, mtime=0))
        for entry in (entry for entry in entries if entry.segment):
            file.writelines(igzip.compress(r, 1, mtime=0) for r in _records(crawl, entry))
    return len(entries) - len(failures)


def _records(crawl: Crawl, entry: Entry) -> Iterator[bytes]:
    request = Request.from_key(entry.key)
    if entry.jar or entry.key != Request(*request[:3]).key:
        yield warc.response_record(_response(crawl, entry), entry, with_key=True)
        return
    if request.body_type:
        yield warc.post_record(request, entry.fetched_at)
    if request.url != entry.url:
        # The archive keeps where a chain of redirects ended, not its hops.
        redirect = Response(request.url, 302, [("location", entry.url)], b"")
        yield warc.response_record(redirect, replace(entry, digest=body_digest(b"")))
    yield warc.response_record(_response(crawl, entry), entry)


def _response(crawl: Crawl, entry: Entry) -> Response:
    """An unchanged body's record is an earlier day's, so the entry outranks its head."""
    stored = warc.response_in(read_record(crawl.archive, entry), entry.url)
    current = {"content-type": entry.content_type} | (entry.headers or {})
    if next_page := current.get("link"):
        current["link"] = f'<{next_page}>; rel="next"'
    kept = [(n, v) for n, v in stored.headers if n not in {*current, "link", *TOTAL_HEADERS}]
    if entry.outcome != "ok":
        status = int(entry.reason.removeprefix("answered "))
    else:
        status = stored.status if stored.status < 300 else 200
    return stored._replace(status=status, headers=kept + [(n, v) for n, v in current.items() if v])
