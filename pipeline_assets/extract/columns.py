"""The columns that a source's fields make, and how each kind is stored."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation, localcontext
from typing import Literal, get_args

from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.sources.spec import Spec

Storage = Literal["text", "int", "decimal", "price", "bool", "date", "datetime"]
# Total digits, and digits after the point.
DIGITS: dict[Storage, tuple[int, int]] = {"price": (18, 6), "decimal": (38, 12)}
_STORAGE_OF_TYPE: dict[str, Storage] = {storage: storage for storage in get_args(Storage)}
_STORAGE_OF_TYPE["quantity"] = "decimal"
_FLOAT_NOISE = Decimal("1e-12")


@dataclass(frozen=True)
class Column:
    storage: Storage
    many: bool = False

    def widened(self, other: "Column") -> "Column":
        """This column, or `other` if that only adds fractions to whole numbers."""
        return other if (self, other.storage) == (Column("int", other.many), "decimal") else self

    def __str__(self) -> str:
        return f"list of {self.storage}" if self.many else self.storage


def field_columns(spec: Spec) -> dict[str, Column]:
    columns = {}
    for name, field in spec.all_fields.items():
        columns[name] = Column(_STORAGE_OF_TYPE.get(field.type, "text"), bool(field.many))
        if field.type == "price":
            columns[f"{name}_currency"] = Column("text")
    return columns


def stored_int(number: int) -> int:
    if not -(2**63) <= number < 2**63:
        raise InvalidValue("is too large for `int`: read it as text")
    return number


def stored_decimal(number: Decimal, storage: Storage) -> str:
    """The number in plain digits, if its column can hold it."""
    digits, places = DIGITS[storage]
    if not number.is_finite() or number.adjusted() >= digits - places:
        raise InvalidValue(f"has over {digits - places} digits before the point")
    text = f"{number:f}" if number.adjusted() > -100 else "0"
    if len(text.partition(".")[2]) <= places:
        return text
    try:
        with localcontext(prec=digits):
            rounded = round(number, places)
    except InvalidOperation:
        raise InvalidValue(f"has over {digits - places} digits before the point") from None
    if abs(rounded - number) > _FLOAT_NOISE * max(Decimal(1), abs(number)):
        raise InvalidValue(f"has over {places} decimal places: use `type: decimal`")
    return f"{rounded:f}"
