"""A disk cache of parsed pages, so that an unchanged page is not parsed again."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from pipeline_assets.project.errors import Damaged
from pipeline_assets.storage.damage import report
from pipeline_assets.storage.files import replacing

_KEY_SIZE = 16
_HEAD_SIZE = _KEY_SIZE + 8


def encode_frame(key: bytes, content: bytes) -> bytes:
    return b"".join((key, len(content).to_bytes(4), zlib.crc32(content).to_bytes(4), content))


class ParseCache:
    """An append-only file of framed values. A damaged value is a cache miss."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._file = path.open("a+b", buffering=0)
        # Offset and length in one number, which halves the memory per page.
        self._index: dict[bytes, int] = {}
        self._used: set[bytes] = set()
        self._size = 0
        self._read_index()

    def __contains__(self, key: bytes) -> bool:
        return key in self._index

    def get(self, key: bytes) -> bytes | None:
        if key not in self._index:
            return None
        self._used.add(key)
        frame = self._frame(key)
        checksum, content = frame[_KEY_SIZE + 4 : _HEAD_SIZE], frame[_HEAD_SIZE:]
        return content if checksum == zlib.crc32(content).to_bytes(4) else None

    def add(self, frames: Iterable[bytes]) -> None:
        batch = list(frames)
        self._write(b"".join(batch))
        for frame in batch:
            self._add_to_index(frame[:_KEY_SIZE], len(frame))

    def add_file(self, content: bytes) -> None:
        """Appends the frames of another cache's file."""
        self._write(content)
        self._read_index()

    def close(self, keep_only_used: bool = False) -> None:
        with self._file:
            used_size = sum(self._index[key] & 0xFFFFFFFF for key in self._used)
            if keep_only_used and 0 < used_size < self._size / 2:
                with replacing(self._path) as scratch, scratch.open("wb") as kept:
                    keys = sorted(self._used, key=self._index.__getitem__)
                    kept.writelines(map(self._frame, keys))

    def _write(self, content: bytes) -> None:
        rest = memoryview(content)
        while rest:
            rest = rest[self._file.write(rest) :]

    def _frame(self, key: bytes) -> bytes:
        offset, length = divmod(self._index[key], 2**32)
        return os.pread(self._file.fileno(), length, offset)

    def _add_to_index(self, key: bytes, length: int) -> None:
        self._index[key] = self._size << 32 | length
        self._size += length

    def _read_index(self) -> None:
        end = self._path.stat().st_size
        with self._path.open("rb") as frames:
            frames.seek(self._size)
            while len(head := frames.read(_HEAD_SIZE)) == _HEAD_SIZE:
                length = _HEAD_SIZE + int.from_bytes(head[_KEY_SIZE : _KEY_SIZE + 4])
                if self._size + length > end:
                    break
                self._add_to_index(head[:_KEY_SIZE], length)
                frames.seek(self._size)
        if self._size < end:
            report(Damaged(self._path, "The pages that it has lost are parsed again."))
        self._file.truncate(self._size)
