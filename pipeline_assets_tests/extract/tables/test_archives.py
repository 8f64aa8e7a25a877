"""`unpack`, and files that would unpack to far more than they are."""

import io
import json
import struct
import tracemalloc
import zipfile
import zlib

import pytest

from pipeline_assets_tests.extract.pages import parse_page, values_in
from pipeline_assets_tests.extract.tables.files import as_xlsx, as_zip

FIELDS = {"name": "Name", "file": "_file"}
CSV = {"each": "csv", "unpack": "*.csv"}
SHEET = "xl/worksheets/sheet1.xml"


def test_the_files_that_match_in_any_folder_and_case():
    files = {"b/May.CSV": "Name\nGel\n", "a.csv": "x;name\n1;Wax\n", "empty.csv": "Name\n"}
    clutter = {"__MACOSX/._a.csv": b"\0\5", "~$a.csv": b"\0", "read.txt": "Hello"}
    assert values_in(as_zip(files | clutter), FIELDS, **CSV) == [
        ("Wax", "a.csv"),
        ("Gel", "b/May.CSV"),
    ]


def test_json_xml_and_a_file_as_a_row():
    archive = as_zip(
        {"a.json": json.dumps({"item": [{"id": 1}]}), "b.xml": "<r><item><id>2</id></item></r>"}
    )
    assert values_in(archive, {"id": "id"}, each="item", unpack="*") == [("1",), ("2",)]
    pages = as_zip({"a.html": "<h1>A</h1>", "b.html": "<h1>B</h1>"})
    assert values_in(pages, {"title": "h1"}, unpack="*") == [("A",), ("B",)]


@pytest.mark.parametrize(
    ("body", "rules", "fault"),
    [
        (as_zip({"a.txt": ""}), CSV, "no file that `unpack: *.csv` matches; it has: a.txt"),
        (as_zip({"a.csv": "Name\nA\n", "b.csv": "Id\n1\n"}), CSV, "b.csv, which has no `Name`"),
        (as_zip({"a.csv": "Name\nA\n"})[:-30], CSV, "cut short or damaged"),
        (as_zip({"a.csv": "Name\nA\n"}), {"each": "csv"}, "name the files to read with `unpack`"),
        (as_zip({"a.html": "<li>A"}), {"each": "li"}, "name the files to read with `unpack`"),
        (b"<html>Log in</html>", CSV, "is not the ZIP archive"),
        (as_xlsx([["Name"], ["A"]])[:-200], {"each": {"sheet": "*"}}, "cut short or damaged"),
        (as_xlsx([["Name"], ["A"]]), {"each": "tr"}, "`each: {sheet: NAME}`"),
    ],
    ids=range(8),
)
def test_an_archive_that_cannot_be_read_fails_its_page(body, rules, fault):
    assert fault in parse_page(body, FIELDS, **rules).failure


def zeros(megabytes):
    """Deflate's blocks, which can be repeated without packing it all."""
    packer = zlib.compressobj(wbits=-15)
    return (
        packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH)
    ) * megabytes + packer.flush()


def with_bomb(files, name, declared):
    """A ZIP archive in which that file unpacks to 3 GB, whatever its entry says."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for other, data in (files | {name: zeros(3000)}).items():
            archive.writestr(other, data)
        entry = archive.getinfo(name)
        entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, declared
    return content.getvalue()


def workbook_parts(rows):
    with zipfile.ZipFile(io.BytesIO(as_xlsx(rows))) as workbook:
        return {name: workbook.read(name) for name in workbook.namelist()}


def test_bombs_are_refused_in_little_memory():
    parts, sheet = workbook_parts([["Name"], ["A"]]), {"each": {"sheet": "*"}}
    far = b'<row r="1000000"><c r="CA1000000"><v>1</v></c></row></sheetData>'
    spans = "<table><tr><th>Name" + "<tr><td colspan=1000 rowspan=0>x" * 300
    bombs = [
        (with_bomb({}, "a.csv", 3000 * 2**20), CSV, "unpacks to over"),
        (with_bomb({}, "a.csv", 100), CSV, "damaged"),
        (b"\x1f\x8b\x08" + struct.pack("7x") + zeros(3000), {"each": "csv"}, "over 64 MB"),
        (as_zip({"a.csv": "Name\n" + "x\n" * 2_000_000}), CSV, "2,000,000 lines"),
        (with_bomb(parts, SHEET, 3000 * 2**20), sheet, "unpacks to over"),
        (
            as_zip(parts | {SHEET: parts[SHEET].replace(b"</sheetData>", far)}),
            sheet,
            "1 GB of memory",
        ),
        (spans, {"each": {"table": "table"}}, "16,384 columns"),
    ]
    tracemalloc.start()
    try:
        for body, rules, fault in bombs:
            assert fault in parse_page(body, FIELDS, **rules).failure
        assert tracemalloc.get_traced_memory()[1] < 300 * 2**20
    finally:
        tracemalloc.stop()
