"""What differs between two loaded days, or between a loaded day and rows that might replace it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyRelation

from pipeline_assets.extract.columns import DIGITS, Column
from pipeline_assets.parse.parsed_files import ParsedFiles
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.source_schema import Schema, sql_date, sql_parquet, sql_type
from pipeline_assets.warehouse.sql_templates import quoted


@dataclass(frozen=True)
class Differences:
    # As in `changes`, and in order. It can be read while its connection is open.
    rows: DuckDBPyRelation
    key: tuple[str, ...]
    # The number of keys for each kind of `_change`, and for each field that changed.
    changes: dict[str, int]
    fields: dict[str, int]


def between_days(schema: Schema, layout: Layout, first: date, last: date) -> Differences:
    """Each key as it was last seen by each day, so that a failed page is no removal."""
    before, after = (
        schema.render("sightings.sql", layout, newest=sql_date(day)) for day in (first, last)
    )
    shared = (_fields(schema, first) & _fields(schema, last)) - layout.untracked
    columns = {name: column for name, column in layout.columns.items() if name in shared}
    return _compare(schema, layout, (before, columns), (after, columns))


def against_files(
    schema: Schema, stored: Layout, day: date, wanted: Layout, parsed: ParsedFiles
) -> Differences:
    """The files' rows have the `wanted` layout, with the stored one's key."""
    before = f"SELECT *, 'seen' AS _status FROM {schema.name}.records WHERE _day = {sql_date(day)}"
    paths = filter(Path.exists, (parsed.rows, parsed.kept))
    rows = " UNION ALL BY NAME ".join(f"FROM {sql_parquet(path)}" for path in paths)
    after = schema.render(
        "tried_rows.sql", wanted, rows=rows, rejects=sql_parquet(parsed.quarantine)
    )
    return _compare(schema, wanted, (before, stored.columns), (after, wanted.columns))


def _fields(schema: Schema, day: date) -> set[str]:
    query = f"SELECT unnest(fields) FROM {schema.name}._days WHERE _day = {sql_date(day)}"
    return {name for (name,) in schema.connection.execute(query).fetchall()}


def _compare(
    schema: Schema,
    layout: Layout,
    before: tuple[str, Mapping[str, Column]],
    after: tuple[str, Mapping[str, Column]],
) -> Differences:
    """Each side is a query and the columns to compare. One that a side lacks is empty there."""
    old, new, label = before[1], after[1], layout.label_column
    has_label = label in old and old[label] == new.get(label)
    naming = dict.fromkeys([*layout.key_columns, *[label] * has_label])
    naming.pop("_url", None)
    fields = [
        {"name": name, "old": _side("_o", name, old, new), "new": _side("_n", name, new, old)}
        for name in {**new, **old}
        if name not in layout.key_columns
    ]
    sides = {"before": before[0], "after": after[0]}
    schema.run("differences.sql", layout, naming=naming, fields=fields, **sides)
    key, run = ", ".join(map(quoted, layout.key_columns)), schema.connection.sql

    def counts(column: str) -> dict[str, int]:
        counted = f"SELECT {column}, count(DISTINCT ({key})) FROM temp.differences"
        return dict(run(f"{counted} WHERE {column} NOTNULL GROUP BY 1 ORDER BY 1").fetchall())

    rows = run(f"FROM temp.differences ORDER BY _change = 'changed', _change, {key}, _field")
    return Differences(rows, layout.key_columns, counts("_change"), counts("_field"))


def _side(
    alias: str, name: str, columns: Mapping[str, Column], others: Mapping[str, Column]
) -> dict[str, object]:
    column = columns.get(name) or others[name]
    empty = f"CAST({'[]' if column.many else 'NULL'} AS {sql_type(column)})"
    return {
        "value": f"{alias}.{quoted(name)}" if name in columns else empty,
        "type": column,
        "is_decimal": column.storage in DIGITS and not column.many,
    }
