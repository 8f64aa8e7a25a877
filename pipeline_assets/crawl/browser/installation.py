"""Finds Playwright and Chromium for `via: browser`, before any request."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec

from pipeline_assets.project.errors import UsageError

PROGRAM_SETTING = "PIPELINE_CHROMIUM"
SANDBOX_SETTING = "PIPELINE_CHROMIUM_SANDBOX"
_DEFAULT_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@dataclass(frozen=True)
class Installation:
    program: str
    sandbox: bool


def find_installation(environment: Mapping[str, str]) -> Installation:
    if not find_spec("playwright"):
        raise UsageError(
            '`via: browser` needs Playwright. Run `pip install ".[browser]"` in the clone, '
            "or `pip install playwright`."
        )
    chosen = environment.get(PROGRAM_SETTING)
    program = next(filter(None, map(shutil.which, [chosen] if chosen else _DEFAULT_PROGRAMS)), None)
    if not program:
        missing = (
            f"{PROGRAM_SETTING} is `{chosen}`, which is no program" if chosen else "found none"
        )
        raise UsageError(
            f"`via: browser` needs Chromium, and {missing}. Run `sudo apt-get install chromium`, "
            f"or set {PROGRAM_SETTING} to the path of a Chromium or Chrome."
        )
    # Chromium's sandbox refuses to start as root.
    return Installation(program, os.geteuid() != 0 and environment.get(SANDBOX_SETTING) != "off")
