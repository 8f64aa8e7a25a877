"""The `quantity` type: the one measure in a text, such as `6 x 330 ml`, in the field's unit."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.locales import decimal_mark
from pipeline_assets.extract.values.numbers import is_negative
from pipeline_assets.extract.values.numerals import (
    NUMERAL,
    is_ambiguous,
    normalise,
    numeral_value,
    structured_value,
)
from pipeline_assets.extract.values.units import convert, is_undecided, unit_finder
from pipeline_assets.sources.unit_names import UNITS, symbol, unit_named

_MAX_LENGTH = 2000
# One size in two systems, as in "16 oz (454 g)", is rounded in one of them.
_ROUNDING = Decimal("0.03")
_FRACTIONS = "¼-¾⅐-⅞"
_AMOUNT = re.compile(
    rf"""
      (?: (?P<whole>\d{{1,4}}) (?:\ |-|(?=[{_FRACTIONS}])) )?
      (?: (?P<sign>[{_FRACTIONS}])
        | (?P<above>[1-9]\d?) [/⁄] (?P<below>[2348]|16|32|64)(?![.,]?\d) )
    | (?P<numeral> {NUMERAL.pattern} )
    """,
    re.VERBOSE,
)
_PACK_OF = r"(?:multi)?(?:pack|case|box|set|lot|paquete|caja|confezione) (?:of|de|da)"
# What may stand between a count and its measure: "6 x ", "6 cans of ", "6 Flaschen à ".
_TIMES = re.compile(r" ?(?:[^\W\d]+\.? )?[x×*х] ?| [^\W\d]+\.? (?:à|á|a|je|of|de|da|по) ", re.I)
_TIMES_AFTER = re.compile(rf"\.? ?[x×*х] ?|\.?,? ?[-(]? ?{_PACK_OF} ", re.I)
_ENDS_IN_PACK_OF = re.compile(rf"\b{_PACK_OF} $", re.I)
_ENDS_IN_TIMES = re.compile(r"(?:^|[ (])[x×] ?$", re.I)
_STARTS_WITH_TIMES = re.compile(r" ?[x×](?!\w)", re.I)
# Their size is mostly that of one, but the text does not say so.
_CONTAINERS = re.compile(
    r" ?(?:bottles|cans|tins|cartons|jars|pouches|flaschen|dosen|gläser|bouteilles|canettes"
    r"|botellas|latas|bottiglie|lattine|flessen|blikjes)\b",
    re.I,
)
_MULTIPACK = re.compile(r"\b(?:twin|double|duo|triple|doppel)[ -]?pack", re.I)
_EQUALS_PRICE = re.compile(r" ?[=:] ?(?:[€$£]|[\d.,]+ ?(?:[€$£]|EUR|CHF|zł|Kč|kr))")
_ENDS_IN_BOUND = re.compile(r"[<>≤≥]=? ?$")
_ENDS_IN_PER = re.compile(r"(?:/|\b(?:per|pro|je|par|por|za|за)) ?$", re.I)
_ENDS_IN_LETTER = re.compile(r"[a-wyz]$", re.I)
_RANGE = re.compile(r" ?(?:[-–—~/+]|^:$|to|bis|or|oder|ou) ?", re.I)
_COMPOUND = re.compile(r"\.? ?(?:and |und |et )?")
# In 5'10 it is no thousands separator.
_FEET_MARK = re.compile(r"(?<=\d)'(?=\d\d?(?!\d))")
_SLASH = re.compile(r" ?/ ?")


@dataclass(frozen=True, slots=True)
class _Term:
    """A number, with the unit after it and the text since the term before."""

    number: re.Match[str]
    units: list[str]
    before: str


@lru_cache(maxsize=4096, typed=True)
def read_quantity(raw: Raw, unit: str, locale: str | None) -> Decimal:
    """`unit` is written as in a source file."""
    wanted = unit_named(unit)
    if isinstance(raw, str):
        amount = _Reader(raw, wanted, locale).quantity()
        return Decimal(f"{amount:.12f}".rstrip("0"))
    if wanted != "count":
        raise InvalidValue("is a number with no unit: use `type: decimal`")
    return structured_value(raw)


class _Reader:
    def __init__(self, text: str, wanted: str, locale: str | None) -> None:
        if len(text) > _MAX_LENGTH:
            raise InvalidValue(f"has over {_MAX_LENGTH:,} characters: pick a part with `regex`")
        self._text = _FEET_MARK.sub("' ", normalise(text))
        self._wanted, self._dimension = wanted, UNITS[wanted].dimension
        self._locale = locale
        self._terms = list(self._find_terms())
        # The terms that have been read as part of a measure.
        self._used: set[int] = set()
        self._multiplied = 0

    def quantity(self) -> Decimal:
        if self._dimension == "count":
            return self._count()
        found = [
            (unit, self._measure(index))
            for index, term in enumerate(self._terms)
            if (unit := self._unit(term)) and index not in self._used
        ]
        if not found:
            raise InvalidValue(self._why_none())
        amount = self._most_exact(found)
        # Equal amounts in one unit may be two things, as in "shampoo 250 ml and rinse 250 ml".
        # A total beside its parts is one: "500 g (4 x 125 g)".
        is_repeated = len({unit for unit, _ in found}) < len(found) - (self._multiplied == 1)
        if is_repeated or any(abs(other - amount) > _ROUNDING * abs(amount) for _, other in found):
            raise InvalidValue("holds several quantities: pick one with `regex`")
        is_pack = self._pack_sizes() - {1} or (
            _MULTIPACK.search(self._text) and not self._multiplied
        )
        if is_pack and self._dimension in ("mass", "volume"):
            raise InvalidValue(
                "has a pack size beside a quantity that may be for one item or for all: "
                "pick a part with `regex`"
            )
        return amount

    def _most_exact(self, found: list[tuple[str, Decimal]]) -> Decimal:
        wanted, locale = self._wanted, self._locale
        unit, amount = min(found, key=lambda f: (f[0] != wanted, is_undecided(f[0], locale)))
        for name in (unit, wanted) if unit != wanted else ():
            if is_undecided(name, locale):
                raise InvalidValue(
                    f"needs `{symbol(name)}`, which differs between the US and the UK: "
                    "set `locale` to en_US or en_GB"
                )
        return amount

    def _find_terms(self) -> Iterator[_Term]:
        text, finder, end = self._text, unit_finder(self._locale), 0
        while number := _AMOUNT.search(text, end):
            before = text[end : number.start()]
            units, end = finder.at(text, number.end())
            slash = _SLASH.match(text, end)
            is_ratio = slash and finder.at(text, slash.end())[0] not in ([], ["count"])
            # "per 100 g" belongs to a price, and the "500G" of "WD500G" to a model's name.
            is_other = _ENDS_IN_LETTER.search(before) or _ENDS_IN_PER.search(before)
            is_second_system = _SLASH.fullmatch(before) and number.start() > len(before)
            # As in "750 g (1 kg = 6,65 €)".
            is_rate = is_ratio or (before.endswith("(") and _EQUALS_PRICE.match(text, end))
            is_measure = not is_rate and (not is_other or is_second_system)
            yield _Term(number, units if is_measure else [], before)

    def _unit(self, term: _Term) -> str | None:
        fitting = [unit for unit in term.units if UNITS[unit].dimension == self._dimension]
        if len(fitting) > 1:
            raise InvalidValue(f"has a unit that may be {' or '.join(fitting)}")
        return fitting[0] if fitting else None

    def _measure(self, index: int) -> Decimal:
        """The amount at that term, with its smaller parts and its multipliers."""
        terms, first = self._terms, index
        amount = self._converted(index)
        while index + 1 < len(terms) and self._is_smaller_part(terms[index + 1], terms[index]):
            index += 1
            amount += self._converted(index)
        factors = [*self._factors_before(first), *self._factors_after(index)]
        if factors and self._dimension in ("length", "area", "temperature"):
            raise InvalidValue("holds several dimensions: pick one with `regex`")
        self._used.update(range(first, index + 1), factors)
        self._multiplied += bool(factors)
        self._refuse_if_open_ended(min([first, *factors]), max([index, *factors]))
        for factor in factors:
            amount *= self._whole_number(terms[factor])
        return amount

    def _is_smaller_part(self, term: _Term, previous: _Term) -> bool:
        """As the inches of "5 ft 10 in", and unlike the grams of "1 lb 454 g"."""
        if not (_COMPOUND.fullmatch(term.before) and (unit := self._unit(term))):
            return False
        larger = self._unit(previous)
        assert larger
        is_same_system = _is_metric(unit) == _is_metric(larger)
        return is_same_system and convert(self._number(term), unit, larger, self._locale) < 1

    def _factors_before(self, index: int) -> Iterator[int]:
        while index and _TIMES.fullmatch(self._terms[index].before) and self._is_count(index - 1):
            index -= 1
            yield index

    def _factors_after(self, index: int) -> Iterator[int]:
        for later in range(index + 1, len(self._terms)):
            if not (_TIMES_AFTER.fullmatch(self._terms[later].before) and self._is_count(later)):
                return
            yield later

    def _is_count(self, index: int) -> bool:
        return self._terms[index].units in ([], ["count"]) and index not in self._used

    def _refuse_if_open_ended(self, first: int, last: int) -> None:
        """Refuses "500-600 g", "500 g + 20%" and "1h30", whose other number has no unit."""
        terms = self._terms
        if first and not terms[first - 1].units and _RANGE.fullmatch(terms[first].before):
            raise InvalidValue("is a range, a sum or a rate: pick a part with `regex`")
        if _ENDS_IN_BOUND.search(terms[first].before):
            raise InvalidValue("is a limit, not an amount: `map` it to one")
        for after in terms[last + 1 : last + 2]:
            is_remainder = after.before == "" or (
                after.before == " " and after.number.end() == len(self._text)
            )
            if after.before.strip() == "+" or (is_remainder and not after.units):
                raise InvalidValue("goes on with another number: pick a part with `regex`")

    def _pack_sizes(self) -> set[Decimal]:
        """The counts that multiply no measure, as in "6 pack", "pack of 6" and "6x"."""
        return {
            self._number(term)
            for index, term in enumerate(self._terms)
            if index not in self._used
            if term.units == ["count"] or (not term.units and self._is_marked_as_count(term))
        }

    def _is_marked_as_count(self, term: _Term) -> bool:
        return bool(
            _ENDS_IN_PACK_OF.search(term.before)
            or _ENDS_IN_TIMES.search(term.before)
            or _STARTS_WITH_TIMES.match(self._text, term.number.end())
            or _CONTAINERS.match(self._text, term.number.end())
        )

    def _count(self) -> Decimal:
        terms, counts = self._terms, set()
        if len(terms) == 1 and terms[0].number[0] == self._text:
            return self._whole_number(terms[0])
        for index, term in enumerate(terms):
            is_size = term.units and UNITS[term.units[0]].dimension in ("mass", "volume")
            if index in self._used or not (is_size or term.units == ["count"]):
                continue
            factors = [*self._factors_before(index), *self._factors_after(index)]
            factors += [index] * (not is_size)
            if factors and not (
                index + 1 < len(terms) and index in self._factors_before(index + 1)
            ):
                self._refuse_if_open_ended(min([index, *factors]), max([index, *factors]))
                self._used.update(factors)
                count = Decimal(1)
                for factor in factors:
                    count *= self._whole_number(terms[factor])
                counts.add(count)
        counts |= {
            self._whole_number(term)
            for index, term in enumerate(terms)
            if index not in self._used and not term.units and _ENDS_IN_PACK_OF.search(term.before)
        }
        if len(counts) != 1:
            raise InvalidValue(
                "holds several counts: pick one with `regex`" if counts else "holds no count"
            )
        return counts.pop()

    def _converted(self, index: int) -> Decimal:
        term = self._terms[index]
        unit, amount = self._unit(term), self._number(term)
        assert unit
        if self._dimension == "temperature" and is_negative(self._text, term.number.start()):
            amount = -amount
        elif index == 0 and term.before in ("-", "–"):
            raise InvalidValue("is negative")
        return convert(amount, unit, self._wanted, self._locale)

    def _whole_number(self, term: _Term) -> Decimal:
        if (number := self._number(term)) != int(number):
            raise InvalidValue("has a count that is not a whole number")
        return number

    def _number(self, term: _Term) -> Decimal:
        match = term.number
        if not (numeral := match["numeral"]):
            written = unicodedata.normalize("NFKC", match["sign"] or "").split("⁄")
            above, below = written if match["sign"] else (match["above"], match["below"])
            if int(above) >= int(below):
                raise InvalidValue("holds several quantities: pick one with `regex`")
            return int(match["whole"] or 0) + Decimal(above) / Decimal(below)
        # In "iPhone 15 128 GB" the space parts two numbers.
        if " " in numeral and term.before.rstrip(" .")[-1:].isalpha() and " 000" not in numeral:
            raise InvalidValue(f"has `{numeral}`, which may be two numbers: pick one with `regex`")
        is_decided = self._locale and is_ambiguous(numeral)
        return numeral_value(numeral, decimal_mark(self._locale) if is_decided else None)

    def _why_none(self) -> str:
        if others := [unit for term in self._terms for unit in term.units]:
            return (
                f"measures {UNITS[others[0]].dimension}, and its `unit` measures {self._dimension}"
            )
        if not self._terms:
            return "holds no number"
        return f"has no unit of {self._dimension} that is known in its `locale`"


def _is_metric(unit: str) -> bool:
    return unit.endswith(("gram", "liter", "meter", "metric_ton"))
