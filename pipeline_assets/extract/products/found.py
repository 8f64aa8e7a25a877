"""The value of a `schema` field, and where on the page it came from."""

from decimal import Decimal
from typing import NamedTuple


class Found(NamedTuple):
    value: str | Decimal | bool
    origin: str
    # For prices: ISO 4217 if the page says which, else the symbol as shown.
    currency: str | None = None
