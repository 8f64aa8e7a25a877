"""A table's key and columns, and which changes to them a load can make."""

from collections.abc import Iterable, Mapping
from typing import Self

from pipeline_assets.extract.columns import Column
from pipeline_assets.parse.parsed_files import declared_columns
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.json_document import JsonDocument


class LayoutChanged(PipelineError):
    """`change` is such as "key was (a) and is now (b)"."""

    def __init__(self, source: str, change: str) -> None:
        super().__init__(source, change)
        self.source, self.change = source, change

    def __str__(self) -> str:
        return (
            f"Nothing was loaded: the {self.change}. To apply that to every day of {self.source}, "
            f"run: pipeline rebuild {self.source}"
        )


class Layout(JsonDocument):
    key_choices: tuple[tuple[str, ...], ...]
    key_columns: tuple[str, ...]
    columns: dict[str, Column]
    untracked: frozenset[str]

    @classmethod
    def wanted(cls, source: Source, parsed_columns: Iterable[Mapping[str, Column]]) -> Self:
        spec = source.spec
        columns = declared_columns(spec)
        for of_one_day in parsed_columns:
            for name, column in of_one_day.items():
                columns[name] = columns.get(name, column).widened(column)
        untracked = (f.column_names(name) for name, f in spec.all_fields.items() if not f.track)
        return cls(
            key_choices=spec.key_choices,
            key_columns=spec.key_columns,
            columns=columns,
            untracked=frozenset(name for names in untracked for name in names),
        )

    @property
    def label_column(self) -> str:
        """The column that best names a row for a person."""
        texts = [name for name, column in self.columns.items() if column == Column("text")]
        titles = (name for word in ("title", "name") for name in texts if word in name.lower())
        return next(titles, self.key_columns[0])

    def grown_to(self, wanted: Self, source: Source) -> Self:
        """With the new columns added. Columns that the source has dropped keep their history."""
        if (self.key_columns, self.key_choices) != (wanted.key_columns, wanted.key_choices):
            raise LayoutChanged(
                source.name, f"key was {self._key_text()} and is now {wanted._key_text()}"
            )
        stored_names = {name.lower(): name for name in self.columns}
        for name, column in wanted.columns.items():
            if (stored_name := stored_names.get(name.lower(), name)) != name:
                raise LayoutChanged(source.name, f"field `{stored_name}` is now written `{name}`")
            stored = self.columns.get(name, column)
            # A transform's column is typed by its values, and one day's may all be whole.
            if stored != (column if name in source.spec.all_fields else column.widened(stored)):
                raise LayoutChanged(source.name, f"field `{name}` was {stored} and is now {column}")
        added = {n: column for n, column in wanted.columns.items() if n not in self.columns}
        untracked = wanted.untracked | (self.untracked - wanted.columns.keys())
        return self.model_copy(update={"columns": self.columns | added, "untracked": untracked})

    def _key_text(self) -> str:
        return " or ".join(f"({', '.join(choice)})" for choice in self.key_choices)
