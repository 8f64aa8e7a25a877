"""GTIN validation by length and check digit (GS1 General Specifications, 7.9)."""

import re

_SEPARATORS = re.compile(r"[\s-]")
_GTIN = re.compile(r"[0-9]{8}|[0-9]{12,14}")


def valid_gtin(text: str) -> str | None:
    digits = _SEPARATORS.sub("", text)
    if not _GTIN.fullmatch(digits) or not digits.strip("0"):
        return None
    total = sum(int(digit) * (3 if index % 2 else 1) for index, digit in enumerate(digits[::-1]))
    return digits if total % 10 == 0 else None
