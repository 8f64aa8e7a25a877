"""`pipeline query`: scraped text stays text."""

import csv
import json
from decimal import Decimal
from html import escape

import openpyxl
import polars as pl
import pytest

from pipeline_assets_tests.support.folder import Folder, days_ago

TITLES = ["=1+1", "<b>x</b>", "x'); --", "[red]x[/red]", "@SUM(A1)", "a;=2+2", '"q", \\', "+4420"]
QUERY = "SELECT title, price, _day FROM shop.latest ORDER BY n"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder, url = Folder(tmp_path_factory.mktemp("it's [a] project")), "http://127.0.0.1:9"
    folder.add_source(f"""
        start: {url}/
        each: li
        fields: {{n: {{css: b, type: int}}, title: i, price: {{css: p, type: price}}}}
        key: n
    """)
    cards = (f"<li><b>{n}</b><i>{escape(title)}</i><p>£1.50" for n, title in enumerate(TITLES))
    folder.archive(days_ago(1), url, {"/": "".join(cards)})
    folder.cli("run", "--day", "yesterday")
    return folder


def exported(folder, name, query=QUERY):
    folder.cli("query", query, "--output", folder.root / name)
    return folder.root / name


def test_on_screen(loaded):
    shown = loaded.cli("query", QUERY).out
    assert all(title in shown for title in TITLES)
    assert "\x1b" not in loaded.cli("query", "SELECT chr(27) || '[2J'").out


def test_a_spreadsheet_runs_nothing_in_the_csv(loaded):
    with exported(loaded, "out.CSV").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["title"] for row in rows] == [f"'{t}" if t[0] in "=@" else t for t in TITLES]
    assert rows[0]["price"] == "1.50"


def test_xlsx_cells_have_their_types(loaded):
    rows = list(openpyxl.load_workbook(exported(loaded, "out.xlsx")).active.iter_rows(min_row=2))
    assert [(row[0].value, row[0].data_type) for row in rows] == [(t, "s") for t in TITLES]
    assert (rows[0][1].value, rows[0][2].value.date()) == (1.5, days_ago(1))


def test_an_empty_xlsx_has_its_header(loaded):
    path = exported(loaded, "empty.xlsx", 'SELECT 1 AS "=a" WHERE false')
    header = openpyxl.load_workbook(path).active["A1"]
    assert (header.value, header.data_type) == ("=a", "s")


def test_json_lines_and_parquet_are_exact(loaded):
    lines = exported(loaded, "out.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == [
        {"title": title, "price": 1.5, "_day": str(days_ago(1))} for title in TITLES
    ]
    frame = pl.read_parquet(exported(loaded, "out.parquet").read_bytes())
    assert frame.rows() == [(title, Decimal("1.5"), days_ago(1)) for title in TITLES]


@pytest.mark.parametrize("name", ["twice.csv", "twice.jsonl", "twice.xlsx"])
def test_two_columns_of_one_name_are_both_written(loaded, name):
    path = exported(loaded, name, "SELECT 'first' AS a, 'second' AS a")
    if name.endswith("xlsx"):
        assert list(openpyxl.load_workbook(path).active.values)[1] == ("first", "second")
    else:
        assert "first" in path.read_text()
        assert "second" in path.read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["FROM shop.lastest"], "latest"),
        (["DROP VIEW shop.latest"], "read-only"),
        (["SELECT 1", "--output", "out.txt"], ".csv"),
        (["SELECT repeat('a', 32768)", "--output", "out.xlsx"], "A cell holds"),
        (["FROM range(1048576)", "--output", "out.xlsx"], "A sheet holds"),
    ],
)
def test_a_bad_query_is_explained(loaded, arguments, said):
    assert said in loaded.cli("query", *arguments, expect=2).err
