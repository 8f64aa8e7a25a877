"""The parse cache on its way between machines, through the store.

An entry's key covers the source's rules and the code that made it, so one from a worker with other
files is never asked for.
"""

import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pipeline_assets.frontier.parse_cache import ParseCache
from pipeline_assets.frontier.parse_pool import ParsePool, parse_cache_file
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.bucket import Bucket
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.store import bucket_at


def publish_cache(source: Source) -> None:
    """At home, before a crawl, which then need not parse its unchanged pages."""
    with suppress(FileNotFoundError), parse_cache_file(source).open("rb") as cache:
        _bucket(source).write(f"work/known/{source.name}", cache)


@contextmanager
def shared_parse_pool(source: Source, *, with_published: bool = False) -> Iterator[ParsePool]:
    """On a worker: a pool whose new entries are left in the store."""
    bucket, path = _bucket(source), parse_cache_file(source)
    with suppress(FileNotFoundError):
        if with_published:
            write_atomically(path, bucket.read(f"work/known/{source.name}"))
    with ParsePool(source) as parse_pool:
        known_size = path.stat().st_size
        yield parse_pool
        parse_pool.finish()
    with path.open("rb") as entries:
        entries.seek(known_size)
        if new := entries.read():
            bucket.write(f"work/readings/{source.name}/{uuid.uuid4()}", new)


def collect_parsed(source: Source) -> None:
    """At home: takes in what the workers have left."""
    bucket = _bucket(source)
    if names := bucket.files(f"work/readings/{source.name}"):
        with closing(ParseCache(parse_cache_file(source))) as cache:
            for name in names:
                cache.add_file(bucket.read(name))
        bucket.delete(names)


def _bucket(source: Source) -> Bucket:
    return bucket_at(source.project.servers.store, source.project.root)
