import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from pipeline_assets_tests.support.folder import PIPELINE, days_ago
from pipeline_assets_tests.support.shop import DEEP_SOURCE, SOURCE, card, catalogue, listing, stock


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "shpo"], "Did you mean `shop`?"),
        (["run", "--day", "03/04/2026"], "is not a day"),
        (["run", "--day", "2999-01-01"], "has not begun"),
        (["run", "--day", "today", "--from", "today"], "either --day"),
        (["run", "--from", "today", "--to", "yesterday"], "Swap them"),
        (["run", "--from", "0226-01-01"], "Check the year"),
        (["try", "shop", "missing.html"], "neither a file nor a URL"),
        (["import", "shop", "missing.warc"], "does not exist"),
        (["accept", "shop", "--day", "today", "--reason", "..."], "must say why"),
    ],
)
def test_bad_usage_exits_with_2(folder, site, arguments, said):
    folder.add_source(SOURCE.format(url=site.url))
    assert said in folder.cli(*arguments, expect=2).err
    assert site.seen == []


def test_a_folder_without_sources_says_what_to_do(folder):
    assert "Write sources/NAME.yaml" in folder.cli("run", expect=2).err
    assert not folder.project.data.exists()


def test_broken_blocked_and_paused_sources_do_not_stop_the_others(folder, site):
    site.pages = listing(stock(3))
    text = SOURCE.format(url=site.url)
    for name, more in {
        "a": "oops",
        "b": "checks: {volume: {min: 9}}",
        "c": "enabled: false",
        "d": "",
    }.items():
        folder.add_source(text + more, name)
    assert "c is paused" in folder.cli("run", expect=2).out
    assert folder.value("SELECT count(*) FROM d.records") == 3
    assert len(site.targets) == 2


def test_data_of_a_later_format_is_left_alone(folder, site):
    site.pages = listing(stock(3))
    folder.add_source(SOURCE.format(url=site.url))
    folder.cli("run")
    assert (folder.project.data / "FORMAT").read_text() == "3\n"
    folder.write("data/FORMAT", "4\n")
    assert "Upgrade" in folder.cli("run", expect=1).err


def test_try_fetches_a_few_pages_and_stores_nothing(folder, site):
    site.pages = catalogue(stock(200))
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    shown = folder.cli("try", "shop").out
    assert "Item p0" in shown
    assert "3 rows, 0 quarantined" in shown
    assert len(site.targets) == 6
    assert not folder.project.data.exists()


def test_try_reads_a_saved_page_with_no_request(folder, site):
    folder.add_source(DEEP_SOURCE.format(url=site.url))
    path = folder.write("saved.html", card("p1", "12.50"))
    row = json.loads(folder.cli("try", "shop", path, "--json").out)
    assert row == {
        "sku": "p1",
        "title": "Item p1",
        "price": 12.5,
        "price_currency": "GBP",
        "_url": str(path),
    }
    assert site.seen == []


def test_try_says_where_schema_values_came_from(folder, site):
    folder.add_source(f"start: {site.url}\nfields: {{price: {{schema: price}}}}")
    markup = (
        '{"@type": "Product", "name": "Pot", "offers": {"price": "4.50", "priceCurrency": "EUR"}}'
    )
    path = folder.write(
        "saved.html", f"<script type=application/ld+json>{markup}</script><h1>Pot</h1>"
    )
    assert "price came from JSON-LD" in folder.cli("try", "shop", path).out


def test_status(folder, site):
    folder.add_source(SOURCE.format(url=site.url) + "schedule: daily")
    for ago, count in ((4, 20), (3, 2)):
        folder.archive(days_ago(ago), site.url, listing(stock(count)))
    folder.backfill(days_ago(4), days_ago(3), expect=3)
    folder.archive(days_ago(2), site.url, listing(stock(20)))
    (health,) = json.loads(folder.cli("status", "--json").out)
    assert (health["freshness"], health["last_loaded_day"]) == ("stale", str(days_ago(4)))
    assert [
        (day["verdict"], day["loaded_rows"], [*day["failed_checks"]]) for day in health["days"]
    ] == [
        ("passed", 20, []),
        ("blocked", None, ["volume"]),
        ("unchecked", None, []),
    ]
    site.pages = listing(stock(20))
    folder.cli("run")
    assert "shop: fresh" in folder.cli("status").out


@pytest.mark.parametrize("arguments", [["--help"], ["check"], ["status"]])
def test_quick_commands_import_nothing_heavy(folder, site, arguments):
    folder.add_source(SOURCE.format(url=site.url))
    command = [sys.executable, "-X", "importtime", PIPELINE, *arguments]
    imports = subprocess.run(
        command, env=folder.environment, capture_output=True, text=True, check=True
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"dagster", "polars", "duckdb", "httpx"})


def test_a_terminal_gets_a_progress_bar(folder, site):
    site.pages = catalogue(stock(10))
    folder.add_source(DEEP_SOURCE.format(url=site.url) + "fetch: {delay: 0.1}")
    screen, terminal = pty.openpty()
    environment = folder.environment | {"TERM": "xterm"}
    with subprocess.Popen([PIPELINE, "run"], env=environment, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert "shop: fetching" in shown.decode()
    assert "/11" in shown.decode()
