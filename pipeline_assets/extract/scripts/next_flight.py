"""The data of Next.js's app router: React's "flight" rows, sent as pieces of one string."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from pipeline_assets.extract.document import parse_json
from pipeline_assets.extract.products.script_json import decode_at

MARKER = "__next_f"
_PUSH = re.compile(r'__next_f\.push\(\s*\[\s*1\s*,\s*(?=")')
# A text row has its length in bytes, and no line end.
_ROW = re.compile(rb"([0-9a-f]*):(?:T([0-9a-f]{1,8}),|([^\n]*)\n?)|[^\n]*\n?")
_REFERENCE = re.compile(r"\$[L@]?([0-9a-f]+)((?::[^:]+)*)")
# An element is ["$", type, key, props], and a path names its parts.
_ELEMENT_PARTS = {"type": 1, "key": 2, "props": 3}
_MAX_HOPS = 20


def flight_rows(scripts: Iterable[str]) -> list[Any]:
    """The rows, in which each reference is replaced by its value. They may hold cycles."""
    pieces = (decode_at(s, push.end())[0] or "" for s in scripts for push in _PUSH.finditer(s))
    # A piece may end in half of a character.
    joined = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    rows = _rows(joined.encode())
    containers = [row for row in rows.values() if isinstance(row, dict | list)]
    replacements = []
    for container in containers:
        for key, value in container.items() if type(container) is dict else enumerate(container):
            if isinstance(value, dict | list):
                containers.append(value)
            elif isinstance(value, str) and value.startswith("$"):
                replacements.append(
                    (container, key, _resolved(value, rows, iter(range(_MAX_HOPS))))
                )
    for container, key, value in replacements:
        container[key] = value
    return list(rows.values())


class _Text(str):
    """A text row, in which `$` is no reference."""


def _rows(stream: bytes) -> dict[str, Any]:
    rows: dict[str, Any] = {}
    position = 0
    while position < len(stream) and (row := _ROW.match(stream, position)):
        position = row.end()
        if row[2]:
            position += int(row[2], 16)
            rows[row[1].decode()] = _Text(stream[row.end() : position].decode(errors="replace"))
        elif row[3]:
            # Rows that begin with a letter name modules and styles.
            with suppress(ValueError):
                rows[row[1].decode()] = parse_json(row[3].decode(errors="replace"))
    return rows


def _resolved(value: Any, rows: dict[str, Any], hops: Iterator[int]) -> Any:
    if type(value) is not str or not value.startswith("$") or value == "$":
        return str(value) if isinstance(value, _Text) else value
    # An escaped dollar, a date or a big integer.
    if value[1] in "$Dn":
        return value[1:] if value[1] == "$" else value[2:]
    if not (reference := _REFERENCE.fullmatch(value)) or next(hops, None) is None:
        return None
    target = _resolved(rows.get(reference[1]), rows, hops)
    for step in reference[2].split(":")[1:]:
        if isinstance(target, list):
            index = int(step[:9]) if step.isdecimal() else _ELEMENT_PARTS.get(step, len(target))
            target = target[index] if index < len(target) else None
        else:
            target = target.get(step) if isinstance(target, dict) else None
        target = _resolved(target, rows, hops)
    return target
