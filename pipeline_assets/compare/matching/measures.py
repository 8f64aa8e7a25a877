"""The sizes and pack counts in a title, in common units."""

import re
from typing import NamedTuple

from pipeline_assets.compare.matching.vocabulary import CONTAINERS, PACK_WORDS, ROUNDED_UNITS, UNITS

_NUMBER = r"\d+(?:[.,]\d+)?"
_UNIT = rf"fl\.? ?oz|cu ?\.? ?ft|{'|'.join(sorted(UNITS, key=len, reverse=True))}|\"|''?"
_MEASURE = re.compile(
    rf"(?<![\w.,-])(?:(\d{{1,3}}) ?x ?|({_NUMBER}) ?- ?|(x ?))?({_NUMBER}|\.\d+)[ -]?({_UNIT})"
    r"(?!\w|(?<=v)-\d|[ -]?\d(?<=in[ -]\d))(?:\.? ?x ?(\d{1,3})(?![\w,]|\.\d)(?: ?un?i?\b)?)?"
)
_FRACTION = re.compile(rf"(?<![\w./])(?:(\d+)[ -])?([1357])/(2|4|8|16)(?=[ -]?(?:{_UNIT})(?!\w))")
_PACK = re.compile(
    rf"(?<![\w.,-])(?:x ?)?(\d{{1,4}})[ -]?(?:{'|'.join(PACK_WORDS)})(?:[ -]?pack)?\b"
    r"|\b(?:pack|set|box|case|lot|blister|tray|paquete) (?:of|de) (\d{1,4})\b"
    r"|(?<!\S)(?<!\d )x ?(\d{1,2})$|^(\d{1,2}) ?x(?= )|\((\d{1,2}) ?x\)"
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d00")
# A label rounds what it has converted, and a terabyte may be 1,024 gigabytes.
_ROUNDED, _EXACT = 0.03, 0.001


class Measure(NamedTuple):
    dimension: str
    value: float
    is_rounded: bool

    def equals(self, other: "Measure") -> bool:
        is_converted = self.is_rounded or other.is_rounded
        slack = (_ROUNDED if is_converted else _EXACT) * self.value
        return self.dimension == other.dimension and abs(self.value - other.value) <= slack

    def __str__(self) -> str:
        return f"{self.value:.4g} {self.dimension}"


class Sizes(NamedTuple):
    measures: tuple[Measure, ...] = ()
    # Each count above one, as a pack may hold packs.
    counts: tuple[int, ...] = ()
    pack: int | None = None
    container: str = ""
    # How much it holds in all, in kg, l or pieces, where the title leaves no doubt.
    amount: Measure | None = None


def take_sizes(text: str) -> tuple[str, Sizes]:
    """The text without its sizes, and the sizes. The text is in lower case."""
    measures: list[Measure] = []
    packs: list[int] = []
    totals: list[Measure] = []

    def measure(found: re.Match[str]) -> str:
        times, lowest, sign, number, unit, times_after = found.groups()
        dimension, size = UNITS[unit := unit if unit in UNITS else _spelled_out(unit)]
        is_grouped = size < 1 and _THOUSANDS.fullmatch(number)
        value = size * float(number.replace(",", ".")) * (1000 if is_grouped else 1)
        measures.append(each := Measure(dimension, value, unit in ROUNDED_UNITS))
        count = int(times or times_after or 1)
        if dimension not in ("kg", "l"):
            return f" {times or lowest or sign or times_after or ''} "
        totals.append(each._replace(value=value * count) if count > 1 else each)
        packs.extend([count] * (count > 1))
        return f" {lowest or ''} "

    def pack(found: re.Match[str]) -> str:
        packs.append(int("".join(found.groups(""))))
        return " "

    text = _MEASURE.sub(measure, _FRACTION.sub(_decimal, text) if "/" in text else text)
    multipacks, container = len(packs), next((word for word in CONTAINERS if word in text), "")
    text = _PACK.sub(pack, text.strip())
    amount = Measure("piece", packs[0], False) if len(packs) == 1 and not totals else None
    # Beside "12 pack", a weight may be that of each or of all. A volume is that of each.
    if len(totals) == 1 and set(packs[multipacks:]) <= {1, *packs[:multipacks]}:
        amount = totals[0]
    elif len(totals) == len(packs) == 1 and totals[0].dimension == "l":
        amount = totals[0]._replace(value=totals[0].value * packs[0])
    counts = tuple(sorted({*packs} - {1}))
    return text, Sizes(tuple(measures), counts, packs[0] if packs else None, container, amount)


def _spelled_out(unit: str) -> str:
    return {"fl": "floz", "cu": "cuft"}.get(unit[:2], "in")


def _decimal(fraction: re.Match[str]) -> str:
    whole, part, parts = map(int, fraction.groups("0"))
    return f"{whole + part / parts:g}"
