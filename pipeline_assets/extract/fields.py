"""Extracts a level's fields from a page or a row, and converts them to their types."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from pipeline_assets.extract.columns import stored_decimal
from pipeline_assets.extract.converters import LocaleSettings, converter
from pipeline_assets.extract.document import Document
from pipeline_assets.extract.element_values import element_reader, value_selectors
from pipeline_assets.extract.html.text import fold
from pipeline_assets.extract.html.tree import Element, parse_fragment
from pipeline_assets.extract.masked_emails import MARK, MASK, unmask_emails
from pipeline_assets.extract.prices.currencies import read_currency
from pipeline_assets.extract.prices.element_text import is_struck_out
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.products.availability import mentions_sold_out
from pipeline_assets.extract.products.found import Found
from pipeline_assets.extract.rows import (
    EMPTY,
    FAULTS,
    ORIGINS,
    OUTLIERS,
    RAW,
    SHOWS_SOLD_OUT,
    UNIT_NOTES,
    Row,
    note,
)
from pipeline_assets.extract.selectors import (
    Find,
    JsonText,
    Scope,
    compile_fast_path,
    compile_selectors,
    first_matches,
    match_text,
)
from pipeline_assets.extract.values.invalid import InvalidValue, Raw
from pipeline_assets.extract.values.negation import affirms
from pipeline_assets.extract.values.numbers import read_int
from pipeline_assets.extract.values.units import unit_of_number
from pipeline_assets.sources.field_spec import NUMERIC_TYPES, FieldSpec
from pipeline_assets.sources.spec import Spec

# `(20.00)`, `$(20)` and `20.00-`, but not `20.-`.
_ACCOUNTING_MINUS = re.compile(r"\D{0,4}\(\D{0,4}\d[\d., ]*%?\)\D{0,4}|[\d., ]*\d-")


class OutOfRange(InvalidValue):
    pass


def check_range(spec: FieldSpec, number: Decimal) -> None:
    if spec.min is None and spec.type == "price" and number <= 0:
        raise OutOfRange("is not above 0")
    if spec.min is not None and number < spec.min:
        raise OutOfRange(f"is below its min of {spec.min}")
    if spec.max is not None and number > spec.max:
        raise OutOfRange(f"is above its max of {spec.max}")


def note_fault(row: Row, name: str, field_type: str, reason: InvalidValue) -> None:
    note(row, FAULTS, f"{name} {reason}")
    if isinstance(reason, OutOfRange) and field_type == "price":
        note(row, OUTLIERS, name)


class FieldsReader:
    def __init__(
        self,
        fields: Mapping[str, FieldSpec],
        site: LocaleSettings,
        explain: bool,
        watchlist: LocaleSettings | None = None,
    ) -> None:
        """`column` fields follow the `watchlist` conventions, whichever site the row is for."""
        self._fields = [
            _Field(name, spec, watchlist if watchlist and spec.is_column else site, explain)
            for name, spec in fields.items()
        ]
        self._prices = {name for name, spec in fields.items() if spec.type == "price"}

    def read(self, scope: Scope) -> Row:
        row: Row = {}
        raws = [field.read(scope, row) for field in self._fields]
        if FAULTS in row:
            row[RAW] = {field.name: raw for field, raw in zip(self._fields, raws, strict=True)}
            if not self._prices.isdisjoint(row.get(EMPTY, ())) and not scope.is_json:
                row[SHOWS_SOLD_OUT] = mentions_sold_out(match_text(scope.element))
        return row


def faults_of_defaults(spec: Spec) -> list[str]:
    defaults = {name: field for name, field in spec.all_fields.items() if field.default is not None}
    reader = FieldsReader(
        defaults, LocaleSettings(spec.locale, spec.currency, spec.timezone), False
    )
    empty_page = Document(b"", "", "http://localhost/", datetime.now(UTC))
    return list(reader.read(Scope(empty_page, {})).get(FAULTS, ()))


class _Field:
    def __init__(self, name: str, spec: FieldSpec, site: LocaleSettings, explain: bool) -> None:
        self.name = name
        self._spec = spec
        self._site = site
        self._explain = explain
        used_by = f"the field `{name}`"
        self._keeps_all = bool(spec.many) or spec.contains is not None
        self._finds = compile_selectors(
            value_selectors(spec), used_by, is_single=not self._keeps_all
        )
        self._currency_finds = compile_selectors(spec.currency_from, used_by)
        self._minor_units_finds = compile_selectors(spec.minor_units_from, used_by)
        self._convert = converter(spec, site)
        self._is_html = spec.html
        self._is_price = spec.type == "price"
        self._is_plain_text = spec.type == "text" and not spec.html
        self._drops_units = spec.type in ("int", "decimal")
        self._numeric = spec.type in NUMERIC_TYPES
        self._is_number_column = self._numeric and any(s.column for s in spec.selectors)
        is_single = not (self._keeps_all or spec.map)
        self._fast_path = compile_fast_path(spec.selectors, self._numeric) if is_single else None
        self._default = [] if spec.default is None else [spec.default]
        self._bounded = spec.min is not None or spec.max is not None
        self._element_text = element_reader(spec.type)

    def read(self, scope: Scope, row: Row) -> Any:
        """Put the value, and any notes, into `row`. Returns the raw value."""
        cell = self._fast_path(scope) if self._fast_path else None
        # The commonest value of all, which needs no conversion and cannot be damaged.
        if self._is_plain_text and type(cell) is str and cell.isascii() and (text := fold(cell)):
            row[self.name] = text
            return text
        if cell is None or (raw := self._raw(cell)) == "":
            return self._read_matches(scope, row)
        row[self.name] = None
        try:
            row[self.name] = self._value(raw, cell, scope, row)
        except InvalidValue as reason:
            note_fault(row, self.name, self._spec.type, reason)
        return raw

    def _read_matches(self, scope: Scope, row: Row) -> Any:
        spec = self._spec
        extracted, match = self._select(scope)
        raws = self._mapped(extracted) if spec.map else extracted
        row[self.name] = [] if spec.many else None
        if not raws and self._finds:
            note(row, EMPTY, self.name)
        if self._explain and isinstance(match, Found):
            row.setdefault(ORIGINS, {})[self.name] = match.origin
        try:
            if spec.contains is not None and (raws or spec.default is None):
                needle = spec.contains.casefold()
                row[self.name] = any(affirms(match_text(raw).casefold(), needle) for raw in raws)
            elif raws or self._default:
                values = [self._value(raw, match, scope, row) for raw in raws or self._default]
                row[self.name] = values if spec.many else values[0]
            if not raws and spec.required and spec.default is None and self._finds:
                raise InvalidValue("is required but empty")
        except InvalidValue as reason:
            note_fault(row, self.name, spec.type, reason)
        return extracted if spec.many else next(iter(extracted), None)

    def _select(self, scope: Scope) -> tuple[list[Raw], Any]:
        """The non-empty values of the first selector that has any, and its first match."""
        for find in self._finds:
            raws: list[Raw] = []
            matches = find(scope) or []
            if self._is_price and len(matches) > 1:
                # A struck-out price counts only if the selector finds nothing else.
                matches = [match for match in matches if not is_struck_out(match)] or matches
            for match in matches:
                if (raw := self._raw(match)) != "":
                    if not self._keeps_all:
                        return [raw], match
                    raws.append(raw)
            if raws:
                return raws, matches[0]
        return [], None

    def _raw(self, match: Any) -> Raw:
        if isinstance(match, str):
            if self._is_html:
                return self._element_text(parse_fragment(unmask_emails(match)))
            if self._numeric and isinstance(match, JsonText) and _is_plain_number(match):
                return Decimal(match)
            return fold(match)
        if isinstance(match, Element):
            return self._element_text(match)
        value = match.value if isinstance(match, Found) else match
        return value if isinstance(value, (int, Decimal)) else match_text(value)

    def _mapped(self, raws: list[Raw]) -> list[Raw]:
        mapped = (self._spec.map.get(match_text(raw), raw) for raw in raws)
        return [raw for raw in mapped if raw is not None and raw != ""]

    def _value(self, raw: Any, match: Any, scope: Scope, row: Row) -> Any:
        if is_text := isinstance(raw, str):
            if not raw.isascii():
                _refuse_damaged(raw, scope)
            if MASK in raw and MARK in scope.document.text:
                raise InvalidValue("is masked by Cloudflare in a way that cannot be read")
            if self._is_number_column and _ACCOUNTING_MINUS.fullmatch(raw):
                raise InvalidValue(
                    "may be negative, as accounts write it: take the number alone with `regex`, "
                    "or convert the text in a `transform`"
                )
        if self._is_price:
            return self._price(raw, match, scope, row)
        value = self._convert(raw, scope.document)
        if self._bounded:
            check_range(self._spec, Decimal(value))
        may_have_unit = is_text and self._drops_units and not _is_plain_number(raw)
        if may_have_unit and (unit := unit_of_number(raw, self._site.locale)):
            note(row, UNIT_NOTES, f"{self.name} {unit}")
        return value

    def _price(self, raw: Raw, match: Any, scope: Scope, row: Row) -> str:
        spec, site = self._spec, self._site
        shown = getattr(match, "currency", None) or _first_text(self._currency_finds, scope)
        # The source's `currency` setting wins over an ambiguous sign such as `$`.
        currency = (shown and read_currency(shown, None)) or spec.currency or site.currency or shown
        minor_units = spec.minor_units
        if self._minor_units_finds:
            minor_units = _minor_units(_first_text(self._minor_units_finds, scope))
        price = read_price(raw, site.locale, currency, minor_units)
        check_range(spec, price.amount)
        amount = stored_decimal(price.amount, "price")
        row[f"{self.name}_currency"] = price.currency
        return amount


def _is_plain_number(text: str) -> bool:
    return text.isascii() and text.replace(".", "", 1).isdigit()


def _first_text(finds: list[Find], scope: Scope) -> str | None:
    matches = first_matches(finds, scope) if finds else None
    return match_text(matches[0]) if matches else None


def _minor_units(text: str | None) -> int:
    if not text or not 0 <= (places := read_int(text, None)) <= 6:
        raise InvalidValue("has no usable `minor_units` on the page")
    return places


def _refuse_damaged(text: str, scope: Scope) -> None:
    if "\ufffd" in text and scope.document.lost_characters:
        raise InvalidValue(
            "did not decode cleanly: the page is not in the encoding that it declares"
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidValue("holds half of a Unicode character") from None
