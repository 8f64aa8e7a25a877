"""A crawl and what the archive then holds, without Dagster or the warehouse."""

import gzip
from contextlib import suppress

import zstandard

from pipeline_assets.archive.dictionaries import as_zstd
from pipeline_assets.archive.records import read_body
from pipeline_assets.crawl.session import crawl_day
from pipeline_assets.frontier.parse_pool import ParsePool


def crawl(folder):
    source = folder.source()
    with ParsePool(source) as parse_pool:
        return crawl_day(source, source.today(), parse_pool)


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
