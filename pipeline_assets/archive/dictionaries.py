"""zstd dictionaries: a site's own pages, against which its later pages are compressed.

An entry names one as `FILE:OFFSET:LENGTH`. Many days depend on a file, so it has a spare copy.
"""

import hashlib
from collections.abc import Sequence
from datetime import date
from itertools import accumulate
from pathlib import Path

import zstandard

from pipeline_assets.storage.store import keep, read_part

FOLDER = "dictionaries"
FIX = "`pipeline verify` restores it from its other copy."
_SUFFIX, _SPARE_SUFFIX = ".dict.zst", ".spare.zst"


def store_dictionaries(archive: Path, day: date, contents: Sequence[bytes]) -> list[str]:
    """Writes them as one file, a frame each, and returns their references."""
    frames = [*map(zstandard.ZstdCompressor(write_checksum=True).compress, contents)]
    packed = b"".join(frames)
    name = f"{FOLDER}/{day}-{file_digest(packed)}{_SUFFIX}"
    for copy in copies_of(name):
        keep(archive / copy, packed)
    offsets = accumulate(map(len, frames), initial=0)
    return [f"{name}:{at}:{len(frame)}" for frame, at in zip(frames, offsets, strict=False)]


def file_digest(packed: bytes) -> str:
    """It is part of the file's name."""
    return hashlib.sha256(packed).hexdigest()[:16]


def copies_of(reference: str) -> tuple[str, str]:
    """The two files that hold it, as paths within the archive."""
    name = reference.partition(":")[0]
    return name, name.removesuffix(_SUFFIX) + _SPARE_SUFFIX


def made_on(reference: str) -> date:
    return date.fromisoformat(reference.removeprefix(f"{FOLDER}/")[:10])


def read_copy(archive: Path, reference: str, copy: str) -> bytes | None:
    """None if that copy is missing or damaged."""
    offset, length = map(int, reference.split(":")[1:])
    try:
        return zstandard.decompress(read_part(f"{archive}/{copy}", offset, length))
    except (FileNotFoundError, zstandard.ZstdError, MemoryError):
        return None


def read_dictionary(archive: Path, reference: str) -> bytes | None:
    """From the first copy that is whole."""
    copies = (read_copy(archive, reference, copy) for copy in copies_of(reference))
    return next(filter(None, copies), None)


def as_zstd(content: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(content, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
