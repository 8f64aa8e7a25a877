"""`pipeline try`: odd values, and what it says when there are no rows."""

import json

from pipeline_assets_tests.support.shop import SOURCE
from pipeline_assets_tests.support.site import Reply

ITEMS = "start: {url}/\neach: items\nfields: {{name: name, price: {{jmespath: price, type: price, max: 5}}}}\nkey: name\ncurrency: EUR"


def test_a_rejected_row_may_hold_a_json_decimal(folder, site):
    folder.add_source(ITEMS.format(url=site.url))
    page = folder.write("page.json", '{"items": [{"name": "a", "price": 9.50}]}')
    assert "1 quarantined" in folder.cli("try", "shop", page).out
    assert json.loads(folder.cli("try", "shop", page, "--json").out)["_raw"]["price"] == "9.50"


def test_json_is_valid_in_an_ascii_locale(folder, site):
    folder.add_source(ITEMS.format(url=site.url))
    page = folder.write("page.json", '{"items": [{"name": "Käse 🧀", "price": 1}]}')
    process = folder.start("try", "shop", page, "--json", PYTHONIOENCODING="ascii")
    assert json.loads(process.communicate()[0])["name"] == "Käse 🧀"


def test_selectors_are_blamed_only_for_a_page_that_was_read(folder, site):
    site.pages = {"/": Reply("sku,cost\na,1\n", headers={"Content-Type": "text/csv"})}
    folder.add_source(
        f"start: {site.url}/\neach: csv\nfields: {{price: {{column: price}}}}\nkey: price"
    )
    message = folder.cli("try", "shop", expect=1).err
    assert "has no `price` column; it has: sku, cost" in message and "No rows" not in message
    site.pages = {"/": "<p>Other markup</p>"}
    folder.add_source(SOURCE.format(url=site.url))
    assert "No rows. Compare `each`" in folder.cli("try", "shop", expect=1).err


def test_a_start_that_is_absent_is_named(folder, site):
    folder.add_source(f"start: {site.url}/typo.csv\neach: csv\nfields: {{sku: sku}}\nkey: sku")
    assert "/typo.csv: answered 404" in folder.cli("try", "shop", expect=1).err
