"""Naming, typing and keying the columns of a draft."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

from pipeline_assets.authoring.new.draft import DraftLevel, slot_of, values_of
from pipeline_assets.extract.prices.vocabulary import MONEY

_KEY_NAMES = ("id", "sku", "url", "title", "name")
# A leading zero or a great length marks a code, which is text.
_WHOLE = re.compile(r"0|[1-9]\d{0,8}|[1-9]\d{0,2}(?:,\d{3})+")
_TYPE_OF_SHAPE = {
    "int": _WHOLE,
    "decimal": re.compile(rf"-?(?:{_WHOLE.pattern})(?:\.\d{{1,2}}|\.\d{{4,9}})?"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "datetime": re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d[\d:.+Z-]*"),
    "price": MONEY,
}


def column_name(words: str, taken: Collection[str]) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words).lower()
    base = "_".join(re.findall(r"[^\W_]+", spaced))[:40].strip("_")
    base = base if base.isidentifier() else "text"
    used = {*taken, *(f"{name}_currency" for name in taken)}
    names = (base if number == 1 else f"{base}_{number}" for number in range(1, len(used) + 2))
    return next(name for name in names if name not in used and f"{name}_currency" not in used)


def type_options(texts: Sequence[str]) -> dict[str, Any]:
    fitting = (kind for kind, shape in _TYPE_OF_SHAPE.items() if all(map(shape.fullmatch, texts)))
    return {"type": kind} if (kind := next(fitting, None)) else {}


def choose_key(level: DraftLevel) -> str | list[str] | None:
    """The fewest fields that identify a row. Prices and counts change, so they are not used."""
    columns = {name: values_of(written, level.rows) for name, written in level.fields.items()}
    specs = {name: slot_of(written).spec for name, written in level.fields.items()}
    usable = [
        name
        for name, values in columns.items()
        if None not in values
        and not specs[name].many
        and name != "image"
        and (specs[name].type in ("text", "url", "date") or re.search(r"(?:^|_)(?:id|sku)$", name))
    ]
    usable.sort(key=lambda name: (*_KEY_NAMES, name).index(name))
    different = len(set(zip(*columns.values(), strict=True)))
    for size in (1, 2, 3):
        for names in combinations(usable, size):
            if len(set(zip(*(columns[name] for name in names), strict=True))) == different:
                return names[0] if size == 1 else list(names)
    return usable or None
