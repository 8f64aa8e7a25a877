"""A valid comparison in its project folder. Polars and DuckDB are imported only to run it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from pipeline_assets.archive.crawls import day_folders
from pipeline_assets.compare.freshness import due_day
from pipeline_assets.compare.receipts import days_compared, read_receipt
from pipeline_assets.compare.spec import ComparisonSpec
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.folder import Project
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.sources.base_model import SpecError, suggestion
from pipeline_assets.sources.derived import CheckResult, Outcome, RunOptions, load_files, today_in
from pipeline_assets.sources.loader import load_source, source_files
from pipeline_assets.sources.source import Source, digest_of

_CHECKS = {
    "lost_matches": "No shop has lost many of the matches that it had the day before.",
    "missing_rates": "Every price can be converted to the common currency.",
    "price_gaps": "No pair's prices are too far apart for one product.",
    "stale_shops": "Every shop's listings are as new as its schedule asks.",
    "own_files": "The catalogue and the confirmed answers can be read in full.",
}
# The daemon compares a day again when a shop's rows for it change within this time.
_FOLLOWED_DAYS = 14


@dataclass(frozen=True)
class Comparison:
    kind: ClassVar[str] = "comparison"
    asset: ClassVar[str] = "positions"

    name: str
    spec: ComparisonSpec
    project: Project

    @property
    def description(self) -> str:
        ours = f"{self.spec.catalogue} and " if self.spec.catalogue else ""
        return f"The matches, offers and price positions of {ours}{', '.join(self.spec.sources)}."

    @property
    def enabled(self) -> bool:
        return self.spec.enabled

    @property
    def checks(self) -> Mapping[str, str]:
        return _CHECKS

    @property
    def reads(self) -> Sequence[str]:
        return [*dict.fromkeys(filter(None, (*self.spec.sources, self.spec.rates)))]

    @property
    def timezone(self) -> str:
        return self.spec.timezone or next((shop.spec.timezone for shop in self._shops), "UTC")

    @property
    def alerts(self) -> Sequence[str]:
        if self.spec.alerts is not None:
            return self.spec.alerts
        lists = [shop.spec.alerts for shop in self._shops]
        return [url for first in lists[:1] for url in first if all(url in urls for urls in lists)]

    @property
    def review_file(self) -> Path:
        is_workbook = (self.spec.confirmed or "").lower().endswith(".xlsx")
        return self.project.data / "review" / f"{self.name}.{'xlsx' if is_workbook else 'csv'}"

    def source(self, name: str) -> Source:
        return self._valid_sources.get(name) or load_source(self.project, name)

    def find_file(self, name: str | None) -> Path | None:
        """A file that it names, beside it or in the project folder."""
        folders = (self.project.comparisons, self.project.root)
        paths = (folder / Path(name).expanduser() for folder in folders if name)
        return next(filter(Path.is_file, paths), None)

    def catalogue_file(self) -> Path:
        if not (path := self.find_file(self.spec.catalogue)):
            raise SourceError(
                f"The catalogue `{self.spec.catalogue}` is in neither comparisons/ nor the project "
                "folder. Put it there, or correct its name."
            )
        return path

    def first_day(self) -> date:
        archives = (self.project.archive(name) for name in self.spec.sources)
        stored = [day for archive in archives for day in day_folders(archive)[:1]]
        return min(self.spec.since or date.max, today_in(self.timezone), *stored)

    def days(self) -> list[date]:
        """Those that have been compared."""
        return days_compared(self.project, self.name)

    def warnings(self, day: date) -> list[CheckResult]:
        """The checks that failed on that day."""
        receipt = read_receipt(self.project, self.name, day)
        return [check for check in receipt.checks if not check.passed] if receipt else []

    def pending(self) -> Mapping[date, str]:
        today, compared = today_in(self.timezone), self.days()
        # Before its first day, our own prices are not known.
        recent = (today - timedelta(days=age) for age in range(_FOLLOWED_DAYS))
        days = [day for day in recent if day >= min(today, *compared[:1], date.max)]
        versions = {day: self.version(day) for day in days if day in compared or self._is_due(day)}
        receipts = {day: read_receipt(self.project, self.name, day) for day in versions}
        return {d: v for d, v in versions.items() if not (r := receipts[d]) or r.version != v}

    def version(self, day: date) -> str:
        """Changes with the rows that the day reads, and with today's files until it is over."""
        rows = [
            (_rows_by(source, day), due_day(source, day)) for source in self._valid_sources.values()
        ]
        if day != today_in(self.timezone):
            receipt = read_receipt(self.project, self.name, day)
            return f"{digest_of(rows)} {receipt.version.partition(' ')[2] if receipt else ''}"
        paths = filter(None, map(self.find_file, (self.spec.catalogue, self.spec.confirmed)))
        files = [path.stat().st_mtime_ns for path in paths if path != self.review_file]
        return f"{digest_of(rows)} {digest_of(files, self.spec.model_dump(exclude_defaults=True))}"

    def validate(self) -> str:
        from pipeline_assets.compare.run import try_inputs

        with self._naming_its_file():
            return try_inputs(self)

    def run(self, day: date, options: RunOptions, /) -> Outcome | None:
        from pipeline_assets.compare.run import compare_day, restore_lost_days

        if options.rebuild and day not in self.days():
            return None
        with self._naming_its_file():
            if not options.rebuild:
                restore_lost_days(self, day, options)
            return compare_day(self, day, options)

    def _is_due(self, day: date) -> bool:
        """Once any shop is loaded: each day on which one was crawled, or if one has a schedule."""
        is_expected = any(
            shop.is_scheduled or day in Ledger.of(shop).archived_days() for shop in self._shops
        )
        return is_expected and any(_rows_by(shop, day) for shop in self._shops)

    @cached_property
    def _valid_sources(self) -> dict[str, Source]:
        found = {}
        for name in self.reads:
            with suppress(SourceError):
                found[name] = load_source(self.project, name)
        return found

    @property
    def _shops(self) -> list[Source]:
        return [shop for name, shop in self._valid_sources.items() if name in self.spec.sources]

    @contextmanager
    def _naming_its_file(self) -> Iterator[None]:
        try:
            yield
        except SourceError as error:
            raise SourceError(f"comparisons/{self.name}.yaml: {error}") from None


def _rows_by(source: Source, day: date) -> tuple[date, str] | None:
    """Its newest loaded day by then, with the digest of that day's rows."""
    last = Ledger.of(source).last_loaded(day)
    return last and (last[0], last[1].rows_digest)


def load_comparisons(project: Project) -> tuple[list[Comparison], dict[str, SourceError]]:
    return load_files(project, "comparisons", ComparisonSpec, _comparison)


def _comparison(name: str, spec: ComparisonSpec, project: Project) -> Comparison:
    known = [path.stem for path in source_files(project)]
    places: dict[str, tuple[str | int, ...]] = (
        {spec.rates: ("currency", "rates")} if spec.rates else {}
    )
    places |= {shop: ("sources", index) for index, shop in enumerate(spec.sources)}
    for source, place in places.items():
        if source not in known:
            raise SpecError(f"There is no source `{source}`. {suggestion(source, known)}", *place)
    return Comparison(name, spec, project)
