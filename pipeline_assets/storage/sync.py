"""Bringing `data/` up to date with its bucket. Nothing is deleted on either side."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline_assets.project.errors import Damaged, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.storage.damage import report
from pipeline_assets.storage.files import write_atomically
from pipeline_assets.storage.format import FORMAT_VERSION, check_stamp, prepare_data
from pipeline_assets.storage.integrity import is_whole
from pipeline_assets.storage.locks import source_lock
from pipeline_assets.storage.store import KINDS, MARKER, bucket_at, is_bulk, share, stored_place

_AT_ONCE = 8


@contextmanager
def open_source(
    project: Project, source: str, on_wait: Callable[[str], None] | None = None
) -> Iterator[None]:
    """Lock a source, and then bring its files up to date."""
    prepare_data(project)
    with source_lock(project, source, on_wait):
        if attach(project):
            pull_source(project, source)
        yield


def attach(project: Project) -> bool:
    """Whether the project has a store. The first time, `data/` is tied to it."""
    marker, wanted = project.data / MARKER, project.servers.store
    if marker.is_file() and not marker.read_bytes().strip():
        damage = Damaged(marker, "With PIPELINE_STORE set, it is written again.")
        if not wanted:
            raise damage
        report(damage)
    elif marker.is_file():
        if wanted and wanted != (tied := marker.read_text().strip()):
            raise UsageError(
                f"PIPELINE_STORE is {wanted}, but {project.data} has its pages in {tied}. Set it "
                f"back; or copy everything from there to {wanted}, and write that into {marker}."
            )
        _stamp(project, marker.read_text().strip())
        return True
    if wanted:
        _stamp(project, wanted)
        write_atomically(marker, f"{wanted}\n".encode())
    return bool(wanted)


def _stamp(project: Project, url: str) -> None:
    bucket = bucket_at(url, project.root)
    with suppress(FileNotFoundError):
        if check_stamp(bucket.read("FORMAT"), url) == FORMAT_VERSION:
            return
    bucket.write("FORMAT", b"%d\n" % FORMAT_VERSION)


def pull_source(project: Project, source: str) -> None:
    """The caller holds the source's lock."""
    compared = project.cache(source) / "compared with the store"
    for folder in (project.data / kind / source for kind in KINDS):
        bucket, prefix = stored_place(folder)
        if not compared.exists():
            _upload_missing(folder)
            pull(folder)
            continue
        # Listing every day would cost each run more than the last.
        here = sorted(path.name for path in folder.glob("[0-9]*"))
        for day in bucket.folders(prefix):
            if day not in here[:-1]:
                pull(folder / day)
    compared.parent.mkdir(parents=True, exist_ok=True)
    compared.touch()


def pull(folder: Path) -> None:
    bucket, prefix = stored_place(folder)
    listed = {
        folder / name.removeprefix(f"{prefix}/"): (name, listing.etag)
        for name, listing in bucket.files(prefix).items()
        if ".." not in name.split("/") and "//" not in name
    }
    stale = (p for p, (_, etag) in listed.items() if not is_bulk(p) and not _is_current(p, etag))

    def download(path: Path) -> None:
        content = bucket.read(listed[path][0])
        # The copy here may be the last whole one.
        if path.exists() and not is_whole(path.name, content):
            fix = "`pipeline verify` restores it from the copy here."
            report(Damaged(path, fix, "is the bucket's copy"))
        else:
            write_atomically(path, content)

    _in_safe_order(stale, download)


def _upload_missing(folder: Path) -> None:
    """What was stored before the project had a bucket."""
    bucket, prefix = stored_place(folder)
    there = {folder / name.removeprefix(f"{prefix}/") for name in bucket.files(prefix)}
    here = (path for path in folder.rglob("[!.]*") if path.is_file())
    _in_safe_order(set(here) - there, lambda path: share([path]))


def _is_current(path: Path, etag: str) -> bool:
    # A closed segment never changes.
    if not path.exists() or path.name.startswith("pages-"):
        return path.exists()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest() == etag.strip('"')


def _in_safe_order(paths: Iterable[Path], transfer: Callable[[Path], None]) -> None:
    """Manifests and verdicts go last, since they vouch for the files beside them."""
    waiting = sorted(paths)
    with ThreadPoolExecutor(_AT_ONCE) as threads:
        for vouches in (False, True):
            list(threads.map(transfer, (p for p in waiting if (p.suffix == ".json") == vouches)))
