"""A crawl and what the archive then holds, without Dagster or the warehouse."""

import gzip
from contextlib import suppress
from operator import itemgetter

import zstandard

from pipeline_assets.archive.dictionaries import as_zstd
from pipeline_assets.archive.records import read_body
from pipeline_assets.crawl.session import crawl_day
from pipeline_assets.frontier.parse_pool import ParsePool
from pipeline_assets.parse.replay import Replay
from pipeline_assets.project.progress import no_progress
from pipeline_assets_tests.support import offline
from pipeline_assets_tests.support.folder import days_ago


def crawl(folder):
    source = folder.source()
    with ParsePool(source) as parse_pool:
        return crawl_day(source, source.today(), parse_pool)


def replayed(folder, crawled):
    """The crawl's rows, before duplicates are merged, and its failed pages with their reasons."""
    source = folder.source()
    with ParsePool(source) as parse_pool:
        replay = Replay(source.spec, crawled, parse_pool, no_progress)
        return list(replay.rows()), dict(replay.log.failures())


def scraped(folder, source, *names):
    """Crawls a source in which no page may fail. Gives those fields of each row, sorted."""
    folder.add_source(source)
    rows, failures = replayed(folder, crawl(folder))
    assert not failures
    return sorted(map(itemgetter(*names), rows))


def run_day(folder, ago=0):
    """Fetches, checks and loads without Dagster, as if on that day, and returns the verdict."""
    with ParsePool(source := folder.source()) as parse_pool:
        crawl_day(source, day := days_ago(ago), parse_pool)
    (verdict,) = offline.check(folder, day)
    offline.load(folder, day)
    return verdict


def by_path(crawled):
    """Each page's text, or why it has none."""
    return {
        "/" + key.split("/", 3)[3]: entry.reason
        or read_body(crawled.archive, entry).decode(errors="replace")
        for key, entry in crawled.entries().items()
    }


def unpacked(name, content, dictionaries):
    """A stored file's content, so that a test can look for what must not be in it."""
    if not name.endswith(".zst"):
        return gzip.decompress(content) if name.endswith(".gz") else content
    frames = []
    while content:
        for dictionary in (b"", *dictionaries):
            zstd = zstandard.ZstdDecompressor(as_zstd(dictionary) if dictionary else None)
            with suppress(zstandard.ZstdError):
                frames.append((stream := zstd.decompressobj()).decompress(content))
                break
        else:
            raise AssertionError(f"{name} cannot be read")
        content = stream.unused_data
    return frames


def everything_in(files):
    """From stored names and contents."""
    packs = (unpacked(name, content, []) for name, content in files.items() if ".dict." in name)
    dictionaries = [dictionary for pack in packs for dictionary in pack]
    for name, content in files.items():
        found = unpacked(name, content, dictionaries)
        yield name, b"".join(found) if isinstance(found, list) else found


def everything_stored(folder):
    paths = (path for path in folder.project.data.rglob("*") if path.is_file())
    return everything_in({str(path): path.read_bytes() for path in paths})
