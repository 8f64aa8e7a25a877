"""Classifies each known key that a crawl lacks as failed, quarantined or missing."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from statistics import median

import polars as pl

from pipeline_assets.page_identity.url_identity import previous_urls
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import DAYS, DOUBT, HELD, LISTS, NEEDS, NOTES, STATUS
from pipeline_assets.quality.lists import FAILED, Doubt, Lists
from pipeline_assets.quality.measures import FEW, GROUP

MISSING, QUARANTINED = "missing", "quarantined"
# Reasons for doubt that do not come from one list.
FLAKY, SUDDEN, UNSURE = "flaky", "sudden", "unsure"
DOUBTFUL_DAYS = 7
# For a flaky list, once keys have come back after many days.
_VERY_FLAKY_DAYS, _LATE_RETURN = 10, 5
# It was missing today for the first time; the owner took its start out of the source.
IS_LOST, IS_DROPPED = "_is_lost", "_is_dropped"
# A missing key is remembered this much longer, to see whether it comes back.
_DAYS_REMEMBERED = 14
_FLAKY_DAYS = 30
_FLAKY_SHARE = 0.01
_MANY_FLAKY_LISTS = 5
_MIN_UNUSUAL_LOSS = 0.03
_UNUSUAL_FACTOR = 4


class Absences:
    def __init__(self, context: CheckContext) -> None:
        self._context = context
        self._key = list(context.spec.key_columns)
        self.lists = Lists(context.parsed)
        self._lists_before = Lists(context.last_parsed)

    @cached_property
    def keys(self) -> pl.DataFrame:
        """Each absent key's last row, with the notes that `known_keys` describes."""
        keys = self._classified
        if keys.is_empty():
            return keys
        is_missing = pl.col(STATUS) == MISSING
        behind = {doubt.list: doubt.kind for doubt in self.doubts if doubt.kind != FAILED}
        behind |= {old: behind[new] for old, new in self._renamed.items() if new in behind}
        kind = pl.col(LISTS).list.eval(
            pl.element().replace_strict(behind, default=None, return_dtype=pl.String)
        )
        anywhere = next(iter(behind.values()), None)
        doubt = pl.coalesce(
            DOUBT,
            kind.list.drop_nulls().list.first(),
            pl.when(pl.col(LISTS).is_null()).then(pl.lit(anywhere, pl.String)),
            pl.when(self._nearest.is_in(self._flaky_lists)).then(pl.lit(FLAKY)),
        )
        keys = keys.with_columns(pl.when(is_missing & ~pl.col(IS_DROPPED)).then(doubt).alias(DOUBT))
        is_doubted = pl.col(DOUBT).is_not_null() & (pl.col(DOUBT) != SUDDEN)
        needs = (
            pl.when(pl.col(DOUBT) == FLAKY)
            .then(self._flaky_days)
            .when(is_doubted)
            .then(DOUBTFUL_DAYS)
        )
        keys = keys.with_columns(
            pl.when(is_missing).then(pl.max_horizontal(NEEDS, needs)).cast(pl.Int32).alias(NEEDS)
        )
        return self._with_sudden_loss(keys)

    def _with_sudden_loss(self, keys: pl.DataFrame) -> pl.DataFrame:
        context = self._context
        has_no_cause = pl.col(DOUBT).fill_null(FLAKY) == FLAKY
        unexplained = pl.col(IS_LOST) & has_no_cause & ~pl.col(IS_DROPPED)
        count = keys.select(unexplained.sum()).item()
        before = sum(context.comparison.before.values())
        if count < FEW or count <= self.usual_loss * before or context.is_shrink_accepted:
            return keys
        # A loss counts as unusual only against an established baseline.
        needs = pl.when(unexplained & context.baseline.is_established).then(DOUBTFUL_DAYS)
        return keys.with_columns(
            pl.when(unexplained).then(pl.lit(SUDDEN)).otherwise(DOUBT).alias(DOUBT),
            pl.coalesce(NEEDS, needs).cast(pl.Int32),
        )

    @cached_property
    def late_returns(self) -> int:
        return int((self._context.comparison.returned[DAYS] >= _LATE_RETURN).sum())

    @property
    def _flaky_days(self) -> int:
        late = self.late_returns + sum(day.late_returns for day in self._context.baseline.habits)
        return _VERY_FLAKY_DAYS if late >= FEW else DOUBTFUL_DAYS

    @cached_property
    def doubts(self) -> list[Doubt]:
        context, doubts = self._context, list(self._todays_doubts)
        lost = self._classified.filter(IS_LOST, ~pl.col(IS_DROPPED))
        if len(lost) and context.spec.is_snapshot:
            # A feed that is not declared as one loses most of its keys every day.
            may_shrink = context.is_shrink_accepted or self.usual_loss >= 1
            named = {doubt.list for doubt in doubts}
            found = self.lists.doubts_against(self._lists_before, lost, self._sizes, may_shrink)
            named.update(self._renamed)
            doubts += (doubt for doubt in found if doubt.list not in named)
        return doubts

    @cached_property
    def usual_loss(self) -> float:
        """The largest share of its keys that this source loses in a day without a warning."""
        shares = [day.lost / day.known for day in self._context.baseline.habits]
        return max(_MIN_UNUSUAL_LOSS, _UNUSUAL_FACTOR * median(shares or [0]))

    @cached_property
    def returns(self) -> dict[str, int]:
        """By list, how many missing keys came back today."""
        back = self._context.comparison.returned.select(self._nearest).to_series()
        return dict(back.value_counts().sort("count", LISTS, descending=True).head(200).rows())

    def to_store(self, every_key: bool = False) -> pl.DataFrame:
        """The absent keys to store, for the loader and the next day's checks."""
        context = self._context
        longest = max(context.spec.remove_after, DOUBTFUL_DAYS) + _DAYS_REMEMBERED
        may_return = (pl.col(DAYS) <= longest) & (context.spec.is_snapshot or every_key)
        keys = self.keys.filter((pl.col(STATUS) != MISSING) | may_return)
        present = context.all_known.filter(context.is_held, pl.col(STATUS) != MISSING)
        gone = context.all_known.filter(context.is_held, pl.col(STATUS) == MISSING)
        held = self._with_lists(present.collect()).with_columns(
            _days_in("failed"), pl.lit("failed").alias(STATUS), pl.lit(True).alias(HELD)
        )
        # A key that had gone before its group was held is not waited for.
        frames = [keys.drop(GROUP, IS_LOST, IS_DROPPED), held, gone.collect()]
        return pl.concat(frames, how="diagonal").sort(self._key)

    def protected_urls(self) -> pl.DataFrame:
        """For keys that the warehouse has and the last good day does not remember."""
        urls = sorted({*self._failed_urls, *self._urls_with_keyless_rows[0]})
        return pl.DataFrame({"_url": urls}, {"_url": pl.String})

    @cached_property
    def _todays_doubts(self) -> list[Doubt]:
        return list(self.lists.doubts(self._context.spec))

    @cached_property
    def _classified(self) -> pl.DataFrame:
        """The absent keys with their status, before any doubt."""
        context = self._context
        keys = self._with_lists(context.comparison.absent)
        if keys.is_empty():
            return keys.with_columns(pl.lit(False).alias(IS_LOST), pl.lit(False).alias(IS_DROPPED))
        rejected = scan(context.parsed.quarantine).select(self._key).unique()
        rejected = rejected.with_columns(_is_rejected=True)
        keys = keys.join(rejected.collect(), on=self._key, how="left", maintain_order="left")
        failed_lists = {doubt.list for doubt in self._todays_doubts if doubt.kind == FAILED}
        failed = {*self._failed_urls, *failed_lists}
        failed |= {old for old, new in self._renamed.items() if new in failed}
        is_behind_failure = _is_behind(failed)
        is_unfinished = context.summary.unfinished and not context.by_group
        newly_keyless, keyless = self._urls_with_keyless_rows
        was_quarantined = pl.col(STATUS) == QUARANTINED
        may_be_keyless = self._is_on(newly_keyless) | (self._is_on(keyless) & was_quarantined)
        status = (
            pl.when("_is_rejected")
            .then(pl.lit(QUARANTINED))
            .when(
                pl.col("_url").is_in(sorted(failed))
                | is_behind_failure.fill_null(bool(failed_lists))
                | is_unfinished
            )
            .then(pl.lit("failed"))
            .when(may_be_keyless)
            .then(pl.lit(QUARANTINED))
            .otherwise(pl.lit(MISSING))
        )
        starts = context.all_pages.filter(pl.col("parent").is_null())["_url"].to_list()
        starts += [name for name, state in self.lists.by_name.items() if state["above"] is None]
        root = pl.coalesce(pl.col(LISTS).list.last(), "_url")
        is_unsure = pl.col(HELD) | pl.col("_url").is_in(self._url_matches[1])
        is_unsure |= _is_behind(self._url_matches[1])
        return keys.with_columns(
            status.alias(STATUS),
            _days_in(status),
            ((status == MISSING) & (pl.col(STATUS) != MISSING)).alias(IS_LOST),
            (pl.col(LISTS).is_not_null() & ~root.is_in(starts)).alias(IS_DROPPED),
            pl.coalesce(DOUBT, pl.when(is_unsure).then(pl.lit(UNSURE))).alias(DOUBT),
            pl.lit(False).alias(HELD),
        ).drop("_is_rejected")

    def _is_on(self, urls: list[str]) -> pl.Expr:
        """Whether a key's row came from one of today's pages, or by a link of their lists."""
        today = set(urls)
        old_urls = (old for old, new in self._renamed.items() if new in today)
        is_on = pl.col("_url").is_in([*urls, *old_urls])
        if not urls or len(self._context.spec.renderings) == 1:
            return is_on
        lists = self._context.all_pages.filter(pl.col("_url").is_in(urls)).drop_nulls("list")
        names = self.lists.above_urls.join(lists, on="_url", how="semi")[LISTS].list.first()
        return is_on | _is_behind(names.to_list())

    def _with_lists(self, keys: pl.DataFrame) -> pl.DataFrame:
        if keys.is_empty():
            return keys
        above = self._lists_before.above_urls.rename({LISTS: "_above"})
        keys = keys.join(above, on="_url", how="left", maintain_order="left")
        return keys.with_columns(pl.coalesce(LISTS, "_above").cast(NOTES[LISTS])).drop("_above")

    @cached_property
    def _failed_urls(self) -> list[str]:
        return self._context.all_pages.drop_nulls("failure")["_url"].unique().to_list()

    @cached_property
    def _urls_with_keyless_rows(self) -> tuple[list[str], list[str]]:
        """Those with more such rejects than on the last good day, and all of them.

        An advert that is rejected every day does not hide a key that was there beside it.
        """
        context = self._context

        def keyless_counts(quarantine: pl.LazyFrame) -> Counter[str]:
            if not set(self._key).issubset(quarantine.collect_schema()):
                return Counter()
            keyless = quarantine.filter(pl.any_horizontal(pl.col(self._key).is_null()))
            return Counter(keyless.select("_url").collect()["_url"])

        now = keyless_counts(scan(context.parsed.quarantine))
        last = context.last.parsed.quarantine if context.last else None
        before = keyless_counts(scan(last)) if now and last and last.exists() else Counter()
        return list(now - before), list(now)

    @property
    def _renamed(self) -> dict[str, str]:
        return self._url_matches[0]

    @cached_property
    def _url_matches(self) -> tuple[dict[str, str], list[str]]:
        """Pages and lists with problems today, by their earlier URLs; and ambiguous URLs."""
        absent = self._with_lists(self._context.comparison.absent)
        affected = {*self._failed_urls, *self._urls_with_keyless_rows[0]}
        affected |= {doubt.list for doubt in self._todays_doubts}
        if not affected or absent.is_empty():
            return {}, []
        today = {*self._context.all_pages["_url"], *self.lists.by_name}
        known_urls = self._context.all_known.select("_url").collect()["_url"]
        known = {*known_urls, *self._lists_before.by_name}
        pages = set(absent["_url"]) - today - self._lists_before.by_name.keys()
        lists = set(absent[LISTS].explode().drop_nulls()) - today
        renamed, unsure = dict[str, str](), set[str]()
        new = affected - known - set(self._lists_before.above_urls["_url"])
        for urls, vanished in (
            (new - self.lists.by_name.keys(), pages),
            (new & self.lists.by_name.keys(), lists),
        ):
            for url, olds in previous_urls(sorted(urls), vanished).items():
                if olds and len(olds) == 1:
                    renamed[olds[0]] = url
                elif len(unsure) < len(pages) + len(lists):
                    unsure.update(olds or vanished)
        return renamed, sorted(unsure)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """By list, the keys that lay behind it on the last good day."""
        present = self._context.all_known.filter(pl.col(STATUS) != MISSING)
        by_url = present.group_by("_url").agg(pl.len(), pl.col(LISTS).first())
        behind = self._with_lists(by_url.collect())
        behind = behind.select("len", pl.col(LISTS)).filter(pl.col(LISTS).list.len() > 0)
        return dict(behind.explode(LISTS).group_by(LISTS).agg(pl.col("len").sum()).rows())

    @property
    def _nearest(self) -> pl.Expr:
        return pl.col(LISTS).list.first().fill_null("")

    @cached_property
    def _flaky_lists(self) -> Collection[str]:
        """Those that have lately lost many keys that then came back."""
        context = self._context
        back = Counter(self.returns)
        for habits in context.baseline.habits[:_FLAKY_DAYS]:
            back.update(habits.returns)
        size = sum(context.comparison.before.values())
        if len(back) >= _MANY_FLAKY_LISTS and back.total() >= _FLAKY_SHARE * size:
            return self._classified.select(self._nearest).to_series().unique().to_list()
        many = (name for name, count in back.items() if count >= FEW)
        return [name for name in many if back[name] >= _FLAKY_SHARE * self._sizes.get(name, size)]


def _is_behind(lists: Collection[str]) -> pl.Expr:
    """Null for a key whose lists are not known."""
    return pl.col(LISTS).list.eval(pl.element().is_in(sorted(lists))).list.any()


def _days_in(status: pl.Expr | str) -> pl.Expr:
    is_same = pl.col(STATUS) == (pl.lit(status) if isinstance(status, str) else status)
    return pl.when(is_same).then(pl.col(DAYS) + 1).otherwise(1).cast(pl.Int32).alias(DAYS)
