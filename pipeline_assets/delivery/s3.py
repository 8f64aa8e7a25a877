"""A prefix on S3-compatible storage as a store of Parquet."""

from dataclasses import dataclass
from pathlib import Path
from posixpath import join

from pipeline_assets.delivery.targets import Target
from pipeline_assets.storage.bucket import Bucket


@dataclass(frozen=True)
class S3Store:
    bucket: Bucket

    def names(self) -> set[str]:
        return set(self.bucket.files())

    def read(self, name: str) -> bytes:
        return self.bucket.read(name)

    def put(self, name: str, path: Path) -> None:
        with path.open("rb") as file:
            self.bucket.write(name, file)

    def delete(self, name: str) -> None:
        self.bucket.delete([name])


def open_store(target: Target, url: str) -> S3Store:
    source = target.source
    return S3Store(Bucket(join(url, source.name), source.project.environment(), "The bucket"))
