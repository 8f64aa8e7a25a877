"""Whether a stored file is whole, as far as its own format can tell."""

import os
from pathlib import Path

import orjson
import zstandard

_PARQUET_MAGIC = b"PAR1"


def is_whole(name: str, content: bytes) -> bool:
    """For any file but segments and dictionaries, which are checked against their digests."""
    try:
        if name.endswith(".zst"):
            zstandard.decompress(content)
        elif name.endswith(".json"):
            orjson.loads(content)
    except (ValueError, zstandard.ZstdError, MemoryError):
        return False
    if name.endswith(".parquet"):
        return content.endswith(_PARQUET_MAGIC, len(_PARQUET_MAGIC))
    return content.endswith(b"\n") or not name.endswith(".jsonl")


def has_parquet_footer(path: Path) -> bool:
    """False for a file that is missing, empty or cut. Only its last bytes are read."""
    try:
        with path.open("rb", buffering=0) as file:
            size = len(_PARQUET_MAGIC)
            end = os.fstat(file.fileno()).st_size
            return end > size and os.pread(file.fileno(), size, end - size) == _PARQUET_MAGIC
    except FileNotFoundError:
        return False
