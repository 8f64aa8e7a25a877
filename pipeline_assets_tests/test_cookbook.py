"""Each source in the cookbook, against a site of its shape."""

import io
import json
import re
import zipfile
from hashlib import sha256
from pathlib import Path

import openpyxl
import pytest

from pipeline_assets_tests.support.crawling import scraped
from pipeline_assets_tests.support.site import Reply

_, *SECTIONS = (Path(__file__).parent.parent / "docs" / "cookbook.md").read_text().split("\n## ")
RECIPES = {text.partition("\n")[0]: dict(re.findall(r"```(\w+)\n(.*?)```", text, re.S)) for text in SECTIONS}  # fmt: skip


def card(sku, price):
    return f"<li class=card><a href=/p class=sku>{sku}</a><b class=price>€{price}</b></li>"


def table(*rows):
    return "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)


def orders(seen):
    if seen.headers["authorization"] != "Bearer a-long-token":
        return Reply(status=401)
    more = {} if seen.query else {"Link": '</orders?page=2>; rel="next"'}
    return Reply(json.dumps({"orders": [{"id": len(seen.query)}]}), headers=more)


def permits(seen):
    is_second = b"__EVENTARGUMENT=Page%242" in seen.body and b"__VIEWSTATE=v" in seen.body
    link = "" if is_second else "<a class=next href=\"javascript:__doPostBack('g','Page$2')\">2</a>"
    rows = table(("Permit", "Street"), (f"P{1 + is_second}", "High Street"))
    return f"<form method=post><input type=hidden name=__VIEWSTATE value=v><table id=permits>{rows}</table>{link}</form>"


def signed(seen):
    is_signed = seen.headers.get("x-signature") == sha256(b"after=1").hexdigest()
    return json.dumps({"items": [{"id": 1 + is_signed}], "after": None if seen.query else 1})


def workbook(_):
    sheet = (book := openpyxl.Workbook()).create_sheet("Prices")
    for row in (["Price list"], [], ["Item no.", "Net price"], ["A1", 2.5]):
        sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(_):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("north.csv", "Store ID,City\n1,Oslo")
        archive.writestr("south.csv", "City;Store ID\nRome;2")
    return file.getvalue()


ITEMS = {"/items": lambda seen: json.dumps({"items": [{"id": 1}, {"id": 2}][int(seen.query["offset"]) :][:1]})}  # fmt: skip
PLANS = "<tr><th rowspan=2>Plan<th rowspan=2>Term<th colspan=2>Price<tr><th>Setup<th>Monthly<tr><td rowspan=2>Basic<td>1 year<td>$50<td>$10<tr><td>2 years<td>$40<td>$8"
# By recipe: the site, some of the fields, and their values.
SITES = {
    "A category tree": (
        {"/categories": "<nav class=categories><a href=/tea>", "/tea": "<h1>Tea</h1>" + card("", 0), "/p": card("t1", 5)},
        "sku categories", [("t1", ["Tea"])],
    ),
    "Stores and search terms": (
        {"/search": lambda seen: card(f"{seen.query['q']} {seen.headers['cookie']}", 5)},
        "store sku", [(store, f"tea store={store}") for store in ("east", "north", "south")],
    ),
    "An API with offsets": (ITEMS, "id", ["1", "2"]),
    "An API with a Link header and OAuth": ({"/orders": orders, "/token": '{"access_token": "a-long-token"}'}, "id", ["0", "1"]),
    "An API with a request for each item": (
        ITEMS | {"/items/1/stock": '{"units": 7}', "/items/2/stock": '{"units": 0}'}, "id units", [("1", 7), ("2", 0)],
    ),
    "An ASP.NET list": ({"/permits.aspx": permits}, "number", ["P1", "P2"]),
    "Attachments": (
        {"/notices": "<li><a href=/n.pdf>Notice</a></li>", "/n.pdf": b"%PDF-"}, "document", [f"sha256:{sha256(b'%PDF-').hexdigest()}"],
    ),
    "Requests that need Python": ({"/signed": signed}, "id", ["1", "2"]),
    "A table with merged cells": ({"/plans": f"<table id=plans>{PLANS}</table>"}, "plan term monthly", [("Basic", "1 year", "10"), ("Basic", "2 years", "8")]),
    "A spreadsheet behind a link": ({"/downloads": "<a href=/list.xlsx>", "/list.xlsx": workbook}, "sku price", [("A1", "2.5")]),
    "CSV files in a ZIP": ({"/stores.zip": zipped}, "id city", [("1", "Oslo"), ("2", "Rome")]),
    "Next.js, Nuxt or other data in scripts": (
        {"/stores": "<script>var data = {stores: [{id: 'a', address: {city: 'Oslo'}}]}</script>"}, "id city", [("a", "Oslo")],
    ),
    "Values beside labels": ({"/kettle": f"<table>{table(('Brand', 'Acme'), ('Weight', '500 g'))}</table>"}, "brand weight", [("Acme", "0.5")]),
    "Sizes and barcodes": (
        {"/drinks": "<p class=product><b class=ean>4006381333931</b><b class=size>6 x 330 ml</b></p>"}, "gtin litres", [("04006381333931", "1.98")],
    ),
    "Rows with no id": ({"/gifts": f"<table>{table(('Donor', 'Amount'), ('A', '£5'), ('A', '£5'))}</table>"}, "donor", ["A", "A"]),
}  # fmt: skip


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_the_sites_rows(folder, site, name):
    site.pages, names, rows = SITES[name]
    folder.write("terms.csv", "term\ntea")
    folder.write("spider.py", RECIPES[name].get("python", ""))
    folder.set_variables({"CLIENT_SECRET": "a-long-secret"})
    source = re.sub(r"https://\w+\.example", site.url, RECIPES[name]["yaml"])
    assert "https:" not in source
    assert scraped(folder, source, *names.split()) == rows
