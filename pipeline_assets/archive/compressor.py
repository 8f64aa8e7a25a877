"""Compresses a segment's records, each against the dictionary that suits it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import zstandard

from pipeline_assets.archive import dictionaries, warc
from pipeline_assets.archive.crawls import Crawl

# After this, pages start a new dictionary: sites drift, and an old one cannot be pruned.
_LIFETIME_DAYS = 30
# Small pages join a new dictionary until it has this many bytes.
_WANTED_SIZE = 100_000
# A record that compresses to more than both has little in common with its dictionary.
_POOR_BYTES, _POOR_SHARE = 8000, 0.05
# Without a dictionary, a record this small costs no more than the reference to one.
_MIN_RECORD_BYTES = 2000

Compress = Callable[[bytes], bytes]


class Page(NamedTuple):
    record: bytes
    # Pages of one group share a template: they have the same host and level.
    group: str
    # The dictionary of this URL's copy in the crawl before.
    earlier: str


class _Prepared(NamedTuple):
    compress: Compress
    first_url: bytes


class Compressor:
    """One process's dictionaries for one crawl."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._by_group: dict[str, str] = {}
        self._prepared = lru_cache(maxsize=8)(self._prepare)
        self.new_references: list[str] = []

    def compress(self, pages: Sequence[Page]) -> list[tuple[bytes, str]]:
        """Each page's frame and its dictionary's reference. New dictionaries are stored first."""
        results: dict[int, tuple[bytes, str]] = {}
        # The pages for each new dictionary: under their group, or a page alone under its number.
        waiting: defaultdict[str | int, list[int]] = defaultdict(list)
        # In this order, each dictionary is prepared once.
        for n in sorted(range(len(pages)), key=lambda n: (not pages[n].earlier, *pages[n][1:])):
            page = pages[n]
            if len(page.record) < _MIN_RECORD_BYTES:
                results[n] = _PLAIN(page.record), ""
            elif not (found := next(self._candidates(page), None)):
                waiting[page.group].append(n)
            elif _needs_its_own(page, frame := found[1].compress(page.record), found[1]):
                waiting[n].append(n)
            else:
                results[n] = frame, found[0]
                self._by_group.setdefault(page.group, found[0])
        contents = [_content([pages[n].record for n in numbers]) for numbers in waiting.values()]
        references = self._store(contents)
        for numbers, content, reference in zip(waiting.values(), contents, references, strict=True):
            compress = _compressor(content)
            results |= {n: (compress(pages[n].record), reference) for n in numbers}
            self._by_group.setdefault(pages[numbers[0]].group, reference)
        return [results[n] for n in range(len(pages))]

    def _candidates(self, page: Page) -> Iterator[tuple[str, _Prepared]]:
        for reference in filter(None, (page.earlier, self._by_group.get(page.group))):
            if prepared := self._prepared(reference):
                yield reference, prepared

    def _prepare(self, reference: str) -> _Prepared | None:
        """None if it is too old, or if either copy is damaged."""
        if abs((self._crawl.day - dictionaries.made_on(reference)).days) >= _LIFETIME_DAYS:
            return None
        content, spare = (
            dictionaries.read_copy(self._crawl.archive, reference, copy)
            for copy in dictionaries.copies_of(reference)
        )
        return (
            _Prepared(_compressor(content), warc.target_of(content)) if content and spare else None
        )

    def _store(self, contents: list[bytes]) -> list[str]:
        if not contents:
            return []
        references = dictionaries.store_dictionaries(self._crawl.archive, self._crawl.day, contents)
        self.new_references += references
        return references


@lru_cache(maxsize=1)
def compressor_of(crawl: Crawl) -> Compressor:
    return Compressor(crawl)


def _needs_its_own(page: Page, frame: bytes, dictionary: _Prepared) -> bool:
    """A page that keeps changing, and is unlike its group, is best compressed against itself."""
    is_poor = len(frame) > max(_POOR_BYTES, _POOR_SHARE * len(page.record))
    return bool(page.earlier) and is_poor and dictionary.first_url != warc.target_of(page.record)


def _content(records: list[bytes]) -> bytes:
    content = b""
    for record in records:
        if len(content) < _WANTED_SIZE:
            content += record
    return content


def _compressor(content: bytes) -> Compress:
    # The fastest level's hash table is too small to find most of a large dictionary.
    bits = len(content).bit_length()
    parameters = zstandard.ZstdCompressionParameters.from_level(
        1,
        window_log=min(max(23, bits + 1), 27),
        hash_log=min(max(bits - 3, 14), 22),
        write_checksum=1,
    )
    dictionary = dictionaries.as_zstd(content)
    dictionary.precompute_compress(compression_params=parameters)
    return zstandard.ZstdCompressor(dict_data=dictionary, compression_params=parameters).compress


_PLAIN = zstandard.ZstdCompressor(1, write_checksum=True).compress
