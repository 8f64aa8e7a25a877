"""Finds runs of digits in text, in any script, and works out what their separators mean."""

import re
from decimal import Decimal

from pipeline_assets.extract.values.invalid import InvalidValue

NUMERAL = re.compile(
    r"""
    (?: \d{1,3} (?:\ \d{3})+ (?!\d)
      | \d+
      | (?<![\w.,]) [.,] \d+ (?![.,]?\d)    # ",89", but not the full stop of "Rs.89"
    )
    (?: [.,'٫] \d+ )*
    """,
    re.VERBOSE,
)

_MAX_NUMERAL_LENGTH = 40
_SEPARATOR = re.compile(r"[.,' ٫]")
_THOUSANDS_OR_THOUSANDTHS = re.compile(r"\d{1,3}[.,]\d{3}")
# In threes, or in the lakhs and crores of South Asia.
_GROUPED = re.compile(r"\d{1,3}([.,' ])\d{3}(?:\1\d{3})*|\d{1,3}(?:,\d\d)+,\d{3}")

_SCALE = re.compile(
    r"""
      [kKmMB]\b | \ [kKMB]\b(?![/.]\w) | [eE][-+]?\d | \ ?[¼-¾⅐-⅞] | [⁰¹²³⁴-⁹]
    | \ ?(?: [十百千万萬亿億兆천만억] | หมื่น | แสน | ล้าน )
    | \ ?(?i: thousand | [mb]ill?i[oóõa]\w* | milh\w+ | mill[oó]n\w* | milj\w+ | mily\w+ | trillion
        | mil | mila | mille | mio | mln | mld | mrd | mn | bn | tsd | tausend | tys | tis | bin
        | lakhs? | lacs? | crores? | cr | rb | ribu | jt | juta | tr | triệu | tỷ | nghìn | ngàn
        | тыс\w* | тис\w* | млн | млрд | миллион\w* | [أا]لف | هزار | م[يی]?ل[يی](?:ون|ار)\w*
        )\b
    | \ ?(?: M[€$£] | लाख | करोड़ | हज़ार )
    """,
    re.VERBOSE,
)

_NORMAL_FORMS: dict[int, str | int | None] = {
    **{wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)},
    **str.maketrans("’‘ʼ´٬،⹁−‐‑‒〜￠￡￥￦﹩", "''''',,----~¢£¥₩$"),
    # Direction marks, soft hyphens and zero-width spaces.
    **dict.fromkeys([0xAD, 0x61C, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF]),
    **dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)]),
}


def normalise(text: str) -> str:
    """The text with one spelling for each space, minus, separator and full-width character."""
    return " ".join((text if text.isascii() else text.translate(_NORMAL_FORMS)).split())


def is_ambiguous(numeral: str) -> bool:
    """Whether it is like `1.299`, the only shape that can mean two numbers."""
    return _THOUSANDS_OR_THOUSANDTHS.fullmatch(numeral) is not None and int(numeral[0]) != 0


def refuse_if_scaled(text: str, numeral_end: int) -> None:
    if _SCALE.match(text, numeral_end):
        raise InvalidValue("is not written out in digits (as with 1.2k, 2 million or 1½)")


def numeral_value(numeral: str, decimal_mark: str | None) -> Decimal:
    """The numeral's only possible value; `decimal_mark` decides where there are two."""
    if len(numeral) > _MAX_NUMERAL_LENGTH:
        raise InvalidValue("has too many digits")
    separators = _SEPARATOR.findall(numeral)
    if not separators:
        return Decimal(numeral)
    last = separators[-1]
    if last in ".," and is_ambiguous(numeral):
        if decimal_mark is None:
            raise InvalidValue("is ambiguous: set `locale` to say what the separator means")
        has_fraction = last == decimal_mark
    else:
        has_fraction = last not in "' " and separators.count(last) == 1
    whole, _, fraction = numeral.rpartition(last) if has_fraction else (numeral, "", "")
    if whole and not whole.isdecimal():
        if not _GROUPED.fullmatch(whole) or int(whole[0]) == 0:
            raise InvalidValue("has separators that fit no way of writing a number")
        whole = _SEPARATOR.sub("", whole)
    return Decimal(f"{whole}.{fraction}")


def structured_value(raw: int | Decimal) -> Decimal:
    """A number from JSON or structured data."""
    if isinstance(raw, bool):
        raise InvalidValue("is true or false, not a number")
    value = Decimal(raw)
    if not value.is_finite():
        raise InvalidValue("is not a finite number")
    if abs(value.adjusted()) > _MAX_NUMERAL_LENGTH:
        raise InvalidValue("has too many digits")
    return value
