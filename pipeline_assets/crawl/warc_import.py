"""Imports a WARC as one crawl, under the day when it was fetched."""

import base64
import hashlib
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

from pipeline_assets.archive.compressor import compressor_of
from pipeline_assets.archive.crawls import Crawl, crawl_id, crawls_backwards, crawls_on
from pipeline_assets.archive.dictionaries import FOLDER, copies_of
from pipeline_assets.archive.pages import Entry, Request
from pipeline_assets.archive.records import read_body, still_stored
from pipeline_assets.archive.redaction import redact
from pipeline_assets.archive.segments import SegmentWriter, timestamp
from pipeline_assets.archive.warc_reader import Capture, exported_crawl, read_captures
from pipeline_assets.crawl.client import MAX_REDIRECTS
from pipeline_assets.crawl.crawler import outcome_of
from pipeline_assets.crawl.credentials import secrets_of
from pipeline_assets.crawl.plan import new_manifest
from pipeline_assets.frontier.seeds import canonical_request, masks_of, request_of, resolve_seeds
from pipeline_assets.frontier.watermarks import watermark_for
from pipeline_assets.page_identity.responses import redirect_target, response_fault
from pipeline_assets.project.errors import UsageError
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.storage.store import discard


def import_warc(source: Source, path: Path) -> tuple[Crawl, bool]:
    """The crawl that holds the file's pages, and whether it is new."""
    captures = read_captures(path)
    if (first := next(captures, None)) is None:
        raise UsageError(f"{path} holds no web pages. Import a WARC with response records.")
    exported = exported_crawl(path)
    day = exported.day if exported else source.day_of(first.fetched_at)
    if day > source.today():
        raise UsageError(f"{path} was fetched on {day}, which is in the future. Check the clock.")
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    archive = source.project.archive(source.name)
    for crawl in crawls_on(archive, day):
        if crawl.manifest().import_digest == digest:
            return crawl, False

    started_at = exported.manifest.started_at if exported else first.fetched_at
    # Also without a manifest: a pruned crawl's folder holds pages that later days share.
    while (archive / str(day) / crawl_id(started_at)).exists():
        started_at += timedelta(microseconds=1)
    crawl = Crawl(archive / str(day) / crawl_id(started_at))
    seeds = (
        exported.seeds if exported else resolve_seeds(source, day, watermark_for(source.spec, None))
    )
    try:
        importer = _Importer(source, crawl, day, exported.jars if exported else {})
        for capture in chain([first], captures):
            importer.add(capture)
        entries = importer.finish(exported.failures if exported else [])
        masks = masks_of(source)
        starts = [request_of(seed, masks, source.spec.first_page) for seed in seeds]
        if not any(request.key in entries for request in starts):
            raise UsageError(
                f"{path} lacks the source's start, {starts[0].url}, so nothing was imported. "
                f"Its first page is {next(iter(entries), 'unreadable')}. Make `start` name a page "
                "that the file has."
            )
        crawl.write_seeds(seeds)
        details = {"imported_from": path.name, "import_digest": digest, "pages": len(entries)}
        manifest = new_manifest(source, started_at, seeds).model_copy(update={"state": "finished"})
        if exported:
            manifest = exported.manifest.model_copy(update={"started_at": started_at})
        # The manifest goes last: without one, the folder is not a crawl.
        crawl.write_manifest(manifest.model_copy(update=details))
    except BaseException:
        shutil.rmtree(crawl.folder, ignore_errors=True)
        unused = {archive / c for r in compressor_of(crawl).new_references for c in copies_of(r)}
        discard(*unused)
        compressor_of.cache_clear()
        for folder in (crawl.folder.parent, archive / FOLDER):
            with suppress(OSError):
                folder.rmdir()
        raise
    return crawl, True


class _Importer:
    def __init__(self, source: Source, crawl: Crawl, day: date, jars: dict[str, str]) -> None:
        self._jars = jars
        self._fetch = source.spec.fetch
        self._header_names = source.spec.header_names
        self._is_expected = any(level.expect for level in source.spec.levels)
        self._masks = masks_of(source)
        self._secrets = secrets_of(source)
        self._archive = crawl.archive
        self._writer = SegmentWriter(crawl)
        self._entries: dict[str, Entry] = {}
        self._by_payload: dict[str, Entry] = {}
        self._redirects: dict[Request, str] = {}
        previous = next(crawls_backwards(crawl.archive, day), None)
        self._earlier: dict[str, Entry] = {}
        with tolerating_damage():
            self._earlier = still_stored(crawl.archive, previous.entries()) if previous else {}

    def add(self, capture: Capture) -> None:
        url = self._address(capture.response.url, capture.response.url)
        if url is None:
            return
        request = canonical_request(url, self._secrets.conceal(capture.posted), capture.posted_type)
        request = Request.from_key(capture.key) if capture.key else request
        response = redact(capture.response, url, self._secrets)
        known = self._entries.get(request.key)
        fault = capture.damage or response_fault(response, self._fetch.max_age, self._is_expected)
        if location := redirect_target(response):
            if target := self._address(url, location):
                self._redirects[request] = target
        elif capture.is_revisit:
            if original := self._original(request, capture):
                if not original.segment:
                    self._writer.flush()
                revisited = replace(original, key=request.key, url=url)
                entry = self._writer.add_unchanged(revisited, timestamp(capture.fetched_at), "")
                self._entries[request.key] = entry
        elif known is None or known.outcome != "ok" or response.status == 200:
            self._entries[request.key] = self._by_payload[capture.payload_digest] = (
                self._writer.add_failure(request, fault, capture.fetched_at)
                if fault
                else self._writer.add_response(
                    request,
                    response,
                    outcome_of(response.status, self._fetch),
                    timestamp(capture.fetched_at),
                    earlier=self._earlier.get(request.key),
                    header_names=self._header_names,
                    # The file does not say which level a page is of. Its path's depth often does.
                    level=url.count("/"),
                )
            )
            self._entries[request.key].jar = self._jars.get(request.key)
        self._writer.flush_if_due()

    def finish(self, failures: list[Entry]) -> dict[str, Entry]:
        for failure in failures:
            self._entries[failure.key] = self._writer.add_unchanged(failure, None, "")
        if self._redirects:
            self._writer.flush()
        for request, target in self._redirects.items():
            for _ in range(MAX_REDIRECTS):
                if target not in self._entries:
                    target = self._redirects.get(Request(target), target)
            if target in self._entries and request.key not in self._entries:
                redirected = replace(self._entries[target], key=request.key)
                self._entries[request.key] = self._writer.add_unchanged(redirected, None, "")
        self._writer.flush()
        return self._entries

    def _address(self, base: str, link: str) -> str | None:
        url = self._masks.page(base, link)
        return url and self._secrets.conceal_url(url)

    def _original(self, request: Request, capture: Capture) -> Entry | None:
        """The copy that a revisit refers to: in this file, or in the crawl before."""
        if capture.payload_digest and capture.payload_digest in self._by_payload:
            return self._by_payload[capture.payload_digest]
        earlier = self._earlier.get(request.key)
        if earlier is None or earlier.outcome != "ok":
            return None
        if capture.response.status == 304 or capture.payload_digest == earlier.digest:
            return earlier
        sha1 = hashlib.sha1(read_body(self._archive, earlier)).digest()
        is_same = capture.payload_digest == f"sha1:{base64.b32encode(sha1).decode()}"
        return earlier if is_same else None
