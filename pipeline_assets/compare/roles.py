"""Which of a source's columns is the title, the price, the GTIN and so on."""

import re
from collections.abc import Iterator, Mapping

from pipeline_assets.compare.spec import RATE_ROLES, SHOP_ROLES, ComparisonSpec
from pipeline_assets.extract.columns import Column
from pipeline_assets.parse.stock import is_about_stock
from pipeline_assets.project.errors import SourceError
from pipeline_assets.sources.base_model import suggestion
from pipeline_assets.sources.source import Source

# Besides the role's own name.
_NAMES = {
    "title": ("name", "product_name", "product_title"),
    "gtin": ("ean", "upc", "barcode", "isbn", "gtin13"),
    "brand": ("manufacturer", "vendor"),
    "colour": ("color",),
    "variant": ("variant_title", "variant_name"),
    "sale_price": ("special_price", "offer_price", "promo_price", "discount_price"),
    "url": ("link", "product_url"),
    "currency": ("currency_code",),
    "in_stock": ("availability", "available", "stock"),
}
_NUMBERS = ("price", "decimal", "int")
_STORAGE = {
    "price": _NUMBERS,
    "sale_price": _NUMBERS,
    "condition": ("text",),
    "rate": _NUMBERS,
    "date": ("date", "datetime"),
    "quantity": ("decimal",),
    "url": ("text",),
    "currency": ("text",),
}
_OTHER_PRICE = re.compile(r"list|old|was|rrp|compare|regular|original|unit|per_|ship|deliver")


def shop_roles(
    source: Source, columns: Mapping[str, Column], spec: ComparisonSpec
) -> dict[str, str]:
    """Each role's column. Raises SourceError for a shop that cannot be compared."""
    roles = _roles(source, columns, spec, spec.roles_of(source.name, SHOP_ROLES))
    _require(source, columns, roles, "price")
    _require(source, columns, roles, "title", "gtin", "mpn")
    if "currency" not in spec.columns_of(source.name) and f"{roles['price']}_currency" in columns:
        roles["currency"] = f"{roles['price']}_currency"
    return roles


def rate_roles(
    source: Source, columns: Mapping[str, Column], spec: ComparisonSpec
) -> dict[str, str]:
    roles = _roles(source, columns, spec, RATE_ROLES)
    _require(source, columns, roles, "currency")
    _require(source, columns, roles, "rate")
    return roles


def _roles(
    source: Source, columns: Mapping[str, Column], spec: ComparisonSpec, roles: tuple[str, ...]
) -> dict[str, str]:
    found = spec.columns_of(source.name)
    for role, name in found.items():
        if name not in columns:
            raise SourceError(f"{source.name} has no field `{name}`. {suggestion(name, columns)}")
        if not _can_be(role, name, source, columns):
            raise SourceError(
                f"{source.name}'s `{name}` is {columns[name]}, which cannot be its {role}. "
                f"Give the field `type: {'quantity' if role == 'quantity' else _type_for(role)}`."
            )
    for role in set(roles).difference(found):
        names = _candidates(role, source, columns, spec)
        if fit := next((name for name in names if _can_be(role, name, source, columns)), None):
            found[role] = fit
    return found


def _candidates(
    role: str, source: Source, columns: Mapping[str, Column], spec: ComparisonSpec
) -> Iterator[str]:
    """By name, and then by what the source file says of a field, if only one field fits."""
    by_lower_case = {name.lower(): name for name in columns}
    names = (spec.shared_columns.get(role, role).lower(), role, *_NAMES.get(role, ()))
    yield from (by_lower_case[name] for name in names if name in by_lower_case)
    fields = source.spec.all_fields
    fitting = [
        name
        for name, field in fields.items()
        if (field.type == role != "url" and not _OTHER_PRICE.search(name))
        or any(selector.schema_name in names for selector in field.selectors)
        or (role == "in_stock" and is_about_stock(name, field))
    ]
    if len(fitting) == 1 or role == "in_stock":
        yield from fitting


def _can_be(role: str, name: str, source: Source, columns: Mapping[str, Column]) -> bool:
    if name not in columns or columns[name].many:
        return False
    field = source.spec.all_fields.get(name)
    # A bare amount, in a unit of the source's choosing, would only garble a title.
    if role in ("quantity", "size"):
        return bool(field and field.unit) == (role == "quantity")
    return role not in _STORAGE or columns[name].storage in _STORAGE[role]


def _require(
    source: Source, columns: Mapping[str, Column], found: Mapping[str, str], *roles: str
) -> None:
    if found.keys().isdisjoint(roles):
        role = roles[0]
        fix = (
            f"Give it `type: {_type_for(role)}`."
            if role in columns
            else f"Add one, or name it with `columns: {{{source.name}: {{{role}: FIELD}}}}`."
        )
        raise SourceError(f"{source.name} has no `{role}` field that can be compared. {fix}")


def _type_for(role: str) -> str:
    return "decimal" if role == "rate" else _STORAGE.get(role, ("text",))[0]
