"""The result of repairing one selector."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple, Self

from pipeline_assets.authoring.repair.selector_refs import SelectorRef, Value
from pipeline_assets.authoring.selector_candidates import SelectorPath
from pipeline_assets.project.formatting import cell_text

_MAX_VALUE_LENGTH = 60
# Gone: nothing on the pages has the values. Changed: the selector works, and gives other values.
Outcome = Literal["fixed", "gone", "changed", "unsure"]


class ValuePair(NamedTuple):
    url: str
    old: Value
    new: Value


@dataclass(frozen=True)
class Agreement:
    """Today's values beside the good day's, over the rows that had one."""

    compared: int
    differing: tuple[ValuePair, ...]

    @classmethod
    def of(cls, pairs: Iterable[ValuePair]) -> Self:
        known = [pair for pair in pairs if pair.old is not None]
        return cls(len(known), tuple(pair for pair in known if pair.old != pair.new))

    @property
    def agreeing(self) -> int:
        return self.compared - len(self.differing)

    @property
    def lost(self) -> int:
        return sum(pair.new is None for pair in self.differing)


@dataclass(frozen=True)
class Finding:
    ref: SelectorRef
    outcome: Outcome
    reason: str = ""
    path: SelectorPath | None = None
    agreement: Agreement | None = None

    @classmethod
    def of_rows(cls, ref: SelectorRef, path: SelectorPath, found: int, rows: int) -> Self:
        """An `each` that finds so many of the good day's rows."""
        missing = (ValuePair("", "a row", None),) * (rows - found)
        return cls(ref, "fixed", path=path, agreement=Agreement(rows, missing))


def shown(value: Value) -> str:
    if value is None:
        return "nothing"
    if isinstance(value, tuple):
        separator = " " if isinstance(value[0], Decimal) else ", "
        text = separator.join(cell_text(item) for item in value if item is not None)
    else:
        text = cell_text(value)
    text = " ".join(text.split())
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[: _MAX_VALUE_LENGTH - 1]}…"
