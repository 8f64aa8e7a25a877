"""Allows an out-of-stock row to have no price."""

import re
from collections.abc import Callable
from typing import Any

from pipeline_assets.extract.products.availability import IN_STOCK, stated_availability
from pipeline_assets.extract.rows import EMPTY, FAULTS, RAW, SHOWS_SOLD_OUT, UNPRICED, Row
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.spec import Spec

_ABOUT_STOCK = re.compile(r"stock|avail|inventory|sold_?out|status|lager|dispon", re.I)
_NEGATIVE = re.compile(r"sold_?out|out_?of|unavail|no_?stock|not_", re.I)


class Stock:
    def __init__(self, spec: Spec) -> None:
        fields = spec.all_fields
        self._prices = [name for name, field in fields.items() if field.type == "price"]
        tests = ((name, sold_out_test(name, field)) for name, field in fields.items())
        self._tests = {name: test for name, test in tests if test and self._prices}

    @property
    def is_known(self) -> bool:
        return bool(self._tests)

    def excuse_prices(self, row: Row) -> None:
        """Clears the faults of a price that is hidden, or replaced by words like "Sold out"."""
        is_shown = row.pop(SHOWS_SOLD_OUT, False)
        if not self._tests or all(row.get(name) is not None for name in self._prices):
            return
        # `contains` is false where nothing matches too, and that alone says nothing.
        stated = (name for name in self._tests if is_shown or name not in row.get(EMPTY, ()))
        if not any(row.get(name) is not None and self._tests[name](row[name]) for name in stated):
            return
        for name in self._prices:
            raw = row.get(RAW, {}).get(name)
            if row.get(name) is None and (raw is None or _says_sold_out(raw)):
                row[UNPRICED] = True
                row[FAULTS] = [f for f in row.get(FAULTS, ()) if not f.startswith(f"{name} ")]
        if row.get(FAULTS) == []:
            del row[FAULTS]
            row.pop(RAW, None)


def is_about_stock(name: str, field: FieldSpec) -> bool:
    words = " ".join([name, *(selector.schema_name or "" for selector in field.selectors)])
    is_stock = stated_availability(field.contains or "") or _ABOUT_STOCK.search(words)
    return bool(is_stock) and not field.many


def is_in_stock_flag(name: str, field: FieldSpec) -> bool:
    """Whether it is a `bool` that is true for a product in stock."""
    test = sold_out_test(name, field)
    return field.type == "bool" and test is not None and test(False)


def sold_out_test(name: str, field: FieldSpec) -> Callable[[Any], bool] | None:
    """None for a field that is not about stock."""
    if not is_about_stock(name, field):
        return None
    if field.type == "bool":
        sought = stated_availability(field.contains or "")
        when_sold_out = not IN_STOCK[sought] if sought else bool(_NEGATIVE.search(name))
        return lambda value: value is when_sold_out
    return (lambda value: value == 0) if field.type == "int" else _says_sold_out


def _says_sold_out(text: object) -> bool:
    return not IN_STOCK.get(stated_availability(str(text)) or "", True)
