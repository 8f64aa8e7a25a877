"""What each URL showed on the last good day, to detect one that now shows something else."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from pipeline_assets.archive.crawls import Crawl
from pipeline_assets.archive.pages import Entry
from pipeline_assets.extract.rows import EMPTY
from pipeline_assets.frontier.page_parser import page_levels
from pipeline_assets.page_identity.url_identity import words_of
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.spec import Spec


@dataclass(frozen=True)
class LastGood:
    """The last crawl that passed, each known key's last row, and its soft errors' URLs."""

    crawl: Crawl
    rows: pl.LazyFrame
    stand_ins: tuple[str, ...]


class UrlHistory:
    """The last good day beside today's `rows`. Nothing is read until it is asked for."""

    def __init__(self, spec: Spec, last: LastGood, rows: pl.LazyFrame) -> None:
        self._crawl, self._known, self._rows = last.crawl, last.rows, rows
        self.stand_ins = frozenset(last.stand_ins)
        fields = (pair for level in page_levels(spec)[-1] for pair in level.fields.items())
        self._fields = {name: field for name, field in fields if not field.is_column}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        # An earlier day's damage is no reason to fail today.
        with suppress(PipelineError):
            return self._crawl.entries()
        return {}

    @cached_property
    def final_urls(self) -> dict[str, str | None]:
        return dict(self._known.select("_url", "_final_url").unique("_url").collect().rows())

    @cached_property
    def filled_fields(self) -> dict[str, set[str]]:
        """For the URLs that now lack a field, the fields that they had."""
        names = [
            name for name, f in self._fields.items() if f.contains is None and f.default is None
        ]
        lacking = self._rows.filter(pl.col(EMPTY).list.len() > 0).select("_url")
        known = self._known.join(lacking, on="_url", how="semi")
        has_value = (
            pl.col(n).list.len() > 0 if self._fields[n].many else pl.col(n).is_not_null()
            for n in names
        )
        sets: dict[tuple[bool, ...], set[str]] = {}
        return {
            url: sets.setdefault(tuple(has), {n for n, h in zip(names, has, strict=True) if h})
            for url, *has in known.select("_url", *has_value).unique("_url").collect().iter_rows()
        }

    @cached_property
    def is_same_item(self) -> dict[str, bool]:
        """Whether each URL still shows one of the texts that identified it."""
        if not self._names:
            return {}
        now = self._text_hashes(self._rows).unique().with_columns(same=True)
        both = self._text_hashes(self._known).join(now, on=["_url", "_hash"], how="left")
        same = dict(both.group_by("_url").agg(pl.col("same").any()).collect().rows())
        if renamed := [url for url, is_same in same.items() if not is_same]:
            was = self._texts(self._known, renamed)
            for url, texts in self._texts(self._rows, renamed).items():
                same[url] = any(map(_is_reworded, texts, was[url]))
        return same

    @cached_property
    def shows_another_item(self) -> set[str]:
        """The URLs that now have all the names of another page, which has had them all along."""
        if not (renamed := [url for url, is_same in self.is_same_item.items() if not is_same]):
            return set()
        now, known = (rows.select("_url", *self._names) for rows in (self._rows, self._known))
        is_renamed = pl.col("_url").is_in(renamed)
        owners = now.filter(~is_renamed).join(known, on=["_url", *self._names], how="semi")
        copies = now.filter(is_renamed).join(owners, on=self._names, how="semi")
        return set(copies.collect()["_url"])

    @cached_property
    def _names(self) -> list[str]:
        fields = self._fields.items()
        texts = [name for name, f in fields if f.type == "text" and f.track and not f.many]
        filled = pl.col(texts).drop_nulls()
        is_distinctive = self._known.select(filled.n_unique() > pl.col(texts).count() / 2).collect()
        return [name for name in texts if is_distinctive[name].item()]

    def _text_hashes(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        texts = rows.select("_url", _hash=pl.concat_list(pl.col(self._names).str.to_lowercase()))
        return texts.explode("_hash").drop_nulls().with_columns(pl.col("_hash").hash())

    def _texts(self, rows: pl.LazyFrame, urls: list[str]) -> dict[str, list[str | None]]:
        chosen = rows.filter(pl.col("_url").is_in(urls)).select("_url", *self._names).collect()
        return {url: texts for url, *texts in chosen.iter_rows()}


def _is_reworded(now: str | None, was: str | None) -> bool:
    """Whether most words are unchanged and no number is lost, as it would be for another size."""
    new, old = words_of(now or ""), words_of(was or "")
    has_lost_figure = any(char.isdigit() for word in old - new for char in word)
    return len(new & old) > len(new | old) / 2 and not has_lost_figure
