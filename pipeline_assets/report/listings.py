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
    counts = "count(*) OVER () AS _total, count(*) FILTER (is_new) OVER () AS _new"
    rows = fetch_rows(
        connection, f"SELECT *, {counts} FROM (\n{sql}\n) ORDER BY {order} LIMIT {MAX_ROWS}"
    )
    total, new = (rows[0]["_total"], rows[0]["_new"]) if rows else (0, 0)
    return Listing(rows, total, new, query)
