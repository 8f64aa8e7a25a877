"""The last steps for one row, shared by parsing and `pipeline try`: transform, key, reason."""

from decimal import Decimal

import orjson

from pipeline_assets.extract.columns import DIGITS, Column, field_columns
from pipeline_assets.extract.rows import EMPTY, FAULTS, RAW, UNIT_NOTES, Row
from pipeline_assets.parse.keys import Keys
from pipeline_assets.parse.mixed_units import UnitTally
from pipeline_assets.parse.parsed_files import declared_columns
from pipeline_assets.parse.stock import Stock
from pipeline_assets.parse.transform_files import TransformFiles
from pipeline_assets.parse.transforms import Transform
from pipeline_assets.sources.source import Source

REASON = "_reason"


class ItemPipeline:
    def __init__(
        self, source: Source, assign_keys: bool = True, files: TransformFiles | None = None
    ) -> None:
        fields = field_columns(source.spec)
        self._keys = Keys(source.spec) if assign_keys else None
        self._stock = Stock(source.spec)
        self._transform = Transform(source, fields, files) if source.spec.transform else None
        self._sets = [name for name, f in source.spec.all_fields.items() if f.many == "set"]
        self.declared = declared_columns(source.spec)
        self.units = UnitTally()

    @property
    def added(self) -> dict[str, Column]:
        return self._transform.added if self._transform else {}

    def finish(self, row: Row) -> Row:
        if EMPTY in row or FAULTS in row:
            self._stock.excuse_prices(row)
        if self._sets:
            self._sort_sets(row)
        if self._transform and FAULTS not in row:
            self._transform.apply(row)
            self._sort_sets(row)
        if self._keys:
            self._keys.assign(row)
        if FAULTS in row:
            reject(row, "; ".join(row.pop(FAULTS)))
        elif UNIT_NOTES in row:
            self.units.add(row)
        return row

    def _sort_sets(self, row: Row) -> None:
        for name in filter(row.get, self._sets):
            is_decimal = self.declared[name].storage in DIGITS
            distinct = {Decimal(item) if is_decimal else item: item for item in row[name]}
            row[name] = [distinct[value] for value in sorted(distinct)]


def reject(row: Row, reason: str) -> None:
    values = {name: value for name, value in row.items() if name[0] != "_"}
    row[REASON], row[RAW] = reason, orjson.dumps(values | row.get(RAW, {})).decode()
