"""Scheduled web scraping as Dagster assets. The three public functions are in docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipeline_assets.api import pandera_schema, query
    from pipeline_assets.defs.build import build_definitions

__all__ = ["build_definitions", "pandera_schema", "query"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that commands and parse workers start without Dagster.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "defs.build" if name == "build_definitions" else "api"
    return getattr(import_module(f"{__name__}.{module}"), name)
