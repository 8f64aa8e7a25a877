"""What the report's search reads: each product and its history, packed by column."""

import base64
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

import orjson
from duckdb import DuckDBPyConnection

from pipeline_assets.report.listings import fetch_rows
from pipeline_assets.report.products import Products
from pipeline_assets.warehouse.source_schema import sql_date

# For the whole report, so that it opens quickly.
MAX_PRODUCTS = 400_000
MAX_CHANGES = 1_000_000


@dataclass(frozen=True)
class SearchIndex:
    # JSON, deflated and in Base64, where no scraped text can be read as markup.
    packed: str
    products: int
    left_out: int
    # Set if older changes are left out.
    since: date | None = None


def fair_shares(wanted: Mapping[str, int], total: int) -> dict[str, int]:
    """Equal shares of `total`. What one does not want goes to the others."""
    shares: dict[str, int] = {}
    for name in sorted(wanted, key=wanted.__getitem__):
        shares[name] = min(wanted[name], total // (len(wanted) - len(shares)))
        total -= shares[name]
    return shares


def index_size(products: Products) -> tuple[int, int]:
    """Its products and its changes, if nothing were left out."""
    (size,) = fetch_rows(products.schema.connection, products.render("search_size.sql"))
    return size["products"], size["changes"]


def source_index(
    products: Products, first_day: date, max_products: int, max_changes: int
) -> SearchIndex:
    """Call it after `recent_changes`, whose `_week` it reads."""
    connection = products.schema.connection
    (days,) = fetch_rows(
        connection,
        products.render("search_days.sql", since=sql_date(first_day), limit=max_changes),
    )
    since = days["since"]
    sql = products.render("search_index.sql", since=sql_date(since), limit=max_products)
    price = next(iter(products.price_fields), None)
    about = {"price": price, "firstDay": products.first_day, "lastDay": products.last_day}
    return packed_index(connection, sql, about, since)


def packed_index(
    connection: DuckDBPyConnection, sql: str, about: Mapping[str, object], since: date | None
) -> SearchIndex:
    """`sql` gives one row: `shown`, `total`, and two JSON objects of columns."""
    (row,) = fetch_rows(connection, sql)
    parts = {name: orjson.Fragment(row[name]) for name in ("products", "details")}
    content = zlib.compress(orjson.dumps({**about, "since": since, **parts}), 4)
    packed = base64.b64encode(content).decode()
    return SearchIndex(packed, row["shown"], row["total"] - row["shown"], since)
