"""Tables over several pages of a PDF, with and without rules."""

import io
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Spacer

from pipeline_assets.extract.tables import pdf_pages
from pipeline_assets.extract.tables.grid import BadTable
from pipeline_assets.extract.tables.names import Wanted
from pipeline_assets.extract.tables.pdf import pdf_grids
from pipeline_assets.extract.tables.pdf_pages import PdfPage, Phrase, lines_of
from pipeline_assets.extract.tables.records import read_tables
from pipeline_assets_tests.extract.pages import parse_page, values_in
from pipeline_assets_tests.extract.tables.files import as_pdf, pdf_table, prose

TABLE = {"each": {"table": "table"}}
HEADER = ("SKU", "Name", "Brand", "Unit price")
FIELDS = {name.lower().replace(" ", "_"): name for name in HEADER}
WIDTHS = [60, 160, 70, 70]
FEW = [("A1", "Saw", "Acme", "9.50"), ("A2", "Hex nut", "Nord", "0.20"), ("A3", "Hose", "Bo", "12")]


def drawn(draw):
    draw(canvas := Canvas(content := io.BytesIO()))
    canvas.save()
    return content.getvalue()


@pytest.mark.parametrize(
    ("ruled", "align", "repeats"),
    [(True, "TOP", 0), (True, "MIDDLE", 1), (False, "TOP", 1), (False, "MIDDLE", 0), (False, "BOTTOM", 1)],
)  # fmt: skip
def test_wrapped_and_empty_cells_over_several_pages(ruled, align, repeats):
    chance, words = random.Random(align), "steel bolt 12 mm zinc hose (blue) café".split()
    names = (" ".join(chance.choices(words, k=chance.choice([2, 14, 22]))) for _ in range(60))
    items = [
        (f"A{n}", name, chance.choice(["Acme", None]), "POA" if n % 7 == 6 else f"{n * 31:,}.50")
        for n, name in enumerate(names)
    ]
    style = [("VALIGN", (0, 0), (-1, -1), align), ("ALIGN", (3, 1), (3, -1), "RIGHT")]
    table = pdf_table([HEADER, *items], ruled, style, colWidths=WIDTHS, repeatRows=repeats)
    assert (
        values_in(as_pdf(table, Spacer(1, 20), prose("Errors excepted.")), FIELDS, **TABLE) == items
    )


@pytest.mark.parametrize("ruled", [True, False])
def test_another_table_below_is_left_out(ruled):
    bold = [("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]
    fees = [
        ("Zone", "By", "When", "Fee"),
        ("North", "Van", "Daily", "4.90"),
        ("South", "Air", "Never", "9"),
    ]
    first, second = (pdf_table(t, ruled, bold, colWidths=WIDTHS) for t in ([HEADER, *FEW], fees))
    assert values_in(as_pdf(first, Spacer(1, 9), prose("Delivery"), second), FIELDS, **TABLE) == FEW


def test_rows_that_leave_most_columns_empty():
    items = [(f"A{n}", *(str(n) if at == n else None for at in range(5))) for n in range(5)]
    names = ["SKU", "XS", "S", "M", "L", "XL"]
    body = as_pdf(pdf_table([names, *items], ruled=False))
    assert values_in(body, {name.lower(): name for name in names}, **TABLE) == items


@pytest.mark.parametrize("ruled", [True, False])
def test_a_row_that_the_pages_end_cuts(ruled):
    pages = [HEADER, *FEW[:2]], [HEADER, ("", "and washer", "", ""), FEW[2]]
    first, second = (pdf_table(rows, ruled, colWidths=WIDTHS) for rows in pages)
    found = values_in(as_pdf(first, PageBreak(), second), FIELDS, **TABLE)
    assert found == [FEW[0], ("A2", "Hex nut and washer", "Nord", "0.20"), FEW[2]]


def test_bold_row_headings_are_no_part_of_the_header():
    bold = [("FONT", (0, 0), corner, "Helvetica-Bold") for corner in ((-1, 0), (0, -1))]
    assert values_in(as_pdf(pdf_table([HEADER, *FEW], False, bold)), FIELDS, **TABLE) == FEW


def test_a_wrapped_header():
    table = pdf_table([(*HEADER[:3], "Unit\nprice"), *FEW], ruled=False)
    assert values_in(as_pdf(table), FIELDS, **TABLE) == FEW


def test_a_typed_report_that_lies_on_its_side_under_a_watermark():
    def draw(canvas):
        canvas.rotate(90)
        (text := canvas.beginText(50, -50)).setFont("Courier", 10)
        lines = [f"{a:6}{b:12}{c:8}{d:>10}" for a, b, c, d in (HEADER, *FEW)]
        for line in [lines[0], "-" * 36, *lines[1:], f"{'':6}and reel"]:
            text.textLine(line)
        canvas.drawText(text)
        canvas.rotate(40)
        canvas.drawString(30, -120, "DRAFT")

    assert values_in(drawn(draw), FIELDS, **TABLE) == [
        *FEW[:2],
        ("A3", "Hose and reel", "Bo", "12"),
    ]


def as_a_spreadsheet_prints(rows, clips):
    """A number is set to the right, and all but touches the text of the next cell."""

    def draw(canvas):
        for line, (name, count, brand) in enumerate(rows):
            canvas.saveState()
            (cell := canvas.beginPath()).rect(50, 796 - 15 * line, 70, 15)
            if clips:
                canvas.clipPath(cell, stroke=0)
            canvas.drawString(51, 800 - 15 * line, name)
            canvas.restoreState()
            canvas.drawRightString(169, 800 - 15 * line, count)
            canvas.drawString(171, 800 - 15 * line, brand)

    return drawn(draw)


def test_cells_that_nearly_touch_and_text_that_its_cell_hides():
    header, fields = ("Name", "Count", "Brand"), {"n": "Name", "c": "Count", "b": "Brand"}
    items = [("Saw", "7", "Bolt and Co"), ("A very long name that is cut off", "120", "Nord")]
    assert values_in(as_a_spreadsheet_prints([header, *items], True), fields, **TABLE) == items
    garbled = parse_page(as_a_spreadsheet_prints([header, *items], False), fields, **TABLE)
    assert "A very long name" in garbled.failure


def test_wrapped_texts_that_are_drawn_last():
    def draw(canvas):
        for top, cells in ((800, HEADER), (770, FEW[0]), (740, FEW[1])):
            for left, cell in zip((50, 100, 200, 300), cells, strict=True):
                if cell not in ("Saw", "Hex nut"):
                    canvas.drawString(left, top, cell)
        for top, line in ((785, "Long"), (770, "saw"), (755, "Hex"), (740, "nut")):
            canvas.drawString(100, top, line)

    assert values_in(drawn(draw), FIELDS, **TABLE) == [("A1", "Long saw", "Acme", "9.50"), FEW[1]]


def test_labels_and_regexes_read_its_text():
    body = as_pdf(prose("Valid from: 2026-03-01"), pdf_table([HEADER, *FEW]))
    fields = {"month": {"regex": r"Prices of (\w+)"}, "since": {"label": "Valid from"}}
    assert values_in(body, fields) == [("March", "2026-03-01")]


def test_what_cannot_be_read_says_why(monkeypatch):
    whole = as_pdf(pdf_table([HEADER, *FEW]))
    crowded = [HEADER, *FEW, ("A4", "Saw", "Acme Hardware Co.", "9.50")]
    faults = {
        whole[:-300]: "cut short",
        b"%PDF-1.4 nothing %%EOF": "damaged",
        drawn(lambda canvas: canvas.rect(9, 9, 99, 99)): "without text, as a scan is",
        as_pdf(pdf_table([HEADER, *FEW]), encrypt="secret"): "password",
        as_pdf(
            pdf_table([(*HEADER[:3], "Cost"), *FEW], False)
        ): "no `Unit price` column; it has: SKU",
        as_pdf(pdf_table(crowded, False, colWidths=[60, 60, 86, 60])): "columns run together",
    }
    for body, fault in faults.items():
        assert fault in parse_page(body, FIELDS, **TABLE).failure
    monkeypatch.setattr(pdf_pages, "find_spec", lambda name: None)
    assert 'pip install ".[pdf]"' in parse_page(whole, FIELDS, **TABLE).failure


WORDS = st.sampled_from(["SKU", "Name", "Brand ", "12", "9.50", "Total", "a long text ", "-"])


@settings(max_examples=60)
@given(
    st.lists(st.tuples(WORDS, st.integers(0, 12), st.integers(0, 14), st.booleans()), max_size=40)
)
def test_any_layout_gives_rows_or_a_reason(placed):
    words = [
        Phrase(text, 20 * x, 20 * x + 5 * len(text), 6 * y, 10, str(is_bold), order)
        for order, (text, x, y, is_bold) in enumerate(placed)
    ]
    pages, wanted = (
        [PdfPage([], lines_of(part)) for part in (words, words[::2])],
        Wanted(("SKU",), ("Name",)),
    )
    with suppress(BadTable):
        for table in read_tables(pdf_grids(pages, wanted), wanted):
            assert all("sku" in row.record for row in table.rows)
