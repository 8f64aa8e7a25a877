"""Databases: refused rows, outages, and what the user adds to a delivered table."""

import json

import pytest

from pipeline_assets.delivery import diff, snapshots, table_sync
from pipeline_assets.project.errors import TransientError, UsageError
from pipeline_assets.warehouse.connection import plain_connect
from pipeline_assets_tests.delivery.places import PostgresPlace, only, plain
from pipeline_assets_tests.delivery.shopkeeper import TEXT, URL
from pipeline_assets_tests.support.shop import stock
from pipeline_assets_tests.support.site import Reply

sql_targets = only("postgresql", "sqlite")


def prices(shop):
    return {row["sku"]: plain(row["price"]) for row in shop.place.rows()}


def after_each_batch(monkeypatch, action):
    write = table_sync._send

    def write_then_act(*arguments):
        yield from write(*arguments)
        action()

    monkeypatch.setattr(table_sync, "_BATCH_ROWS", 4)
    monkeypatch.setattr(table_sync, "_send", write_then_act)


@only("postgresql", "mongodb", "sqlite")
def test_a_refused_row_keeps_its_old_values_and_stops_no_other(shop):
    distinct = {f"p{number}": f"{10 + number}.00" for number in range(9)}
    shop.load(2, distinct)
    shop.sync()
    if hasattr(shop.place, "sql"):
        shop.place.sql("CREATE UNIQUE INDEX mine ON shop (price)")
    else:
        shop.place.collection.create_index("price", unique=True, name="mine")
    shop.load(1, distinct | {"p1": "21", "p4": "10", "p8": "28"})

    delivered = shop.deliver()
    assert (delivered.sent, [refusal.key for refusal in delivered.refusals]) == (2, ["p4"])
    assert prices(shop) == distinct | {"p1": "21.00", "p8": "28.00"}

    if hasattr(shop.place, "sql"):
        shop.place.sql("DROP INDEX mine")
    else:
        shop.place.collection.drop_index("mine")
    assert shop.sync().sent == 1


@only("postgresql")
def test_a_key_too_long_for_the_index_is_refused_in_a_first_delivery(shop):
    shop.load(1, stock(4) | {"k" * 3000: "5"})
    [refusal] = shop.deliver().refusals
    assert "too long to index" in refusal.reason
    assert prices(shop) == stock(4)


@only("postgresql", "mongodb")
def test_a_server_that_crashes_in_mid_delivery_catches_up(shop, monkeypatch):
    shop.load(3, stock(12))
    shop.sync()
    shop.load(2, stock(12, "11"))
    with monkeypatch.context() as patch, pytest.raises(TransientError, match="catches up"):
        after_each_batch(patch, shop.place.server.stop)
        shop.deliver()
    shop.place.server.start()
    shop.load(1, stock(11, "11"))
    assert shop.sync().sent >= 8


@sql_targets
def test_an_interrupted_delivery_changes_nothing(shop, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    shop.load(2, stock(12))
    shop.sync()
    shop.load(1, stock(12, "11"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        after_each_batch(patch, interrupt)
        shop.deliver()
    assert prices(shop) == stock(12)
    assert shop.sync().sent == 12


@only("sqlite")
def test_the_warehouse_is_closed_while_the_target_is_written(shop, monkeypatch):
    opened = []

    def open_for_writing():
        with plain_connect(shop.folder.project.warehouse) as connection:
            opened.append(connection.execute("CHECKPOINT"))

    shop.load(1, stock(3))
    after_each_batch(monkeypatch, open_for_writing)
    shop.sync()
    assert opened


@sql_targets
def test_the_users_own_column_stays_and_one_of_ours_comes_back(shop):
    shop.load(2, stock(3))
    shop.sync()
    shop.place.sql("ALTER TABLE shop ADD COLUMN note TEXT")
    shop.place.sql("UPDATE shop SET note = 'mine'")
    shop.place.sql("ALTER TABLE shop DROP COLUMN title")
    shop.sync(own_columns=["note"])
    shop.describe(TEXT.replace("type: price, required: true, min: 1, max: 500", "required: true"))
    shop.folder.cli("rebuild", "shop")
    shop.sync(own_columns=["note"])
    assert shop.place.sql("SELECT DISTINCT note FROM shop") == [("mine",)]


@sql_targets
def test_a_table_that_was_renamed_is_kept_and_the_new_one_has_a_unique_key(shop):
    shop.load(1, stock(3))
    shop.sync()
    shop.place.sql("ALTER TABLE shop RENAME TO kept")
    shop.sync()
    assert shop.place.sql("SELECT count(*) FROM kept") == [(3,)]
    with pytest.raises(Exception, match=r"(?i)unique"):
        shop.place.sql("INSERT INTO shop (sku, _key_hash, _row_hash) VALUES ('p0', 1, 1)")


@only("postgresql")
def test_the_url_can_choose_a_schema(shop):
    shop.place.sql("CREATE SCHEMA scraped")
    shop.place.occupy()
    shop.place.url += "?options=-csearch_path%3Dscraped"
    shop.describe(TEXT)
    shop.load(1, stock(3))
    shop.deliver()
    assert shop.place.sql("SELECT count(*) FROM scraped.shop") == [(3,)]
    assert shop.place.rows() == [{"sku": "mine"}]


@only("postgresql", "mongodb", "sqlite")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"back": ["S", "M"], "sold": ["L"]}, {"back": ["S"], "sold": ["M", "L"]}),
        ({"back": ["S"], "sold": []}, {"back": [], "sold": ["S"]}),
        ({"ratio": "0"}, {"ratio": "-0.000000000001"}),
    ],
)
def test_values_that_duckdb_hashes_alike_are_told_apart(shop, before, after):
    shop.describe("""
start: http://127.0.0.1:9/
each: items
key: sku
fields:
  sku: sku
  back: {jmespath: back, many: true}
  sold: {jmespath: sold, many: true}
  ratio: {jmespath: ratio, type: decimal}
checks: {null_rate: {action: warn}}
""")
    for ago, values in ((2, before), (1, after)):
        body = json.dumps({"items": [{"sku": "p0", **values}]})
        shop.load(ago, pages={"/": Reply(body, headers={"Content-Type": "application/json"})})
        assert shop.sync().sent == 1


@sql_targets
def test_a_row_that_may_not_be_deleted_stops_no_other(shop):
    shop.load(1, stock(12))
    shop.sync()
    if hasattr(shop.place, "server"):
        shop.place.sql("CREATE TABLE mine (sku TEXT REFERENCES shop (sku))")
    else:
        shop.place.sql("CREATE TABLE mine (sku TEXT)")
        shop.place.sql(
            "CREATE TRIGGER needed BEFORE DELETE ON shop WHEN old.sku IN (SELECT sku FROM mine) "
            "BEGIN SELECT RAISE(FAIL, 'mine needs it'); END"
        )
    shop.place.sql("INSERT INTO mine VALUES ('p10')")
    shop.load(1, stock(9, "11"), hour=12)

    delivered = shop.deliver()
    assert (delivered.rows, delivered.sent, delivered.deleted) == (9, 9, 2)
    assert prices(shop) == stock(9, "11.00") | {"p10": "10.00"}
    [refusal] = delivered.refusals
    assert "mine" in refusal.reason
    condition = refusal.key.partition(" with ")[2]
    assert shop.place.sql(f"SELECT sku FROM shop WHERE {condition}") == [("p10",)]

    shop.place.sql("DELETE FROM mine")
    assert shop.sync().deleted == 1


@sql_targets
def test_a_row_refused_by_an_emptied_table_leaves_no_other_twice(shop):
    shop.load(1, {f"p{number}": f"{10 + number % 8}" for number in range(9)})
    shop.sync()
    shop.place.empty()
    shop.place.sql("CREATE UNIQUE INDEX mine ON shop (price)")
    delivered = shop.deliver()
    assert (delivered.sent, len(delivered.refusals), len(shop.place.rows())) == (8, 1, 8)


@only("sqlite")
def test_a_field_that_is_added_during_a_delivery_comes_with_the_next(shop, monkeypatch):
    def load_a_new_field(*arguments):
        shop.describe(TEXT.replace("key: sku", "  code: .sku\nkey: sku"))
        shop.load(1, stock(3))

    shop.load(2, stock(3))
    with monkeypatch.context() as patch, pytest.raises(TransientError, match="columns changed"):
        patch.setattr(table_sync, "refuse_older_history", load_a_new_field)
        shop.deliver()
    assert shop.sync().sent == 3


@only("postgresql")
def test_a_name_that_the_server_would_shorten_is_refused(shop):
    shop.describe(TEXT.replace("title:", "t" * 64 + ":"))
    shop.load(1, stock(3))
    with pytest.raises(UsageError, match="63 bytes"):
        shop.deliver()


@only("postgresql", "mongodb", "sqlite")
def test_a_table_that_is_read_in_many_batches_gets_only_what_changed(shop, monkeypatch):
    if isinstance(shop.place, PostgresPlace):
        monkeypatch.setattr("pipeline_assets.delivery.postgresql._PAGES_PER_READ", 1)
    monkeypatch.setattr(diff, "_HASH_BATCH_SIZE", 70)
    monkeypatch.setattr(table_sync, "_BATCH_ROWS", 30)
    shop.load(1, stock(300))
    assert shop.sync().sent == 300
    shop.load(1, stock(260) | stock(40, "11.00"), hour=7)
    delivered = shop.sync()
    assert (delivered.rows, delivered.sent, delivered.deleted) == (260, 40, 40)


@only("sqlite")
def test_rows_that_need_more_memory_are_given_it(shop, monkeypatch):
    monkeypatch.setattr(snapshots, "_MEMORY_LIMITS", [1, 256])
    shop.load(1, stock(3))
    assert shop.sync().sent == 3


@only("postgresql")
@pytest.mark.parametrize("tables", ["TABLE shop", "ALL TABLES"])
def test_a_published_table_still_takes_changes(shop, tables):
    shop.load(2, stock(5))
    shop.sync()
    shop.place.sql(f"CREATE PUBLICATION mine FOR {tables}")
    shop.load(1, stock(5) | {"p1": "11"})
    assert shop.sync().sent == 1


@only("postgresql")
def test_a_null_character_is_replaced(shop):
    fields = "{sku: sku, title: title, tags: {jmespath: tags, many: true}}"
    shop.describe(f"start: {URL}/\neach: items\nfields: {fields}\nkey: sku")
    items = [{"sku": "a\0b", "title": "c\0d", "tags": ["e\0f"]}]
    shop.load(1, pages={"/": json.dumps({"items": items})})
    assert not shop.deliver().refusals
    [row] = shop.place.rows()
    assert (row["sku"], row["title"], row["tags"]) == ("a\ufffdb", "c\ufffdd", ["e\ufffdf"])
    assert shop.deliver().sent == 0
