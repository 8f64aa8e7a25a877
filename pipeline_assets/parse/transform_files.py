"""Archives the project files that a transform reads, and gives each crawl its own copies again."""

import builtins
import hashlib
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.project.errors import Damaged, PipelineError
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.damage import Finding
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import keep

_FOLDER = "transform_files"
_RECORD = "transform_files.json"


class Record(JsonDocument):
    """The SHA-256 of each file, by its path within the project."""

    files: dict[str, str] = {}  # noqa: RUF012 - Pydantic copies defaults


class TransformFiles:
    """A context for the user's code, in which `open` gives the crawl's copy of a file."""

    def __init__(self, source: Source, crawl: Crawl) -> None:
        self._project = source.project
        self._crawl = crawl
        self._stored = (Record.read(crawl.folder / _RECORD) or Record()).files
        self._files = {} if crawl.day in source.reread_days else dict(self._stored)
        self._copies: dict[str, Path] = {}
        self._names: dict[str, str | None] = {}
        self._written: set[str] = set()
        self._open = io.open
        self._is_active = False
        self._error: Exception | None = None
        self._modules = set(sys.modules)

    def __enter__(self) -> None:
        builtins.open = io.open = self._open_copy
        self._is_active = True

    def __exit__(self, *_: object) -> None:
        self._is_active = False
        builtins.open = io.open = self._open
        # Ours, though the user's code may have caught it.
        if self._error:
            raise self._error

    def save(self) -> None:
        if self._files != self._stored and not self._project.archives:
            Record(files=self._files).write(self._crawl.folder / _RECORD)

    def forget_modules(self) -> None:
        """A helper module that stayed imported would give the next day this day's files."""
        for name in sys.modules.keys() - self._modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and not name.startswith("pipeline_assets") and self._name_of(file):
                del sys.modules[name]

    def _open_copy(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        if self._is_active and not isinstance(file, int) and (name := self._name_of(file)):
            if not set(mode).isdisjoint("wax+"):
                self._written.add(name)
                self._files.pop(name, None)
            elif name not in self._written and not name.endswith(".py"):
                self._is_active = False
                try:
                    file = self._copy_of(name) or file
                except (PipelineError, OSError) as error:
                    self._error = error
                    raise
                finally:
                    self._is_active = True
        return self._open(file, mode, *arguments, **options)

    def _name_of(self, file: Any) -> str | None:
        """None for a file outside the project, archived, hidden (as `.env` is) or a library's."""
        written = os.path.abspath(os.fsdecode(file))  # noqa: PTH100 - a link keeps its name
        if written not in self._names:
            path, root = Path(written), self._project.root
            path = path if path.is_relative_to(root) else path.resolve()
            parts = path.relative_to(root).parts if path.is_relative_to(root) else ()
            is_excluded = path.is_relative_to(self._crawl.archive.parent) or any(
                part.startswith(".") or part.endswith("-packages") for part in parts
            )
            self._names[written] = None if is_excluded else "/".join(parts) or None
        return self._names[written]

    def _copy_of(self, name: str) -> Path | None:
        if name in self._copies:
            return self._copies[name]
        current, folder = self._project.root / name, self._crawl.archive / _FOLDER
        digest = self._files.get(name)
        if digest is None or _digest_of(folder / digest) != digest:
            content = current.read_bytes() if current.is_file() else None
            found = None if content is None else hashlib.sha256(content).hexdigest()
            if digest not in (None, found):
                raise PipelineError(
                    f"{folder / str(digest)}, the copy of {name} that {self._crawl.day} read, is "
                    "lost or damaged. Restore it from a backup, or use the present file: "
                    f"pipeline run {self._crawl.archive.name} --day {self._crawl.day} "
                    "--reread-files"
                )
            if content is None or found is None or self._project.archives:
                return None
            if _digest_of(folder / found) != found:
                keep(folder / found, content)
            digest = self._files[name] = found
        return self._copies.setdefault(name, folder / digest)


@contextmanager
def transform_files(source: Source, crawl: Crawl) -> Iterator[TransformFiles | None]:
    """None if the source has no transform."""
    if not source.spec.transform:
        yield None
        return
    files = TransformFiles(source, crawl)
    try:
        yield files
        files.save()
    finally:
        files.forget_modules()


def verify_transform_files(crawls: Iterable[Crawl]) -> Iterator[Finding]:
    """Each record that cannot be read, and each copy that is lost or no longer has its digest."""
    copies: set[Path] = set()
    for crawl in crawls:
        try:
            record = Record.read(crawl.folder / _RECORD) or Record()
        except Damaged as damage:
            yield Finding(damage)
        else:
            copies.update(crawl.archive / _FOLDER / digest for digest in record.files.values())
    for path in sorted(copies):
        if _digest_of(path) != path.name:
            yield Finding(Damaged(path, role="is a copy of a file that the transform read"))


def _digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
