"""The last steps for one row, shared by parsing and `pipeline try`: transform, key, reason."""

import orjson

from pipeline_assets.extract.columns import Column, field_columns
from pipeline_assets.extract.rows import EMPTY, FAULTS, RAW, Row
from pipeline_assets.parse.keys import Keys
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
        self.declared = declared_columns(source.spec)

    @property
    def added(self) -> dict[str, Column]:
        return self._transform.added if self._transform else {}

    def finish(self, row: Row) -> Row:
        if EMPTY in row or FAULTS in row:
            self._stock.excuse_prices(row)
        if self._transform and FAULTS not in row:
            self._transform.apply(row)
        if self._keys:
            self._keys.assign(row)
        if FAULTS in row:
            row[REASON] = "; ".join(row.pop(FAULTS))
            values = {name: value for name, value in row.items() if name[0] != "_"}
            row[RAW] = orjson.dumps(values | row.get(RAW, {})).decode()
        return row
