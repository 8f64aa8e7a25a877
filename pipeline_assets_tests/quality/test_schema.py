"""The source's Pandera schema: types, ranges, `one_of`, `rules` and a schema of the user's own."""

from decimal import Decimal

import polars as pl
import pytest
from pandera.errors import SchemaError

from pipeline_assets.extract.columns import field_columns
from pipeline_assets.quality.ledger import Ledger
from pipeline_assets.quality.schema import row_schema
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.instances import instance_of
from pipeline_assets_tests.support.store import api, blockers, products, warnings

SOURCE = """
start: URL/api/{page}
each: items
fields:
  sku: sku
  price: {jmespath: price, type: price, max: 5000, required: true}
  list_price: {jmespath: was, type: price, max_null: 1}
  condition: {jmespath: condition, one_of: [new, used], max_null: 1}
  sizes: {jmespath: sizes, type: int, many: true, one_of: [1, 2], max_null: 1}
key: sku
rules:
  sale: price <= list_price
  steady: price < 2 * old.price
pandera: schemas:Product
"""
MODEL = """
import pandera.polars as pa
import polars as pl

class Product(pa.DataFrameModel):
    sku: str = pa.Field(str_startswith="p")
    price: float = pa.Field(gt=0)
"""
BREAKS = {
    "sale": ({"was": "$1"}, "breaks the rule `sale`"),
    "steady": ({"price": "$99"}, "breaks the rule `steady`"),
    "one_of": ({"condition": "broken"}, "condition is not one of: new, used"),
    "pandera": ({"sku": "x"}, "sku fails `str_startswith('p')`"),
}
STOCK = products(300)


def broken(count, edit):
    edits = ({**edit, "sku": edit["sku"] + str(n)} if "sku" in edit else edit for n in range(count))
    return api([item | change for item, change in zip(STOCK, edits, strict=False)] + STOCK[count:])


@pytest.fixture(autouse=True)
def model(folder):
    folder.write("schemas.py", MODEL)


@pytest.mark.parametrize("check", BREAKS)
def test_rows_that_break_a_check_are_quarantined_and_over_one_percent_block(days, folder, check):
    edit, reason = BREAKS[check]
    verdict = days.live(SOURCE, api(STOCK), broken(3, edit), broken(4, edit), expect=3)
    assert (days.verdict(1).summary.rows, blockers(verdict)) == (297, {check})
    reasons = (
        f"SELECT _reason, count(*) FROM shop.quarantine WHERE _day = '{days_ago(1)}' GROUP BY 1"
    )
    assert folder.sql(reasons) == [(reason, 3)]
    assert folder.sql(
        "SELECT DISTINCT rows_in - rows_out - rejects - duplicates FROM shop.crawls"
    ) == [(0,)]
    instance = instance_of(folder)
    events = (entry.dagster_event for entry in instance.all_logs(instance.get_runs()[0].run_id))
    evaluations = [
        e.event_specific_data
        for e in events
        if e and e.event_type_value == "ASSET_CHECK_EVALUATION"
    ]
    assert [
        evaluation.check_name
        for evaluation in evaluations
        if not evaluation.passed and evaluation.severity.name == "ERROR"
    ] == [check]
    assert {evaluation.check_name for evaluation in evaluations} >= BREAKS.keys()


def test_each_item_of_a_list_must_be_one_of_the_values(days):
    verdict = days.live(SOURCE + "checks: {one_of: {action: warn}}", broken(9, {"sizes": [1, 3]}))
    assert "sizes is not one of: 1, 2 (9)" in warnings(verdict)["one_of"]


def test_the_schema_holds_each_fields_type_and_limits(days, folder):
    days.live(SOURCE.partition("rules:")[0], api(STOCK[:5]))
    source = folder.source()
    ledger = Ledger.of(source)
    rows = pl.read_parquet(ledger.parsed(ledger.crawls(days_ago(0))[0]).rows)
    schema = row_schema(source.spec, field_columns(source.spec))
    assert schema.validate(rows).equals(rows)
    for wrong in (Decimal(0), Decimal(5001), None):
        with pytest.raises(SchemaError):
            schema.validate(rows.with_columns(price=pl.lit(wrong, rows["price"].dtype)))


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("    colour: str", "colour"),
        (
            "    @pa.dataframe_check\n    def dear(cls, data):\n        return data.lazyframe.select(pl.col('price').mean() > 999)",
            "dear",
        ),
        (
            "    @pa.dataframe_check\n    def odd(cls, data):\n        raise KeyError('oops')",
            "oops",
        ),
    ],
)
def test_a_schema_that_fails_as_a_whole_blocks(days, folder, more, said):
    folder.write("schemas.py", MODEL + more)
    assert blockers(days.live(SOURCE, api(STOCK[:20]), expect=3)) == {"pandera"}
    assert said in days.result.err


def test_try_shows_the_rows_that_the_schemas_reject(folder, site):
    folder.add_source(SOURCE.replace("URL", site.url))
    site.pages = broken(1, {"was": "$1", "condition": "odd"})
    said = folder.cli("try", "shop").out
    assert "condition is not one of: new, used; breaks the rule `sale`" in said
    assert "29 rows, 1 quarantined" in said


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("price <= list_price", "price <= listprice", "Did you mean `list_price`?"),
        ("price <= list_price", "price <= sku + 1", "the rule `sale` cannot run"),
        ("price <= list_price", "price <=", "is not one SQL condition"),
        ("price <= list_price", "sku IN (FROM read_text('x'))", "the rule `sale` cannot run"),
        ("price <= list_price", "price - list_price", "the rule `sale` cannot run"),
        ("price <= list_price", "avg(price) > 1", "the rule `sale` cannot run"),
        ("  sale:", "  volume:", "is the name of a built-in check"),
        ("schemas:Product", "schemas:Nothing", "no schema or model"),
        ("schemas:Product", "absent:Product", "There is no module `absent`"),
        ("[1, 2]", "[1, two]", "which is not a number"),
        ("key: sku", "key: sku\nchecks: {by: skus}", "Did you mean `sku`?"),
    ],
)
def test_a_mistake_is_named_by_check(folder, old, new, said):
    folder.add_source(SOURCE.replace("URL", "http://127.0.0.1:9").replace(old, new))
    assert said in folder.cli("check", expect=2).err
