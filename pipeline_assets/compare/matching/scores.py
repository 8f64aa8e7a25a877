"""The evidence for each candidate pair of titles. A large catalogue scores only what is new."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Self

import polars as pl

from pipeline_assets.compare.matching.candidates import candidate_pairs, index_keys
from pipeline_assets.compare.matching.evidence import weigh_pair
from pipeline_assets.compare.matching.titles import Title, read_title
from pipeline_assets.compare.matching.word_weights import WordWeights, word_table
from pipeline_assets.sources.source import digest_of

TEXT_COLUMNS = ("title", "brand", "mpn", "gtin")
# Below this, everything is scored anew each day, so no day depends on another.
FEWEST_TITLES_TO_REUSE = 20_000
# The share of new titles at which the words' weights are too old.
_MOST_NEW = 0.3
# A weaker pair can be neither a match nor a rival.
_WEAKEST = -6.0
_PAIRS = {
    "ours": pl.UInt64,
    "theirs": pl.UInt64,
    "strength": pl.Float32,
    "method": pl.String,
    "doubt": pl.String,
}
ReadTitle = Callable[[str, str, str, str], Title]


@dataclass(frozen=True)
class Scores:
    """Titles go by `id`, a hash of their `TEXT_COLUMNS`."""

    pairs: pl.DataFrame
    # `id`, and whether the title came after the words were weighed.
    ours: pl.DataFrame
    # The same, with the `amount` and `unit` that each title gives.
    theirs: pl.DataFrame
    our_keys: pl.DataFrame
    their_keys: pl.DataFrame
    words: pl.DataFrame

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls(*(pl.read_parquet(_path(folder, f.name), glob=False) for f in fields(cls)))
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None

    def write(self, folder: Path) -> None:
        """Any file that is missing makes all of them count for nothing."""
        shutil.rmtree(folder, ignore_errors=True)
        _path(folder, "pairs").parent.mkdir(parents=True)
        for field in fields(self):
            getattr(self, field.name).write_parquet(_path(folder, field.name), compression="lz4")


def with_ids(items: pl.DataFrame) -> pl.DataFrame:
    texts = (pl.col(name).fill_null("") for name in TEXT_COLUMNS)
    return items.with_columns(id=pl.concat_str(texts, separator="\x1f").hash())


class Scorer:
    """Scores one list of products against several shops. `folder` keeps large shops' scores."""

    def __init__(self, folder: Path | None = None, anew: bool = False) -> None:
        self._folder, self._anew = folder, anew
        self._read_ours = cache(read_title)

    def score(self, shop: str, ours: pl.DataFrame, theirs: pl.DataFrame) -> Scores:
        """Both have `id` and the `TEXT_COLUMNS`."""
        texts = pl.col(TEXT_COLUMNS).fill_null("")
        ours, theirs = (side.select("id", texts).unique("id") for side in (ours, theirs))
        titles = len(ours) + len(theirs)
        if self._folder is None or titles < FEWEST_TITLES_TO_REUSE:
            return _extended(None, ours, theirs, self._read_ours)
        if known := None if self._anew else Scores.read(self._folder / shop):
            weighed = sum(
                len(side.join(ids.filter(~pl.col("is_late")), on="id", how="semi"))
                for side, ids in ((ours, known.ours), (theirs, known.theirs))
            )
            known = known if weighed >= (1 - _MOST_NEW) * titles else None
        scores = _extended(known, ours, theirs, self._read_ours)
        scores.write(self._folder / shop)
        return scores


def _extended(
    known: Scores | None, ours: pl.DataFrame, theirs: pl.DataFrame, read_ours: ReadTitle
) -> Scores:
    new_ours = ours.join(known.ours, on="id", how="anti") if known else ours
    new_theirs = theirs.join(known.theirs, on="id", how="anti") if known else theirs
    our_titles, their_titles = _titles(new_ours, read_ours), _titles(new_theirs, read_title)
    words = known.words if known else word_table(our_titles.values(), their_titles.values())
    weights = WordWeights(words)
    amounts = [(title.sizes.amount or (None, None))[:2] for title in their_titles.values()]
    added = {
        "ours": new_ours.select("id", is_late=known is not None),
        "theirs": new_theirs.select("id", is_late=known is not None).hstack(
            pl.DataFrame(amounts, {"unit": pl.String, "amount": pl.Float64}, orient="row")
        ),
        "our_keys": index_keys(new_ours["id"], [*our_titles.values()], weights),
        "their_keys": index_keys(new_theirs["id"], [*their_titles.values()], weights),
    }
    if known:
        for name, side in zip(added, (ours, theirs, ours, theirs), strict=True):
            kept = getattr(known, name).filter(pl.col("id").is_in(side["id"].implode()))
            added[name] = pl.concat([kept, added[name]])
    candidates = candidate_pairs(
        added["our_keys"],
        added["their_keys"],
        new_ours["id"],
        new_theirs["id"],
        len(ours) + len(theirs),
    )
    if known:
        for side, name, titles in ((ours, "ours", our_titles), (theirs, "theirs", their_titles)):
            partners = side.join(candidates, left_on="id", right_on=name, how="semi")
            old = partners.join(getattr(known, name), on="id", how="semi")
            titles |= _titles(old, read_ours if name == "ours" else read_title)
    weighed = (
        (a, b, *weigh_pair(our_titles[a], their_titles[b], weights))
        for a, b in candidates.iter_rows()
    )
    pairs = pl.DataFrame([row for row in weighed if row[2] > _WEAKEST], _PAIRS, orient="row")
    if known:
        kept = known.pairs.filter(
            pl.col("ours").is_in(ours["id"].implode()),
            pl.col("theirs").is_in(theirs["id"].implode()),
        )
        pairs = pl.concat([kept, pairs])
    return Scores(pairs, words=words, **added)


def _titles(items: pl.DataFrame, read: ReadTitle) -> dict[int, Title]:
    return {row[0]: read(*row[1:]) for row in items.iter_rows()}


def _path(folder: Path, name: str) -> Path:
    return folder / _version() / f"{name}.parquet"


@cache
def _version() -> str:
    """Of all that decides a score or an id."""
    code = [path.read_text() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return digest_of(code, pl.__version__)
