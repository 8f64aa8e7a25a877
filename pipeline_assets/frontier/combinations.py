"""The combinations of a source's `for_each` values."""

from itertools import product
from math import prod
from pathlib import Path

from w3lib.encoding import html_to_unicode

from pipeline_assets.extract.tables.names import column_id
from pipeline_assets.frontier.local_tables import read_table, table_error
from pipeline_assets.project.errors import SourceError
from pipeline_assets.sources.for_each_spec import Choice, ValuesFile
from pipeline_assets.sources.source import Source

_CALLED = "The `for_each` file"
Combination = dict[str, Choice]


def combinations(source: Source) -> list[Combination]:
    """Names that read one file take their values from the same row of it."""
    axes: list[list[Combination]] = []
    files: dict[str, dict[str, str]] = {}
    for name, choices in source.spec.for_each.items():
        if isinstance(choices, ValuesFile):
            files.setdefault(choices.file, {})[name] = choices.column or name
        else:
            axes.append([{name: value} for value in dict.fromkeys(choices)])
    for file, columns in files.items():
        axes.append(_rows_of(source.find_file(file) or source.project.sources / file, columns))
    if (count := prod(map(len, axes))) > source.spec.fetch.max_pages:
        raise SourceError(
            f"`for_each` makes {count:,} combinations, which is over `fetch.max_pages` "
            f"({source.spec.fetch.max_pages:,}). List fewer values, or raise that."
        )
    return [{name: v for part in parts for name, v in part.items()} for parts in product(*axes)]


def _rows_of(path: Path, columns: dict[str, str]) -> list[Combination]:
    if path.suffix.lower() == ".txt" and len(columns) == 1:
        lines = html_to_unicode(None, path.read_bytes())[1].splitlines()
        rows: dict[tuple[str, ...], int]
        rows = {(line.strip(),): number for number, line in enumerate(lines)}
    else:
        rows = {
            tuple(record.get(column_id(column), "") for column in columns.values()): number
            for number, record in read_table(path, columns.values(), called=_CALLED)
        }
    rows.pop(("",) * len(columns), None)
    for cells, number in rows.items():
        if "" in cells:
            column = list(columns.values())[cells.index("")]
            raise table_error(path, _CALLED, f"has no `{column}` in row {number}")
    if not rows:
        raise table_error(path, _CALLED, "has no values")
    return [dict(zip(columns, cells, strict=True)) for cells in rows]
