"""Column names: when two spellings are one column, and which columns a source reads."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self

from pipeline_assets.extract.html.text import fold
from pipeline_assets.sources.field_spec import FieldSpec
from pipeline_assets.sources.selector_spec import Selector

# Columns that say where a row was found.
FILE, SHEET, SECTION = PLACES = ("_file", "_sheet", "_section")
LEVEL_SEPARATOR = " / "
# Footnote marks, sort arrows, a closing colon and invisible characters.
_DECORATION = re.compile(r"\[\w\]|[*†‡▲▼△▽↑↓↕⇅\xad\u200b-\u200f\ufeff]|:\s*$")
_LONGEST_NAME = 500


def column_id(name: str) -> str:
    """A record's key. `Product URL`, `product_url` and ` product-url ` are one column."""
    return name if name in PLACES else fold(name.replace("_", " ").replace("-", " ")).casefold()


def name_parts(name: str) -> tuple[str, ...]:
    """The levels of a header's name, in the form in which names are compared."""
    return _parts(name[:_LONGEST_NAME])


@lru_cache(maxsize=4096)
def _parts(name: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFKC", name).replace("’", "'")
    parts = (_DECORATION.sub("", part).strip() or part for part in plain.split("/"))
    # Without spaces, since a narrow column breaks its name anywhere.
    return tuple(filter(None, (column_id(part).replace(" ", "") for part in parts)))


@dataclass(frozen=True)
class Wanted:
    """The columns that are read from a table, by which its header is found."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    # For the columns that say so, whether an empty cell continues the one above.
    fill_down: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(cls, fields: Iterable[FieldSpec], link: Sequence[Selector] = ()) -> Self:
        """A column that has an alternative is optional."""
        groups = [g for f in fields for g in (f.selectors, f.currency_from, f.minor_units_from)]
        every = [selector for group in (*groups, link) for selector in group]
        required = [group[0].column for group in (*groups, link) if len(group) == 1]
        return cls(
            tuple(dict.fromkeys(name for name in required if name and name not in PLACES)),
            tuple(s.column for s in every if s.column),
            {s.column: s.fill_down for s in every if s.column and s.fill_down is not None},
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.required + self.optional))

    @cached_property
    def _last_parts(self) -> frozenset[str]:
        return frozenset(part for name in self.names for part in name_parts(name)[-1:])

    def count_in(self, cells: Iterable[str]) -> int:
        """How many of the names might end in this row."""
        return len(self._last_parts & {part for cell in cells for part in name_parts(cell)[-1:]})

    def without(self, known: Mapping[str, str]) -> "Wanted":
        """A table need not have the columns that the watchlist has."""
        required = tuple(name for name in self.required if column_id(name) not in known)
        return Wanted(required, self.names, self.fill_down) if known else self
