"""A comparison's newest day: the position, the index over time, undercuts and pairs to review."""

from dataclasses import dataclass
from datetime import date

from pipeline_assets.report.listings import Listing, Row, fetch_listing, fetch_rows
from pipeline_assets.report.search_index import SearchIndex, packed_index
from pipeline_assets.warehouse.source_schema import Schema, sql_date

MAX_INDEX_DAYS = 90


@dataclass(frozen=True)
class Standing:
    day: date
    # Counts of the products by where our price lies, and the index of all.
    position: Row
    shops: list[Row]
    # By day, each seller's prices as a percentage of the shops' median. Ours is under None.
    indexes: dict[date, dict[str | None, float]]
    lists: dict[str, Listing]


def product_count(schema: Schema, day: date) -> int:
    query = f"SELECT count(*) FROM {schema.name}.positions WHERE _day = {sql_date(day)}"
    return int(schema.connection.execute(query).fetchall()[0][0])


def standing_of(schema: Schema, days: list[date], first_day: date) -> Standing:
    connection, day = schema.connection, days[-1]
    previous = days[-2] if len(days) > 1 else None

    def render(file: str, on: date = day, **values: object) -> str:
        return schema.render(file, None, day=sql_date(on), previous=sql_date(previous), **values)

    def positions(where: str, order: str) -> Listing:
        query = f"FROM {schema.name}.positions WHERE _day = '{day}' AND {where}"
        sql = render("position_list.sql", where=where)
        return fetch_listing(connection, sql, f"{order}, label, id", query)

    # A day at a time, so that memory does not grow with the history.
    indexes = {
        on: dict(connection.execute(render("seller_indexes.sql", on)).fetchall())
        for on in days[-MAX_INDEX_DAYS:]
        if on >= min(first_day, day)
    }
    lists = {
        "undercuts": positions("lowest < our_price", "is_new DESC, share"),
        "leads": positions("lowest >= our_price", "share DESC"),
        "cheapest": positions("our_price IS NULL AND offers > 0", "offers DESC, lowest / median"),
        "unmatched": positions("offers = 0", "is_new DESC"),
        "review": fetch_listing(
            connection,
            f"SELECT *, false AS is_new FROM {schema.name}.matches WHERE status = 'review'",
            "score DESC, product, source, key",
            f"FROM {schema.name}.matches WHERE status = 'review'",
        ),
    }
    (position,) = fetch_rows(connection, render("position_counts.sql"))
    shops = fetch_rows(connection, render("shop_counts.sql"))
    return Standing(day, position, shops, indexes, lists)


def comparison_index(schema: Schema, day: date, max_products: int) -> SearchIndex:
    sql = schema.render("search_offers.sql", day=sql_date(day), limit=max_products)
    return packed_index(schema.connection, sql, {"lastDay": day}, None)
