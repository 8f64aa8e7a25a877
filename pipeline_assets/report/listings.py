"""The report's lists: the first rows of a query, and how many it has in all."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

MAX_ROWS = 500
Row = dict[str, Any]


@dataclass(frozen=True)
class Listing:
    rows: list[Row]
    total: int
    # Those of them that the newest day brought.
    new: int
    # SQL by which a reader gets the rows that are left out.
    query: str


def fetch_rows(connection: DuckDBPyConnection, sql: str) -> list[Row]:
    result = connection.execute(sql)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def fetch_listing(connection: DuckDBPyConnection, sql: str, order: str, query: str) -> Listing:
    """`sql` gives an `is_new` column."""
    connection.execute(f"CREATE OR REPLACE TEMP TABLE _listed AS\n{sql}")
    rows = fetch_rows(connection, f"FROM _listed ORDER BY {order} LIMIT {MAX_ROWS}")
    counts = "SELECT count(*), count(*) FILTER (is_new) FROM _listed"
    ((total, new),) = connection.execute(counts).fetchall()
    return Listing(rows, total, new, query)
