"""Each day's copy of the catalogue, in data/archive/NAME, so that a backfill has its prices."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import ClassVar

import polars as pl

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.compare.catalogue import read_catalogue
from pipeline_assets.compare.spec import ComparisonSpec
from pipeline_assets.project.errors import Damaged
from pipeline_assets.sources.source import digest_of
from pipeline_assets.storage.damage import Finding
from pipeline_assets.storage.json_document import JsonDocument
from pipeline_assets.storage.store import keep

_FIX = "Restore it from a backup, or run that day with --reread-files to use the present catalogue."


class Copy(JsonDocument):
    """Which copy a day has. Days with the same catalogue share one."""

    FIX: ClassVar[str] = _FIX
    digest: str
    # Of the file, and of the settings that it was read with.
    read_from: str
    fault_count: int
    first_fault: str


@dataclass(frozen=True)
class CatalogueCopies:
    archive: Path

    def of_past_day(self, day: date) -> Copy | None:
        """Its own. A day that was skipped has the one that was in force then."""
        days = self._days()
        earlier = [other for other in days if other <= day]
        if not earlier or days[-1] < day:
            return None
        return Copy.read(self._record(earlier[-1]))

    def take(self, path: Path, spec: ComparisonSpec, currency: str | None) -> Copy:
        """Of the present file."""
        settings = spec.model_dump(include={"columns", "locale"})
        read_from = digest_of(_digest_of(path), settings, currency)
        for day in self._days()[-1:]:
            try:
                last = Copy.read(self._record(day))
            except Damaged:
                continue
            if last and last.read_from == read_from and self._is_whole(last):
                return last
        products, _, faults = read_catalogue(path, spec, currency)
        products.write_parquet(content := io.BytesIO())
        copy = Copy(
            digest=hashlib.sha256(content.getvalue()).hexdigest(),
            read_from=read_from,
            fault_count=len(faults),
            first_fault=faults[0] if faults else "",
        )
        if not self._is_whole(copy):
            keep(self._file(copy), content.getvalue())
        return copy

    def assign(self, day: date, copy: Copy) -> None:
        copy.write(self._record(day))

    def products(self, copy: Copy, currency: str | None) -> pl.DataFrame:
        if not self._is_whole(copy):
            raise self._damage(copy)
        stated = pl.col("shown_currency").fill_null(pl.lit(currency, pl.String))
        return pl.read_parquet(self._file(copy), glob=False).with_columns(stated)

    def verify(self) -> Iterator[Finding]:
        copies = {}
        for day in self._days():
            try:
                if copy := Copy.read(self._record(day)):
                    copies[copy.digest] = copy
            except Damaged as damage:
                yield Finding(damage)
        yield from (Finding(self._damage(c)) for c in copies.values() if not self._is_whole(c))

    def _days(self) -> list[date]:
        return [day for day in day_folders(self.archive) if self._record(day).exists()]

    def _record(self, day: date) -> Path:
        return self.archive / str(day) / "catalogue.json"

    def _file(self, copy: Copy) -> Path:
        return self.archive / "catalogues" / f"{copy.digest}.parquet"

    def _is_whole(self, copy: Copy) -> bool:
        return self._file(copy).is_file() and _digest_of(self._file(copy)) == copy.digest

    def _damage(self, copy: Copy) -> Damaged:
        return Damaged(self._file(copy), _FIX, "is a day's copy of the catalogue")


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
