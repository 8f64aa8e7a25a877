"""An extracted row: values by column, and metadata under names that start with `_`."""

from typing import Any

Row = dict[str, Any]

EMPTY = "_empty"  # fields that matched nothing, before any default
OUTLIERS = "_outliers"  # price fields outside their range
FAULTS = "_faults"  # why the row goes to quarantine
RAW = "_raw"  # the raw values, kept for a row with faults
SHOWS_SOLD_OUT = "_shows_sold_out"  # a row without a price has sold-out wording
UNPRICED = "_unpriced"  # a price is empty because the row is out of stock
UNIT_NOTES = "_units"  # "FIELD UNIT" for each plain number that was written with a unit
LINKS = "_links"  # the pages one level down
ORIGINS = "_origins"  # where `schema` values came from, for `pipeline try`


def note(row: Row, name: str, entry: str) -> None:
    # A new list, since rows share the notes that they inherit.
    row[name] = [*row.get(name, ()), entry]


def inherit(parent: Row, child: Row) -> Row:
    row = parent | child
    for name in (EMPTY, OUTLIERS, FAULTS, UNIT_NOTES):
        if name in parent and name in child:
            row[name] = parent[name] + child[name]
    for name in (RAW, ORIGINS):
        if name in parent and name in child:
            row[name] = parent[name] | child[name]
    return row
