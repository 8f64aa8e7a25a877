"""The input type of every value reader, and the error that they raise."""

from decimal import Decimal

# Anything but `str` came from JSON or structured data, so no locale applies to it.
Raw = str | int | Decimal | bool


class InvalidValue(ValueError):
    """A value that cannot be read without guessing. The message becomes the quarantine reason."""
