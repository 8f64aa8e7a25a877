"""`changes` and `latest` against a model that walks the days and remembers every key."""

from datetime import date, datetime, timedelta

import duckdb
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout
from pipeline_assets.warehouse.statements import Schema

LAYOUT = Layout(
    key_choices=(("sku",),),
    key_columns=("sku",),
    columns={"sku": Column("text"), "size": Column("text")},
    untracked=frozenset(),
)
NOON = datetime(2026, 1, 1, 12)
keys, urls = st.sampled_from("abcd"), st.sampled_from(["/1", "/2", "/3"])
days = st.fixed_dictionaries(
    {
        "rows": st.dictionaries(keys, st.tuples(st.sampled_from(["S", "M", None]), urls)),
        "failed": st.sets(urls),
        "rejected": st.sets(keys),
        "can_remove": st.booleans(),
    }
)


def modelled(facts):
    changes, latest = [], {}
    for day, own in facts.items():
        for sku, (size, url) in own["rows"].items():
            known = latest.get(sku)
            if not known or known["removed"]:
                changes.append((day, sku, "added", None, None))
            elif known["size"] != size:
                changes.append((day, sku, "changed", known["size"], size))
            first = known["first"] if known else day
            latest[sku] = {"size": size, "url": url, "first": first, "last": day, "removed": False}
        for sku, known in latest.items():
            spared = known["url"] in own["failed"] or sku in own["rejected"]
            if own["can_remove"] and not (known["last"] == day or known["removed"] or spared):
                changes.append((day, sku, "removed", None, None))
                known["removed"] = True
    rows = [(sku, *known.values()) for sku, known in latest.items()]
    return sorted(changes, key=lambda change: change[:2]), sorted(rows)


def store(schema, day, own):
    for sku, (size, url) in own["rows"].items():
        schema.insert("records", sku, size, day, url, NOON)
    for url in own["failed"]:
        schema.insert("_failed_urls", day, url)
    for sku in own["rejected"]:
        schema.insert("_rejected_keys", day, sku)
    schema.insert("_days", day, "crawl", "digest", own["can_remove"], NOON)


@settings(max_examples=30, deadline=None)
@given(st.lists(days, min_size=3, max_size=6), st.data())
def test_any_days_in_any_order_agree_with_the_model(shown, data):
    facts = {date(2026, 1, 1) + timedelta(number): own for number, own in enumerate(shown)}
    with duckdb.connect() as connection:
        schema = Schema(connection, "shop")
        schema.run("logs.sql")
        tables.create_tables(schema, LAYOUT)
        for day in data.draw(st.permutations(list(facts))):
            store(schema, day, facts[day])
            tables.derive(schema, LAYOUT, day)
        changes = "SELECT _day, sku, _change, _old, _new FROM shop.changes ORDER BY 1, 2"
        latest = "SELECT sku, size, _url, _first_seen, _last_seen, _removed FROM shop.latest"
        derived = connection.sql(changes).fetchall(), sorted(connection.sql(latest).fetchall())
    assert derived == modelled(facts)
