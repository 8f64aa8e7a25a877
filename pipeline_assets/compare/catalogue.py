"""The owner's catalogue, read from a CSV file or a workbook."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple, TypeVar

import polars as pl

from pipeline_assets.compare.frames import PRICE, PRODUCTS
from pipeline_assets.compare.spec import CATALOGUE, ComparisonSpec
from pipeline_assets.extract.columns import stored_decimal
from pipeline_assets.extract.prices.price import read_price
from pipeline_assets.extract.tables.names import column_id
from pipeline_assets.extract.values.gtins import read_gtin
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.frontier.local_tables import read_table, table_error

_Value = TypeVar("_Value")
_CALLED = "The catalogue"
# The first that a file has is taken.
_HEADERS = {
    "sku": ("sku", "variant sku", "id", "product id", "article number", "item number"),
    "title": ("title", "name", "product name", "product title"),
    "gtin": ("gtin", "ean", "upc", "barcode", "variant barcode", "isbn", "gtin13", "ean13"),
    "mpn": ("mpn", "manufacturer part number", "part number", "model number"),
    "brand": ("brand", "manufacturer", "vendor"),
    "price": ("price", "our price", "variant price"),
    "currency": ("currency", "price currency"),
    "url": ("url", "link", "product url"),
}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
_NOTHING = {"", "-", "–", "n/a", "na", "none", "null"}


class Catalogue(NamedTuple):
    products: pl.DataFrame
    # The roles that it has a column for.
    roles: list[str]
    # A sentence for each cell that was left empty, or row that was left out.
    faults: list[str]


def read_catalogue(path: Path, spec: ComparisonSpec) -> Catalogue:
    given = spec.columns_of(CATALOGUE)
    headers = {
        role: [given[role]] if role in given else [spec.shared_columns.get(role, role), *names]
        for role, names in _HEADERS.items()
    }
    optional = [name for names in headers.values() for name in names]
    records = read_table(path, [*given.values()], optional, called=_CALLED)
    columns = _columns(path, records[0][1] if records else {}, headers)
    rows: dict[str, tuple[int, tuple[object, ...]]] = {}
    faults: list[str] = []
    unpriced: list[str] = []
    for number, record in records:
        cells = {role: record.get(column, "") for role, column in columns.items()}
        if not (sku := cells["sku"]):
            faults.append(f"Row {number} has no sku.")
            continue
        if _ROUNDED.fullmatch(sku):
            fault = f"has the sku {sku} in row {number}, which a spreadsheet has rounded"
            raise table_error(path, _CALLED, f"{fault}; format that column as text")
        price, currency = (
            _cell(number, cells, "price", _price(spec, cells), unpriced) or (None,) * 2
        )
        gtin = _cell(number, cells, "gtin", read_gtin, faults)
        texts = (cells.get(role) or None for role in ("title", "brand", "mpn", "url"))
        row = (sku, *texts, gtin, price, currency)
        first, known = rows.setdefault(sku, (number, row))
        if known != row:
            fault = f"has the sku `{sku[:80]}` in rows {first} and {number}, with other values"
            raise table_error(path, _CALLED, fault)
    if not rows or len(unpriced) > len(rows) / 2:
        first_fault = [*unpriced, *faults][0].removesuffix(".")
        raise table_error(path, _CALLED, f"cannot be read. {first_fault}")
    names = ("product", "title", "brand", "mpn", "url", "gtin", "shown_price", "shown_currency")
    schema = dict.fromkeys(names, pl.String)
    products = pl.DataFrame([row for _, row in rows.values()], schema, orient="row")
    products = products.cast({"shown_price": PRICE}).select(*PRODUCTS)
    return Catalogue(products, [*columns], unpriced + faults)


def _columns(
    path: Path, record: Mapping[str, str], headers: Mapping[str, list[str]]
) -> dict[str, str]:
    """Each role's key in a record."""
    if not record:
        raise table_error(path, _CALLED, "has no rows below its header")
    found = {
        role: column
        for role, names in headers.items()
        if (column := next((c for c in map(column_id, names) if c in record), None))
    }
    for needed in (("sku",), ("title", "gtin", "mpn")):
        if found.keys().isdisjoint(needed):
            fault = f"has no `{needed[0]}` column; it has: {', '.join(filter(None, record))[:300]}"
            fix = f"name yours with `columns: {{{CATALOGUE}: {{{needed[0]}: HEADER}}}}`"
            raise table_error(path, _CALLED, f"{fault}; {fix}")
    return found


def _price(
    spec: ComparisonSpec, cells: Mapping[str, str]
) -> Callable[[str], tuple[str, str | None]]:
    currency = cells.get("currency") or (spec.currency.to if spec.currency else None)

    def read(text: str) -> tuple[str, str | None]:
        price = read_price(text, spec.locale, currency)
        if price.amount == Decimal(0):
            raise InvalidValue("is zero")
        return stored_decimal(price.amount, "price"), price.currency

    return read


def _cell(
    number: int,
    cells: Mapping[str, str],
    role: str,
    read: Callable[[str], _Value],
    faults: list[str],
) -> _Value | None:
    if (text := cells.get(role, "")).lower() in _NOTHING:
        return None
    try:
        return read(text)
    except InvalidValue as error:
        faults.append(f"In row {number}, the {role} `{text[:40]}` {error}.")
        return None
