"""How long stages report how far they are."""

import time
from collections.abc import Callable

# Called with the stage's label, the pages done, and the pages known so far.
Progress = Callable[[str, int, int], None]
_SECONDS_BETWEEN_LINES = 15


def no_progress(label: str, done: int, total: int) -> None:
    pass


def logged_progress(say: Callable[[str], None]) -> Progress:
    last_line_at = time.monotonic()

    def progress(label: str, done: int, total: int) -> None:
        nonlocal last_line_at
        if time.monotonic() - last_line_at >= _SECONDS_BETWEEN_LINES:
            last_line_at = time.monotonic()
            say(f"{label.capitalize()}: {done:,} of {total:,} pages")

    return progress
