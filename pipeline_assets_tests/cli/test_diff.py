"""`pipeline diff`, and `pipeline try --day`, which show differences alike."""

import json

from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import ITEMS, URL, items, run
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, catalogue, listing, stock
from pipeline_assets_tests.support.site import Reply


def differences(folder, *arguments):
    rows = map(json.loads, folder.cli(*arguments, "--json").out.splitlines())
    return [(row["sku"], row["_change"], row["_field"], row["_old"], row["_new"]) for row in rows]


def stored(folder):
    files = (path for path in folder.project.data.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.parent.name != "locks"}


def test_a_diff_has_the_net_changes_and_a_failed_page_is_no_removal(folder):
    folder.add_source(DEEP_SOURCE.format(url=URL))
    run(folder, days_ago(4), catalogue(stock(40)))
    run(folder, days_ago(2), catalogue(stock(40) | {"p1": "11", "p2": "8", "brief": "5"}))
    last = catalogue(stock(39) | {"p1": "12.50", "new": "5"}) | {"/p/p3": Reply(status=500)}
    run(folder, days_ago(1), last)
    command = ("diff", "shop", "--from", days_ago(4), "--to", "yesterday")
    assert differences(folder, *command) == [
        ("new", "added", None, None, None),
        ("p3", "failed", None, None, None),
        ("p39", "missing", None, None, None),
        ("p1", "changed", "price", "10", "12.5"),
    ]
    shown = folder.cli(*command).out
    assert "Item p1" in shown and "1 row added, 1 row changed (price in 1), 1 row failed" in shown
    folder.cli(*command, "--output", path := folder.root / "diff.csv")
    assert len(path.read_text().splitlines()) == 5
    message = folder.cli("diff", "shop", "--from", days_ago(3), expect=2).err
    assert f"is not loaded. Choose one that is, such as {days_ago(4)} or {days_ago(2)}" in message


def test_trying_a_day_shows_what_an_edit_would_change_and_stores_nothing(folder):
    source = SOURCE.format(url=URL)
    folder.add_source(source)
    run(folder, days_ago(1), listing(stock(30) | {"p1": "400"}))
    before, command = stored(folder), ("try", "shop", "--day", "yesterday")
    assert "no row differs" in folder.cli(*command, "--strict").out

    folder.write("names.txt", "Thing")
    folder.write(
        "edit.py",
        f"""
        def rename(row):
            name = open({str(folder.root / "names.txt")!r}).read()
            return row | {{"title": name}} if row["sku"] == "p2" else row
        """,
    )
    folder.add_source(source.replace("max: 500", "max: 300") + "transform: edit:rename")
    assert differences(folder, *command) == [
        ("p1", "quarantined", None, None, None),
        ("p2", "changed", "title", "Item p2", "Thing"),
    ]
    strict = folder.cli(*command, "--strict", expect=1)
    assert "price is above its max of 300 (1 row)" in strict.out
    assert "1 row would be quarantined; rows differ" in strict.err

    folder.add_source(source.replace(".price", ".cost"))
    assert "would be blocked" in folder.cli(*command).out
    folder.add_source(source.replace("key: sku", "key: title"))
    assert "The key was (sku) and is now (title), which needs" in folder.cli(*command).out
    folder.add_source(source.replace("type: price", "type: decimal"))
    assert "30 rows changed (price_currency in 30)" in folder.cli(*command).out
    assert stored(folder) == before


def test_strict_fails_on_a_rejected_row_of_one_page(folder):
    folder.add_source(SOURCE.format(url=URL))
    for price, code in (("5", 0), ("", 1)):
        page = folder.write("page.html", listing(stock(3) | {"p1": price})["/"])
        folder.cli("try", "shop", page, "--strict", expect=code)


def test_a_narrower_key_is_tried_against_a_day_in_which_it_repeats(folder):
    source = ITEMS + "fields: {shop: shop, sku: sku, stock: stock}\nduplicates: first\nkey: "
    folder.add_source(source + "[shop, sku]")
    for ago in (2, 1):
        rows = ({"shop": s, "sku": n, "stock": n * ago % 3} for s in "ab" for n in range(4))
        run(folder, days_ago(ago), items(*rows))
    folder.add_source(source + "sku")
    shown = folder.cli("try", "shop", "--day", "yesterday").out
    assert "with 4 rows" in shown and "Its key has changed" in shown
