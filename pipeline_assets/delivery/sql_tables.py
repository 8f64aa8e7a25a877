"""The base of the PostgreSQL and SQLite targets: creates, alters and writes a table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar
from uuid import uuid4

import polars as pl

from pipeline_assets.delivery.results import not_ours
from pipeline_assets.delivery.table_shape import HASHES, Shape
from pipeline_assets.extract.columns import Column
from pipeline_assets.warehouse.sql_templates import render_sql


@dataclass(frozen=True)
class SqlTable(ABC):
    name: str
    # The folder of its own .sql files, and how its driver marks a parameter.
    dialect: ClassVar[str]
    mark: ClassVar[str]

    @abstractmethod
    def execute(self, sql: str, parameters: Sequence[object]) -> list[Any]: ...

    @abstractmethod
    def type_of(self, column: Column) -> str: ...

    @abstractmethod
    def savepoint(self) -> AbstractContextManager[None]:
        """A savepoint, which turns an error that a row caused into RowsRefused."""

    @abstractmethod
    def insert(self, rows: pl.DataFrame, shape: Shape, upsert: bool) -> None: ...

    def statement(self, file: str, **values: object) -> str:
        return render_sql(file, table=self.name, mark=self.mark, **values)

    def run(self, file: str, *parameters: object, **values: object) -> list[Any]:
        return self.execute(self.statement(file, **values), parameters)

    def claim(self) -> date | None:
        if not (present := self._column_names()):
            return None
        if not (present.issuperset(HASHES) and self.run("registry/read.sql", self.name)):
            raise not_ours("table", self.name)
        [(earliest,)] = self.run("table/earliest.sql") if "_first_seen" in present else [(None,)]
        return date.fromisoformat(str(earliest)) if earliest else None

    def migrate(self, shape: Shape) -> None:
        """Alters the table in place, so that the user's grants, indexes and columns stay."""
        if self._column_names():
            [(stored, index)] = self.run("registry/read.sql", self.name)
            self._alter(Shape.model_validate_json(stored), shape, index)
        else:
            # A table that was renamed keeps its index, so that name cannot be used again.
            index = f"_pipeline_key_{uuid4().hex[:12]}"
            types = {name: self.type_of(column) for name, column in shape.columns.items()}
            self.run(f"{self.dialect}/create.sql", types=types, required=HASHES)
        self.run("registry/write.sql", self.name, shape.model_dump_json(), index)

    def index_key(self) -> None:
        """As late as possible, since a new table fills twice as fast without its index."""
        [(stored, index)] = self.run("registry/read.sql", self.name)
        self.run("table/create_index.sql", index=index, key=Shape.model_validate_json(stored).key)

    def write(self, rows: pl.DataFrame, shape: Shape, all_new: bool) -> None:
        if not all_new:
            self.index_key()
        with self.savepoint():
            self.insert(rows, shape, upsert=not all_new)

    def delete(self, key_hashes: list[int]) -> None:
        with self.savepoint():
            self.run("table/delete.sql", key_hashes=key_hashes)

    def _alter(self, old: Shape, new: Shape, index: str) -> None:
        if old.key_digest != new.key_digest:
            self.run("table/empty.sql")
            self.run("table/drop_index.sql", index=index)
        for name in self._column_names() & old.values.keys():
            if old.values[name] != new.values.get(name):
                self.run("table/drop_column.sql", name=name)
        present = self._column_names()
        missing = [name for name in new.values if name not in present]
        for name in missing:
            self.run("table/add_column.sql", name=name, type=self.type_of(new.values[name]))
        # The stored hashes cover values that were dropped with the column.
        if old.values.keys() & missing:
            self.run("table/forget_hashes.sql")

    def _column_names(self) -> set[str]:
        return {name for (name,) in self.run(f"{self.dialect}/columns.sql", self.name)}
