"""The owner's catalogue, read from a CSV file or a workbook."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import polars as pl

from pipeline_assets.compare.frames import PRICE, PRODUCTS
from pipeline_assets.compare.spec import CATALOGUE, CATALOGUE_ROLES, VARIANT_ROLES, ComparisonSpec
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
    "price": ("price", "our price", "variant price", "regular price"),
    "sale_price": ("sale price", "special price"),
    "currency": ("currency", "price currency"),
    "url": ("url", "link", "product url"),
    "variant": ("variant", "variant title", "option1 value"),
    "colour": ("colour", "color", "option2 value"),
    "size": ("size", "option3 value"),
}
# A sale that has dates may be over, or yet to come.
_SALE_DATES = (
    *("sale price effective date", "date sale price starts", "date sale price ends"),
    *("special price from date", "special price to date"),
)
# What a spreadsheet makes of a long number.
ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")
_LOOKS_LIKE = {
    "price": r"\b(price|preis|prix|precio|prezzo|prijs)",
    "gtin": r"\b(gtin|ean|upc|barcode)",
}
_NOTHING = {"", "-", "–", "n/a", "na", "none", "null"}
_NO_VARIANT = _NOTHING | {"default title", "one size"}


class Catalogue(NamedTuple):
    products: pl.DataFrame
    # Each role's header.
    columns: dict[str, str]
    # A sentence for each cell, row or column that was left out.
    faults: list[str]


def read_catalogue(path: Path, spec: ComparisonSpec, currency: str | None) -> Catalogue:
    """`currency` is what a bare amount is in."""
    given = spec.columns_of(CATALOGUE)
    headers = {
        role: [given[role]] if role in given else [spec.shared_columns.get(role, role), *names]
        for role, names in _HEADERS.items()
        if role in spec.roles_of(CATALOGUE, CATALOGUE_ROLES)
    }
    optional = [name for names in (*headers.values(), _SALE_DATES, ["handle"]) for name in names]
    records = read_table(path, [*given.values()], optional, called=_CALLED)
    columns = _columns(path, records[0][1] if records else {}, headers)
    rows: dict[str, tuple[int, tuple[object, ...]]] = {}
    faults: list[str] = []
    unpriced: list[str] = []
    parents: dict[str, dict[str, str]] = {}
    for number, record in records:
        cells = {role: record.get(column, "") for role, column in columns.items()}
        if handle := record.get("handle"):
            # Shopify names a product in its first row, and has further rows for its images.
            if not any(cells.values()):
                continue
            parent = parents.setdefault(handle, dict(cells))
            cells |= {role: cells.get(role) or parent.get(role, "") for role in ("title", "brand")}
        if not (sku := cells["sku"]):
            faults.append(f"Row {number} has no sku.")
            continue
        if ROUNDED_ID.fullmatch(sku):
            fault = f"has the sku {sku} in row {number}, which a spreadsheet has rounded"
            raise table_error(path, _CALLED, f"{fault}; format that column as text")
        read = partial(_price, locale=spec.locale, currency=cells.get("currency") or currency)
        price = _cell(number, cells, "price", read, unpriced) or (None, None)
        sale = _cell(number, cells, "sale_price", read, faults)
        if sale and sale[0] and any(map(record.get, _SALE_DATES)):
            faults.append(f"In row {number}, the sale price has dates, so the price is used.")
        elif sale and sale[0]:
            price = sale
        gtin = _cell(number, cells, "gtin", read_gtin, faults)
        cells["title"] = _full_title(cells)
        texts = (cells.get(role) or None for role in ("title", "brand", "mpn", "url"))
        row = (sku, *texts, gtin, *price)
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
    return Catalogue(products, columns, [*_overlooked(records[0][1], columns), *unpriced, *faults])


def _full_title(cells: Mapping[str, str]) -> str:
    """With the variant, colour and size, where the title lacks them."""
    title = cells.get("title", "")
    for role in VARIANT_ROLES if title else ():
        value = cells.get(role, "").lower()
        if value not in _NO_VARIANT and f" {value} " not in f" {title.lower()} ".replace(", ", " "):
            title += f", {cells[role]}"
    return title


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


def _overlooked(record: Mapping[str, str], columns: Mapping[str, str]) -> Iterator[str]:
    for role, pattern in _LOOKS_LIKE.items():
        like = [
            name for name in record if re.search(pattern, name) and name not in columns.values()
        ]
        if like and role not in columns:
            setting = f"columns: {{{CATALOGUE}: {{{role}: {like[0][:80]}}}}}"
            yield f"It has no `{role}` column. If that is the one, add `{setting}`."


def _price(text: str, locale: str | None, currency: str | None) -> tuple[str | None, str | None]:
    amount, code = read_price(text, locale, currency)
    if currency and not code:
        raise InvalidValue("may be in several currencies: give its code in a `currency` column")
    # Zero is how many systems say that there is no price.
    return stored_decimal(amount, "price") if amount else None, code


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
