"""`changes` and `latest` against a model that walks the days and remembers every key."""

from datetime import date, datetime, timedelta

import duckdb
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse import tables
from pipeline_assets.warehouse.layout import Layout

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
        "failed": st.sets(urls, max_size=1),
        "rejected": st.sets(keys, max_size=1),
        "spared": st.dictionaries(keys, st.sampled_from(["failed", "missing"]), max_size=1),
        "can_remove": st.sampled_from([True, True, False]),
        "remove_after": st.integers(1, 2),
        "has_size": st.sampled_from([True, True, False]),
    }
)
IN_DOUBT_FOR = 3


def status_on(fact, sku, url):
    if sku in fact["spared"]:
        return fact["spared"][sku]
    if sku in fact["rejected"]:
        return "quarantined"
    return "failed" if url in fact["failed"] else "missing" if fact["can_remove"] else "seen"


def modelled(facts):
    changes, latest, memory = [], {}, {}
    for day, fact in facts.items():
        for sku, (size, url) in fact["rows"].items():
            known = latest.get(sku)
            if not known or known["status"] == "removed":
                changes.append((day, sku, "added", None, None))
            elif known["size"] != size and fact["has_size"] and facts[known["last"]]["has_size"]:
                changes.append((day, sku, "changed", known["size"], size))
            first = known["first"] if known else day
            latest[sku] = {"size": size, "url": url, "first": first, "last": day, "status": "seen"}
            memory[sku] = 0
        for sku, known in latest.items():
            if known["last"] == day or known["status"] == "removed":
                continue
            known["status"] = status_on(fact, sku, known["url"])
            memory[sku] = memory[sku] + 1 if known["status"] == "missing" else 0
            needs = IN_DOUBT_FOR if sku in fact["spared"] else fact["remove_after"]
            if fact["can_remove"] and memory[sku] >= needs:
                changes.append((day, sku, "removed", None, None))
                known["status"] = "removed"
    rows = [(sku, *known.values()) for sku, known in latest.items()]
    return sorted(changes, key=lambda change: change[:2]), sorted(rows)


def store(schema, day, fact):
    for sku, (size, url) in fact["rows"].items():
        schema.insert("records", sku, size, day, url, NOON, url)
    for url in fact["failed"]:
        schema.insert("_failed_urls", day, url)
    for sku in fact["rejected"]:
        schema.insert("_rejected_keys", day, sku)
    for sku, status in fact["spared"].items():
        schema.insert("_spared_keys", day, sku, status, IN_DOUBT_FOR)
    fields = ["sku", "size"] if fact["has_size"] else ["sku"]
    about = (fact["can_remove"], NOON, fact["remove_after"], fields, None)
    schema.insert("_days", day, "crawl", "digest", *about)


@settings(max_examples=30, deadline=None)
@given(st.lists(days, min_size=3, max_size=7), st.data())
def test_any_days_in_any_order_agree_with_the_model(shown, data):
    facts = {date(2026, 1, 1) + timedelta(number): fact for number, fact in enumerate(shown)}
    with duckdb.connect() as connection:
        schema = tables.open_schema(connection, "shop")
        tables.create_tables(schema, LAYOUT)
        for day in data.draw(st.permutations(list(facts))):
            store(schema, day, facts[day])
            tables.derive(schema, LAYOUT, day)
        changes = "SELECT _day, sku, _change, _old, _new FROM shop.changes ORDER BY 1, 2"
        latest = "SELECT sku, size, _url, _first_seen, _last_seen, _status FROM shop.latest"
        derived = connection.sql(changes).fetchall(), sorted(connection.sql(latest).fetchall())
    assert derived == modelled(facts)
