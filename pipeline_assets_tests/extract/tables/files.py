"""One table, saved in each format. LEFT and UP mark the places that a merged cell covers."""

import csv
import io
import zipfile
from html import escape
from itertools import takewhile

import openpyxl
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

LEFT, UP = object(), object()


def _cells(rows):
    """Each cell's row, column and value, and how many rows and columns it covers."""
    for y, row in enumerate(rows):
        for x, value in enumerate(row):
            if value is not LEFT and value is not UP:
                below = takewhile(lambda cell: cell is UP, [lower[x] for lower in rows[y + 1 :]])
                right = takewhile(lambda cell: cell is LEFT, row[x + 1 :])
                yield y, x, value, 1 + len([*below]), 1 + len([*right])


def _plain(rows):
    return [[None if cell is LEFT or cell is UP else cell for cell in row] for row in rows]


def as_html(rows, style=""):
    lines = [[] for _ in rows]
    for y, _, value, down, across in _cells(rows):
        lines[y].append(f"<td rowspan={down} colspan={across}>{escape(str(value))}</td>")
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in lines)
    return f"<!doctype html><html><style>{style}</style><h1>Prices</h1><table>{body}</table></html>"


def as_csv(rows, separator=",", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(_plain(rows))
    return text.getvalue().encode(encoding)


def as_xlsx(*only, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in (sheets or {"Prices": only[0]}).items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in _plain(rows):
            sheet.append(row)
        for y, x, _, down, across in _cells(rows):
            if down * across > 1:
                sheet.merge_cells(None, y + 1, x + 1, y + down, x + across)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def as_zip(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def pdf_table(rows, ruled=True, style=(), **options):
    """Text that has over 30 characters is wrapped."""
    spans = [
        ("SPAN", (x, y), (x + across - 1, y + down - 1))
        for y, x, _, down, across in _cells(rows)
        if down * across > 1
    ]
    cells = [[prose(c) if len(str(c)) > 30 else c for c in row] for row in _plain(rows)]
    grid = [("GRID", (0, 0), (-1, -1), 0.5, "black")] * ruled
    return Table(cells, style=[*spans, *grid, *style], **options)


def prose(text):
    return Paragraph(text, getSampleStyleSheet()["Normal"])


def as_pdf(*parts, **options):
    def margins(canvas, document):
        canvas.drawString(80, 30, "Acme Ltd")
        canvas.drawString(300, 30, "12 High Street")
        canvas.drawString(470, 30, f"Page {document.page}")

    document = SimpleDocTemplate(content := io.BytesIO(), **options)
    document.build([prose("Prices of March"), *parts], onFirstPage=margins, onLaterPages=margins)
    return content.getvalue()
