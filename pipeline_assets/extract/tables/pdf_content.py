"""The words and straight lines on a PDF's pages, by PDFium.

pdfplumber gives the same, but its parser is written in Python and takes several times as long.
"""

import math
import re
from collections.abc import Iterator
from ctypes import c_float, c_int, create_string_buffer
from itertools import pairwise
from statistics import median, mode
from sys import intern
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from pipeline_assets.extract.tables.grid import BadTable
from pipeline_assets.extract.tables.pdf_pages import TOUCHING, Phrase

MAX_PAGES = 10_000
MAX_WORDS_A_PAGE = 20_000
# Left, top, right and bottom.
Box = tuple[float, float, float, float]
# In points. A filled box that is thicker is a shading, not a rule.
_RULE_THICKNESS = 3
# Text that is this many times as high as the usual is no part of a table.
_WATERMARK = 4
# PDFium writes a hyphen at a line's end as U+0002, with no line break after it.
_WORD = re.compile(r"[^\s\0\x02]+\x02?")


def page_contents(content: bytes) -> Iterator[tuple[list[Phrase], list[Box]]]:
    try:
        document = pdfium.PdfDocument(content)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise BadTable("is protected by a password" if is_locked else "is a damaged PDF") from None
    if len(document) > MAX_PAGES:
        raise BadTable(f"has over {MAX_PAGES:,} pages")
    for page in document:
        words, upright = _words(page.get_textpage())
        yield words, [*_rules(page, upright)]
        page.close()


def _words(text_page: Any) -> tuple[list[Phrase], Any]:
    """Those that run in the page's main direction, and the matrix that turns them upright."""
    text = text_page.raw
    codes = (raw.FPDFText_GetUnicode(text, at) for at in range(text_page.count_chars()))
    characters = "".join(map(chr, codes))
    spans = [word.span() for word in _WORD.finditer(characters)]
    if len(spans) > MAX_WORDS_A_PAGE:
        raise BadTable(f"has a page of over {MAX_WORDS_A_PAGE:,} words")
    angles = [round(math.degrees(raw.FPDFText_GetCharAngle(text, start))) for start, _ in spans]
    main = 90 * round(mode(angles or [0]) / 90)
    upright = pdfium.PdfMatrix().rotate(main, ccw=True).scale(1, -1)
    font, words, last_clip = create_string_buffer(128), [], None
    for span, angle in zip(spans, angles, strict=True):
        # A slanted font has an angle too. A watermark has a wider one.
        if 22 < (angle - main) % 360 < 338:
            continue
        for start, end, (left, top, right, bottom) in _pieces(text, *span, upright):
            raw.FPDFText_GetFontInfo(text, start, font, len(font), None)
            style = intern(f"{font.value!r} {raw.FPDFText_GetFontSize(text, start):.1f}")
            has_space = characters.startswith((" ", "\xa0"), end) and _is_within_cell(text, end)
            shown = _readable(characters[start:end]) + " " * has_space
            word = Phrase(shown, left, right, top, max(bottom - top, 1), style, start)
            # A spreadsheet prints all of a long text, and hides what does not fit its cell.
            if clip := _clip(text, start, upright):
                if clip == last_clip and abs(words[-1].top - top) < 1:
                    word = (before := words.pop())._replace(text=before.text + shown, right=right)
                word = word._replace(left=max(word.left, clip[0]), right=min(right, clip[2]))
            words.append(word)
            last_clip = clip
    tallest = _WATERMARK * median([word.height for word in words] or [0])
    # Bold is sometimes made by drawing a text twice.
    once = {(w.text.strip(), round(w.left), round(w.top)): w for w in words if w.height < tallest}
    return [*once.values()], upright


def _object(text: Any, at: int) -> bytes:
    """Which piece of drawing the character is from."""
    return bytes(raw.FPDFText_GetTextObject(text, at))


def _is_within_cell(text: Any, space: int) -> bool:
    """PDFium adds a space for each gap, and a right-aligned number may all but touch the next cell.

    A cell's words are drawn with their spaces, or in one piece, or letter by letter.
    """
    if not raw.FPDFText_IsGenerated(text, space):
        return True
    around = [_object(text, space + step) for step in (-2, -1, 1, 2)]
    return around[1] == around[2] or len(set(around)) == len(around)


def _clip(text: Any, at: int, upright: Any) -> Box | None:
    """PDFium keeps only a clipping path that hides a part of the text."""
    clip = raw.FPDFPageObj_GetClipPath(raw.FPDFText_GetTextObject(text, at))
    if (innermost := raw.FPDFClipPath_CountPaths(clip) - 1) < 0:
        return None
    steps = range(raw.FPDFClipPath_CountPathSegments(clip, innermost))
    return _around(
        [_point(raw.FPDFClipPath_GetPathSegment(clip, innermost, n)) for n in steps], upright
    )


def _pieces(text: Any, start: int, end: int, upright: Any) -> list[tuple[int, int, Box]]:
    """A word's characters and box. PDFium runs two cells together if their texts nearly touch."""
    if _object(text, start) == _object(text, end - 1):
        return [(start, end, _box(text, start, end - 1, upright))]
    boxes = pairwise(_box(text, at, at, upright) for at in range(start, end))
    gaps = (
        at
        for at, ((_, top, right, bottom), (left, next_top, *_)) in enumerate(boxes, start + 1)
        if max(left - right, next_top - top) > TOUCHING * (bottom - top)
    )
    return [(a, b, _box(text, a, b - 1, upright)) for a, b in pairwise([start, *gaps, end])]


def _box(text: Any, first: int, last: int, upright: Any) -> Box:
    box, corners = raw.FS_RECTF(), []
    for at in (first, last):
        raw.FPDFText_GetLooseCharBox(text, at, box)
        corners += [(box.left, box.top), (box.right, box.bottom)]
    return _around(corners, upright)


def _readable(word: str) -> str:
    # A character beyond U+FFFF comes as two halves.
    whole = (
        word
        if word.isascii()
        else word.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
    return whole.replace("\x02", "-")


def _around(points: list[tuple[float, float]], matrix: Any) -> Box:
    xs, ys = zip(*(matrix.on_point(*point) for point in points), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _rules(page: Any, upright: Any) -> Iterator[Box]:
    """Strokes, and filled shapes, that are thin and level or upright."""
    fill, is_stroked = c_int(), c_int()
    for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        matrix, form = shape.get_matrix(), shape
        while form := form.container:
            matrix = matrix.multiply(form.get_matrix())
        matrix = matrix.multiply(upright)
        raw.FPDFPath_GetDrawMode(shape.raw, fill, is_stroked)
        for points in _subpaths(shape.raw):
            for part in map(list, pairwise(points)) if is_stroked else [points]:
                left, top, right, bottom = box = _around(part, matrix)
                if min(right - left, bottom - top) <= _RULE_THICKNESS:
                    yield box


def _subpaths(path: Any) -> list[list[tuple[float, float]]]:
    subpaths: list[list[tuple[float, float]]] = []
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        if not subpaths or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        subpaths[-1].append(_point(segment))
    return subpaths


def _point(segment: Any) -> tuple[float, float]:
    raw.FPDFPathSegment_GetPoint(segment, x := c_float(), y := c_float())
    return x.value, y.value
