"""The user's `transform`: typed values go in, and what comes back is checked like any value."""

import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext, redirect_stdout
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from pipeline_assets.extract.columns import Column, Storage, stored_decimal, stored_int
from pipeline_assets.extract.converters import staged_time
from pipeline_assets.extract.fields import check_range, note_fault
from pipeline_assets.extract.rows import EMPTY, FAULTS, UNPRICED, Row, note
from pipeline_assets.extract.values.invalid import InvalidValue
from pipeline_assets.parse.transform_files import TransformFiles
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.user_code import load_named

_TYPED: dict[Storage, Callable[[Any], Any]] = {
    "price": Decimal,
    "decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC),
}
# Subclasses first: a bool is an int, and a datetime is a date.
_STORAGE_OF_TYPE: dict[type, Storage] = {
    bool: "bool",
    int: "int",
    float: "decimal",
    Decimal: "decimal",
    datetime: "datetime",
    date: "date",
    str: "text",
}


def load_function(source: Source) -> Callable[[Row], Any]:
    return load_named(source, "transform", "function", callable)  # type: ignore[no-any-return]


class Transform:
    """`added` holds the columns that the function adds, typed by the values it gave."""

    def __init__(
        self, source: Source, declared: Mapping[str, Column], files: TransformFiles | None
    ) -> None:
        self.added: dict[str, Column] = {}
        self._files = files or nullcontext()
        with self._files:
            self._function = load_function(source)
        self._declared = declared
        self._fields = source.spec.all_fields

    def apply(self, row: Row) -> None:
        typed = {n: typed_value(row.get(n), column) for n, column in self._declared.items()}
        # Its prints must not end up among the rows of `pipeline try --json`.
        with self._files, redirect_stdout(sys.stderr):
            try:
                result = self._function(typed | {"_url": row["_url"]})
            except (Exception, SystemExit) as error:
                note(row, FAULTS, f"transform raised {type(error).__name__}: {str(error)[:200]}")
                return
        if not isinstance(result, Mapping):
            note(row, FAULTS, f"transform returned {type(result).__name__} in place of the row")
            return
        for name, value in (dict.fromkeys(self._declared) | dict(result)).items():
            field = self._fields.get(name)
            try:
                if name != "_url":
                    self._store(row, name, value)
            except InvalidValue as reason:
                note_fault(row, name, field.type if field else "", reason)

    def _store(self, row: Row, name: Any, value: Any) -> None:
        field = self._fields.get(name)
        if value is None or value == []:
            if field and not field.selectors:
                note(row, EMPTY, name)
            if field and field.required and not (field.type == "price" and UNPRICED in row):
                raise InvalidValue("is required but empty after the transform")
            if name in self._declared:
                row[name] = [] if self._declared[name].many else None
            return
        items = list(value) if isinstance(value, list | tuple) else [value]
        column = self._declared.get(name) or self._added_column(name, value, items[0])
        if column.many != isinstance(value, list | tuple):
            raise InvalidValue(f"must be {column}, and the transform gave {type(value).__name__}")
        staged = [_staged(item, column.storage) for item in items]
        if field and (field.type == "price" or field.min is not None or field.max is not None):
            for item in staged:
                check_range(field, Decimal(item))
        if name in self.added:
            # As text, since a later row may still widen the column from int to decimal.
            staged = [str(item).lower() if isinstance(item, int) else item for item in staged]
        row[name] = staged if column.many else staged[0]

    def _added_column(self, name: Any, value: Any, item: Any) -> Column:
        column = Column(_storage_of(item), isinstance(value, list | tuple))
        if name not in self.added:
            taken = {other.lower() for other in (*self._declared, *self.added)}
            if not str(name).isidentifier() or name.startswith("_") or name.lower() in taken:
                raise InvalidValue("cannot name a new column of the transform")
        self.added[name] = self.added.get(name, column).widened(column)
        return self.added[name]


def typed_value(staged: Any, column: Column) -> Any:
    convert = _TYPED.get(column.storage, lambda item: item)
    if column.many:
        return [convert(item) for item in staged or ()]
    return None if staged is None else convert(staged)


def _storage_of(value: Any) -> Storage:
    for python_type, storage in _STORAGE_OF_TYPE.items():
        if isinstance(value, python_type):
            return storage
    raise InvalidValue(f"got a {type(value).__name__} from the transform, which no column holds")


def _staged(value: Any, storage: Storage) -> Any:
    given = _storage_of(value)
    if storage in ("price", "decimal") and given in ("int", "decimal"):
        return stored_decimal(Decimal(str(value)), storage)
    if given != storage:
        raise InvalidValue(f"must be {storage}, and the transform gave {type(value).__name__}")
    if storage == "datetime":
        return staged_time(value.replace(tzinfo=value.tzinfo or UTC))
    if storage == "date":
        return value.isoformat()
    return stored_int(value) if storage == "int" else value
