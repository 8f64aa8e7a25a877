"""What holds for each kind of target."""

import json
import shutil

import pytest

from pipeline_assets.project.errors import PipelineError
from pipeline_assets_tests.delivery.shopkeeper import TEXT
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.shop import stock
from pipeline_assets_tests.support.site import Reply

AWKWARD = [
    "x'); DROP TABLE shop; --",
    '"a", b',
    "back\\slash\\",
    "\\.",
    "NULL",
    "\\N",
    "{é,ü} %s ? $1 😀",
]


def test_it_equals_latest_whatever_order_the_days_come_in(shop):
    shop.load(3, stock(10))
    shop.sync()
    assert shop.sync().sent == 0

    shop.load(1, stock(9) | {"p0": "19.99", "new": "5"})
    sent = shop.sync().sent
    assert sent == (3 if shop.place.is_table else 10 + 11)
    assert [row["sku"] for row in shop.place.rows() if row["_status"] != "seen"] == ["p9"]

    shop.load(5, stock(9, "7") | {"old": "5"})
    shop.sync()
    assert shop.folder.value("SELECT min(_first_seen) FROM shop.latest") == days_ago(5)

    # A later crawl replaces the day, so that `new` never existed.
    shop.load(1, stock(9), hour=12)
    shop.sync()
    assert "new" not in [row["sku"] for row in shop.place.rows()]

    before = shop.place.rows()
    shop.load(0, stock(2, "99"), hour=0)
    assert shop.sync().sent == 0
    assert shop.place.rows() == before


def test_it_is_filled_again_after_being_emptied_or_dropped(shop):
    shop.load(1, stock(5))
    first = shop.sync()
    for undo in (shop.place.empty, shop.place.drop):
        undo()
        assert shop.sync() == first


def test_it_follows_a_new_field_and_a_rebuild_with_another_key_or_type(shop):
    shop.load(2, stock(5))
    shop.sync()
    numbered = TEXT.replace("key: sku", "  Order: {css: .sku, regex: '\\d+'}\nkey: sku")
    shop.describe(numbered)
    shop.load(1, stock(5))
    shop.sync()
    retyped = numbered.replace("'\\d+'", "'\\d+', type: int").replace("  title: .title\n", "")
    for text in (retyped, retyped.replace("key: sku", "key: [Order, price]"), TEXT):
        shop.describe(text)
        shop.folder.cli("rebuild", "shop")
        assert shop.sync().rows == 5


def test_values_arrive_exactly(shop):
    shop.describe("""
start: http://127.0.0.1:9/
each: items
key: sku
fields:
  sku: sku
  note: note
  price: {jmespath: price, type: price, currency: EUR}
  ratio: {jmespath: ratio, type: decimal}
  count: {jmespath: count, type: int}
  new: {jmespath: new, type: bool}
  day: {jmespath: day, type: date}
  at: {jmespath: at, type: datetime}
  tags: {jmespath: tags, many: true}
  sizes: {jmespath: sizes, many: true, type: decimal}
""")
    full = {
        "note": "n",
        "price": "999999999999.999999",
        "ratio": "-12345678901234567890.000000000001",
        "count": 2**63 - 1,
        "new": True,
        "day": "2024-02-29",
        "at": "2024-02-29T23:59:58Z",
        "tags": AWKWARD,
        "sizes": ["0.1", "42"],
    }
    for ago in (2, 1):
        items = [full | {"sku": text, "note": f"{text}{ago}"} for text in AWKWARD]
        body = json.dumps({"items": [*items, {"sku": "bare"}]})
        shop.load(ago, pages={"/": Reply(body, headers={"Content-Type": "application/json"})})
        assert shop.sync().rows == len(AWKWARD) + 1
    assert str(shop.folder.value("SELECT max(price) FROM shop.latest")) == full["price"]


def test_line_breaks_tabs_and_empty_text_arrive_as_they_are(shop):
    text = "a\tb\r\n\\.\nc"
    added = {"note": text, "notes": [text, ""], "blank": ""}
    shop.folder.write("notes.py", f"def add(row):\n    return row | {added!r}")
    shop.describe(f"{TEXT}\ntransform: notes:add")
    for ago, price in ((2, "10"), (1, "11")):
        shop.load(ago, stock(3, price))
        shop.sync()
    assert [row["note"] for row in shop.place.rows()] == [text] * 3


def test_what_no_delivery_made_is_left_alone(shop):
    shop.load(1, stock(3))
    for _ in ("before any delivery", "in the place of a delivered one"):
        shop.place.occupy()
        with pytest.raises(PipelineError, match="`shop` that no delivery made"):
            shop.deliver()
        assert shop.place.rows() == [{"sku": "mine"}]
        shop.place.drop()
        shop.sync()
        shop.place.drop()


def test_a_project_that_lost_its_data_does_not_erase_the_targets_history(shop):
    shop.load(3, stock(5))
    shop.sync()
    before = shop.place.rows()
    shutil.rmtree(shop.folder.project.data)
    shop.load(1, stock(3))
    with pytest.raises(PipelineError, match=f"goes back to {days_ago(3)}"):
        shop.deliver()
    assert shop.place.rows() == before
