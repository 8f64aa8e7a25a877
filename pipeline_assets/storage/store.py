"""Files under `archive/` and `parsed/`, which live in a bucket if `data/STORE` names one.

The bucket is written first, so it is never behind. `data/` keeps a copy of all but the pages.
"""

import os
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline_assets.project.errors import required_extra
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.files import write_atomically

if TYPE_CHECKING:
    from pipeline_assets.storage.bucket import Bucket

MARKER = "STORE"
KINDS = ("archive", "parsed")
# Each about 10 MB at most. A replay goes through a few earlier days' segments side by side.
_WARCS_HELD = 16


def keep(path: Path, content: bytes) -> None:
    if place := place_of(path):
        place[0].write(place[1], content)
    if not (place and is_bulk(path)):
        write_atomically(path, content)


def share(paths: Iterable[Path]) -> None:
    """For files that a library has written."""
    for path in paths:
        if place := place_of(path):
            with path.open("rb") as file:
                place[0].write(place[1], file)


def discard(*paths: Path) -> None:
    if places := [place for path in paths if (place := place_of(path))]:
        places[0][0].delete(name for _, name in places)
    for path in paths:
        path.unlink(missing_ok=True)


def read_part(path: str, offset: int, length: int) -> bytes:
    """Raises FileNotFoundError."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except FileNotFoundError:
        return _from_bucket(path)[offset : offset + length]
    try:
        return os.pread(descriptor, length, offset)
    finally:
        os.close(descriptor)


def forget_downloads() -> None:
    """For a reader that must see what the bucket holds now."""
    _from_bucket.cache_clear()


def file_sizes(folder: Path) -> dict[Path, int]:
    sizes = {path: path.stat().st_size for path in folder.glob("*")}
    if place := place_of(folder):
        listed = place[0].files(place[1]).items()
        sizes |= {folder / name.rpartition("/")[2]: listing.size for name, listing in listed}
    return sizes


def is_bulk(path: Path) -> bool:
    return path.name.endswith((".warc.gz", ".warc.zst", ".dict.zst", ".spare.zst"))


def place_of(path: Path) -> "tuple[Bucket, str] | None":
    for kind in path.parents:
        data = kind.parent
        if kind.name in KINDS and (data / MARKER).is_file() and (data / "FORMAT").is_file():
            root = next((p for p in data.parents if Project(p).sources.is_dir()), data.parent)
            return bucket_at((data / MARKER).read_text().strip(), root), path.relative_to(
                data
            ).as_posix()
    return None


def stored_place(path: Path) -> "tuple[Bucket, str]":
    place = place_of(path)
    assert place, "the project is attached to a store"
    return place


def bucket_at(url: str, root: Path) -> "Bucket":
    """With the credentials of the project in `root`."""
    # A forked process must not share its parent's connections.
    return _connected(url, root, os.getpid())


@cache
def _connected(url: str, root: Path, process: int) -> "Bucket":
    with required_extra("s3", "PIPELINE_STORE"):
        from pipeline_assets.storage.bucket import Bucket

    return Bucket(url, Project(root).environment(), url)


@lru_cache(maxsize=_WARCS_HELD)
def _from_bucket(path: str) -> bytes:
    if not (place := place_of(Path(path))):
        raise FileNotFoundError(path)
    return place[0].read(place[1])
