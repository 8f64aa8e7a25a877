"""Reads pages back from the archive's segments."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import zstandard
from isal import isal_zlib

from pipeline_assets.archive import dictionaries, warc
from pipeline_assets.archive.pages import Entry
from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.damage import report
from pipeline_assets.storage.store import file_sizes, forget_downloads, read_part


def read_body(archive: Path, entry: Entry) -> bytes:
    return warc.response_body(read_record(archive, entry))


def read_record(archive: Path, entry: Entry) -> bytes:
    try:
        stored = read_part(f"{archive}/{entry.segment}", entry.offset, entry.length)
        # Format 1 has a gzip member for each record.
        if entry.segment.endswith(".gz"):
            return isal_zlib.decompress(stored, wbits=31)
        return _decompressor(archive, entry.dictionary).decompress(stored)
    except (FileNotFoundError, zstandard.ZstdError, isal_zlib.error, MemoryError):  # type: ignore[misc]
        raise _damaged(archive / entry.segment, f"holds {entry.url}") from None


def still_stored(archive: Path, entries: Mapping[str, Entry]) -> dict[str, Entry]:
    """Less those whose segment or dictionary is missing or cut short. Only sizes are looked at."""
    short = _short_files(archive, entries)
    for name in sorted(short):
        is_copy = name.startswith(dictionaries.FOLDER)
        report(Damaged(archive / name, dictionaries.FIX) if is_copy else Damaged(archive / name))
    references = {entry.dictionary for entry in entries.values()} - {""} if short else set()
    short |= {r for r in references if not short.isdisjoint(dictionaries.copies_of(r))}
    return {
        key: entry
        for key, entry in entries.items()
        if entry.segment not in short and entry.dictionary not in short
    }


def check_sizes(archive: Path, entries: Mapping[str, Entry]) -> None:
    """Raises Damaged if a segment, or both copies of a dictionary, are missing or cut short."""
    short = _short_files(archive, entries)
    for entry in entries.values() if short else ():
        if entry.segment in short:
            raise _damaged(archive / entry.segment, f"holds {entry.url}")
        if entry.dictionary and short.issuperset(
            copies := dictionaries.copies_of(entry.dictionary)
        ):
            raise _damaged(archive / copies[0], "other pages need")


def _short_files(archive: Path, entries: Mapping[str, Entry]) -> set[str]:
    needs: dict[str, int] = {}
    for entry in entries.values():
        needs[entry.segment] = max(needs.get(entry.segment, 0), entry.offset + entry.length)
    references = {entry.dictionary for entry in entries.values()} - {""}
    for reference in references:
        for copy in dictionaries.copies_of(reference):
            needs[copy] = max(needs.get(copy, 0), sum(map(int, reference.split(":")[1:])))
    needs.pop("", None)
    sizes: dict[Path, int] = {}
    for folder in {(archive / name).parent for name in needs}:
        sizes |= file_sizes(folder)
    return {name for name, size in needs.items() if sizes.get(archive / name, 0) < size}


def forget_copies() -> None:
    """For a reader that must see what is stored now."""
    _decompressor.cache_clear()
    forget_downloads()


@lru_cache(maxsize=32)
def _decompressor(archive: Path, reference: str) -> zstandard.ZstdDecompressor:
    if not reference:
        return zstandard.ZstdDecompressor()
    if not (content := dictionaries.read_dictionary(archive, reference)):
        raise _damaged(archive / dictionaries.copies_of(reference)[0], "other pages need")
    return zstandard.ZstdDecompressor(dictionaries.as_zstd(content))


def _damaged(path: Path, role: str) -> Damaged:
    fix = "Restore it from a backup. For today, `pipeline run --full` fetches every page anew."
    return Damaged(path, fix, role)
