"""The JSON objects in a script, whatever surrounds them."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_OPENING = re.compile(r'\{\s*"')
# Each error counts the lines before it, so unlimited tries would take quadratic time.
_MAX_FAILURES = 20


def decode_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, or None, and where reading stopped."""
    try:
        return _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        return None, max(error.pos, start + 1)
    except (ValueError, ArithmeticError, RecursionError):
        return None, len(text)


def objects_in(script: str) -> Iterator[dict[str, Any]]:
    position = failures = 0
    while failures < _MAX_FAILURES and (opening := _OPENING.search(script, position)):
        value, position = decode_at(script, opening.start())
        if value is None:
            failures += 1
        else:
            yield value


def nested_objects(value: Any) -> Iterator[dict[str, Any]]:
    """Every object at any depth, in document order."""
    stack = [value]
    while stack:
        current = stack.pop()
        if isinstance(current, dict):
            yield current
            stack += reversed(current.values())
        elif isinstance(current, list):
            stack += reversed(current)
