"""What a PDF's pages show: their ruled tables, and their lines of text with positions."""

import io
from bisect import bisect_left
from importlib.util import find_spec
from typing import Any, NamedTuple

from pipeline_assets.extract.tables.capped import run_capped
from pipeline_assets.extract.tables.grid import BadTable, GridRow, Merge, merged_rows

MAX_PAGES = 5000
# In points. A filled box that is thicker is a shading, not a rule.
_RULE_THICKNESS = 3
# Words further apart than this share of their height are in two cells.
_CELL_GAP = 0.6


class Phrase(NamedTuple):
    text: str
    left: float
    right: float


class Line(NamedTuple):
    top: float
    height: float
    phrases: list[Phrase]
    is_ruled: bool


class RuledTable(NamedTuple):
    rows: list[GridRow]
    top: float
    bottom: float
    # The columns that have a cell which spans rows.
    grouped: set[int]


class PdfPage(NamedTuple):
    tables: list[RuledTable]
    lines: list[Line]


def read_pdf(content: bytes) -> list[PdfPage]:
    if not find_spec("pdfplumber"):
        raise BadTable("is a PDF, which needs `pip install 'pipeline-assets[pdf]'`")
    return run_capped(_decode, content)


def _decode(content: bytes) -> list[PdfPage]:
    import pdfplumber
    from pdfminer.pdfdocument import PDFPasswordIncorrect
    from pdfplumber.utils.exceptions import PdfminerException

    if b"%%EOF" not in content[-2048:]:
        raise BadTable("is a PDF that is cut short")
    try:
        with pdfplumber.open(io.BytesIO(content)) as pdf:
            if len(pdf.pages) > MAX_PAGES:
                raise BadTable(f"has over {MAX_PAGES:,} pages")
            pages = [_page(page) for page in pdf.pages]
    except PdfminerException as error:
        if isinstance(cause := error.args[0], PDFPasswordIncorrect):
            raise BadTable("is protected by a password") from None
        raise cause from None
    if not any(page.lines for page in pages):
        raise BadTable("is a PDF without text, as a scan is")
    return pages


def _page(page: Any) -> PdfPage:
    from pdfplumber.utils import cluster_objects

    tables = [_ruled(table) for table in page.filter(_is_no_shading).find_tables()]
    tables = sorted((t for t in tables if t.rows and len(t.rows[0].cells) > 1), key=lambda t: t.top)
    words = [word for word in page.extract_words(x_tolerance_ratio=0.15) if word["upright"]]
    lines = [_line(line, tables) for line in cluster_objects(words, "bottom", 3)]
    # Or each page's characters would stay in memory.
    page.close()
    return PdfPage(tables, lines)


def _is_no_shading(shape: dict[str, Any]) -> bool:
    is_filled_box = shape["object_type"] in ("rect", "curve") and not shape["stroke"]
    return not is_filled_box or min(shape["width"], shape["height"]) <= _RULE_THICKNESS


def _ruled(table: Any) -> RuledTable:
    lefts = sorted({cell[0] for cell in table.cells})
    tops = sorted({cell[1] for cell in table.cells})
    texts = table.extract(x_tolerance_ratio=0.15)
    rows = {at: [" ".join((text or "").split()) for text in row] for at, row in enumerate(texts)}
    merges = [
        Merge(
            *(bisect_left(tops, top), bisect_left(lefts, left)), *_last(tops, lefts, bottom, right)
        )
        for left, top, right, bottom in table.cells
    ]
    merges = [merge for merge in merges if merge[:2] != merge[2:]]
    grouped = {merge.left for merge in merges if merge.bottom > merge.top > 0}
    return RuledTable(merged_rows(rows, merges), table.bbox[1], table.bbox[3], grouped)


def _last(tops: list[float], lefts: list[float], bottom: float, right: float) -> tuple[int, int]:
    return bisect_left(tops, bottom) - 1, bisect_left(lefts, right) - 1


def _line(words: list[dict[str, Any]], tables: list[RuledTable]) -> Line:
    top, height = min(word["top"] for word in words), max(word["height"] for word in words)
    phrases: list[Phrase] = []
    for word in sorted(words, key=lambda word: word["x0"]):
        text, left = word["text"], word["x0"]
        if phrases and left - phrases[-1].right < _CELL_GAP * height:
            before = phrases.pop()
            text, left = f"{before.text} {text}", before.left
        phrases.append(Phrase(text, left, word["x1"]))
    is_ruled = any(table.top <= top + height / 2 <= table.bottom for table in tables)
    return Line(top, height, phrases, is_ruled)
