"""Worker processes that compress and parse pages. They import neither Dagster nor Polars."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import orjson

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.records import read_body
from pipeline_assets.archive.spool import OpenSegment
from pipeline_assets.extract.urls import Masks
from pipeline_assets.frontier.page_parser import PageParser, ParsedPage, ParseJob
from pipeline_assets.frontier.parse_cache import encode_frame
from pipeline_assets.sources.spec import Spec

# Beyond this, the process that assembles the rows is the bottleneck.
_MAX_WORKERS = 16
# Pages to parse, by cache key.
Batch = dict[bytes, ParseJob]


class CacheEncoder:
    """Parses a page into the frame that the parse cache stores."""

    def __init__(self, spec: Spec, masks: Masks, archive: Path, explain: bool = False) -> None:
        self._parser = PageParser(spec, masks, explain)
        self._archive = archive

    def frame(self, key: bytes, job: ParseJob, body: bytes | None = None) -> bytes:
        if body is None:
            body = read_body(self._archive, job.entry)
        return encode_frame(key, encode_page(self._parser.read(job, body)))


def encode_page(page: ParsedPage) -> bytes:
    return orjson.dumps(page, default=_as_json)


def _as_json(value: object) -> object:
    return list(value) if isinstance(value, tuple) else str(value)


_encoder: CacheEncoder


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_WORKERS)


def start_workers(spec: Spec, masks: Masks, archive: Path) -> ProcessPoolExecutor:
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(worker_count(), context, _init_worker, (spec, masks, archive))


def parse_in_worker(batch: Batch) -> list[bytes]:
    return [_encoder.frame(key, job) for key, job in batch.items()]


def frame_in_worker(key: bytes, job: ParseJob, body: bytes) -> bytes:
    return _encoder.frame(key, job, body)


def close_in_worker(batch: Batch, crawl: Crawl, spooled: Path) -> list[bytes]:
    segment = OpenSegment.unspool(crawl, spooled)
    segment.close()
    spooled.unlink()
    return [_encoder.frame(key, job, segment.body_of(job.entry)) for key, job in batch.items()]


def _init_worker(spec: Spec, masks: Masks, archive: Path) -> None:
    global _encoder
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    exit_with_parent()
    # The crawling process gets priority, since its work cannot be spread over cores.
    os.nice(5)
    _encoder = CacheEncoder(spec, masks, archive)


def exit_with_parent() -> None:
    """A child would otherwise outlive a parent that is killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
