"""Inheritance, duplicates and transforms."""

import json
from datetime import date
from decimal import Decimal

import pytest

from pipeline_assets.frontier import parse_pool
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock

URL = "http://127.0.0.1:9"


def load(folder, source, pages, expect=0):
    folder.add_source(source)
    folder.archive(days_ago(1), URL, pages)
    return folder.cli("run", "--day", "yesterday", expect=expect)


def counts(folder):
    return folder.sql("SELECT rows_in, rows_out, duplicates, rejects FROM shop.crawls")[0]


def test_rows_inherit_from_every_level_and_from_every_parent(folder):
    source = f"""
        start: {URL}/
        fields: {{shop: h1}}
        follow:
          link: a
          next: a.next
          fields: {{aisle: h1, aisles: {{css: h1, many: true}}}}
          follow:
            link: a.item
            fields: {{name: h1}}
            follow:
              each: li
              fields: {{size: li}}
        key: [name, size]
    """
    product = "<h1>Pot</h1><li>S<li>L"
    pages = {
        "/": "<h1>Shop</h1><a href=/z></a><a href=/m></a><a href=/b></a>",
        "/z": "<h1>Sale</h1><a class=item href=/pot></a>",
        "/m": "<h1>Garden</h1><a class=item href=/pot></a><a class=next href=/m2></a>",
        "/m2": "<h1>Garden</h1><a class=item href=/hoe></a>",
        "/b": "<h1>Kitchen</h1><a class=item href=/kitchen/pot></a>",
        "/pot": product,
        "/kitchen/pot": product,
        "/hoe": "<h1>Hoe</h1><li>M",
    }
    load(folder, source, pages)
    assert folder.sql("SELECT shop, name, size, aisle, aisles FROM shop.records ORDER BY 2, 3") == [
        ("Shop", "Hoe", "M", "Garden", ["Garden"]),
        ("Shop", "Pot", "L", "Kitchen", ["Kitchen", "Garden", "Sale"]),
        ("Shop", "Pot", "S", "Kitchen", ["Kitchen", "Garden", "Sale"]),
    ]
    assert counts(folder) == (5, 3, 2, 0)


def test_a_listed_row_without_a_link_is_quarantined(folder):
    source = (
        f"start: {URL}/\neach: li\nfields: {{name: li}}\nfollow: {{link: a, fields: {{size: p}}}}"
    )
    load(
        folder,
        source,
        {"/": "<li><a href=/a>a</a><li><a href=/b>b</a><li>sold out", "/a": "<p>1", "/b": "<p>2"},
    )
    assert folder.sql("SELECT _reason, _raw FROM shop.quarantine") == [
        ("`link` matches nothing in this row", '{"name":"sold out"}')
    ]


@pytest.mark.parametrize(
    ("policy", "row", "expected_counts"),
    [
        ("quarantine", None, (7, 2, 1, 4)),
        ("first", (None, None, "red"), (7, 3, 4, 0)),
        ("merge", (5, "EUR", "red"), (7, 3, 4, 0)),
    ],
)
def test_rows_that_disagree(folder, policy, row, expected_counts):
    items = [{"id": "a", "colour": "red"}, {"id": "a", "price": "€5", "colour": "blue"}]
    items += [{"id": "a", "price": "£6"}] * 2 + [{"id": "b", "price": "1"}] * 2 + [{"id": "c"}]
    source = f"""
        start: {URL}/
        each: "@"
        fields: {{id: id, colour: colour, price: {{jmespath: price, type: price}}}}
        key: id
        duplicates: {policy}
        checks: {{rejection_rate: {{max: 1}}}}
    """
    load(folder, source, {"/": json.dumps(items)})
    found = folder.sql("SELECT price, price_currency, colour FROM shop.records WHERE id = 'a'")
    assert found == ([row] if row else [])
    assert counts(folder) == expected_counts


def test_a_shared_host_alone_is_never_a_key(folder):
    page = "".join(f"<li>{site}" for site in ("facebook.com/a", "facebook.com/b", "c.com", "d.com"))
    load(
        folder,
        f"start: {URL}/\neach: li\nfields: {{domain: {{css: li, type: domain}}}}\nkey: domain",
        {"/": page},
    )
    assert counts(folder) == (4, 2, 0, 2)


TRANSFORM = """
from datetime import date
from decimal import Decimal

def enrich(row):
    assert isinstance(row["price"], Decimal)
    number = int(row["sku"][1:])
    wrong = {0: {"price": 9999}, 1: {"title": 5}, 2: {"sku": None}, 3: {"tags": {}}}
    if number == 4:
        return None
    added = {"net": number if number < 100 else number / 4, "seen": date(2020, 1, 2), "tags": ["a"], "big": number > 100}
    return row | {"price": row["price"] * 2} | added | wrong.get(number, {})
"""


def test_a_transform_adds_typed_columns_and_cannot_smuggle_bad_values_in(folder):
    folder.write("mine.py", TRANSFORM)
    load(folder, SOURCE.format(url=URL) + "transform: mine:enrich", listing(stock(102)))
    query = "SELECT price, net, seen, tags, big FROM shop.records WHERE sku IN ('p9', 'p101') ORDER BY net"
    assert folder.sql(query) == [
        (20, 9, date(2020, 1, 2), ["a"], False),
        (20, Decimal("25.25"), date(2020, 1, 2), ["a"], True),
    ]
    assert sorted(reason for (reason,) in folder.sql("SELECT _reason FROM shop.quarantine")) == [
        "price is above its max of 500",
        "sku is the key but is empty",
        "tags got a dict from the transform, which no column holds",
        "title must be text, and the transform gave int",
        "transform returned NoneType in place of the row",
    ]


def test_a_transforms_code_is_part_of_the_config_digest(folder):
    folder.write("mine.py", "def enrich(row): return row | {'n': 1}")
    load(folder, SOURCE.format(url=URL) + "transform: mine:enrich", listing(stock(3)))
    digest = folder.source().config_digest
    folder.write("mine.py", "def enrich(row): return row | {'n': 2}")
    assert folder.source().config_digest != digest
    folder.cli("run", "--day", "yesterday")
    assert folder.sql("SELECT DISTINCT n FROM shop.latest") == [(2,)]
    folder.write("mine.py", "def enrich(row) return row")
    assert "SyntaxError" in folder.cli("check", expect=2).err


def test_workers_batches_and_a_damaged_cache_change_nothing(folder, monkeypatch):
    load(folder, DEEP_SOURCE.format(url=URL), catalogue(stock(300) | {"p7": "?"}, per_page=100))
    alone = folder.tables()
    monkeypatch.setattr(parse_pool, "_MIN_BYTES_FOR_WORKERS", 0)
    monkeypatch.setattr("pipeline_assets.parse.row_writer._BATCH_BYTES", 5000)
    folder.cli("rebuild", "shop")
    assert folder.tables() == alone

    cache = folder.project.cache("shop") / "readings"
    cache.write_bytes(cache.read_bytes().replace(b'"10.00"', b'"99.00"', 20)[:-30])
    folder.cli("run", "--day", "yesterday")
    assert folder.tables() == alone


def test_a_damaged_archive_is_named(folder):
    load(folder, SOURCE.format(url=URL), listing(stock(3)))
    (segment,) = folder.project.archive("shop").rglob("*.warc.zst")
    segment.write_bytes(segment.read_bytes()[:-20])
    assert (
        f"{segment.name}, which holds {URL}/, is missing or damaged"
        in folder.cli("rebuild", "shop", expect=1).err
    )
    assert folder.value("SELECT count(*) FROM shop.records") == 3
