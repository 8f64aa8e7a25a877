"""A table's key and columns, and which changes to them a load can make."""

from collections.abc import Iterable, Mapping
from typing import Self

from pipeline_assets.extract.columns import Column, field_columns
from pipeline_assets.project.errors import PipelineError
from pipeline_assets.sources.source import Source
from pipeline_assets.storage.json_document import JsonDocument


class LayoutChanged(PipelineError):
    pass


class Layout(JsonDocument):
    key_choices: tuple[tuple[str, ...], ...]
    key_columns: tuple[str, ...]
    columns: dict[str, Column]
    untracked: frozenset[str]

    @classmethod
    def wanted(cls, source: Source, parsed_columns: Iterable[Mapping[str, Column]]) -> Self:
        spec = source.spec
        columns = field_columns(spec)
        if "_key" in spec.key_columns:
            columns["_key"] = Column("text")
        for of_one_day in parsed_columns:
            for name, column in of_one_day.items():
                columns[name] = columns.get(name, column).widened(column)
        untracked = (
            own.column_names(name) for name, own in spec.all_fields.items() if not own.track
        )
        return cls(
            key_choices=spec.key_choices,
            key_columns=spec.key_columns,
            columns=columns,
            untracked=frozenset(name for names in untracked for name in names),
        )

    @property
    def label_column(self) -> str:
        """The column by which a reader knows a row."""
        texts = [name for name, column in self.columns.items() if column == Column("text")]
        titles = (name for word in ("title", "name") for name in texts if word in name.lower())
        return next(titles, self.key_columns[0])

    def grown_to(self, wanted: Self, source: Source) -> Self:
        """With the new columns added. Columns that the source has dropped keep their history."""
        if (self.key_columns, self.key_choices) != (wanted.key_columns, wanted.key_choices):
            raise _refusal(
                source, f"key was {self._key_in_words()} and is now {wanted._key_in_words()}"
            )
        stored_names = {name.lower(): name for name in self.columns}
        for name, column in wanted.columns.items():
            if (stored_name := stored_names.get(name.lower(), name)) != name:
                raise _refusal(source, f"field `{stored_name}` is now written `{name}`")
            stored = self.columns.get(name, column)
            # A transform's column is typed by its values, and one day's may all be whole.
            if stored != (column if name in source.spec.all_fields else column.widened(stored)):
                raise _refusal(source, f"field `{name}` was {stored} and is now {column}")
        added = {name: own for name, own in wanted.columns.items() if name not in self.columns}
        untracked = wanted.untracked | (self.untracked - wanted.columns.keys())
        return self.model_copy(update={"columns": self.columns | added, "untracked": untracked})

    def _key_in_words(self) -> str:
        return " or ".join(f"({', '.join(choice)})" for choice in self.key_choices)


def _refusal(source: Source, change: str) -> LayoutChanged:
    return LayoutChanged(
        f"Nothing was loaded: the {change}. To apply that to every day of {source.name}, "
        f"run: pipeline rebuild {source.name}"
    )
