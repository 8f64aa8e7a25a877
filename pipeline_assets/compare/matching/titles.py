"""What a title says of its product: words, model numbers, sizes, colours and the pack count."""

import re
import sys
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from pipeline_assets.compare.matching.measures import Sizes, take_sizes
from pipeline_assets.compare.matching.vocabulary import (
    CLOTHING_SIZES,
    COLOURS,
    FILLERS,
    FITS,
    JOINTS,
    PHRASES,
    SYNONYMS,
)
from pipeline_assets.extract.values.gtins import read_gtin
from pipeline_assets.extract.values.invalid import InvalidValue

_LONGEST_TITLE = 400
_ACCENTS = re.compile("[\u0300-\u036f]")
_SIGNS = str.maketrans(
    dict.fromkeys("™®©", " ") | dict(zip("×″”’øØæÆ", [*'x""\'oO', "ae", "AE"], strict=True))
)
_PHRASE = re.compile(rf"\b(?:{'|'.join(PHRASES)})\b")
_MARKS = re.compile(r"\( ?(?:r|tm|c|s) ?\)| ?'s\b")
_VERSION_MARK = re.compile(r"(?<![\w-])(?<!\d )v\.? ?(?=\d\d?\b)")
_JEANS = re.compile(r"\bw ?(\d\d)\W{0,3}l ?(\d\d)\b|\b(\d\d)w[ /x]{1,3}(\d\d)l\b")
_CLOTHING_SIZE = re.compile(
    r"\b(?:size|gr|grosse|taille|talla|maat)\W{1,2}(\d?x*[sml]|small|medium|large)\b"
    r"|(?<![\w'-])(\dx[sl]|x+[sl]|small|medium|large)(?![\w-])"
    r"|(?<=[\s(/])([sml])(?=\)|$|,| [/-])"
)
_SHOE_SIZE = re.compile(r"\b(uk|us|eu) ?(\d\d?(?:[.,]5| [12]/3)?)(?![\w.,/-])")
# Scripts without spaces are read in overlapping pairs of characters.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")
_IN_WORD = r"\w\u0900-\u0dff\u0e00-\u0e7f\u3099\u309a"
_CHUNK = re.compile(rf"[{_IN_WORD}]+(?:(?:[-/.]|(?<=\d),(?=\d))[{_IN_WORD}]+)*")
_ATOM = re.compile(r"\d+(?:[.,]\d+)?|[^-\d/.,_]+")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_DIGIT = re.compile(r"\d")
# 1080p, 7200rpm, 1920x1080, 2-in-1, 24-port: what many products have.
_SPECIFICATION = re.compile(
    r"\d{1,3}(?:\.\d+)?-?[a-z]+|\d{4}-?(?:[pkx]|[a-z]{3,}|iu|lm|va|ma)|\d+(?:x\d+)+|\d+-?in-?\d+"
    r"|[\d.,/]+[.,/]\d+[a-z/]*|\d{1,4}-\d{1,4}|\d+[a-z]{2}-\d+[a-z]{2}|v?\d+\.\d+|x\d{1,3}|\d\dr\d\d"
    r"|(?:usb|ddr|hdmi|cat|ip|wifi|sata|spf|win)-?\d{1,3}[a-z]?"
)
_ONLY_CONSONANTS = re.compile("[b-df-hj-np-tv-xz]{5,}")
# 32x34 is not 34x32, nor is HDMI to VGA the same as VGA to HDMI.
_ORDERED = re.compile(r"\b(\d+) ?[x/] ?(\d+)\b|(\w+) to (\w+)")
_NO_BRAND = {"generic", "unbranded", "unknown", "none", "na", "other", "noname"}
_NOTHING: frozenset[str] = frozenset()


class Title(NamedTuple):
    # Each size is a word too, and the only kind with a space in it.
    words: frozenset[str]
    # Often the brand.
    first_word: str
    # Often the variant.
    last_word: str
    # Its letters and digits in their order, in which "copy dvds" and "copydvds" are the same.
    compact: str
    # Model numbers, without separators.
    codes: tuple[str, ...]
    # Those among them that follow "and" or "with".
    added_codes: tuple[str, ...]
    # The words that occur only in model numbers.
    code_words: frozenset[str]
    # Neighbouring words run together, as a model number may be written with a space.
    joined: tuple[str, ...]
    # Like `compact`, for what follows "for".
    fits: str
    ordered: tuple[tuple[str, ...], ...]
    # Each number with the word before it, in a title that has several.
    numbered: tuple[tuple[str, str], ...]
    sizes: Sizes
    colours: frozenset[str]
    clothing_size: str | None
    shoe_sizes: tuple[tuple[str, str], ...]
    brand: str
    mpn: str
    gtin: str


_NO_SIZES = Sizes()


def read_title(title: str, brand: str = "", mpn: str = "", gtin: str = "") -> Title:
    text, sizes = _plain(title[:_LONGEST_TITLE]), _NO_SIZES
    shoe_sizes: tuple[tuple[str, str], ...] = ()
    if _DIGIT.search(text):
        shoe_sizes = tuple(_SHOE_SIZE.findall(text))
        text = _VERSION_MARK.sub("", text)
        text, sizes = take_sizes(_JEANS.sub(lambda m: "x".join(filter(None, m.groups())), text))
    stated = {CLOTHING_SIZES.get("".join(found)) for found in _CLOTHING_SIZE.findall(text)}
    size = stated.pop() if len(stated) == 1 else None
    words: list[str] = []
    codes: list[str] = []
    compacts: list[str] = []
    plain: list[str] = []
    for chunk in _CHUNK.findall(_CLOTHING_SIZE.sub(" ", text) if size else text):
        compact, chunk_words, chunk_codes = _read_chunk(chunk)
        compacts.append(compact)
        words += chunk_words
        codes += chunk_codes
        plain += () if chunk_codes else chunk_words
    maker_code = _maker_code(mpn) if mpn else ""
    fits = next((at for at, word in enumerate(compacts) if word in FITS), None)
    is_ordered = "x" in text or "/" in text or " to " in text
    numbered = tuple(pair for pair in pairwise(plain) if pair[1][0].isdigit())
    return Title(
        frozenset(words + [sys.intern(str(measure)) for measure in sizes.measures]),
        words[0] if words else "",
        words[-1] if words else "",
        "".join(compacts),
        tuple(dict.fromkeys(codes + [maker_code] * (len(maker_code) > 3))),
        tuple(b for a, b in pairwise(compacts) if a in JOINTS and b in codes) if codes else (),
        frozenset(words).difference(plain) if codes else _NOTHING,
        tuple(a + b for a, b in pairwise(compacts) if len(a) < 12 and not (a + b).isalpha()),
        "" if fits is None else "".join(compacts[fits + 1 :]),
        tuple(tuple(filter(None, found)) for found in _ORDERED.findall(text)) if is_ordered else (),
        numbered if len(numbered) > 1 else (),
        sizes,
        frozenset(COLOURS.keys() & words) or _NOTHING,
        size,
        shoe_sizes,
        _maker(brand),
        maker_code,
        _padded_gtin(gtin) if gtin else "",
    )


def _plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.translate(_SIGNS)).replace("\u2044", "/")
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", text))
        text = _UNSPACED.sub(_character_pairs, text)
    text = " ".join(text.casefold().replace("+", " plus ").split())
    if "(" in text or "'" in text:
        text = _MARKS.sub(lambda mark: "s" * mark[0].endswith("'s"), text)
    return _PHRASE.sub(lambda phrase: PHRASES[phrase[0]], text)


def _character_pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(''.join, pairwise(run[0]))) or run[0]} "


@lru_cache(maxsize=50_000)
def _read_chunk(chunk: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """A run of text without spaces: its letters and digits, its words and its model numbers."""
    compact = chunk if chunk.isalnum() else _NOT_ALPHANUMERIC.sub("", chunk) or chunk
    is_initials = len(chunk) == 2 * len(compact) - 1 and "." in chunk and compact.isalpha()
    atoms = [compact] if is_initials else _ATOM.findall(chunk)
    words = tuple(sys.intern(_stem(atom)) for atom in atoms if atom not in FILLERS)
    if "/" not in chunk:
        return compact, words, (compact,) * _is_code(chunk, compact)
    parts = ((part, _NOT_ALPHANUMERIC.sub("", part)) for part in chunk.split("/"))
    codes = tuple(code for part, code in parts if _is_code(part, code))
    # After a single code, a slash sets off its suffix.
    return compact, words, codes + (compact,) * (len(codes) == 1)


def _is_code(chunk: str, compact: str) -> bool:
    if not _DIGIT.search(compact):
        return bool(_ONLY_CONSONANTS.fullmatch(compact))
    # Years, and round numbers, are in the names of many products.
    if len(compact) == 4 and compact.isdigit() and (chunk[:2] in ("19", "20") or chunk[-1] == "0"):
        return False
    return len(compact) >= 4 and not _SPECIFICATION.fullmatch(chunk)


def _stem(word: str) -> str:
    if word[0].isdigit():
        return word.replace(",", ".").removesuffix(".0").lstrip("0") or "0"
    if known := COLOURS.get(word) or SYNONYMS.get(word):
        return known
    if word.endswith("ies") and len(word) > 5:
        return word[:-3] + "y"
    if word.endswith("ie") and len(word) > 4:
        return word[:-2] + "y"
    is_plural = len(word) > 3 and word[-1] == "s" and word[-2] not in "su"
    return word[:-1] if is_plural else word


@lru_cache(maxsize=10_000)
def _maker(brand: str) -> str:
    words = _NOT_ALPHANUMERIC.split(_plain(brand[:_LONGEST_TITLE]))
    maker = "".join(word for word in words if word not in FILLERS)
    return "" if maker in _NO_BRAND else maker


def _maker_code(written: str) -> str:
    """Empty for "N/A", "Does not apply" and the like."""
    code = _NOT_ALPHANUMERIC.sub("", written[:_LONGEST_TITLE].casefold()).lstrip("0")
    is_code = _DIGIT.search(code) or ("-" in written and " " not in written and len(code) > 4)
    return code if len(code) > 2 and is_code else ""


def _padded_gtin(written: str) -> str:
    with suppress(InvalidValue):
        return read_gtin(written.removesuffix(".0"))
    return ""
