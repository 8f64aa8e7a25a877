"""A segment that is still in memory, and the spool file that hands it to another process."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path
from typing import Self

import orjson
from isal import isal_zlib

from pipeline_assets.archive import warc
from pipeline_assets.archive.compressor import Page, compressor_of
from pipeline_assets.archive.crawls import Crawl, json_lines
from pipeline_assets.archive.pages import Entry
from pipeline_assets.storage.store import keep


@dataclass
class OpenSegment:
    crawl: Crawl
    name: str
    entries: list[Entry] = field(default_factory=list)
    # Plain WARC records. For each, the position of its entry and its `compressor.Page.group`.
    records: list[bytes] = field(default_factory=list)
    owners: list[tuple[int, str]] = field(default_factory=list)

    @property
    def index_file(self) -> Path:
        return self.crawl.folder / f"{self.name}.index.jsonl.zst"

    def close(self) -> None:
        """Compresses and stores the records, and tells each entry where its record is."""
        entries = [self.entries[index] for index, _ in self.owners]
        pages = [
            Page(record, group, entry.dictionary)
            for record, (_, group), entry in zip(self.records, self.owners, entries, strict=True)
        ]
        compressed = compressor_of(self.crawl).compress(pages)
        file_name, offset = f"{self.name}.warc.zst", 0
        segment = f"{self.crawl.name}/{file_name}"
        for entry, (frame, dictionary) in zip(entries, compressed, strict=True):
            entry.segment, entry.offset, entry.length = segment, offset, len(frame)
            entry.dictionary = dictionary
            offset += len(frame)
        if compressed:
            keep(self.crawl.folder / file_name, b"".join(frame for frame, _ in compressed))
        # The index goes last: a segment without one is not part of the crawl.
        keep(self.index_file, json_lines(self.entries))

    def body_of(self, entry: Entry) -> bytes | None:
        """None for a page that is in an earlier segment."""
        record = self._by_digest.get(entry.digest)
        return record and warc.response_body(record)

    @cached_property
    def _by_digest(self) -> dict[str, bytes]:
        digests = (self.entries[index].digest for index, _ in self.owners)
        return dict(zip(digests, self.records, strict=True))

    def spool(self, folder: Path) -> Path:
        """Writes it without fsync, which survives a kill. A checksum detects a power cut."""
        lengths = [*map(len, self.records)]
        head = orjson.dumps((self.entries, self.owners, lengths, self._checksum()))
        path = folder / f"{self.crawl.id} {self.name}"
        with path.open("wb") as file:
            file.writelines((head, b"\n", *self.records))
        return path

    @classmethod
    def unspool(cls, crawl: Crawl, path: Path) -> Self:
        """Raises ValueError for a file that is damaged, or is another crawl's."""
        crawl_id, name = path.name.split()
        with path.open("rb") as file:
            entries, owners, lengths, checksum = orjson.loads(file.readline())
            records = [*map(file.read, lengths)]
        segment = cls(crawl, name, [Entry(**entry) for entry in entries], records, owners)
        if (crawl_id, checksum) != (crawl.id, segment._checksum()):
            raise ValueError(f"{path} is not a whole segment of this crawl")
        return segment

    def _checksum(self) -> int:
        return reduce(lambda so_far, record: isal_zlib.crc32(record, so_far), self.records, 0)
