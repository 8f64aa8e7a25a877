"""Watchlists as people save them."""

import openpyxl
import pytest

from pipeline_assets.frontier.watchlists import read_watchlist
from pipeline_assets.project.errors import SourceError
from pipeline_assets_tests.support.shop import card

A, B = "https://a.example/p?x=1,2", "https://b.example/"
EXPECTED = [(A, "Café"), (B, "007")]


def rows(path):
    return [(url, record["our name"]) for url, record in read_watchlist(path, ["our_name"])]


@pytest.mark.parametrize(
    "content",
    [
        f'url,our_name\n"{A}",Café\n{B},007\n'.encode(),
        f"\ufeffOur Name;URL\r\nCafé;{A}\r\n007;{B}".encode(),
        f"sep=;\nurl;our name\n{A};Café\n{B};007\n".encode("cp1252"),
        f"url\tOUR-NAME\n{A}\tCafé\n{B}\t007\n".encode("utf-16"),
        f"Prices to watch, May\n\n url | our name |\n {A} | Café |\n||\n\nb.example|007|\n".encode(),
        f"url;our name\r{A}#top;Café\rurl;our name\r{B};007\r".encode(),
    ],
)
def test_text_files(tmp_path, content):
    (tmp_path / "list.csv").write_bytes(content)
    assert rows(tmp_path / "list.csv") == EXPECTED


def test_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("List")
    for row in (
        ["Watchlist"],
        [],
        [None, "URL", "Our name"],
        [None, A, "Café"],
        [],
        [None, B, 4006381333931],
    ):
        sheet.append(row)
    workbook.save(tmp_path / "list.xlsx")
    assert rows(tmp_path / "list.xlsx") == [(A, "Café"), (B, "4006381333931")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"link,our name\n{B},x", "no `url` column; it has: link, our name"),
        (f"url,name\n{B},x", "no `our_name` column; it has: url, name"),
        (f"url,URL,our name\n{B},{B},x", "two `url` columns"),
        (
            f"url,our name\n{B},x\nask Purchasing,y",
            "`ask Purchasing`, which is not one web address, in row 3",
        ),
        (f"url,our name\n{B},x\n,y", "no URL in row 3"),
        (f"url,our name\n{A},x", "more cells in row 2"),
        (f'url,our name\n{B},"x\n{B},y', "quote in row 2 that is never closed"),
        ("url,our name\n", "no rows"),
        ("", "no `url` column"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, text, said):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(SourceError, match=said):
        rows(tmp_path / "list.csv")


def test_a_crawl_keeps_the_watchlist_as_it_was(folder, site):
    site.pages = {"/a": card("a", "5"), "/b": card("b", "6")}
    folder.write("list.csv", f"url,ours\n{site.url}/a,one\n{site.url}/a,two\n{site.url}/b,three")
    folder.add_source(
        "start: {file: list.csv}\nfields: {ours: {column: ours}, theirs: .sku}\nkey: ours"
    )
    assert "2 URLs" in folder.cli("check").out
    folder.cli("run")
    folder.write("list.csv", f"url,ours\n{site.url}/c,four")
    folder.cli("rebuild", "shop")
    assert folder.sql("SELECT ours, theirs FROM shop.latest ORDER BY 1") == [
        ("one", "a"),
        ("three", "b"),
        ("two", "a"),
    ]
    assert sorted(site.targets) == ["/a", "/b"]


def test_rows_that_share_a_csv_url_keep_its_columns(folder, site):
    site.pages = {"/feed": "sku,price\na,1\nb,2"}
    folder.write("sources/feeds.csv", f"url,client\n{site.url}/feed,North\n{site.url}/feed,South")
    folder.add_source("""
        start: {file: feeds.csv}
        each: csv
        fields: {client: {column: client}, sku: {column: sku}}
        key: [client, sku]
    """)
    folder.cli("run")
    rows = folder.sql("SELECT client, sku FROM shop.records ORDER BY ALL")
    assert rows == [("North", "a"), ("North", "b"), ("South", "a"), ("South", "b")]
