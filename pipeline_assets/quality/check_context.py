"""The input of the checks for one crawl, for the source as a whole or group by group."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from pipeline_assets.archive.crawls import Crawl, Manifest
from pipeline_assets.archive.pages import Entry, Request
from pipeline_assets.extract.rows import EMPTY, UNPRICED
from pipeline_assets.extract.urls import Masks
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.parse.parsed_files import ParsedFiles, Summary
from pipeline_assets.quality.baselines import Baseline, PastCrawl
from pipeline_assets.quality.known_keys import SEEN, STATUS, Comparison, known_rows
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE
from pipeline_assets.quality.row_validation import Violations
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec

NO_VALUE = "(empty)"
HELD_REASON = "held: "
_YOUNG_DAYS = 2


@dataclass(frozen=True)
class CheckContext:
    source: Source
    masks: Masks
    crawl: Crawl
    manifest: Manifest
    parsed: ParsedFiles
    summary: Summary
    baseline: Baseline
    # The crawl whose keys and values this one's are compared with.
    last: PastCrawl | None
    violations: Violations
    by_group: bool = False
    # The groups that the source as a whole is checked without.
    held: frozenset[str] = frozenset()
    # The owner has said that the smaller size is right.
    is_shrink_accepted: bool = False

    @property
    def spec(self) -> Spec:
        return self.source.spec

    @property
    def last_parsed(self) -> ParsedFiles | None:
        return self.last.parsed if self.last else None

    @property
    def rows(self) -> pl.LazyFrame:
        return self.grouped(scan(self.parsed.rows))

    @property
    def audit(self) -> pl.LazyFrame:
        return self.grouped(scan(self.parsed.audit))

    @cached_property
    def all_known(self) -> pl.LazyFrame:
        return known_rows(self.spec, self.last_parsed)

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.spec, self.rows, self.grouped(self.all_known))

    @cached_property
    def comparison_with_blocked_day(self) -> Comparison | None:
        """Today against the last blocked day, for a new source that has little other history."""
        if not self.baseline.blocked or len(self.baseline.history) > _YOUNG_DAYS:
            return None
        known = known_rows(self.spec, self.baseline.blocked[0].parsed)
        return Comparison(self.spec, self.rows, self.grouped(known.filter(pl.col(STATUS) == SEEN)))

    @cached_property
    def earlier_comparison(self) -> Comparison | None:
        """Compares the last two good days, for format 1 verdicts, which lack `habits`."""
        if len(days := self.baseline.with_rows[:2]) < 2:
            return None
        known = (known_rows(self.spec, day.parsed).filter(pl.col(STATUS) == SEEN) for day in days)
        return Comparison(self.spec, *map(self.grouped, known))

    @cached_property
    def row_counts(self) -> dict[str, int]:
        if not self.by_group:
            return {WHOLE: self.summary.rows}
        return dict(self.rows.group_by(GROUP).len().collect().rows())

    @cached_property
    def empty_counts(self) -> pl.DataFrame:
        """By group: the extracted rows as `_rows`, and under each field's name those without it."""
        fields = self.spec.all_fields
        names = [*fields, *({"_key"} & set(self.spec.key_columns))]
        prices = [name for name, field in fields.items() if field.type == "price"]
        is_empty = {name: pl.col(EMPTY).list.contains(name) for name in names}
        lacking = (
            self.audit.filter(pl.col(EMPTY).list.len() > 0)
            .group_by(GROUP)
            .agg(
                **{name: is_empty[name].sum() for name in names},
                **{
                    f"{name}:sold out": (is_empty[name] & pl.col(UNPRICED)).sum() for name in prices
                },
            )
        )

        def count(name: str) -> pl.Expr:
            if name not in prices:
                return pl.col(name)
            # Selling out is no excuse for a price that no row of the source has.
            is_excuse = (pl.col(name) < pl.col("_rows")) | (pl.col("_rows") < FEW) | self.by_group
            return pl.col(name) - pl.col(f"{name}:sold out") * is_excuse

        counts = self.audit.group_by(GROUP).len("_rows").join(lacking, on=GROUP, how="left")
        return counts.fill_null(0).select(GROUP, "_rows", *map(count, names)).sort(GROUP).collect()

    @cached_property
    def all_pages(self) -> pl.DataFrame:
        return pl.read_parquet(self.parsed.pages, glob=False)

    @cached_property
    def pages(self) -> pl.LazyFrame:
        pages = self.all_pages.lazy()
        if not (by := self.spec.checks.by) or not (self.by_group or self.held):
            return self.grouped(pages)
        # A page belongs to the group of its rows, if they have only one.
        shown = (frame.select("_url", by) for frame in (scan(self.parsed.audit), self.all_known))
        groups = pl.concat(shown).drop_nulls().unique().unique("_url", keep="none")
        pages = pages.join(groups, on="_url", how="left", maintain_order="left")
        return self.grouped(pages.drop_nulls(by) if self.by_group else pages)

    @cached_property
    def entries_by_url(self) -> dict[str, list[Entry]]:
        """The archive's entries by URL. POST requests can share one."""
        found = defaultdict(list)
        for key, entry in self.crawl.entries().items():
            if entry.outcome == "ok":
                found[Request.from_key(key).address].append(entry)
        return found

    def grouped(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """With a `_group` column, and without the held groups."""
        if self.by_group:
            return frame.with_columns(self.group.alias(GROUP))
        frame = frame.filter(~self.is_held) if self.held else frame
        return frame.with_columns(pl.lit(WHOLE).alias(GROUP))

    @property
    def is_held(self) -> pl.Expr:
        return self.group.is_in(sorted(self.held)) if self.held else pl.lit(False)

    @property
    def group(self) -> pl.Expr:
        if by := self.spec.checks.by:
            return pl.col(by).cast(pl.String).fill_null(NO_VALUE)
        # A host that is a secret is named by its variable.
        return pl.col("_url").str.extract(r"^(?:https?://)?(?:[^/@]*@)?(?:www\.)?([^/?]+)")

    @cached_property
    def groups(self) -> set[str]:
        """The groups that give rows, or should. A host that only links to others is not one."""
        frames = [scan(self.parsed.audit), self.all_known.filter(pl.col(STATUS) != "missing")]
        if not self.spec.checks.by:
            pages = self.all_pages
            if pages.select(self.group.n_unique()).item() == 1:
                return set()
            ends = pages.with_row_index().filter(~pl.col("index").is_in(pages["parent"].implode()))
            frames = [frames[0], ends.lazy()]
        groups = pl.concat(frame.select(self.group.unique()) for frame in frames)
        return set(groups.collect().to_series())
