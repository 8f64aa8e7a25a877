"""A field: where its value is, what type it has, and what it may be."""

import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from pipeline_assets.sources.base_model import Share, SpecError, as_list
from pipeline_assets.sources.locale_names import Currency, is_currency
from pipeline_assets.sources.selector_spec import Selector, Selectors, WrittenSelectors
from pipeline_assets.sources.unit_names import UnitName

FieldType = Literal[
    "text", "int", "decimal", "price", "bool", "date", "datetime", "url", "domain", "email",
    "phone", "state", "quantity", "gtin", "file",
]  # fmt: skip
Scalar = bool | int | Decimal | str
NUMERIC_TYPES = ("int", "decimal", "price", "quantity")
SELECTOR_KEYS = {"select", *(field.alias or name for name, field in Selector.model_fields.items())}
_TYPE_OF_SCHEMA_NAME = {
    "price": "price",
    "list_price": "price",
    "in_stock": "bool",
    "rating": "decimal",
    "review_count": "int",
    "image": "url",
    "url": "url",
    "website": "url",
}
_OPTION_NEEDS_TYPE = {
    "min": NUMERIC_TYPES,
    "max": NUMERIC_TYPES,
    "contains": ("bool",),
    "one_of": (*NUMERIC_TYPES, "text", "url", "domain", "email", "phone", "state", "gtin"),
    "unit": ("quantity",),
    "currency": ("price",),
    "currency_from": ("price",),
    "minor_units": ("price",),
    "minor_units_from": ("price",),
}


class FieldSpec(Selector):
    select: Selectors = Field((), description="Selectors tried in order, until one matches.")
    type: FieldType = Field("text", description="How the text is read.")
    required: bool = Field(False, description="Quarantine a row in which this field is empty.")
    min: Decimal | None = Field(None, description="Quarantine a row with a lower value.")
    max: Decimal | None = Field(None, description="Quarantine a row with a higher value.")
    one_of: tuple[Scalar, ...] = Field((), description="Quarantine a row with any other value.")
    max_null: Share | None = Field(None, description="The share of rows that may lack this field.")
    unit: UnitName | None = Field(None, description="What a quantity is converted to, as l or kg.")
    many: bool | Literal["set"] = Field(
        False, description="Keep every match, as a list. `set` sorts it, and drops repeats."
    )
    html: bool = Field(False, description="The value is HTML, as in many APIs: read its text.")
    map: dict[str, Scalar | None] = Field({}, description="Replacements; other values pass.")
    default: Scalar | None = Field(None, description="The value where the field is empty.")
    contains: str | None = Field(None, description="True if the text contains this, in any case.")
    track: bool = Field(True, description="False keeps the field out of history and changes.")
    currency: Currency | None = Field(None, description="An ISO 4217 code, or a selector.")
    currency_from: Selectors = Field((), description="A selector for the currency.")
    minor_units: int | None = Field(
        None, ge=0, le=6, description="Decimal places implied in the amount, or a selector."
    )
    minor_units_from: Selectors = Field((), description="A selector for the minor units.")

    @property
    def selectors(self) -> tuple[Selector, ...]:
        return self.select or ((self,) if self.selects else ())

    @property
    def is_column(self) -> bool:
        return all(selector.column for selector in self.selectors)

    def column_names(self, name: str) -> tuple[str, ...]:
        return (name, f"{name}_currency") if self.type == "price" else (name,)

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.select and self.selects:
            raise SpecError("has `select` and another selector. Move that into the list.", "select")
        for option, types in _OPTION_NEEDS_TYPE.items():
            if getattr(self, option) not in (None, ()) and self.type not in types:
                needed = " or ".join(f"`type: {name}`" for name in types)
                raise SpecError(f"needs {needed}.", option.removesuffix("_from"))
        if self.type == "quantity" and not self.unit:
            raise SpecError("needs a `unit` to convert to, such as `unit: kg`.", "type")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise SpecError(f"is above `max` ({self.max}). Swap them.", "min")
        for value in self.one_of:
            if isinstance(value, bool):
                raise SpecError("has a true or false. Put that word in quotes.", "one_of")
            if self.type in NUMERIC_TYPES and not re.fullmatch(r"-?\d+(\.\d+)?", str(value)):
                raise SpecError(f"has `{value}`, which is not a number.", "one_of")
        if self.many and self.type == "price":
            raise SpecError("cannot list prices. Use `each` to give each price a row.", "many")
        if self.many and self.contains is not None:
            raise SpecError("does not go with `contains`, which looks at every match.", "many")
        if any(selector.schema_name == "variants" for selector in self.selectors):
            raise SpecError("`variants` gives rows. Write `each: {schema: variants}`.", "schema")
        return self


def expand_field(value: Any) -> Any:
    """Expand a field's shorthands, and separate literals from selectors."""
    if value is None:
        raise SpecError("has no selector. Give it one, in quotes if it starts with `#`.")
    if not isinstance(value, dict):
        return {"select": value}
    field = dict(value)
    if field.get("one_of") is not None:
        field["one_of"] = as_list(field["one_of"])
    if not isinstance(many := field.get("many", False), bool | None):
        field["many"] = _many(many)
    if not is_currency(field.get("currency", "USD")):
        field["currency_from"] = field.pop("currency")
    if not isinstance(field.get("minor_units", 0), int):
        field["minor_units_from"] = field.pop("minor_units")
    if isinstance(field.get("type"), str):
        field["type"] = field["type"].lower()
    elif "unit" in field:
        field.setdefault("type", "quantity")
    elif "contains" in field:
        field.setdefault("type", "bool")
    elif (implied := _TYPE_OF_SCHEMA_NAME.get(str(field.get("schema")))) and "map" not in field:
        field.setdefault("type", implied)
    return field


def _many(written: Any) -> bool | str:
    if str(written).lower() == "set":
        return "set"
    try:
        return TypeAdapter(bool).validate_python(written)
    except ValidationError:
        raise SpecError("must be true, false or `set`.", "many") from None


def _field_name(name: str) -> str:
    if not name.isidentifier() or name.startswith("_"):
        raise SpecError(
            f"`{name}` cannot name a column. Use letters, digits and `_`, starting with a letter."
        )
    return name


Fields = dict[
    Annotated[str, AfterValidator(_field_name)],
    Annotated[
        FieldSpec,
        BeforeValidator(expand_field, json_schema_input_type=FieldSpec | WrittenSelectors),
    ],
]
