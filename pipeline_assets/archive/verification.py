"""Reads a whole archive back, for `pipeline verify`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from pipeline_assets.archive import dictionaries
from pipeline_assets.archive.crawls import (
    STUB,
    Crawl,
    day_folders,
    read_index,
    unpruned_crawls_on,
)
from pipeline_assets.archive.pages import Entry, body_digest
from pipeline_assets.archive.pruned_crawls import Stub
from pipeline_assets.archive.records import forget_copies, read_body
from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.damage import Finding
from pipeline_assets.storage.store import file_sizes, keep, read_part

# A record's segment and offset.
_Place = tuple[str, int]


class ArchiveVerifier:
    """Holds one index, and the places of two crawls' pages, at a time."""

    def __init__(self, archive: Path) -> None:
        self.pages = 0
        self._archive = archive
        self._dictionaries: set[str] = set()
        self._dictionary_sizes = file_sizes(archive / dictionaries.FOLDER)
        # Most pages are the previous crawl's, and need not be read twice.
        self._read_before: set[_Place] = set()
        self._read_now: set[_Place] = set()

    def findings(self) -> Iterator[Finding]:
        """A file may be named more than once."""
        forget_copies()
        for day in day_folders(self._archive):
            for stub in sorted((self._archive / str(day)).glob(f"[0-9]*/{STUB}")):
                yield from _found_by(partial(Stub.read, stub))
            for crawl in unpruned_crawls_on(self._archive, day):
                yield from self._crawl(crawl)

    def _crawl(self, crawl: Crawl) -> Iterator[Finding]:
        yield from (found := _found_by(crawl.manifest))
        if found and found[0].damage.path.name == STUB:
            return
        yield from _found_by(crawl.seeds) + _found_by(crawl.check_indexes)
        self._read_before, self._read_now = self._read_now, set()
        for index in crawl.index_files():
            try:
                entries = [entry for entry in read_index(index) if entry.segment]
            except Damaged as damage:
                yield Finding(damage)
                continue
            for entry in entries:
                yield from self._dictionary(entry.dictionary)
                yield from _found_by(partial(self._check_page, entry))

    def _check_page(self, entry: Entry) -> None:
        self._read_now.add(place := (entry.segment, entry.offset))
        if place in self._read_before:
            return
        self.pages += 1
        try:
            is_same = body_digest(read_body(self._archive, entry)) == entry.digest
        except (ValueError, IndexError):
            is_same = False
        if not is_same:
            raise Damaged(self._archive / entry.segment, role=f"holds {entry.url}")

    def _dictionary(self, reference: str) -> Iterator[Finding]:
        names = dictionaries.copies_of(reference)
        if not reference or names[0] in self._dictionaries:
            return
        self._dictionaries.add(names[0])
        contents = {self._archive / name: self._whole_copy(name) for name in names}
        whole = next(filter(None, contents.values()), None)
        for path in (path for path, content in contents.items() if content is None):
            if whole:
                keep(path, whole)
                forget_copies()
            yield Finding(Damaged(path), "It was restored from its other copy." * bool(whole))

    def _whole_copy(self, name: str) -> bytes | None:
        path = self._archive / name
        if not (size := self._dictionary_sizes.get(path)):
            return None
        content = read_part(str(path), 0, size)
        return content if f"-{dictionaries.file_digest(content)}." in name else None


def _found_by(check: Callable[[], object]) -> list[Finding]:
    try:
        check()
    except Damaged as damage:
        return [Finding(Damaged(damage.path, role=damage.role))]
    return []
