"""What a title says of its product: words, model numbers, sizes, colours and the pack count."""

import re
import sys
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from pipeline_assets.compare.matching import vocabulary
from pipeline_assets.compare.matching.vocabulary import (
    CLOTHING_SIZES,
    COLOURS,
    FILLERS,
    FITS,
    SYNONYMS,
    UNITS,
)
from pipeline_assets.extract.products.gtin import valid_gtin

_LONGEST_TITLE = 400
_ACCENTS_AND_MARKS = re.compile("[\u0300-\u036f]")
_TRADE_MARKS = str.maketrans(dict.fromkeys("™®©", " ") | {"×": "x", "″": '"', "”": '"', "’": "'"})
_NUMBER = r"\d+(?:[.,]\d+)?"
_MEASURE = re.compile(
    rf"(?<![\w.,-])(?:(\d{{1,3}}) ?x ?|({_NUMBER}) ?- ?)?({_NUMBER}|\.\d+)[ -]?"
    rf"(fl\.? ?oz|{'|'.join(sorted(UNITS, key=len, reverse=True))}|\"|''?)"
    r"(?![\w]|[ -]?\d(?<=in[ -]\d))(?: ?x ?(\d{1,3})(?![\w.,]))?"
)
_PACK = re.compile(
    rf"(?<![\w.,-])(\d{{1,4}})[ -]?(?:{'|'.join(vocabulary.PACK_WORDS)})(?:[ -]?pack)?\b"
    r"|\b(?:pack|set|box|case|lot|paquete) (?:of|de) (\d{1,4})\b"
    r"|(?<!\S)x ?(\d{1,2})$|^(\d{1,2}) ?x(?= )"
)
_CLOTHING_SIZE = re.compile(
    r"\b(?:size|gr|grosse|taille|talla|maat)\W{1,2}(\d?x*[sml]|small|medium|large)\b"
    r"|(?<![\w'-])(\dx[sl]|x+[sl]|small|medium|large)(?![\w-])"
    r"|(?<=[\s(/])([sml])(?=\)|$|,| [/-])"
)
# Scripts without spaces are read in overlapping pairs of characters.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0dff\u0e00-\u0e7f\u3099\u309a])"
_CHUNK = re.compile(rf"(?:{_LETTER}|\d)+(?:(?:[-/.]|(?<=\d),(?=\d))(?:{_LETTER}|\d)+)*")
_ATOM = re.compile(rf"{_LETTER}+|{_NUMBER}")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_DIGIT = re.compile(r"\d")
# 1080p, 7200rpm, 1920x1080, 2-in-1, 24-port: what many products have.
_SPECIFICATION = re.compile(
    r"\d{1,4}(?:\.\d+)?-?[a-z]+|\d+(?:x\d+)+|\d+-?in-?\d+|[\d.,/]+[.,/]\d+[a-z/]*|\d{1,4}-\d{1,4}"
    r"|\d+[a-z]{2}-\d+[a-z]{2}|v?\d+\.\d+|(?:usb|ddr|hdmi|cat|ip|wifi|sata|spf)-?\d+[a-z]?"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d00")
_NO_BRAND = {"generic", "unbranded", "unknown", "none", "na", "other", "noname"}


class Title(NamedTuple):
    words: frozenset[str]
    # Its letters and digits in their order, in which "copy dvds" and "copydvds" are the same.
    compact: str
    # Model numbers, without separators.
    codes: tuple[str, ...]
    # Neighbouring words run together, as a model number may be written with a space.
    joined: tuple[str, ...]
    # The words and model numbers after "for".
    fits: frozenset[str]
    # Each with its dimension. A multipack has its total too.
    measures: tuple[tuple[str, float], ...]
    pack: int | None
    colours: frozenset[str]
    clothing_size: str | None
    brand: str
    mpn: str
    gtin: str
    # How much it holds in all, in kg, l or pieces, where the title leaves no doubt.
    amount: tuple[float, str] | None


_NOTHING: frozenset[str] = frozenset()


def read_title(title: str, brand: str = "", mpn: str = "", gtin: str = "") -> Title:
    text = _folded(title[:_LONGEST_TITLE])
    measures: list[tuple[str, float]] = []
    packs: list[int] = []
    amount = None
    if _DIGIT.search(text):
        text, amount = _take_measures(text, measures, packs)
    sizes = {CLOTHING_SIZES.get("".join(found)) for found in _CLOTHING_SIZE.findall(text)}
    size = sizes.pop() if len(sizes) == 1 else None
    chunks = _CHUNK.findall(text if not size else _CLOTHING_SIZE.sub(" ", text))
    words: list[str] = []
    codes: list[str] = []
    compacts: list[str] = []
    fits_from = None
    for chunk in chunks:
        if chunk.isalpha():
            if chunk in FITS and fits_from is None:
                fits_from = len(words), len(codes)
            compacts.append(chunk)
            words.append(chunk)
            continue
        compacts.append(compact := _NOT_ALPHANUMERIC.sub("", chunk))
        words += _ATOM.findall(chunk)
        codes += _codes_in(chunk, compact)
    fits = frozenset(words[fits_from[0] :] + codes[fits_from[1] :]) if fits_from else _NOTHING
    maker_code = _NOT_ALPHANUMERIC.sub("", _folded(mpn[:_LONGEST_TITLE])) if mpn else ""
    maker_code = maker_code if len(maker_code) > 2 and _DIGIT.search(maker_code) else ""
    brand_words = _ATOM.findall(_folded(brand[:_LONGEST_TITLE])) if brand else []
    maker = "".join(word for word in brand_words if word not in FILLERS)
    stems = {_stem(word) for word in words if word not in FILLERS}
    stems.update(f"{value:.3g} {dimension}" for dimension, value in measures)
    return Title(
        frozenset(map(sys.intern, stems)),
        "".join(compacts),
        tuple(dict.fromkeys(codes + [maker_code] * (len(maker_code) > 3))),
        tuple(a + b for a, b in pairwise(compacts) if not (a + b).isalpha() and len(a) < 12),
        fits,
        tuple(measures),
        packs[0] if packs else None,
        frozenset(stems.intersection(COLOURS)) or _NOTHING,
        size,
        "" if maker in _NO_BRAND else sys.intern(maker),
        maker_code,
        _padded_gtin(gtin) if gtin else "",
        amount,
    )


def _folded(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.translate(_TRADE_MARKS))
        text = unicodedata.normalize("NFC", _ACCENTS_AND_MARKS.sub("", text))
        text = _UNSPACED.sub(_character_pairs, text)
    return " ".join(text.casefold().replace("'s ", "s ").replace("+ ", " plus ").split())


def _character_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


def _take_measures(
    text: str, measures: list[tuple[str, float]], packs: list[int]
) -> tuple[str, tuple[float, str] | None]:
    """Moves sizes and pack counts from the text to the lists. Also returns the whole amount."""
    totals = []

    def measure(found: re.Match[str]) -> str:
        times, lowest, number, unit, times_after = found.groups()
        unit = "floz" if unit.startswith("fl") else unit if unit in UNITS else "in"
        dimension, size = UNITS[unit]
        is_grouped = size < 1 and _THOUSANDS.fullmatch(number)
        value = size * float(number.replace(",", ".")) * (1000 if is_grouped else 1)
        measures.append((dimension, value))
        count = int(times or times_after or 1)
        if dimension in ("kg", "l"):
            totals.append((value * count, dimension))
            if count > 1:
                packs.append(count)
                measures.append((dimension, value * count))
                return " "
        return f" {times or lowest or times_after or ''} "

    def pack(found: re.Match[str]) -> str:
        packs.append(int("".join(found.groups(""))))
        return " "

    text = _MEASURE.sub(measure, text)
    multipacks = len(packs)
    text = _PACK.sub(pack, text.strip())
    # Beside "12 pack", a weight may be that of each or of all.
    if len(totals) == 1 and set(packs[multipacks:]) <= {1, *packs[:multipacks]}:
        return text, totals[0]
    return text, (float(packs[0]), "piece") if len(packs) == 1 and not totals else None


def _codes_in(chunk: str, compact: str) -> list[str]:
    if "/" not in chunk:
        return [compact] * _is_code(chunk, compact)
    parts = ((part, _NOT_ALPHANUMERIC.sub("", part)) for part in chunk.split("/"))
    codes = [code for part, code in parts if _is_code(part, code)]
    # After a single code, a slash sets off its suffix.
    return codes + [compact] * (len(codes) == 1)


def _is_code(chunk: str, compact: str) -> bool:
    if compact.isalpha() or _SPECIFICATION.fullmatch(chunk):
        return False
    return len(compact) >= (5 if compact.isdigit() else 4)


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", ".").removesuffix(".0").lstrip("0") or "0"
    if known := COLOURS.get(word) or SYNONYMS.get(word):
        return known
    is_plural = len(word) > 3 and word[-1] == "s" and word[-2] not in "su"
    return word[:-1] if is_plural else word


def _padded_gtin(written: str) -> str:
    """A spreadsheet drops the leading zeros, and may add a fraction."""
    digits = re.sub(r"[\s'-]|\.0+$", "", written)
    return (valid_gtin(digits.zfill(14)) or "") if len(digits) >= 8 else ""
