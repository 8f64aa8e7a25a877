"""How much each word tells two products apart, by how few titles have it."""

from collections import Counter
from collections.abc import Callable, Collection
from itertools import chain

import polars as pl

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.vocabulary import (
    ACCESSORIES,
    COLOURS,
    EDITIONS,
    KINDS,
    WEARERS,
)

# A word's weight, from 0 to 1.
Weigh = Callable[[str], float]
# A word in this share of a shop's titles, and in none of ours, is the shop's own boilerplate.
_BOILERPLATE_SHARE, _BOILERPLATE_TITLES = 0.3, 5
# Among a few titles, no word can be told to be common.
_FEWEST_TITLES = 50
_TELLING = [*EDITIONS, *KINDS, *WEARERS, *ACCESSORIES, *COLOURS]
# A word in fewer titles than this shows no habit.
_HABIT = 3


class _Weights(dict[str, float]):
    def __missing__(self, word: str) -> float:
        """A word that is not listed is as rare as can be."""
        return 1.0


class WordWeights:
    """From a table that `word_table` has made."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.weigh, self.weigh_ours, self.weigh_theirs = (
            _lookup(table, column) for column in ("weight", "in_ours", "in_theirs")
        )
        # The words that occur on both sides.
        self.shared = frozenset(table.filter("is_shared")["word"].to_list())


def _lookup(table: pl.DataFrame, column: str) -> Weigh:
    return _Weights(table.select("word", column).filter(pl.col(column) < 1).iter_rows()).__getitem__


def word_table(ours: Collection[Title], theirs: Collection[Title]) -> pl.DataFrame:
    """Each word's `weight`, and its weights `in_ours` and `in_theirs` where only one has it.

    A word that one side uses far more than the other is that side's habit, and says less.
    """
    titles = max(len(ours) + len(theirs), _FEWEST_TITLES)
    word, a, b = pl.col("word"), pl.col("a"), pl.col("b")
    counts = _counts(ours, "a").join(_counts(theirs, "b"), on="word", how="full", coalesce=True)
    is_plain = word.str.contains(r"^\p{L}+$") & ~word.is_in(_TELLING)
    often = max(_BOILERPLATE_TITLES, _BOILERPLATE_SHARE * len(theirs))
    rarity = ((titles / (a + b) + 1).log() / pl.lit(titles / 2 + 1).log()).clip(None, 1)
    weight = pl.when(is_plain & (a == 0) & (b >= often)).then(0).otherwise(rarity)
    scale = (len(theirs) + 1) / (len(ours) + 1)
    prior = _HABIT * (1 + scale) / 2
    lean = pl.when(word.is_in(_TELLING)).then(1).otherwise((a * scale + prior) / (b + prior)).sqrt()
    return (
        counts.fill_null(0)
        .select(
            word,
            weight=weight,
            in_ours=weight * (1 / lean).clip(None, 1),
            in_theirs=weight * lean.clip(None, 1),
            is_shared=(a > 0) & (b > 0),
        )
        .filter((pl.col("weight") < 1) | pl.col("is_shared"))
    )


def _counts(titles: Collection[Title], name: str) -> pl.DataFrame:
    counts = Counter(chain.from_iterable(title.words.union(title.codes) for title in titles))
    return pl.DataFrame([[*counts], [*counts.values()]], {"word": pl.String, name: pl.Int64})
