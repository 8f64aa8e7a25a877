"""Workbooks are ready to read, and scraped text stays text in them."""

import random
from datetime import datetime

import duckdb
import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from pipeline_assets.project.formatting import harmless
from pipeline_assets.warehouse import workbooks


@pytest.fixture
def sheet_of(tmp_path):
    def written(sql, *params):
        with duckdb.connect() as connection:
            workbooks.write_workbook({"A": connection.sql(sql, params=params)}, tmp_path / "a.xlsx")
        return openpyxl.load_workbook(tmp_path / "a.xlsx").active

    return written


def test_the_header_stays_in_view_and_the_columns_fit(sheet_of):
    sheet = sheet_of("SELECT repeat('a', 30) AS a, 1234567.5 AS b, repeat('c', 500) FROM range(3)")
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].font.b) == ("A2", "A1:C4", True)
    text, number, long = (sheet.column_dimensions[letter].width for letter in "ABC")
    assert 30 < text < 35
    assert len("-1,234,567.50") < number < 20
    assert long < 62


def test_each_cell_has_its_type_and_what_excel_cannot_hold_is_text(sheet_of):
    day, moment = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
    cells = {
        "true": (True, "b", "General"),
        "999999999999999": (999999999999999, "n", "0"),
        "1000000000000001": ("1000000000000001", "s", "0"),
        "'nan'::DOUBLE": ("nan", "s", "#,##0.00"),
        "-2.5::DECIMAL(18, 6)": (-2.5, "n", "#,##0.00"),
        "1.799::DECIMAL(18, 6)": (1.799, "n", "#,##0.000"),
        "100 / 64 / 64 + 1": (1.0244140625, "n", "#,##0.00"),
        "1 / 64": (0.015625, "n", "#,##0.0000"),
        "0.000012": (0.000012, "n", "General"),
        "DATE '1900-03-01'": (datetime(1900, 3, 1), "d", day),
        "DATE '1813-01-28'": ("1813-01-28", "s", day),
        "TIMESTAMP '2026-01-02 03:04:05.5'": (datetime(2026, 1, 2, 3, 4, 5, 500_000), "d", moment),
        "'04006381333931'": ("04006381333931", "s", "General"),
        "['=a', 'b']": ("=a, b", "s", "General"),
        "'{=1}' || chr(27)": ("{=1}\ufffd", "s", "General"),
    }
    # A first row of nulls must not decide a column's type.
    nulls = ", ".join(["NULL"] * len(cells))
    _, empty, row = sheet_of(f"VALUES ({nulls}), ({', '.join(cells)})").rows
    assert {cell.value for cell in empty} == {None}
    assert [(cell.value, cell.data_type, cell.number_format) for cell in row] == [*cells.values()]


def test_any_text_is_read_back_as_it_was(sheet_of, tmp_path):
    chance = random.Random(1)
    pieces = [*"=+-@'\"<>&0 \t\n\x00\x1bé😀", "_x0041_", "<r>", "</r>", "1e5", "TRUE", "]]>"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 5))) for _ in range(500)]
    sheet = sheet_of("SELECT unnest($1) AS text", texts)
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    # Unlike openpyxl, it undoes Excel's own escapes.
    workbook = CalamineWorkbook.from_path(tmp_path / "a.xlsx")
    rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [text for (text,) in rows[1:]] == [*map(harmless, texts)]


@pytest.mark.parametrize(
    ("other", "links"),
    [
        ("https://bücher.test:81/a b?c=d#e", 2),
        ("n/a", 1),
        ("https://shop.test/" + "a" * 2100, 1),
        ("file:///etc/passwd", 0),
        ("internal:A!A1", 0),
        ("http://[broken", 0),
    ],
)
def test_only_web_addresses_become_links(sheet_of, other, links):
    cells = sheet_of("SELECT unnest($1) AS url", ["https://shop.test/1", other])["A"][1:]
    assert [cell.value for cell in cells] == ["https://shop.test/1", other]
    assert sum(bool(cell.hyperlink) for cell in cells) == links


def test_links_beyond_excels_limit_are_plain_text(sheet_of, monkeypatch):
    monkeypatch.setattr(workbooks, "_MAX_LINKS", 5)
    sheet = sheet_of("SELECT 'https://shop.test/' || range AS a, a AS b FROM range(3)")
    assert [bool(cell.hyperlink) for cell in sheet[2]] == [True, False]
