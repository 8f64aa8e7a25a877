"""The few pairs that are worth a close look, found by the rare keys that their titles share."""

import re
from array import array
from collections.abc import Sequence
from itertools import combinations
from zlib import crc32

import polars as pl

from pipeline_assets.compare.matching.titles import Title
from pipeline_assets.compare.matching.word_weights import WordWeights

_RAREST_WORDS, _COMBINED_WORDS = 8, 5
_CODE_CORE = re.compile(r"[a-z]{0,2}\d{2,}")
# The lowest bit marks the key of a GTIN or a maker's code.
_EXACT = 1
# Rows that the join of keys may give, besides so many for each title. The rarest keys go first.
_JOINED_ROWS, _JOINED_ROWS_A_TITLE = 1_000_000, 15
_FEW_TITLES = 20_000


def index_keys(ids: pl.Series, titles: Sequence[Title], weights: WordWeights) -> pl.DataFrame:
    """A row for each `id` and `key`."""
    keys, counts = array("I"), []
    for title in titles:
        keys.extend(found := _keys(title, weights))
        counts.append(len(found))
    repeated = pl.DataFrame({"id": ids, "count": pl.Series(counts, dtype=pl.UInt32)})
    rows = repeated.filter(pl.col("count") > 0).select(pl.col("id").repeat_by("count").explode())
    return rows.with_columns(key=pl.Series(keys, dtype=pl.UInt32))


def _keys(title: Title, weights: WordWeights) -> set[int]:
    words = sorted(sorted(title.words), key=weights.weigh, reverse=True)
    shared = [word for word in words if word in weights.shared]
    single = {*shared[:_RAREST_WORDS], *words[:3], *title.codes}
    single.update(core for code in title.codes for core in _CODE_CORE.findall(code))
    single.update(code[:6] for code in title.codes)
    keys = {crc32(word.encode()) & ~_EXACT for word in single}
    # Where every word is common, their combinations are still rare.
    hashes = [crc32(word.encode()) >> 3 << 1 for word in shared]
    keys.update(map(sum, combinations(hashes[: _COMBINED_WORDS - 1], 2)))
    keys.update(map(sum, combinations(hashes[:_COMBINED_WORDS], 3)))
    if hashes:
        keys.add(sum(hashes) & 0xFFFFFFFE)
    keys.update(crc32(f"={code}".encode()) | _EXACT for code in (title.gtin, title.mpn) if code)
    return keys


def candidate_pairs(
    ours: pl.DataFrame,
    theirs: pl.DataFrame,
    new_ours: pl.Series,
    new_theirs: pl.Series,
    titles: int,
) -> pl.DataFrame:
    """`ours` and `theirs` for the best partners of each new id, given both sides' keys."""
    if (len(new_ours) + len(new_theirs)) < titles:
        new = (ours.filter(_is_in("id", new_ours)), theirs.filter(_is_in("id", new_theirs)))
        wanted = pl.concat(new)["key"].unique()
        ours, theirs = (side.filter(_is_in("key", wanted)) for side in (ours, theirs))
    else:
        new = (ours, theirs.clear())
    counts = [side.group_by("key").len(name) for side, name in ((ours, "a"), (theirs, "b"))]
    size = pl.col("a").cast(pl.Int64) * pl.col("b")
    budget = _JOINED_ROWS + _JOINED_ROWS_A_TITLE * (len(new_ours) + len(new_theirs))
    is_exact = (pl.col("key") & _EXACT) == _EXACT
    weight = (1 + titles / (pl.col("a") + pl.col("b"))).log() + 100 * is_exact
    keys = (
        counts[0]
        .join(counts[1], on="key")
        .sort(size, "key")
        .filter(size.cum_sum() <= budget)
        .select("key", weight=(100 * weight).cast(pl.Int32))
    )
    old_ours = ours.filter(~_is_in("id", new_ours))
    shared = pl.concat(
        a.lazy()
        .join(keys.lazy(), on="key")
        .join(b.lazy(), on="key")
        .select("weight", ours="id", theirs="id_right")
        for a, b in ((new[0], theirs), (old_ours, new[1]))
    )
    pairs = shared.group_by("ours", "theirs").agg(pl.col("weight").sum()).collect()
    most, least = (12, 0.15) if titles <= _FEW_TITLES else (3, 0.5)
    pairs = pairs.sort("weight", "ours", "theirs", descending=True)

    def is_among_best(side: str, ids: pl.Series) -> pl.Expr:
        is_close = pl.col("weight") >= least * pl.col("weight").max().over(side)
        return _is_in(side, ids) & is_close & (pl.int_range(pl.len()).over(side) < most)

    best = is_among_best("ours", new_ours) | is_among_best("theirs", new_theirs)
    return pairs.filter(best).select("ours", "theirs")


def _is_in(column: str, values: pl.Series) -> pl.Expr:
    return pl.col(column).is_in(values.implode())
