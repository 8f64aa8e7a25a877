"""The keys known from earlier days, with their last rows, and their comparison with today's."""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import xor

import polars as pl

from pipeline_assets.extract.columns import field_columns
from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.parse.parsed_files import ParsedFiles, declared_columns
from pipeline_assets.parse.row_writer import POSITION, dtype_of
from pipeline_assets.quality.measures import GROUP
from pipeline_assets.sources.spec import Spec

STATUS, SEEN = "_status", "seen"
# Loaded days in a row with that status; the names of the lists above it, nearest first; why its
# absence is doubted; how many days it must be missing, if more than usual; its group is held.
DAYS, LISTS, DOUBT, NEEDS, HELD = "_days", "_lists", "_doubt", "_needs", "_held"
NOTES: dict[str, pl.DataType] = {
    STATUS: pl.String(),
    DAYS: pl.Int32(),
    LISTS: pl.List(pl.String),
    DOUBT: pl.String(),
    NEEDS: pl.Int32(),
    HELD: pl.Boolean(),
}
_KEY, _VALUES = "_key_hash", "_values_hash"
_WAS_SEEN, _WAS_MISSING = "_was_seen", "_was_missing"
_SAMPLE_ROWS = 5000


def old(name: str) -> str:
    return f"{name}:old"


def known_rows(spec: Spec, parsed: ParsedFiles | None) -> pl.LazyFrame:
    """Every key that a crawl saw or remembers. A column that it did not have is null."""
    types = {name: dtype_of(column) for name, column in declared_columns(spec).items()}
    types |= {"_url": pl.String(), "_final_url": pl.String(), "_fetched_at": pl.Datetime("us")}
    types |= NOTES
    frames = [pl.LazyFrame(schema=types)]
    for path in (parsed.rows, parsed.kept, parsed.unseen) if parsed else ():
        stored = (rows := scan(path)).collect_schema() if path.exists() else pl.Schema()
        fitting = [name for name, dtype in types.items() if stored.get(name) == dtype]
        if set(spec.key_columns).issubset(fitting):
            frames.append(rows.select(fitting))
    return pl.concat(frames, how="diagonal").with_columns(
        pl.col(STATUS).fill_null(SEEN), pl.col(HELD).fill_null(False)
    )


class Comparison:
    """One pass over both days, by hashes. Whole rows are read only where they differ."""

    def __init__(self, spec: Spec, rows: pl.LazyFrame, known: pl.LazyFrame) -> None:
        """Both have a `_group`."""
        self._rows, self._known = rows.with_row_index(POSITION), known.with_row_index(POSITION)
        self._key = spec.key_columns
        self.columns = [name for name in field_columns(spec) if name not in self._key]
        self._hashes = {_KEY: _hashed(self._key), _VALUES: _hashed(self.columns)}
        fields, types = (n for n in self.columns if n in spec.all_fields), rows.collect_schema()
        self._texts = [name for name in fields if types[name] == pl.String]

    @cached_property
    def shared(self) -> dict[str, int]:
        """By group, how many of today's keys are known."""
        return _counts(self._pairs[GROUP].filter(self._matches.is_not_null()))

    @cached_property
    def before(self) -> dict[str, int]:
        """By group, how many keys the last good day showed."""
        return _counts(self._before[GROUP].filter(self._before[_WAS_SEEN]))

    @cached_property
    def moved_out(self) -> dict[str, int]:
        """By group, how many of its keys are now in another."""
        groups = self._matched(GROUP)
        return _counts(groups.filter(groups != self._pairs[GROUP]))

    @cached_property
    def added(self) -> pl.LazyFrame:
        return _at(self._rows, self._pairs[POSITION].filter(self._matches.is_null()))

    @cached_property
    def added_counts(self) -> dict[str, int]:
        return _counts(self._pairs[GROUP].filter(self._matches.is_null()))

    @cached_property
    def absent(self) -> pl.DataFrame:
        is_absent = pl.repeat(True, len(self._before), eager=True)
        positions = is_absent.scatter(self._matches.drop_nulls(), False).arg_true()
        return _at(self._known, positions).drop(POSITION).collect()

    @cached_property
    def returned(self) -> pl.DataFrame:
        """The known rows of keys that were missing and are back."""
        back = self._matches.filter(self._matched(_WAS_MISSING))
        return _at(self._known, back).select(LISTS, DAYS).collect()

    @cached_property
    def changed(self) -> pl.DataFrame:
        """Today's rows that differ from their known ones, whose columns end in `:old`."""
        pairs = self._pairs.filter(self._pairs[_VALUES] != self._matched(_VALUES)).sort(POSITION)
        positions, matches = pairs[POSITION], pairs[old(POSITION)]
        known = _at(self._known, matches).select(POSITION, *self.columns)
        now, before = pl.collect_all([_at(self._rows, positions), known])
        now = now[now[POSITION].search_sorted(positions)]
        return now.hstack(before[before[POSITION].search_sorted(matches)].rename(old))

    @cached_property
    def names(self) -> list[str]:
        """The text fields besides the key that are unique in most known rows."""
        sample = self._known.select(self._texts).head(_SAMPLE_ROWS).collect()
        filled = (sample[name].drop_nulls() for name in self._texts)
        return [values.name for values in filled if values.n_unique() > 0.7 * len(values)]

    @cached_property
    def _before(self) -> pl.DataFrame:
        flags = {_WAS_SEEN: pl.col(STATUS) == SEEN, _WAS_MISSING: pl.col(STATUS) == "missing"}
        return self._known.select(GROUP, **flags, **self._hashes).collect()

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        """Today's hashes, each with the position of its known row. A narrow join is quicker."""
        now = self._rows.select(POSITION, GROUP, **self._hashes)
        before = self._before.lazy().select(_KEY).with_row_index(old(POSITION))
        return now.join(before, on=_KEY, how="left").collect()

    @property
    def _matches(self) -> pl.Series:
        return self._pairs[old(POSITION)]

    def _matched(self, name: str) -> pl.Series:
        """A column of `_before`, in the order of `_pairs`."""
        return self._before[name].gather(self._matches)


def _counts(groups: pl.Series) -> dict[str, int]:
    return dict(groups.value_counts().rows())


def _hashed(names: Sequence[str]) -> pl.Expr:
    hashes = (pl.col(name).hash(seed) for seed, name in enumerate(names))
    return reduce(xor, hashes, pl.lit(0, pl.UInt64))


def _at(rows: pl.LazyFrame, positions: pl.Series) -> pl.LazyFrame:
    is_wanted = pl.col(POSITION).is_in(positions.implode())
    return rows.filter(is_wanted) if len(positions) else rows.clear()
