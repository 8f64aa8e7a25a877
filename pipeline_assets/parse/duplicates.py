"""One row per key: identical rows collapse, and rows that disagree get the source's policy."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from pipeline_assets.extract.columns import Column
from pipeline_assets.parse.parents import PARENT
from pipeline_assets.parse.parsed_files import COUNT
from pipeline_assets.parse.row_writer import POSITION
from pipeline_assets.sources.spec import Spec


@dataclass(frozen=True)
class Deduplicated:
    rows: pl.LazyFrame
    # The rows that go to quarantine, with the names of the columns that they disagree on.
    conflicts: pl.DataFrame


def deduplicate(rows: pl.LazyFrame, spec: Spec, columns: Mapping[str, Column]) -> Deduplicated:
    key = list(spec.key_columns)
    kept = [*columns, "_url", "_final_url", "_fetched_at"]
    # Only hashes are held for all rows; whole rows only where a key may repeat.
    hashes = rows.select(POSITION, _hash=pl.struct(key).hash()).collect()
    if hashes["_hash"].n_unique() == len(hashes):
        conflicts = pl.DataFrame(schema={**rows.collect_schema(), "_differs": pl.String})
        return Deduplicated(rows.select(kept), conflicts)
    repeats = hashes[POSITION].filter(hashes["_hash"].is_duplicated())
    is_repeat = pl.col(POSITION).is_in(repeats.implode())
    repeated = rows.filter(is_repeat).collect()
    compared = [name for name in _deepest_columns(spec) if name not in key]
    if spec.has_content_key:
        # Twins can differ only in what is not tracked.
        compared = []

    differing = [pl.when(pl.col(name).n_unique() > 1).then(pl.lit(name)) for name in compared]
    conflicted = (
        repeated.group_by(key)
        .agg(_differs=pl.concat_str(differing or [pl.lit("")], separator=", ", ignore_nulls=True))
        .filter(pl.col("_differs") != "", spec.duplicates == "quarantine")
    )
    conflicts = repeated.join(conflicted, on=key).sort(POSITION)
    collapsed = (
        repeated.join(conflicted, on=key, how="anti")
        .sort(POSITION)
        .group_by(key, maintain_order=True)
        .agg(_chosen(name, spec, columns, compared) for name in kept if name not in key)
    )
    singles = rows.filter(~is_repeat).select(kept)
    return Deduplicated(pl.concat([singles, collapsed.lazy().select(kept)]), conflicts)


def _deepest_columns(spec: Spec) -> list[str]:
    """The deepest level's columns. The others are inherited, and never conflict."""
    fields = spec.levels[-1].fields
    return [column for name, field in fields.items() for column in field.column_names(name)]


def _chosen(name: str, spec: Spec, columns: Mapping[str, Column], compared: list[str]) -> pl.Expr:
    values = pl.col(name)
    if name not in columns:
        return values.first()
    if name == COUNT:
        return values.sum()
    merging = spec.duplicates == "merge"
    if name not in compared:
        values = values.sort_by(PARENT, POSITION)
    if columns[name].many and (merging or name not in compared) and not spec.has_content_key:
        joined = values.explode().drop_nulls().unique(maintain_order=True)
        field = spec.all_fields.get(name)
        return joined.sort() if field and field.many == "set" else joined
    if not merging:
        return values.first()
    # A currency stays with the amount that it came with.
    amount = spec.all_fields.get(stem := name.removesuffix("_currency"))
    filled = pl.col(stem if amount and amount.type == "price" else name).is_not_null()
    return values.filter(filled if name in compared else filled.sort_by(PARENT, POSITION)).first()
