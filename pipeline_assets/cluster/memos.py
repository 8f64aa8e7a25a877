"""Remembered readings on their way between machines.

A reading's key covers the rules and the code that made it, so one from a worker with other files
is never asked for.
"""

import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pipeline_assets.frontier.parse_cache import ParseCache
from pipeline_assets.frontier.parse_pool import ParsePool, parse_cache_file
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.store import bucket_at


def offer_readings(source: Source) -> None:
    """At home: what is known already, which spares a crawl its unchanged pages."""
    with suppress(FileNotFoundError), parse_cache_file(source).open("rb") as known:
        bucket_at(source.project.servers.store, source.project.root).write(
            f"work/known/{source.name}", known
        )


@contextmanager
def sharing_readings(source: Source, *, known_too: bool = False) -> Iterator[ParsePool]:
    """On a worker: readings that are then left in the store."""
    bucket, path = (
        bucket_at(source.project.servers.store, source.project.root),
        parse_cache_file(source),
    )
    with suppress(FileNotFoundError):
        if known_too:
            write_atomically(path, bucket.read(f"work/known/{source.name}"))
    with ParsePool(source) as parse_pool:
        known_size = path.stat().st_size
        yield parse_pool
        parse_pool.finish()
    with path.open("rb") as frames:
        frames.seek(known_size)
        if new := frames.read():
            bucket.write(f"work/readings/{source.name}/{uuid.uuid4()}", new)


def collect_readings(source: Source) -> None:
    """At home: takes in what the workers have left."""
    bucket = bucket_at(source.project.servers.store, source.project.root)
    if names := bucket.files(f"work/readings/{source.name}"):
        with closing(ParseCache(parse_cache_file(source))) as memo:
            for name in names:
                memo.add_file(bucket.read(name))
        bucket.delete(names)
