"""Fields for records whose values have names already: a table's rows, a feed's entries, JSON."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

from pipeline_assets.authoring.new.column_names import column_name
from pipeline_assets.authoring.new.column_types import type_options
from pipeline_assets.authoring.new.draft import (
    DraftLevel,
    YamlValue,
    rejects_any,
    values_of,
    with_price_limits,
)
from pipeline_assets.extract.prices.roles import roles_of_names
from pipeline_assets.extract.prices.vocabulary import Role

_MAX_FIELDS = 40
_OF = r"(?:(?:product|item|article|node|attributes|fields)_)*"
# By its usual column name, the names that data has for a value, the likeliest first.
_NAMES = {
    "title": [
        rf"{_OF}(?:display_)?(?:title|name|headline|titel|titre|nom|nombre|nome|naam|bezeichnung)",
        r"products?|items?|articles?|artikel|produ[ki]t|producto|model",
    ],
    "sku": [rf"{_OF}(?:offers_)?sku"],
    "gtin": [rf"{_OF}(?:gtin|ean|upc|barcode)_?\d*"],
    "id": [rf"{_OF}(?:id|guid)"],
    "brand": [rf"{_OF}(?:brand|vendor|manufacturer)(?:_name)?"],
    "stock": [rf"{_OF}(?:offers_)?(?:(?:is_)?in_stock|stock|availability|(?:is_)?available)"],
    "url": [rf"{_OF}(?:(?:pdp|canonical|seo)_)?(?:url|link|href|permalink)", r"\w*_url|path"],
}
_CURRENCY = re.compile(r"currency(?:_?(?:code|iso))?$")
_NO_AMOUNT = re.compile(r"max|high|percent|(?:^|_)(?:id|type|date|until|count|digits)$")
_PLACEHOLDERS = frozenset("- – — -- .. ... ? n/a na n.a. null k.a. tbd tba poa".split())


@dataclass(frozen=True, eq=False)
class NamedColumn:
    # As the data spells it.
    label: str
    # As it is written: a mapping, or a JMESPath under `select`.
    selector: dict[str, Any]
    # Those that are filled: texts, or JSON's numbers and booleans.
    values: list[Any]

    @cached_property
    def name(self) -> str:
        return column_name(self.label, ())


def add_named_fields(level: DraftLevel, columns: Iterable[NamedColumn]) -> None:
    """A field for each column, under the data's own name for it."""
    columns = [column for column in columns if "${" not in str(column.selector)]
    usual = {column for _, column in _usual_columns(columns)}
    # In a wide table, the columns that tell what a row is must not be crowded out.
    kept = sorted(columns, key=lambda c: c not in usual and not _is_amount(c))[:_MAX_FIELDS]
    # A price's field brings such a column with it.
    implied = {f"{column.name}_currency" for column in kept if _is_amount(column)}
    for column in (c for c in columns if c in kept and c.name not in implied):
        level.fields[column_name(column.label, level.fields)] = _field(column, columns, level)
    if len(columns) > len(kept):
        level.doubts.append(f"Only {len(kept)} of the {len(columns)} columns became fields.")


def add_item_fields(
    level: DraftLevel, columns: Sequence[NamedColumn], with_others: bool = True
) -> None:
    """As a list of cards has them, `title`, `price` and `url` among them, and then the others."""
    columns = [column for column in columns if "${" not in str(column.selector)]
    usual = dict(_usual_columns(columns))
    fields = {name: _field(column, columns, level, name) for name, column in usual.items()}
    level.fields |= {"title": fields.pop("title")} if "title" in fields else {}
    used = {*usual.values(), *_add_prices(level, columns)}
    level.fields |= fields
    if with_others:
        add_named_fields(level, (column for column in columns if column not in used))


def has_wares(columns: Sequence[NamedColumn]) -> bool:
    """Whether the records have a name and a price."""
    return "title" in dict(_usual_columns(columns)) and any(map(_is_amount, columns))


def _usual_columns(columns: Sequence[NamedColumn]) -> Iterable[tuple[str, NamedColumn]]:
    for name, patterns in _NAMES.items():
        found = (c for pattern in patterns for c in columns if re.fullmatch(pattern, c.name))
        fitting = (c for c in found if name != "url" or _is_link(c))
        if column := next(fitting, None):
            yield name, column


def _is_link(column: NamedColumn) -> bool:
    is_picture = re.search(r"im(?:a?g)|photo|thumb|media|logo", column.name)
    return not is_picture and all(str(value).startswith(("http", "/")) for value in column.values)


def _is_amount(column: NamedColumn) -> bool:
    is_numeric = sum(any(map(str.isdigit, str(v))) for v in column.values) > len(column.values) / 2
    is_named = Role.PRICE in roles_of_names(column.name) and not _NO_AMOUNT.search(column.name)
    return is_named and is_numeric


def _add_prices(level: DraftLevel, columns: Sequence[NamedColumn]) -> list[NamedColumn]:
    """`price` is the sale price where there is one. Returns the columns that it used."""
    fields = {c: _field(c, columns, level) for c in columns if _is_amount(c)}
    prices = [c for c, field in fields.items() if isinstance(field, dict) and _is_price(field)]

    def first(*roles: Role) -> NamedColumn | None:
        found = (c for c in prices if roles_of_names(c.name) == {Role.PRICE, *roles})
        # Of an amount and its text, the text shows the unit.
        return max(found, key=lambda c: (len(c.values), _has_sign(c)), default=None)

    sale, plain, former = first(Role.CURRENT), first() or first(Role.REGULAR), first(Role.FORMER)
    if sale and (fields[sale].get("min") == 0 or (plain and _is_ever_higher(sale, plain, level))):
        sale = None
    paid = list(filter(None, [sale, plain])) or list(filter(None, [former]))
    if not paid:
        return []
    written = fields[paid[0]]
    if len(paid) > 1 and len(paid[0].values) < len(level.rows):
        options = {k: v for k, v in written.items() if k in ("type", "currency", "minor_units")}
        selectors = [c.selector.get("select", c.selector) for c in paid]
        written = with_price_limits({"select": selectors} | options, level.rows)
    level.fields["price"] = written
    if (former := former or (plain if sale else None)) and former is not paid[0]:
        kept = {k: v for k, v in fields[former].items() if k not in ("required", "max")}
        level.fields["list_price"] = kept | {"max_null": 1}
    return [*paid, *filter(None, [former])]


def _is_price(field: dict[str, Any]) -> bool:
    return field.get("type") == "price"


def _has_sign(column: NamedColumn) -> bool:
    return not re.fullmatch(r"[\d.]+", str(column.values[0]))


def _is_ever_higher(one: NamedColumn, other: NamedColumn, level: DraftLevel) -> bool:
    amounts = (values_of(c.selector | {"type": "price"}, level.rows) for c in (one, other))
    return any(a and b and a[0] > b[0] for a, b in zip(*amounts, strict=True))


def _field(
    column: NamedColumn, columns: Sequence[NamedColumn], level: DraftLevel, name: str = ""
) -> YamlValue:
    gaps = {value for value in set(column.values) if str(value).lower() in _PLACEHOLDERS}
    options = _options(column, [v for v in column.values if v not in gaps], level, name)
    options |= {"map": dict.fromkeys(sorted(gaps))} if gaps and "type" in options else {}
    if _is_price(options):
        options |= _currency(column, columns, level)
        options |= {"minor_units": 2} if re.search(r"(?:^|_)cents?(?:_|$)", column.name) else {}
    # Like any value that is left out, a placeholder may be in any number of rows.
    is_sparse = sum(value not in gaps for value in column.values) < 0.8 * len(level.rows)
    optional = {"max_null": 1} if is_sparse else {}
    written = column.selector | options
    if _is_price(options):
        written = with_price_limits(written, level.rows)
        _doubt_cents(column, written, level)
    if options and rejects_any(written, level.rows):
        # A column of prices may hold refunds.
        written = column.selector | {"type": "decimal"}
        if not _is_price(options) or rejects_any(written, level.rows):
            written = column.selector
    written = written | optional
    return written["select"] if written.keys() == {"select"} else written


def _options(
    column: NamedColumn, values: list[Any], level: DraftLevel, name: str
) -> dict[str, Any]:
    kinds = set(map(type, values))
    if name == "url":
        return {"type": "url"}
    if kinds == {bool}:
        return {"type": "bool"}
    # An `amount` alone may be a count.
    if _is_amount(column) and Role.PRICE in roles_of_names(column.name.removesuffix("amount")):
        return {"type": "price"}
    options = type_options(list(map(str, values)), name or column.name, level.rows[0].document)
    if kinds and kinds <= {int, Decimal} and options.get("type") != "gtin":
        return {"type": "int" if kinds == {int} else "decimal"}
    # JSON has numbers, so digits in quotes are a code.
    is_quoted = "select" in column.selector and level.rows[0].is_json and options == {"type": "int"}
    return {} if is_quoted else options


def _currency(
    price: NamedColumn, columns: Sequence[NamedColumn], level: DraftLevel
) -> dict[str, Any]:
    """From the column of currencies whose name is nearest to the price's."""
    words = set(price.name.split("_"))
    found = (c for c in columns if _CURRENCY.search(c.name) and len(c.values) >= len(price.values))
    column = max(found, key=lambda c: len(words.intersection(c.name.split("_"))), default=None)
    return {"currency": column.selector.get("select", column.selector)} if column else {}


def _doubt_cents(column: NamedColumn, written: dict[str, Any], level: DraftLevel) -> None:
    is_whole = all(type(value) is int and value >= 100 for value in column.values)
    doubt = "The prices are whole numbers. If they are in cents, add `minor_units: 2` to them."
    if is_whole and "minor_units" not in written and doubt not in level.doubts:
        level.doubts.append(doubt)
