"""One table with spans and a stacked header gives the same rows in every format."""

import gzip
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from pipeline_assets_tests.extract.pages import values_in
from pipeline_assets_tests.extract.tables.files import (
    LEFT,
    UP,
    as_csv,
    as_html,
    as_pdf,
    as_xlsx,
    as_zip,
    pdf_table,
)
from pipeline_assets_tests.support.folder import days_ago
from pipeline_assets_tests.support.offline import URL, run
from pipeline_assets_tests.support.site import Reply

TABLE = [
    ["Price list", LEFT, LEFT, LEFT, LEFT],
    ["Range", "Product", "Price (€)", LEFT, "Stock"],
    [UP, UP, "Net", "Gross", UP],
    ["Skin", "Total Effects", 10.5, 12.6, 1],
    [UP, "Crème, rich", 20, 24, 201],
    ["Hair", "Wax", 1.25, 1.5, 0],
    [UP, "Gel", 3, 3.6, 7],
    [UP, "Oil", 8, 9.6, 12],
    ["Total", LEFT, 42.75, 51.3, 221],
]
INSERTED = [LEFT, "Code", UP, 201, 202, 203, 204, 205, ""]
WIDER = [[*row[:2], cell, *row[2:]] for row, cell in zip(TABLE, INSERTED, strict=True)]
NUMBERED = [["Price list", *[LEFT] * 5], *([row[2], *row[:2], *row[3:]] for row in WIDER[1:])]
FIELDS = {
    "product": "Product",
    "range": "Range",
    "net": {"column": "Price (€) / Net", "type": "decimal"},
    "gross": {"column": "Gross", "type": "decimal"},
    "stock": {"column": "Stock", "type": "int"},
}
ROWS = [
    ("Total Effects", "Skin", 10.5, 12.6, 1),
    ("Crème, rich", "Skin", 20, 24, 201),
    ("Wax", "Hair", 1.25, 1.5, 0),
    ("Gel", "Hair", 3, 3.6, 7),
    ("Oil", "Hair", 8, 9.6, 12),
]
ANY_TABLE = {"each": {"table": "table"}}
FORMATS = {
    "html": (as_html, ANY_TABLE),
    "csv": (as_csv, {"each": "csv"}),
    "csv from Excel": (lambda rows: as_csv(rows, ";", "cp1252"), {"each": "csv"}),
    "unicode text from Excel": (lambda rows: as_csv(rows, "\t", "utf-16"), ANY_TABLE),
    "gzip": (lambda rows: gzip.compress(as_csv(rows), mtime=0), {"each": "csv"}),
    "xlsx": (as_xlsx, {"each": {"sheet": "Prices"}}),
    "html named xls": (as_html, {"each": {"sheet": "Prices"}}),
    "zipped csv": (lambda rows: as_zip({"a.csv": as_csv(rows)}), {"each": "csv", "unpack": "*"}),
    "zipped xlsx": (lambda rows: as_zip({"a.xlsx": as_xlsx(rows)}), ANY_TABLE | {"unpack": "*"}),
    "pdf": (lambda rows: as_pdf(pdf_table(rows)), ANY_TABLE),
    "pdf without rules": (
        lambda rows: as_pdf(pdf_table(rows, False, [("VALIGN", (0, 0), (-1, -1), "TOP")])),
        ANY_TABLE,
    ),
}


def numbers(rows):
    return [(*row[:2], *map(float, row[2:])) for row in rows]


@pytest.mark.parametrize("name", FORMATS)
def test_the_same_rows_also_after_a_column_is_inserted(name):
    save, rules = FORMATS[name]
    for table in (TABLE, WIDER, NUMBERED):
        assert numbers(values_in(save(table), FIELDS, **rules)) == ROWS


def test_the_same_rows_as_chromium_prints_them():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    styles = ["td {border: 1px solid}", "td {padding: 2px 12px; text-align: center}"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for style, table in zip(styles * 2, (TABLE, TABLE, WIDER, NUMBERED), strict=True):
            page.set_content(as_html(table, style))
            printed = page.pdf(display_header_footer=True, margin={"top": "2cm", "bottom": "2cm"})
            assert numbers(values_in(printed, FIELDS, **ANY_TABLE)) == ROWS


def test_a_site_may_change_its_format_and_no_row_changes(folder):
    folder.add_source(json.dumps({"start": URL, "fields": FIELDS, "key": "product"} | ANY_TABLE))
    bodies = [as_html(TABLE).encode(), as_xlsx(WIDER), as_csv(TABLE), as_pdf(pdf_table(WIDER))]
    for ago, body in zip((4, 3, 2, 1), bodies, strict=True):
        verdict = run(folder, days_ago(ago), {"/": Reply(body)})
        assert verdict.passed and not verdict.warnings
    assert folder.sql("SELECT _change, count(*) FROM shop.changes GROUP BY 1") == [("added", 5)]


def test_a_zip_is_fetched_tried_and_rebuilt_without_the_site(folder, site):
    site.pages["/all.zip"] = Reply(as_zip({"2026/prices.xlsx": as_xlsx(TABLE), "read.me": "Hello"}))
    rules = {"unpack": "*.xlsx", "each": {"sheet": "Prices"}, "fields": FIELDS, "key": "product"}
    folder.add_source(json.dumps({"start": f"{site.url}/all.zip"} | rules))
    assert "Total Effects" in folder.cli("try", "shop", "--json").out
    folder.cli("run")
    loaded = folder.tables()
    site.close()
    folder.cli("rebuild", "shop")
    assert folder.tables() == loaded and len(loaded["latest"]) == 5
