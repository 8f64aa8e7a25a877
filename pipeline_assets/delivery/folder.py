"""A folder on this machine as a store of Parquet."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipeline_assets.delivery.targets import Target
from pipeline_assets.storage.files import replacing


@dataclass(frozen=True)
class FolderStore:
    root: Path

    def names(self) -> set[str]:
        # Hidden files are a file manager's, or what a killed delivery left.
        files = (path for path in self.root.rglob("[!.]*") if path.is_file())
        return {path.relative_to(self.root).as_posix() for path in files}

    def read(self, name: str) -> bytes:
        return (self.root / name).read_bytes()

    def put(self, name: str, path: Path) -> None:
        destination = self.root / name
        for left_by_a_kill in destination.parent.glob(f".{destination.name}.*.tmp"):
            left_by_a_kill.unlink()
        with replacing(destination) as scratch:
            shutil.copyfile(path, scratch)

    def delete(self, name: str) -> None:
        (self.root / name).unlink()
        with suppress(OSError):
            (self.root / name).parent.rmdir()


def open_store(target: Target, url: str) -> FolderStore:
    return FolderStore(target.local_path(url.removeprefix("file://")) / target.source.name)
