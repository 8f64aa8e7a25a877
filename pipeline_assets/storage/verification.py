"""Compares `data/` with its bucket, for `pipeline verify`: either copy restores the other."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pipeline_assets.project.errors import Damaged
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import Finding
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.integrity import is_whole
from pipeline_assets.storage.store import KINDS, is_bulk, place_of, share, stored_place


def verify_copies(project: Project, source: str) -> Iterator[Finding]:
    """Only what could be restored. A file with no whole copy is left to its own reader."""
    for folder in (project.data / kind / source for kind in KINDS):
        if place := place_of(folder):
            days = {*place[0].folders(place[1]), *(path.name for path in folder.glob("*/"))}
            for day in sorted(name for name in days if name[:1].isdigit()):
                yield from _verify_day(folder / day)


def _verify_day(folder: Path) -> Iterator[Finding]:
    bucket, prefix = stored_place(folder)
    etags = {
        folder / name.removeprefix(f"{prefix}/"): listing.etag.strip('"')
        for name, listing in bucket.files(prefix).items()
        if ".." not in name.split("/") and "//" not in name
    }
    paths = {*etags, *filter(Path.is_file, folder.rglob("[!.]*"))}
    for path in sorted(path for path in paths if not is_bulk(path)):
        here = path.read_bytes() if path.exists() else b""
        if here and hashlib.md5(here, usedforsecurity=False).hexdigest() == etags.get(path):
            continue
        there = bucket.read(stored_place(path)[1]) if path in etags else b""
        is_whole_here = is_whole(path.name, here) and bool(here)
        if there and is_whole(path.name, there):
            if there != here:
                write_atomically(path, there)
            # Whole copies differ where another machine has written since.
            if not is_whole_here:
                yield Finding(Damaged(path), "It was restored from the bucket.")
        elif is_whole_here and (path in etags or not _was_pruned(path, etags)):
            share([path])
            remedy = "It was restored from the copy here."
            yield Finding(Damaged(path, role="is the bucket's copy"), remedy)


def _was_pruned(path: Path, in_bucket: dict[Path, str]) -> bool:
    """By another machine, which cannot delete the copies here."""
    return path.with_name("pruned.json") in in_bucket and path.name != "accepted.json"
