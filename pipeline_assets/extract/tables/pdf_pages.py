"""What a PDF's pages show: their ruled tables, and their lines of text with positions."""

import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import NamedTuple

from pipeline_assets.extract.tables.capped import run_capped
from pipeline_assets.extract.tables.grid import BadTable, GridRow

# Letters that are further apart than this share of their height are in two words.
TOUCHING = 0.1
# Stands between two words of which one is printed over the other.
OVERPRINT = "\ufffc"
_NUMERIC = re.compile(r"\W{0,3}(?:[A-Z]{3} )?\d[\d.,'’\s]*\D{0,4}")
_NO_NUMBER = re.compile(r"n\W?a\W?|p\W?o\W?a\W?|tb[acd]|\W*", re.IGNORECASE)


class Phrase(NamedTuple):
    """Words that stand together on one line. Positions are in points, from the top left."""

    text: str
    left: float
    right: float
    top: float
    height: float
    font: str
    # Its place in the order in which the page is drawn.
    order: int

    @property
    def bottom(self) -> float:
        return self.top + self.height


# From left to right.
Line = list[Phrase]


class RuledTable(NamedTuple):
    rows: list[GridRow]
    top: float
    bottom: float
    # Where its columns begin and end.
    edges: list[float]
    # Its first row is set in a font of its own.
    has_heading: bool
    # The columns that have a cell which spans rows.
    grouped: set[int]


class PdfPage(NamedTuple):
    tables: list[RuledTable]
    lines: list[Line]


def read_pdf(content: bytes) -> list[PdfPage]:
    if not find_spec("pdfplumber"):
        raise BadTable(
            'is a PDF; to read it, run in a clone of Pipeline Assets: pip install ".[pdf]"'
        )
    if b"%%EOF" not in content[-2048:]:
        raise BadTable("is a PDF that is cut short")
    pages = run_capped(_decode, content)
    if not any(page.lines for page in pages):
        raise BadTable("is a PDF without text, as a scan is")
    return pages


def _decode(content: bytes) -> Iterator[PdfPage]:
    from pipeline_assets.extract.tables.pdf_content import page_contents
    from pipeline_assets.extract.tables.pdf_rules import ruled_tables

    for words, rules in page_contents(content):
        yield PdfPage(ruled_tables(rules, words), lines_of(words))


def lines_of(words: Iterable[Phrase]) -> list[Line]:
    """A word that a space follows has it at the end of its text."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top + word.height / 2):
        first = lines[-1][0] if lines else None
        if first and word.top + word.height / 2 < first.top + 0.8 * first.height:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [*map(_phrases, lines)]


def _phrases(words: list[Phrase]) -> Line:
    phrases: list[Phrase] = []
    for word in sorted(words, key=lambda word: word.left):
        last = phrases[-1] if phrases else word
        gap = (word.left - last.right) / last.height
        if phrases and (gap < TOUCHING or (gap < 0.7 and last.text.endswith(" "))):
            # PDFium may take the kerning within a word for a space.
            before = last.text.rstrip() if gap < TOUCHING else last.text
            before += OVERPRINT * (gap < -0.6)
            phrases[-1] = Phrase(before + word.text, last.left, word.right, *last[3:])
        else:
            phrases.append(word)
    return [Phrase(phrase.text.rstrip(), *phrase[1:]) for phrase in phrases]


def wrapped(above: str, below: str) -> str:
    """Two lines of one cell as one text."""
    is_hyphenated = above.endswith("-") and above[-2:-1].isalnum()
    return f"{above}{'' if is_hyphenated else ' '}{below}".strip()


def is_numeric(text: str) -> bool:
    return len(text) < 40 and _NUMERIC.fullmatch(text) is not None


def numeric_places(row: GridRow) -> list[int]:
    return [place for place, cell in enumerate(row.cells) if is_numeric(cell)]


def without_cut_row(rows: list[GridRow], more: list[GridRow]) -> list[GridRow]:
    """The next page's rows. The second part of a row that was cut joins the last of `rows`."""
    parts = [*rows[-1:], *more[:1]]
    if len(parts) < 2 or any(part.role for part in parts):
        return more
    # One of the parts has the name and the numbers, and the other only the rest of long texts.
    are_bare = [not (part.cells[0] or numeric_places(part)) for part in parts]
    if not (any(are_bare) and any(map(numeric_places, parts))):
        return more
    rows[-1].cells[:] = map(wrapped, rows[-1].cells, more[0].cells)
    return more[1:]


def is_other_header(cells: list[str], numeric: Iterable[int], has_own_font: bool) -> bool:
    """Whether a row begins another table. An item may have "on request" in place of a number."""
    if any(map(is_numeric, cells)) or cells.count("") > 1:
        return False
    names = {cells[place] for place in numeric if not _NO_NUMBER.fullmatch(cells[place])}
    return has_own_font or len(names) > 1
