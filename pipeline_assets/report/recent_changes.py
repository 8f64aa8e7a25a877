"""A source's last week in the warehouse: price moves, products that came and went, quarantine."""

from dataclasses import dataclass
from datetime import date, timedelta

from pipeline_assets.report.listings import Listing, Row, fetch_listing, fetch_rows
from pipeline_assets.report.products import Products
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.source_schema import Schema, sql_date
from pipeline_assets.warehouse.sql_templates import quoted

_WEEK = timedelta(days=6)
_MAX_REASONS = 20
_SAMPLES = 3
_NEWEST_FIRST = "day DESC NULLS LAST, label, id"


@dataclass(frozen=True)
class RecentChanges:
    """The week is the one that ends on the newest loaded day."""

    first_day: date
    last_day: date
    # Keys that are not removed.
    products: int
    price_fields: list[str]
    # By kind. A source without prices or stock lacks those kinds.
    lists: dict[str, Listing]


def recent_changes(products: Products) -> RecentChanges:
    connection, name = products.schema.connection, products.schema.name
    # On the first day, every product is added.
    since = max(products.last_day - _WEEK, products.first_day + timedelta(days=1))
    connection.execute(products.render("recent_changes.sql", since=sql_date(since)))

    def listing(file: str, query: str, order: str = _NEWEST_FIRST, kind: str = "") -> Listing:
        sql = products.render(file, since=sql_date(since), kind=kind)
        return fetch_listing(connection, sql, order, query)

    def changed(kind: str, where: str) -> Listing:
        return listing("changed_products.sql", f"{changes} AND {where}", kind=kind)

    changes, lists = f"FROM {name}.changes WHERE _day >= '{since}'", {}
    if prices := products.price_fields:
        query = f"{changes} AND _field IN ({', '.join(map(repr, prices))})"
        order = "day DESC, abs(share) DESC NULLS FIRST, label, id"
        lists["moved"] = listing("price_moves.sql", query, order)
    lists["added"] = changed("added", "_change = 'added'")
    lists["missing"] = listing(
        "missing_products.sql", f"FROM {name}.latest WHERE _status NOT IN ('seen', 'removed')"
    )
    lists["removed"] = changed("removed", "_change = 'removed'")
    if stock := products.stock_field:
        query = f"FROM {name}.latest WHERE NOT _removed ORDER BY {quoted(stock)}"
        lists["sold out"] = listing("sold_out_products.sql", query)
        lists["restocked"] = changed("restocked", f"_field = '{stock}'")
    lists["other"] = changed("other", "_change = 'changed'")
    (count,) = fetch_rows(
        connection, "SELECT count(*) AS n FROM _products WHERE _state != 'removed'"
    )
    return RecentChanges(products.first_day, products.last_day, count["n"], prices, lists)


def quarantine_reasons(schema: Schema, last_day: date) -> list[Row]:
    """The commonest in the week that ends on that day, which may be a blocked one."""
    if not tables.find_layout(schema):
        return []
    since = sql_date(last_day - _WEEK)
    sql = schema.render("quarantine_reasons.sql", since=since, samples=_SAMPLES, limit=_MAX_REASONS)
    return fetch_rows(schema.connection, sql)
