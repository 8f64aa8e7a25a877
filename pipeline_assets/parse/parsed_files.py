"""A parsed crawl on disk."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pipeline_assets.extract.columns import Column, field_columns
from pipeline_assets.sources.spec import Spec
from pipeline_assets.storage.json_document import JsonDocument

CONTENT, COUNT = "_content", "_count"
_COLUMNS_OF_KEY: dict[tuple[str, ...], dict[str, Column]] = {
    ("_key",): {"_key": Column("text")},
    (CONTENT,): {CONTENT: Column("text"), COUNT: Column("int")},
}


def declared_columns(spec: Spec) -> dict[str, Column]:
    """The fields' columns, and those that a choice of keys or `key: _content` makes."""
    return field_columns(spec) | _COLUMNS_OF_KEY.get(spec.key_columns, {})


class Summary(JsonDocument):
    # Of the extracted rows themselves, so it outlives a re-parse and a library upgrade.
    rows_digest: str
    columns: dict[str, Column]
    start_url: str
    pages: int
    failed_pages: int
    never_archived: int
    links_off_site: int
    unfinished: bool
    # extracted = rows + duplicates + rejects
    extracted: int
    rows: int
    duplicates: int
    rejects: int
    # The highest value of the `incremental` field, under its name.
    highest: dict[str, str] = {}  # noqa: RUF012 - Pydantic copies defaults
    # Soft errors: URLs that answered 2xx with something other than their page.
    stand_ins: tuple[str, ...] = ()
    # Rows of the day's earlier crawl that stay in the day, since this crawl could not see them.
    kept: int = 0
    held_keys: int = 0


@dataclass(frozen=True)
class ParsedFiles:
    folder: Path

    @property
    def rows(self) -> Path:
        return self.folder / "rows.parquet"

    @property
    def quarantine(self) -> Path:
        return self.folder / "quarantine.parquet"

    @property
    def audit(self) -> Path:
        """A line for every extracted row: what it lacked, and why it was rejected."""
        return self.folder / "audit.parquet"

    @property
    def pages(self) -> Path:
        """A line for every page: what led to it, and why it failed, if it did."""
        return self.folder / "pages.parquet"

    @property
    def lists(self) -> Path:
        """A line for every list: what it listed, and how it ended."""
        return self.folder / "lists.parquet"

    @property
    def spared(self) -> Path:
        """The URLs whose keys this crawl cannot remove."""
        return self.folder / "spared.parquet"

    @property
    def unseen(self) -> Path:
        """The last row of each known key that this crawl lacks, and why it lacks it."""
        return self.folder / "unseen.parquet"

    @property
    def kept(self) -> Path:
        """See `Summary.kept`."""
        return self.folder / "kept.parquet"

    def files_digest(self) -> str:
        digest = hashlib.sha256()
        optional = filter(Path.exists, (self.unseen, self.kept))
        for path in (self.rows, self.quarantine, self.spared, *optional):
            if not path.exists():
                return ""
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
