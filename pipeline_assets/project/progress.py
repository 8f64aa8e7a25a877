"""How long stages report how far they are."""

import time
from collections.abc import Callable

# Called with the stage's label, the pages done, and the pages known so far.
Progress = Callable[[str, int, int], None]
_SECONDS_BETWEEN_LINES = 15


def no_progress(label: str, done: int, total: int) -> None:
    pass


def throttled(progress: Progress, seconds: float) -> Progress:
    """Passes a report on only after that long."""
    last_at = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        nonlocal last_at
        if time.monotonic() - last_at >= seconds:
            last_at = time.monotonic()
            progress(label, done, total)

    return report


def logged_progress(say: Callable[[str], None]) -> Progress:
    def write_line(label: str, done: int, total: int) -> None:
        say(f"{label.capitalize()}: {done:,} of {total:,} pages")

    return throttled(write_line, _SECONDS_BETWEEN_LINES)
