"""Finds the rows whose plain number has another unit than most, such as `500 g` beside `1 kg`."""

from collections import Counter

from pipeline_assets.extract.rows import UNIT_NOTES, Row
from pipeline_assets.sources.unit_names import symbol


class UnitTally:
    def __init__(self) -> None:
        self._counts = Counter[str]()

    def add(self, row: Row) -> None:
        for entry in row[UNIT_NOTES]:
            self._counts[entry] += 1

    def reasons(self) -> dict[str, str]:
        """By a row's note, why it goes to quarantine. Where no unit is the commonest, all go."""
        by_field: dict[str, list[tuple[str, int]]] = {}
        for entry, count in sorted(self._counts.items(), key=lambda item: (-item[1], item[0])):
            name, unit = entry.split(" ", 1)
            by_field.setdefault(name, []).append((unit, count))
        reasons = {}
        for name, units in by_field.items():
            for unit, _ in units:
                other, most = next((found for found in units if found[0] != unit), ("", 0))
                if most >= self._counts[entry := f"{name} {unit}"]:
                    reasons[entry] = (
                        f"{name} is in {symbol(unit)}, and in {symbol(other)} in other rows: "
                        f"use `type: quantity` with `unit: {symbol(units[0][0])}`, "
                        "or a `regex` that takes the number alone"
                    )
        return reasons
